"""From a block of texts to counts of its own terms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from dskclust.text import _languages
from dskclust.text._count import count_tokens, select_entries, sorted_rows
from dskclust.text._tokens import scan, unicode
from dskclust.text._tokens.markup import strip_markup
from dskclust.text._tokens.strings import change_where, flags, narrow_buffers, strings
from dskclust.text._tokens.tokens import Tokens
from dskclust.text._tokens.unspaced import split_runs
from dskclust.text._word_lists import ENGLISH, language_codes
from dskclust.text.settings import Settings

SKLEARN_PATTERN = r"(?u)\b\w\w+\b"


@dataclass(frozen=True)
class Conventions:
    """How a collection writes, which must be known before its terms can be counted."""

    languages: Sequence[str] = ("en",)


class LocalCounts(NamedTuple):
    """Canonical counts over the terms of one block, which are in sorted order."""

    terms: pa.Array
    counts: sp.csr_array


@dataclass(frozen=True)
class Analyzer:
    """Decides a document's terms from nothing but the document."""

    settings: Settings
    conventions: Conventions

    @property
    def languages(self) -> Sequence[str]:
        """Those whose function words are dropped."""
        automatic = self.settings.stop_words == "auto" and self.settings.analyzer == "word"
        return self.conventions.languages if automatic else []

    @property
    def needs_sample(self) -> bool:
        return bool(self.languages)

    def learn(self, sample: pa.Array) -> Conventions:
        """Add the conventions of some distinct texts to those known."""
        terms, numbers, indptr = self.tokenize(sample)
        entries = count_tokens(numbers, indptr, len(terms))
        masks = _languages.listed_in(terms, language_codes(), lowercase=self.settings.lowercase)
        evidence = _languages.count_languages(entries.terms, entries.indptr, masks)
        return Conventions(_languages.choose_languages(evidence, len(sample), self.languages))

    def count(self, texts: pa.Array) -> LocalCounts:
        terms, numbers, indptr = self.tokenize(texts)
        entries = count_tokens(numbers, indptr, len(terms))
        masks = _languages.listed_in(terms, self.languages, lowercase=self.settings.lowercase)
        spoken = _languages.spoken_in(entries.terms, entries.indptr, masks, self.languages)
        order = pc.sort_indices(terms).to_numpy()
        columns = np.empty(len(terms), np.int32)
        columns[order] = np.arange(len(terms))
        counts = sorted_rows(select_entries(entries, columns, len(terms), (masks, spoken)))
        if self.settings.binary:
            counts.data[:] = 1
        return LocalCounts(terms.take(order), counts)

    def terms_of(self, text: str) -> list[str]:
        """One document's terms in order, exactly those that are counted."""
        terms, numbers, indptr = self.tokenize(strings([text]))
        entries = count_tokens(numbers, indptr, len(terms))
        masks = _languages.listed_in(terms, self.languages, lowercase=self.settings.lowercase)
        spoken = _languages.spoken_in(entries.terms, entries.indptr, masks, self.languages)
        return terms.take(numbers[masks[numbers] & spoken == 0]).to_pylist()

    def tokenize(self, texts: pa.Array) -> Tokens:
        """Each text's terms in order, with the function words still in."""
        settings = self.settings
        scannable = settings.token_pattern in ("auto", SKLEARN_PATTERN) and not settings.tokenizer
        if settings.analyzer != "word" or not scannable:
            return Tokens.from_lists(map(self._reference().build_analyzer(), texts.to_pylist()))
        if settings.token_pattern == "auto":
            tokens = self._words(texts)
        else:
            tokens = _scan(self._preprocess(texts), lowercase=False, refined=False)
        if listed := self._stop_words():
            tokens = tokens.without(flags(pc.is_in(tokens.terms, strings(listed))))
        return tokens if max(settings.ngram_range) == 1 else tokens.ngrams(*settings.ngram_range)

    def _stop_words(self) -> list[str]:
        """The words that go from every document, whatever its language."""
        given = self.settings.stop_words
        listed = {"auto": (), "english": ENGLISH}[given] if isinstance(given, str) else given
        words = [] if listed is None else list(listed)
        if self.settings.extra_stop_words is None:
            return words
        # People type these as they would write them, so they are read as a document is.
        extra = list(self.settings.extra_stop_words)
        bare = replace(self.settings, stop_words=None, extra_stop_words=None, ngram_range=(1, 1))
        pieces = Analyzer(bare, Conventions()).tokenize(strings(extra)).terms.to_pylist()
        # The characters of a Chinese word are terms too, and belong to other words as well.
        return words + [piece for piece in pieces if len(piece) > 1 or piece in extra]

    def _reference(self) -> Any:
        """scikit-learn's vectorizer with these settings, for what the scanner cannot do."""
        from sklearn.feature_extraction.text import CountVectorizer

        settings = self.settings
        pattern = settings.token_pattern
        return CountVectorizer(
            lowercase=settings.lowercase,
            strip_accents=settings.strip_accents,
            preprocessor=settings.preprocessor,
            tokenizer=settings.tokenizer,
            analyzer=settings.analyzer,
            token_pattern=SKLEARN_PATTERN if pattern == "auto" else pattern,
            stop_words=self._stop_words() or None,
            ngram_range=tuple(settings.ngram_range),
        )

    def _words(self, texts: pa.Array) -> Tokens:
        preprocessor = self.settings.preprocessor
        lowercase = self.settings.lowercase and preprocessor is None
        if preprocessor is not None or self.settings.strip_accents:
            texts = self._preprocess(texts)
        texts = change_where(texts, scan.may_hold_markup(*narrow_buffers(texts)), strip_markup)
        tokens = _scan(texts, lowercase=lowercase, refined=True)
        foreign = ~flags(pc.string_is_ascii(tokens.terms))
        if not foreign.any():
            return tokens
        fold = partial(unicode.fold, lowercase=lowercase)
        return _split_unspaced(tokens.renamed(change_where(tokens.terms, foreign, fold)))

    def _preprocess(self, texts: pa.Array) -> pa.Array:
        """As scikit-learn does. Plain ASCII needs no Python unless the user's code is to run."""
        from sklearn.feature_extraction.text import CountVectorizer

        settings = self.settings
        preprocess = CountVectorizer(
            lowercase=settings.lowercase,
            strip_accents=settings.strip_accents,
            preprocessor=settings.preprocessor,
        ).build_preprocessor()
        if settings.preprocessor is not None or callable(settings.strip_accents):
            return strings(list(map(preprocess, texts.to_pylist())))
        foreign = ~flags(pc.string_is_ascii(texts))
        texts = pc.ascii_lower(texts) if settings.lowercase else texts
        return change_where(texts, foreign, lambda rows: list(map(preprocess, rows.to_pylist())))


def _scan(texts: pa.Array, *, lowercase: bool, refined: bool) -> Tokens:
    data, offsets = narrow_buffers(texts)
    text = scan.scannable(data, lowercase=lowercase)
    table = unicode.character_classes if refined else unicode.regex_classes
    classes = table(ascii_only=bool(text.max() < 128))
    return Tokens.from_spans(text, *scan.find_words(text, offsets, classes, refined=refined))


def _split_unspaced(tokens: Tokens) -> Tokens:
    """Cut runs of Chinese or Thai into words, and drop what folding left as a single letter."""
    short = flags(pc.match_substring_regex(tokens.terms, f"^[^{unicode.NO_SPACES}]?$"))
    tokens = tokens.without(short) if short.any() else tokens
    runs = flags(pc.match_substring_regex(tokens.terms, f"^[{unicode.NO_SPACES}]"))
    return tokens.expanded(runs, split_runs(tokens.terms.filter(runs))) if runs.any() else tokens
