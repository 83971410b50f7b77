"""The records of a vectorizer and of a tf-idf transformer."""

from collections.abc import Callable, Mapping
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray


class StringsRecord(TypedDict):
    """String `i` is the UTF-8 in ``data[offsets[i] : offsets[i + 1]]``."""

    data: NDArray[np.uint8]
    offsets: NDArray[np.int64]


class WeightsRecord(TypedDict):
    """The parameters of `TfidfTransformer`."""

    norm: str | None
    use_idf: bool
    smooth_idf: bool
    sublinear_tf: bool
    weighting: str
    dtype: str
    block_format: str
    lazy: bool


class SettingsRecord(TypedDict):
    """The parameters of `TfidfVectorizer`. Of a function, only its being there is saved."""

    lowercase: bool
    strip_accents: str | Callable[[str], str] | None
    preprocessor: Callable[[str], str] | None
    tokenizer: Callable[[str], list[str]] | None
    analyzer: str | Callable[[str], list[str]]
    token_pattern: str | None
    stop_words: str | list[str] | None
    extra_stop_words: list[str] | None
    stem: bool
    symbols: bool
    drop_boilerplate: bool
    ngram_range: list[int]
    min_df: int | float
    max_df: int | float
    max_features: int | None
    vocabulary: list[str] | None
    binary: bool
    weights: WeightsRecord


class LeftOutRecord(TypedDict):
    """The passages that were left out as boilerplate, and of how many documents each.

    Unless `keeps_text`, a passage is only a note of its length.
    """

    passages: list[str]
    documents: NDArray[np.int64]
    is_estimate: bool
    keeps_text: bool


class LearntRecord(TypedDict):
    """What fitting found.

    `main_languages` has one for each script, by whose rules words are stemmed, unless the script
    is one of `unstemmed_scripts`. `drops_contacts` says that card, account and phone numbers and
    addresses in any script give no terms. `boilerplate` holds sorted hashes of runs of words, and
    none are looked for if `keeps_boilerplate`. For each column, `terms` has what it counts and
    `words` its commonest spelling, or is None if those are the terms.
    """

    languages: list[str]
    main_languages: list[str]
    unstemmed_scripts: list[str]
    drops_contacts: bool
    drops_quotes: bool
    keeps_boilerplate: bool
    boilerplate: NDArray[np.uint64]
    left_out: LeftOutRecord
    terms: StringsRecord
    words: StringsRecord | None
    document_frequency: NDArray[np.int64]
    n_documents: int


class VectorizerRecord(TypedDict):
    settings: SettingsRecord
    learnt: LearntRecord | None


class TransformerRecord(TypedDict):
    """`document_frequency` is None before a fit."""

    weights: WeightsRecord
    document_frequency: NDArray[np.int64] | None
    n_documents: int
    feature_names: list[str] | None


def from_format_3(record: Any) -> Any:
    """Convert the record of a vectorizer or of a transformer. It reads text as it did."""
    if not record.get("learnt"):
        return record
    unlisted = LeftOutRecord(
        passages=[], documents=np.zeros(0, np.int64), is_estimate=False, keeps_text=False
    )
    added = {
        "unstemmed_scripts": ["HEBREW"],
        "drops_contacts": False,
        "keeps_boilerplate": False,
        "left_out": unlisted,
    }
    return record | {"learnt": record["learnt"] | added}


def from_format_1(tree: dict[str, Any]) -> Any:
    """Give the record that format 3 had."""
    if tree["type"] == "TfidfVectorizer":
        learnt = _learnt(tree) if "terms_" in tree else None
        return {"settings": _settings(tree), "learnt": learnt}
    names = tree.get("feature_names_in_")
    return TransformerRecord(
        weights=_weights(tree),
        document_frequency=tree.get("document_frequency_"),
        n_documents=tree.get("n_documents_", 0),
        feature_names=None if names is None else list(names),
    )


def _weights(tree: dict[str, Any]) -> WeightsRecord:
    return {
        "norm": tree["norm"],
        "use_idf": tree["use_idf"],
        "smooth_idf": tree["smooth_idf"],
        "sublinear_tf": tree["sublinear_tf"],
        "weighting": tree["weighting"],
        "dtype": np.dtype(tree["dtype"]).name,
        "block_format": tree["block_format"],
        "lazy": True,
    }


def _settings(tree: dict[str, Any]) -> SettingsRecord:
    stop_words, vocabulary = tree["stop_words"], tree["vocabulary"]
    if isinstance(vocabulary, Mapping):
        vocabulary = sorted(vocabulary, key=vocabulary.__getitem__)
    return {
        "lowercase": tree["lowercase"],
        "strip_accents": tree["strip_accents"],
        "preprocessor": tree["preprocessor"],
        "tokenizer": tree["tokenizer"],
        "analyzer": tree["analyzer"],
        "token_pattern": tree["token_pattern"],
        "stop_words": stop_words if isinstance(stop_words, str | None) else _listed(stop_words),
        "extra_stop_words": None,
        "stem": False,
        "symbols": False,
        "drop_boilerplate": False,
        "ngram_range": list(tree["ngram_range"]),
        "min_df": tree["min_df"],
        "max_df": tree["max_df"],
        "max_features": tree["max_features"],
        "vocabulary": None if vocabulary is None else _listed(vocabulary),
        "binary": tree["binary"],
        "weights": _weights(tree),
    }


def _learnt(tree: dict[str, Any]) -> dict[str, Any]:
    return {
        "languages": tree["languages_"],
        "main_languages": [],
        "drops_quotes": False,
        "boilerplate": np.zeros(0, np.uint64),
        "terms": {"data": tree["terms_"]["data"], "offsets": tree["terms_"]["offsets"]},
        "words": None,
        "document_frequency": tree["document_frequency_"],
        "n_documents": tree["n_documents_"],
    }


def _listed(words: Any) -> list[str]:
    return sorted(words) if isinstance(words, frozenset) else [str(word) for word in words]
