"""Checking a vectorizer's parameters, before any text is read."""

import re
from collections.abc import Collection, Mapping
from numbers import Integral, Real
from typing import Any

import pyarrow as pa

from dskclust._parameters import check_choice, check_count
from dskclust.text._analyzer import Analyzer
from dskclust.text._encoder import Encoder
from dskclust.text._strings import strings
from dskclust.text._vocabulary import Limits
from dskclust.text._weights import Weighting


def checked_encoder(vectorizer: Any) -> Encoder:
    for name in ("lowercase", "binary"):
        check_choice(name, getattr(vectorizer, name), (True, False))
    for name, choices in (
        ("analyzer", ("word", "char", "char_wb")),
        ("strip_accents", (None, "ascii", "unicode")),
    ):
        if not callable(getattr(vectorizer, name)):
            check_choice(name, getattr(vectorizer, name), choices)
    for name in ("preprocessor", "tokenizer"):
        if (value := getattr(vectorizer, name)) is not None and not callable(value):
            raise ValueError(f"{name} must be a function or None, not {value!r}.")
    for name in ("min_df", "max_df"):
        _check_frequency(name, getattr(vectorizer, name))
    check_count("max_features", vectorizer.max_features, also=(None,))
    if vectorizer.analyzer == "word" and vectorizer.tokenizer is None:
        _check_pattern(vectorizer.token_pattern)
    settings = {name: getattr(vectorizer, name) for name in Analyzer.__annotations__}
    settings["stop_words"] = _checked_stop_words(vectorizer.stop_words)
    settings["ngram_range"] = _checked_ngram_range(vectorizer.ngram_range)
    return Encoder(Analyzer(**settings), Weighting.of(vectorizer), vectorizer.binary)


def checked_limits(vectorizer: Any, n_documents: int) -> Limits:
    """The limits on terms to be learnt. With a given vocabulary, none are."""
    if vectorizer.vocabulary is not None:
        return Limits(1, 0, 0)
    least, most = (
        float(limit) if isinstance(limit, Integral) else limit * n_documents
        for limit in (vectorizer.min_df, vectorizer.max_df)
    )
    return Limits(least, most, vectorizer.max_features)


def given_vocabulary(vocabulary: Any) -> pa.Array:
    """The terms of the `vocabulary` parameter in column order, or none."""
    if vocabulary is None:
        return strings([])
    if isinstance(vocabulary, Mapping):
        if sorted(vocabulary.values()) != list(range(len(vocabulary))):
            raise ValueError("vocabulary must number its terms 0, 1, 2... with no gap or repeat.")
        vocabulary = sorted(vocabulary, key=vocabulary.__getitem__)
    terms = sorted(vocabulary) if isinstance(vocabulary, set | frozenset) else list(vocabulary)
    if isinstance(vocabulary, str) or not all(isinstance(term, str) for term in terms):
        raise ValueError(f"vocabulary must be a list of str, not {vocabulary!r:.60}.")
    if not terms or len(set(terms)) < len(terms):
        raise ValueError("vocabulary must hold at least one term, and none twice.")
    return strings(terms)


def _check_frequency(name: str, value: Any) -> None:
    most = float("inf") if isinstance(value, Integral) else 1
    if not (isinstance(value, Real) and 0 <= float(value) <= most):
        raise ValueError(f"{name} must be a count, or a share from 0.0 to 1.0, not {value!r}.")


def _check_pattern(pattern: Any) -> None:
    try:
        n_groups = re.compile(pattern).groups
    except (re.error, TypeError) as error:
        message = f"token_pattern must be 'auto' or a regular expression, not {pattern!r}: {error}."
        raise ValueError(message) from None
    if n_groups > 1:
        raise ValueError(f"token_pattern {pattern!r} has {n_groups} groups. Keep at most one.")


def _checked_stop_words(stop_words: Any) -> Any:
    if stop_words is None or (isinstance(stop_words, str) and stop_words in ("auto", "english")):
        return stop_words
    is_list = isinstance(stop_words, Collection) and not isinstance(stop_words, str)
    if is_list and all(isinstance(word, str) for word in stop_words):
        return frozenset(stop_words)
    raise ValueError(
        f"stop_words must be 'auto', 'english', a list of str or None, not {stop_words!r:.60}."
    )


def _checked_ngram_range(value: Any) -> tuple[int, int]:
    match value:
        case (Integral() as low, Integral() as high) if 1 <= int(low) <= int(high):
            return int(low), int(high)
    raise ValueError(f"ngram_range must be (low, high) with 1 <= low <= high, not {value!r}.")
