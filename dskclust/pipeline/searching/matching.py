"""Counting a query's words in any text, whether or not the model's vocabulary holds them."""

import re
import unicodedata
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from dskclust._numeric.matrix import Floats, Ints
from dskclust.text import Settings, Vectorizer
from dskclust.text._analyzer import Analyzer
from dskclust.text._tokens.strings import (
    beyond_ascii,
    byte_lengths,
    change_where,
    strings,
)
from dskclust.text._tokens.unicode import NO_SPACES

# Order numbers, addresses and links, which the tokenizer drops or takes apart.
_CODE = re.compile(rf"(?:[^\s\d@{NO_SPACES}]*(?:\d|@|://|www\.))+[^\s{NO_SPACES}]*")
_PUNCTUATION = ".,;:!?#\"'()[]<>“”"
_EDGE = rf"[^\pL\pN]|[{NO_SPACES}]"
# Letters that Unicode does not take apart into a letter and an accent.
_STROKED = str.maketrans("łøđħı", "lodhi")
# The weights of a word with the query's stem, and of one that only has the same prefix. Prefixes
# count in agglutinative languages alone.
_WEIGHTS = (1, 0.5)


@dataclass(frozen=True)
class Matcher:
    """A query's `words` match in any form, with or without accents, and its `codes` as typed."""

    analyzer: Analyzer
    words: list[str]
    codes: list[str]

    @classmethod
    def of(cls, query: str, vectorizer: Vectorizer) -> "Matcher":
        conventions = replace(vectorizer.conventions, drops_contacts=False)
        analyzer = Analyzer(Settings.for_topics(drop_boilerplate=False), conventions)
        words = analyzer.words_of(_CODE.sub(" ", query))
        codes = _CODE.findall(query)
        if not words and not codes:
            # There are only function words, as in "The Who".
            codes = [query.strip()]
        codes = [code.strip(_PUNCTUATION) or code for code in codes]
        return cls(analyzer, sorted(set(words)), sorted(set(codes)))

    def count(self, texts: pa.Array | list[str]) -> tuple[Floats, Ints]:
        """The uses of each word and then each code, a row for each text; and its distinct words."""
        texts = strings(texts)
        # Without these signs, addresses and links are not taken for markup, and their words count.
        plain = pc.replace_substring(pc.replace_substring(texts, "@", " "), "://", " ")
        tokens = self.analyzer.tokenizer.tokenize(plain)
        counts = self.analyzer.count_words(tokens)
        uses = [(counts @ self.forms(tokens.terms)).toarray()]
        uses += [_holds(texts, code) for code in self.codes]
        return np.column_stack(uses), np.diff(counts.indptr)

    def forms(self, words: pa.Array) -> sp.csr_array:
        """`words` x the query's words: 1 where the one is a form of the other."""
        weights = np.zeros((len(words), len(self.words)), np.float32)
        rows, found = self._terms(words)
        for column, word in enumerate(self.words):
            own = self._terms(strings([word]))[1]
            # Prefixes come first, so that a stem's weight overwrites theirs.
            for weight, theirs, ours in reversed(list(zip(_WEIGHTS, found, own, strict=False))):
                is_form = np.asarray(pc.is_in(theirs, ours)) & (byte_lengths(theirs) > 0)
                weights[rows[is_form], column] = weight
        return sp.csr_array(weights)

    def _terms(self, words: pa.Array) -> tuple[Ints, list[pa.Array]]:
        """The stems and any prefixes of words, without accents, after the word of each entry."""
        # A stemmer may need the accents to find an ending, so such words are stemmed both ways.
        foreign = np.flatnonzero(beyond_ascii(words))
        both = pa.concat_arrays([words, _unaccented(words.take(foreign))])
        terms = [_unaccented(each) for each in self.analyzer.terms_for(both)]
        return np.append(np.arange(len(words)), foreign), terms


def _holds(texts: pa.Array, code: str) -> Floats:
    """Whole codes match: 8841 is not in 88412075."""
    pattern = f"(?:^|{_EDGE})(?i:{re.escape(code)})(?:$|{_EDGE})"
    return pc.match_substring_regex(texts, pattern).cast(pa.float32()).to_numpy()


def _unaccented(words: pa.Array) -> pa.Array:
    def strip(foreign: pa.Array) -> pa.Array:
        apart = unicodedata.normalize("NFD", "\n".join(foreign.to_pylist()))
        bare = re.sub("[\u0300-\u036f]", "", apart).translate(_STROKED)
        return strings(unicodedata.normalize("NFC", bare).split("\n"))

    return change_where(words, beyond_ascii(words), strip)
