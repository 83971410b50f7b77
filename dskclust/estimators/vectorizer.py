"""Tf-idf from text."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from dskclust._store import Savable
from dskclust._store.schema.text import VectorizerRecord
from dskclust.text import Settings, Terms, Vectorizer
from dskclust.text._analyzer import Analyzer, Conventions


class TfidfVectorizer(
    Savable,
    TransformerMixin,
    BaseEstimator,
    auto_wrap_output_keys=None,  # type: ignore[call-arg]
):
    r"""Turn text in any language into tf-idf, out of core.

    Takes a list of str, a pandas or Dask Series, a path or `Documents`, and gives a Dask array
    of sparse row blocks. With ``token_pattern=r"(?u)\b\w\w+\b"`` and ``stop_words=None``, which
    are its defaults, the result equals that of scikit-learn's class of the same name.

    Parameters
    ----------
    token_pattern : str, default="auto"
        "auto" finds words in any script, and skips links, addresses, HTML and numbers.
        Otherwise a regular expression that matches one token.
    stop_words : {"auto", "english"}, list of str or None, default="auto"
        "auto" drops from each document the function words of its own language.
    extra_stop_words : list of str, optional
        Words to drop as well, such as your company's name. They are read as a document is.
    stem : bool, default=False
        Count the forms of a word in one column, named by the commonest. Ignored with `vocabulary`.
    symbols : bool, default=False
        Count error codes, letters that stand alone, and the emoji of very short texts.
    drop_boilerplate : bool, default=False
        Leave out signatures, disclaimers, unrelated quoted replies, and the markup of Jira,
        Markdown and LaTeX. `dskclust.cluster` turns on this option and the two above.
    lowercase, strip_accents, preprocessor, tokenizer, analyzer, ngram_range
        As in scikit-learn. Callables must take and give str.
    min_df, max_df : int or float, default=1 and 1.0
        The least and most documents that a term may be in, as a count or a share.
    max_features : int, optional
        Keep only this many of the most frequent terms. Ties go by spelling.
    vocabulary : mapping or iterable of str, optional
        Use these columns instead of learning them.
    binary : bool, default=False
        Count each term once in a document.
    norm, use_idf, smooth_idf, sublinear_tf, weighting, dtype, block_format, lazy
        As in `TfidfTransformer`. ``use_idf=False, norm=None`` gives plain counts.

    Attributes
    ----------
    terms_ : Terms
        The term of each column, stored compactly.
    document_frequency_ : ndarray of shape (n_terms,)
        The number of documents that hold each term.
    n_documents_ : int
        The number of documents seen by `fit`.
    languages_ : list of str
        ISO 639-1 codes of the languages whose function words ``stop_words="auto"`` drops.

    Examples
    --------
    >>> vectorizer = TfidfVectorizer()
    >>> X = vectorizer.fit_transform(["The war is over", "Das war nicht der Plan"])
    >>> X.shape, vectorizer.get_feature_names_out().tolist(), vectorizer.languages_
    ((2, 2), ['plan', 'war'], ['de', 'en'])
    """

    core_: Vectorizer

    def __init__(
        self,
        *,
        lowercase: bool = True,
        strip_accents: str | Callable[[str], str] | None = None,
        preprocessor: Callable[[str], str] | None = None,
        tokenizer: Callable[[str], list[str]] | None = None,
        analyzer: str | Callable[[str], list[str]] = "word",
        token_pattern: str | None = "auto",
        stop_words: str | Sequence[str] | None = "auto",
        extra_stop_words: Sequence[str] | None = None,
        stem: bool = False,
        symbols: bool = False,
        drop_boilerplate: bool = False,
        ngram_range: tuple[int, int] = (1, 1),
        min_df: float = 1,
        max_df: float = 1.0,
        max_features: int | None = None,
        vocabulary: Mapping[str, int] | Sequence[str] | None = None,
        binary: bool = False,
        dtype: Any = np.float32,
        norm: str | None = "l2",
        use_idf: bool = True,
        smooth_idf: bool = True,
        sublinear_tf: bool = False,
        weighting: str = "standard",
        block_format: str = "scipy",
        lazy: bool = True,
    ) -> None:
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.preprocessor = preprocessor
        self.tokenizer = tokenizer
        self.analyzer = analyzer
        self.token_pattern = token_pattern
        self.stop_words = stop_words
        self.extra_stop_words = extra_stop_words
        self.stem = stem
        self.symbols = symbols
        self.drop_boilerplate = drop_boilerplate
        self.ngram_range = ngram_range
        self.min_df = min_df
        self.max_df = max_df
        self.max_features = max_features
        self.vocabulary = vocabulary
        self.binary = binary
        self.dtype = dtype
        self.norm = norm
        self.use_idf = use_idf
        self.smooth_idf = smooth_idf
        self.sublinear_tf = sublinear_tf
        self.weighting = weighting
        self.block_format = block_format
        self.lazy = lazy

    def fit(self, raw_documents: Any, y: None = None) -> Self:
        """Learn the vocabulary and its document frequencies."""
        self.core_, _ = Vectorizer.fit(self.settings(), raw_documents)
        return self

    def fit_transform(self, raw_documents: Any, y: None = None) -> Any:
        """Fit and transform, tokenising once. The array reads its counts from disk."""
        self.core_, rows = Vectorizer.fit(self.settings(), raw_documents)
        return self.core_.weighting.to_matrix(rows)

    def transform(self, raw_documents: Any) -> Any:
        """Vectorize documents, lazily unless ``lazy=False``."""
        core = self._core()
        return core.weighting.to_matrix(core.transform(raw_documents))

    def transform_block(self, texts: pa.Array | Sequence[str | None]) -> sp.csr_array:
        """Vectorize an Arrow array or a list of texts in memory, without Dask."""
        return self._core().transform_block(texts)

    def extended(self, raw_documents: Any) -> tuple[Self, Any]:
        """Learn from more documents. Return a new vectorizer, and their matrix under it.

        Old columns keep their numbers, and frequencies are summed. Terms that pass `min_df` and
        `max_df` among the new documents are appended in sorted order. Beyond `max_features`, a
        term needs five documents, and twice as many for each further tenth.
        """
        core, rows = self._core().extended(raw_documents)
        return self.from_core(core), core.weighting.to_matrix(rows)

    def build_analyzer(self) -> Callable[[str], list[str]]:
        """A function that gives a text's terms in order, in the vocabulary or not.

        Before `fit`, ``stop_words="auto"`` knows of no language but English. Words are given
        whole, also with `stem`.
        """
        conventions = self.core_.conventions if hasattr(self, "core_") else Conventions()
        return Analyzer(self.settings(), conventions).words_of

    def get_feature_names_out(self, input_features: None = None) -> NDArray[np.object_]:
        """The term of each column."""
        return self._core().words()

    def keyword_mask(self) -> NDArray[np.bool_]:
        """Which columns are fit to show as keywords. Single Han characters, for one, are not."""
        return self._core().keyword_mask()

    @property
    def vocabulary_(self) -> dict[str, int]:
        """The column of each term, built on first use."""
        return self.core_.spellings.positions

    @property
    def idf_(self) -> NDArray[np.float64]:
        """The inverse document frequency of each term."""
        return self._core().idf

    @property
    def terms_(self) -> Terms:
        return Terms.of(self.core_.spellings.terms)

    @property
    def document_frequency_(self) -> NDArray[np.int64]:
        return self.core_.document_frequency

    @property
    def n_documents_(self) -> int:
        return self.core_.n_documents

    @property
    def languages_(self) -> list[str]:
        return self.core_.languages

    def settings(self) -> Settings:
        """The parameters, checked."""
        return Settings(**{field.name: getattr(self, field.name) for field in fields(Settings)})

    @classmethod
    def from_core(cls, core: Vectorizer) -> Self:
        vectorizer = cls(**core.settings.parameters())
        vectorizer.core_ = core
        return vectorizer

    def to_record(self) -> VectorizerRecord:
        if hasattr(self, "core_"):
            return self._core().to_record()
        return {"settings": self.settings().to_record(), "learnt": None}

    @classmethod
    def from_record(cls, record: VectorizerRecord) -> Self:
        if record["learnt"] is None:
            return cls(**Settings.from_record(record["settings"]).parameters())
        return cls.from_core(Vectorizer.from_record(record))

    def _core(self) -> Vectorizer:
        """`set_params` takes effect without another fit, as in scikit-learn."""
        check_is_fitted(self)
        return replace(self.core_, settings=self.settings())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags
