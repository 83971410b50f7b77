"""Tf-idf from text."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pyarrow as pa
import scipy.sparse as sp
from dask.delayed import delayed
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted

from dskclust._runtime import Slot, Stage
from dskclust._store import Savable
from dskclust.io import as_documents
from dskclust.text._encoder import Columns, Encoder
from dskclust.text._keywords import keyword_mask
from dskclust.text._languages import choose_languages
from dskclust.text._settings import checked_encoder, checked_limits, given_vocabulary
from dskclust.text._strings import Index, Terms
from dskclust.text._vocabulary import EmptyVocabularyError, Limits, Tally, merge_vocabularies
from dskclust.text._weights import Weighting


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
        "auto" finds words in any script, and skips links, HTML and numbers. Otherwise a
        regular expression that matches one token.
    stop_words : {"auto", "english"}, list of str or None, default="auto"
        "auto" drops from each document the function words of its own language.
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
    norm, use_idf, smooth_idf, sublinear_tf, weighting, dtype, block_format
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

    terms_: Terms
    document_frequency_: NDArray[np.int64]
    n_documents_: int
    languages_: list[str]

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
    ) -> None:
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.preprocessor = preprocessor
        self.tokenizer = tokenizer
        self.analyzer = analyzer
        self.token_pattern = token_pattern
        self.stop_words = stop_words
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

    def fit(self, raw_documents: Any, y: None = None) -> Self:
        """Learn the vocabulary and its document frequencies."""
        self._learn(raw_documents)
        return self

    def fit_transform(self, raw_documents: Any, y: None = None) -> Any:
        """Fit and transform, tokenising once. The array reads finished blocks from disk."""
        return self._finish(*self._learn(raw_documents))

    def transform(self, raw_documents: Any) -> Any:
        """Vectorize documents, lazily."""
        check_is_fitted(self)
        encoder, blocks = checked_encoder(self), as_documents(raw_documents).blocks()
        columns = Stage("vectorize").share(self._columns())
        parts = [delayed(encoder.vectorize)(slot.lazy(), columns) for slot in blocks.slots]
        return encoder.weighting.to_array(parts, blocks.lengths, len(self.terms_))

    def transform_block(self, texts: pa.Array | Sequence[str | None]) -> sp.csr_array:
        """Vectorize an Arrow array or a list of texts in memory, without Dask."""
        check_is_fitted(self)
        if isinstance(texts, str):
            raise ValueError("texts must be a list of str, not one str. Put it in brackets.")
        return checked_encoder(self).vectorize(texts, self._columns())

    def extended(self, raw_documents: Any) -> tuple[Self, Any]:
        """Learn from more documents. Return a new vectorizer, and their matrix under it.

        Old columns keep their numbers, and frequencies are summed. Up to `max_features` terms
        that pass `min_df` and `max_df` among the new documents are appended in sorted order.
        """
        check_is_fitted(self)
        successor = clone(self)
        return successor, successor._finish(*successor._learn(raw_documents, earlier=self))

    def build_analyzer(self) -> Callable[[str], list[str]]:
        """A function that gives a text's terms in order, in the vocabulary or not.

        Before `fit`, ``stop_words="auto"`` knows of no language but English.
        """
        analyzer = checked_encoder(self).analyzer
        languages = getattr(self, "languages_", ["en"] if analyzer.drops_function_words else [])
        return partial(analyzer.terms_of, languages=languages)

    def get_feature_names_out(self, input_features: None = None) -> NDArray[np.object_]:
        """The term of each column."""
        check_is_fitted(self)
        return self.terms_.to_arrow().to_numpy(zero_copy_only=False)

    def keyword_mask(self) -> NDArray[np.bool_]:
        """Which columns are fit to show as keywords. Single Han characters, for one, are not."""
        check_is_fitted(self)
        return keyword_mask(self.terms_.to_arrow(), self.languages_)

    @property
    def vocabulary_(self) -> dict[str, int]:
        """The column of each term, built on first use."""
        return self._index.positions

    @property
    def idf_(self) -> NDArray[np.float64]:
        """The inverse document frequency of each term."""
        return Weighting.of(self).idf(self.document_frequency_, self.n_documents_)

    @cached_property
    def _index(self) -> Index:
        return Index(self.terms_.to_arrow())

    def _columns(self) -> Columns:
        return Columns(self._index, self.languages_, self.idf_ if self.use_idf else None)

    def _learn(self, source: Any, earlier: Self | None = None) -> tuple[list[Slot], Sequence[int]]:
        """Set the fitted attributes. Return each block's staged counts, and its length."""
        encoder, given = checked_encoder(self), given_vocabulary(self.vocabulary)
        blocks = as_documents(source).blocks()
        n_documents = sum(blocks.lengths)
        if not n_documents:
            raise ValueError("There are no documents. Give at least one.")
        limits = checked_limits(self, n_documents)
        slots, sizes, evidence = _count(encoder, blocks.slots)
        languages = []
        if encoder.analyzer.drops_function_words:
            languages = choose_languages(
                evidence, n_documents, earlier.languages_ if earlier else ["en"]
            )
        known = earlier.terms_.to_arrow() if earlier else given
        tally = _tally(encoder, slots, sizes, languages, limits, known)
        terms, frequency = _appended(known, tally)
        if not len(terms):
            raise EmptyVocabularyError(_why_empty(self.min_df, self.max_df, n_documents))
        if earlier:
            frequency[: len(known)] += earlier.document_frequency_
            n_documents += earlier.n_documents_
        self.__dict__.pop("_index", None)
        self.terms_, self.document_frequency_ = Terms.of(terms), frequency
        self.n_documents_, self.languages_ = n_documents, languages
        return slots, blocks.lengths

    def _finish(self, slots: list[Slot], lengths: Sequence[int]) -> Any:
        encoder, stage = checked_encoder(self), Stage("weigh terms")
        columns = stage.share(self._columns())
        finished, _ = stage.store([delayed(encoder.weigh_terms)(slot, columns) for slot in slots])
        _discard(slots)
        parts = [slot.lazy() for slot in finished]
        return encoder.weighting.to_array(parts, lengths, len(self.terms_))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_index"}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _count(encoder: Encoder, documents: Sequence[Slot]) -> tuple[list[Slot], Sequence[int], Any]:
    stage, task = Stage("count terms"), delayed(encoder.count_terms)
    slots = [stage.slot(i) for i in range(len(documents))]
    (notes,) = stage.compute([task(d.lazy(), s) for d, s in zip(documents, slots, strict=True)])
    sizes, evidence = zip(*notes, strict=True)
    return slots, sizes, np.sum(evidence, axis=0)


