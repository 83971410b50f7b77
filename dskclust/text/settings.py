"""A vectorizer's parameters, checked before any text is read."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, Self, cast

import numpy as np

from dskclust._parameters import check_choice, check_count, option
from dskclust._store.schema.text import SettingsRecord
from dskclust.text._weights import TermWeights

_TOPIC_TERMS = 200_000
_FOR_TOPICS = ("stem", "symbols", "drop_boilerplate")
_SWITCHES = ("lowercase", "binary", *_FOR_TOPICS)


@dataclass(frozen=True)
class Settings:
    """The parameters of `dskclust.TfidfVectorizer`, which describes them.

    Examples
    --------
    >>> Settings(min_df=-1)
    Traceback (most recent call last):
    ValueError: min_df must be a count, or a share from 0.0 to 1.0, not -1.
    """

    lowercase: bool = True
    strip_accents: str | Callable[[str], str] | None = None
    preprocessor: Callable[[str], str] | None = None
    tokenizer: Callable[[str], list[str]] | None = None
    analyzer: str | Callable[[str], list[str]] = "word"
    token_pattern: str | None = "auto"
    stop_words: str | Collection[str] | None = "auto"
    extra_stop_words: Collection[str] | None = None
    stem: bool = False
    symbols: bool = False
    drop_boilerplate: bool = False
    ngram_range: tuple[int, int] = (1, 1)
    min_df: float = 1
    max_df: float = 1.0
    max_features: int | None = None
    vocabulary: Any = None
    binary: bool = False
    dtype: Any = np.float32
    norm: str | None = "l2"
    use_idf: bool = True
    smooth_idf: bool = True
    sublinear_tf: bool = False
    weighting: str = "standard"
    block_format: str = "scipy"
    lazy: bool = True

    def __post_init__(self) -> None:
        for name in _SWITCHES:
            check_choice(name, getattr(self, name), (True, False))
        for name, choices in (
            ("analyzer", ("word", "char", "char_wb")),
            ("strip_accents", (None, "ascii", "unicode")),
        ):
            if not callable(getattr(self, name)):
                check_choice(name, getattr(self, name), choices)
        for name in ("preprocessor", "tokenizer"):
            if (value := getattr(self, name)) is not None and not callable(value):
                raise ValueError(f"{name} must be a function or None, not {value!r}.")
        for name in ("min_df", "max_df"):
            _check_frequency(name, getattr(self, name))
        check_count("max_features", self.max_features, also=(None,))
        if self.analyzer == "word" and self.tokenizer is None:
            _check_pattern(self.token_pattern)
        _check_words("stop_words", self.stop_words, also=("auto", "english", None))
        _check_words("extra_stop_words", self.extra_stop_words, also=(None,))
        _check_ngram_range(self.ngram_range)
        for name in _FOR_TOPICS:
            if getattr(self, name) and not self.finds_words:
                raise ValueError(
                    f"{name} needs the built-in tokenizer. Leave it out, or else tokenizer, "
                    "analyzer and token_pattern."
                )
        TermWeights.of(self)

    @property
    def finds_words(self) -> bool:
        """Whether the built-in tokenizer is in use."""
        return self.analyzer == "word" and self.token_pattern == "auto" and self.tokenizer is None

    @classmethod
    def for_topics(cls, **changes: Any) -> Self:
        """The settings with which `dskclust.cluster` reads text, but for `changes`."""
        usual: dict[str, Any] = dict.fromkeys(_FOR_TOPICS, True)
        usual.update({"min_df": 2, "max_features": _TOPIC_TERMS}, **changes)
        return cls(**usual)

    def given_terms(self) -> list[str]:
        """The terms of `vocabulary` in column order, or none."""
        return [] if self.vocabulary is None else _given_terms(self.vocabulary)

    def parameters(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def to_record(self) -> SettingsRecord:
        weights = TermWeights.of(self).to_record()
        record = {name: value for name, value in self.parameters().items() if name not in weights}
        record |= {name: bool(record[name]) for name in _SWITCHES}
        record |= {
            "stop_words": _listed(self.stop_words),
            "extra_stop_words": _listed(self.extra_stop_words),
            "ngram_range": [int(n) for n in self.ngram_range],
            "min_df": _plain(self.min_df),
            "max_df": _plain(self.max_df),
            "max_features": self.max_features and int(self.max_features),
            "vocabulary": self.given_terms() or None,
        }
        return cast(SettingsRecord, record | {"weights": weights})

    @classmethod
    def from_record(cls, record: SettingsRecord) -> Self:
        given: dict[str, Any] = {**record, "ngram_range": tuple(record["ngram_range"])}
        weights = TermWeights.from_record(given.pop("weights"))
        return cls(**given, **vars(weights))


def _listed(words: Any) -> Any:
    if isinstance(words, str | None):
        return words
    return sorted(words) if isinstance(words, set | frozenset) else [str(word) for word in words]


def _plain(limit: float) -> float:
    """A count and a share mean different things, so 1 must not come back as 1.0."""
    return int(limit) if isinstance(limit, Integral) else float(limit)


def _given_terms(vocabulary: Any) -> list[str]:
    if isinstance(vocabulary, Mapping):
        if sorted(vocabulary.values()) != list(range(len(vocabulary))):
            raise ValueError("vocabulary must number its terms 0, 1, 2... with no gap or repeat.")
        vocabulary = sorted(vocabulary, key=vocabulary.__getitem__)
    terms = sorted(vocabulary) if isinstance(vocabulary, set | frozenset) else list(vocabulary)
    if isinstance(vocabulary, str) or not all(isinstance(term, str) for term in terms):
        raise ValueError(f"vocabulary must be a list of str, not {vocabulary!r:.60}.")
    if not terms or len(set(terms)) < len(terms):
        raise ValueError("vocabulary must hold at least one term, and none twice.")
    return terms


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


def _check_words(name: str, words: Any, also: tuple[str | None, ...]) -> None:
    if isinstance(words, str | None):
        valid = words in also
    else:
        valid = isinstance(words, Collection) and all(isinstance(word, str) for word in words)
    if not valid:
        others = ", ".join(map(repr, also))
        raise ValueError(f"{option(name)} must be a list of str or {others}, not {words!r:.60}.")


def _check_ngram_range(value: Any) -> None:
    match value:
        case (Integral() as low, Integral() as high) if 1 <= int(low) <= int(high):
            return
    raise ValueError(f"ngram_range must be (low, high) with 1 <= low <= high, not {value!r}.")
