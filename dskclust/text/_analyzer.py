"""From a block of texts to counts of its own terms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._numeric.matrix import csr
from dskclust.text import _languages, _unicode
from dskclust.text import _scan as kernels
from dskclust.text._count import Numbers, Pointers, count_tokens, select_entries
from dskclust.text._markup import strip_markup
from dskclust.text._strings import change_where, flags, narrow_buffers, strings
from dskclust.text._tokens import Tokens
from dskclust.text._unspaced import split_runs

SKLEARN_PATTERN = r"(?u)\b\w\w+\b"


class LocalCounts(NamedTuple):
    """CSR arrays over the terms of one block, unsorted, and with function words still in."""

    terms: pa.Array
    counts: NDArray[np.float32]
    numbers: Numbers
    indptr: Pointers


@dataclass(frozen=True)
class Analyzer:
    """The settings that decide a document's terms, under scikit-learn's names."""

    lowercase: bool
    strip_accents: Any
    preprocessor: Callable[[str], str] | None
    tokenizer: Callable[[str], list[str]] | None
    analyzer: Any
    token_pattern: str | None
    stop_words: Any
    ngram_range: tuple[int, int]

    @property
    def drops_function_words(self) -> bool:
        return self.stop_words == "auto" and self.analyzer == "word"

    def count(self, texts: pa.Array) -> LocalCounts:
        terms, numbers, indptr = self.tokenize(texts)
        return LocalCounts(terms, *count_tokens(numbers, indptr, len(terms)))

    def tokenize(self, texts: pa.Array) -> Tokens:
        scannable = self.token_pattern in ("auto", SKLEARN_PATTERN) and self.tokenizer is None
        if self.analyzer != "word" or not scannable:
            return Tokens.from_lists(map(self.reference().build_analyzer(), texts.to_pylist()))
        tokens = self._words(texts) if self.token_pattern == "auto" else self._regex_words(texts)
        if listed := self.reference().get_stop_words():
            tokens = tokens.without(flags(pc.is_in(tokens.terms, strings(listed))))
        return tokens if self.ngram_range == (1, 1) else tokens.ngrams(*self.ngram_range)

    def count_languages(self, block: LocalCounts) -> NDArray[np.int64]:
        if not self.drops_function_words:
            return np.zeros(0, np.int64)
        codes = _languages.language_codes()
        masks = _languages.listed_in(block.terms, codes, lowercase=self.lowercase)
        return _languages.count_languages(block.numbers, block.indptr, masks)

    def select(
        self,
        block: LocalCounts,
        languages: Sequence[str],
        columns: NDArray[np.int32],
        n_columns: int,
    ) -> sp.csr_array:
        """Move term `i` to ``columns[i]``, or drop it at -1 or as a function word. Unsorted."""
        masks = _languages.listed_in(block.terms, languages, lowercase=self.lowercase)
        spoken = _languages.spoken_in(block.numbers, block.indptr, masks, languages)
        return csr(*select_entries(block[1:], columns, masks, spoken), n_columns)

    def terms_of(self, text: str, languages: Sequence[str]) -> list[str]:
        """One document's terms in order, exactly those that are counted."""
        terms, numbers, indptr = self.tokenize(strings([text]))
        masks = _languages.listed_in(terms, languages, lowercase=self.lowercase)
        spoken = _languages.spoken_in(
            *count_tokens(numbers, indptr, len(terms))[1:], masks, languages
        )
        return terms.take(numbers[masks[numbers] & spoken == 0]).to_pylist()

    def reference(self) -> Any:
        """scikit-learn's vectorizer with these settings, for what the scanner cannot do."""
        from sklearn.feature_extraction.text import CountVectorizer

        settings = dict(vars(self))
        if self.token_pattern == "auto":
            settings["token_pattern"] = SKLEARN_PATTERN
        if self.stop_words == "auto":
            settings["stop_words"] = None
        return CountVectorizer(**settings)

    def _words(self, texts: pa.Array) -> Tokens:
        lowercase = self.lowercase and self.preprocessor is None
        if self.preprocessor is not None:
            texts = strings(list(map(self.preprocessor, texts.to_pylist())))
        elif self.strip_accents:
            texts = self._preprocess(texts)
        texts = change_where(texts, kernels.may_hold_markup(*narrow_buffers(texts)), strip_markup)
        tokens = _scan(texts, lowercase=lowercase, refined=True)
        foreign = ~flags(pc.string_is_ascii(tokens.terms))
        if not foreign.any():
            return tokens
        fold = partial(_unicode.fold, lowercase=lowercase)
        return _split_unspaced(tokens.renamed(change_where(tokens.terms, foreign, fold)))

    def _regex_words(self, texts: pa.Array) -> Tokens:
        return _scan(self._preprocess(texts), lowercase=False, refined=False)

    def _preprocess(self, texts: pa.Array) -> pa.Array:
        """As scikit-learn does. Plain ASCII needs no Python unless the user's code is to run."""
        preprocess = self.reference().build_preprocessor()
        if self.preprocessor is not None or callable(self.strip_accents):
            return strings(list(map(preprocess, texts.to_pylist())))
        foreign = ~flags(pc.string_is_ascii(texts))
        texts = pc.ascii_lower(texts) if self.lowercase else texts
        return change_where(texts, foreign, lambda rows: list(map(preprocess, rows.to_pylist())))


def _scan(texts: pa.Array, *, lowercase: bool, refined: bool) -> Tokens:
    data, offsets = narrow_buffers(texts)
    text = kernels.scannable(data, lowercase=lowercase)
    table = _unicode.character_classes if refined else _unicode.regex_classes
    classes = table(ascii_only=bool(text.max() < 128))
    return Tokens.from_spans(text, *kernels.find_words(text, offsets, classes, refined=refined))


def _split_unspaced(tokens: Tokens) -> Tokens:
    """Cut runs of Chinese or Thai into words, and drop what folding left as a single letter."""
    short = flags(pc.match_substring_regex(tokens.terms, f"^[^{_unicode.NO_SPACES}]?$"))
    tokens = tokens.without(short) if short.any() else tokens
    runs = flags(pc.match_substring_regex(tokens.terms, f"^[{_unicode.NO_SPACES}]"))
    return tokens.expanded(runs, split_runs(tokens.terms.filter(runs))) if runs.any() else tokens