def _tally(
    encoder: Encoder,
    slots: Sequence[Slot],
    sizes: Sequence[int],
    languages: list[str],
    limits: Limits,
    known: pa.Array,
) -> Tally:
    stage = Stage("merge the vocabulary")
    tallies = [delayed(encoder.tally_terms)(slot, languages) for slot in slots]
    return stage.compute(merge_vocabularies(tallies, sizes, limits, stage.share(known)))[0]


def _discard(slots: Sequence[Slot]) -> None:
    for slot in slots:
        # A resumed run finds them gone already.
        with suppress(FileNotFoundError):
            slot.workspace.fs.rm_file(slot.path)


def _appended(known: pa.Array, tally: Tally) -> tuple[pa.Array, NDArray[np.int64]]:
    """The `known` terms and then the tally's others, with their frequencies in the tally."""
    columns = Index(known).find(tally.terms)
    is_new, documents = columns < 0, tally.totals[:, 0]
    frequency = np.zeros(len(known), np.int64)
    frequency[columns[~is_new]] = documents[~is_new]
    terms = pa.concat_arrays([known, tally.terms.filter(is_new)])
    return terms, np.concatenate([frequency, documents[is_new]])


def _why_empty(min_df: float, max_df: float, n_documents: int) -> str:
    return (
        f"No term is left in {n_documents:,} documents with min_df={min_df} and max_df={max_df}. "
        "Check that they hold more than stop words, or widen those limits."
    )
