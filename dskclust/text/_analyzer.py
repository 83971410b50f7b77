"""From a block of texts to counts of its own terms."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._numeric.matrix import csr
from dskclust.text._boilerplate.removal import Boilerplate
from dskclust.text._count import Entries, Masks, count_tokens, merge_entries
from dskclust.text._emphasis import emphasised
from dskclust.text._languages.detection import listed_in, spoken_in
from dskclust.text._languages.forms import stems_and_starts
from dskclust.text._tokenizer import Tokenizer
from dskclust.text._tokens.strings import (
    byte_lengths,
    number_strings,
    sorting_order,
    strings,
)
from dskclust.text._tokens.tokens import Tokens
from dskclust.text._vocabulary import WordTally
from dskclust.text.settings import Settings


@dataclass(frozen=True)
class Conventions:
    """How a collection writes, which must be known before its terms can be counted.

    Of its `main_languages`, there is one for each script. A saved model must read text as it
    did when it was fitted, so the rules that it predates are turned off by `unstemmed_scripts`
    and `drops_contacts`.
    """

    languages: Sequence[str] = ("en",)
    main_languages: Sequence[str] = ()
    unstemmed_scripts: Sequence[str] = ()
    drops_contacts: bool = True
    drops_quotes: bool = False
    keeps_boilerplate: bool = False
    boilerplate: Boilerplate = field(default_factory=Boilerplate)

    def stems_and_starts(self, words: pa.Array) -> tuple[pa.Array, pa.Array]:
        return stems_and_starts(words, self.main_languages, self.unstemmed_scripts)


@dataclass(frozen=True)
class Analyzer:
    """Finds each document's terms. They never depend on the other documents of its block."""

    settings: Settings
    conventions: Conventions

    @property
    def tokenizer(self) -> Tokenizer:
        settings, known = self.settings, self.conventions
        if not settings.drop_boilerplate:
            return Tokenizer(settings, known.drops_contacts)
        return Tokenizer(settings, known.drops_contacts, known.drops_quotes, known.boilerplate)

    @property
    def languages(self) -> Sequence[str]:
        """The languages whose function words are dropped."""
        automatic = self.settings.stop_words == "auto" and self.settings.analyzer == "word"
        return self.conventions.languages if automatic else []

    def count(self, texts: pa.Array) -> tuple[WordTally, sp.csr_array]:
        """A block's tally, sorted by term, and its canonical counts.

        A term's column is its first row in the tally. The columns of its other words are empty.
        """
        tokens = emphasised(self.tokenizer.tokenize(texts), self.settings)
        entries, languages = self._entries(tokens)
        stems, *starts = self.terms_for(tokens.terms)
        terms = pa.concat_arrays([stems, *starts])
        order = sorting_order(terms)
        if self._stems:
            order = order[byte_lengths(terms)[order] > 0]
        in_order = terms.take(order)
        numbers, first_rows = number_strings(in_order)
        rows = np.full(len(terms), -1, np.int32)
        rows[order] = np.arange(len(order))
        counts, documents, uses = merge_entries(
            entries, rows.reshape(1 + len(starts), -1), first_rows[numbers], languages
        )
        if self.settings.binary:
            counts.data[:], uses = 1, documents
        words = pa.concat_arrays([tokens.terms, *starts]).take(order)
        return WordTally(in_order, words, documents, uses), counts

    def count_words(self, tokens: Tokens) -> sp.csr_array:
        """Unsorted counts over the terms of `tokens`, without function words."""
        entries, (listed, spoken) = self._entries(tokens)
        counts = csr(*entries, len(tokens.terms))
        counts.data *= listed[counts.indices] & np.repeat(spoken, np.diff(counts.indptr)) == 0
        counts.eliminate_zeros()
        return counts

    def terms_for(self, words: pa.Array) -> list[pa.Array]:
        """Each word's term, or "". A second array follows if any word has a second term."""
        if not self._stems:
            return [words]
        stems, starts = self.conventions.stems_and_starts(words)
        found = [stems, starts] if byte_lengths(starts).any() else [stems]
        if self.settings.extra_stop_words is None:
            return found
        extra = strings(Tokenizer(replace(self.settings, stop_words=None)).stop_words())
        unwanted = pc.is_in(stems, self.conventions.stems_and_starts(extra)[0])
        return [pc.if_else(unwanted, "", terms) for terms in found]

    def words_of(self, text: str) -> list[str]:
        """One document's words in order, exactly those that are counted."""
        tokens = self.tokenizer.tokenize(strings([text]))
        masks, spoken = self._entries(tokens)[1]
        counted: NDArray[np.bool_] = masks & spoken == 0
        if self._stems:
            counted &= byte_lengths(self.terms_for(tokens.terms)[0]) > 0
        return tokens.terms.take(tokens.numbers[counted[tokens.numbers]]).to_pylist()

    def listed_in(self, terms: pa.Array, languages: Sequence[str]) -> Masks:
        forms = self.settings.stem or self.settings.symbols
        return listed_in(terms, languages, lowercase=self.settings.lowercase, forms=forms)

    @property
    def _stems(self) -> bool:
        return self.settings.stem and self.settings.vocabulary is None

    def _entries(self, tokens: Tokens) -> tuple[Entries, tuple[Masks, Masks]]:
        """Counts of all words, the languages that list each word, and those of each document."""
        entries = count_tokens(tokens.numbers, tokens.indptr, len(tokens.terms))
        masks = self.listed_in(tokens.terms, self.languages)
        return entries, (masks, spoken_in(entries.terms, entries.indptr, masks, self.languages))
