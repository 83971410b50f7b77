"""The records of a vectorizer and of a tf-idf transformer."""

from collections.abc import Callable
from typing import TypedDict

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
    """The repeated texts that were left out as boilerplate, and of how many documents each.

    Unless `keeps_text`, a text is only a note of its length.
    """

    texts: list[str]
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
