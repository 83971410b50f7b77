"""Tf-idf from a matrix of counts."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from dskclust._numeric.matrix import Block, as_block
from dskclust._runtime import Stage
from dskclust._runtime.blocks import RowBlocks
from dskclust._store import Savable
from dskclust._store.schema.text import TransformerRecord
from dskclust.estimators._input import row_blocks
from dskclust.text._weights import TermWeights


class TfidfTransformer(
    Savable,
    OneToOneFeatureMixin,
    TransformerMixin,
    BaseEstimator,
    auto_wrap_output_keys=None,  # type: ignore[call-arg]
):
    """Weigh term counts by tf-idf, out of core.

    Takes SciPy, NumPy, `sparse` or Dask counts, and gives a Dask array of sparse row blocks.

    Parameters
    ----------
    norm : {"l2", "l1", None}, default="l2"
        The norm that is 1 for each row of the result.
    use_idf : bool, default=True
        Multiply by the inverse document frequency.
    smooth_idf : bool, default=True
        Add one document that holds every term. Ignored with ``weighting="max_tf"``.
    sublinear_tf : bool, default=False
        Replace each count by ``1 + ln(count)``.
    weighting : {"standard", "max_tf"}, default="standard"
        scikit-learn's ``tf * (1 + ln(n / df))``, or the D-SNN paper's
        ``tf / max(tf) * ln(n / df)``.
    dtype : {numpy.float32, numpy.float64}, default=numpy.float32
        The type of the values.
    block_format : {"scipy", "gcxs", "coo"}, default="scipy"
        Blocks of `scipy.sparse.csr_array`, or of the `sparse` package, on which Dask's array
        arithmetic works.
    lazy : bool, default=True
        If false, give one `scipy.sparse.csr_array` in memory, as scikit-learn's estimators need.

    Attributes
    ----------
    document_frequency_ : ndarray of shape (n_features,)
        The number of documents that hold each term.
    n_documents_ : int
        The number of documents seen by `fit`.

    Examples
    --------
    >>> TfidfTransformer().fit_transform([[3, 0], [2, 1]]).compute().toarray().round(2)
    array([[1.  , 0.  ],
           [0.82, 0.57]], dtype=float32)
    """

    def __init__(
        self,
        *,
        norm: str | None = "l2",
        use_idf: bool = True,
        smooth_idf: bool = True,
        sublinear_tf: bool = False,
        weighting: str = "standard",
        dtype: Any = np.float32,
        block_format: str = "scipy",
        lazy: bool = True,
    ) -> None:
        self.norm = norm
        self.use_idf = use_idf
        self.smooth_idf = smooth_idf
        self.sublinear_tf = sublinear_tf
        self.weighting = weighting
        self.dtype = dtype
        self.block_format = block_format
        self.lazy = lazy

    def fit(self, X: Any, y: None = None) -> Self:
        """Count the documents that hold each term."""
        return self._fit(row_blocks(X, self))

    def transform(self, X: Any) -> Any:
        """Weigh `X`, lazily."""
        check_is_fitted(self)
        return self._transform(row_blocks(X, self, reset=False))

    def fit_transform(self, X: Any, y: None = None) -> Any:
        """Fit, then weigh `X` lazily."""
        blocks = row_blocks(X, self)
        return self._fit(blocks)._transform(blocks)

    @property
    def idf_(self) -> NDArray[np.float64]:
        """The inverse document frequency of each term."""
        return TermWeights.of(self).idf(self.document_frequency_, self.n_documents_)

    def to_record(self) -> TransformerRecord:
        names = getattr(self, "feature_names_in_", None)
        return {
            "weights": TermWeights.of(self).to_record(),
            "document_frequency": getattr(self, "document_frequency_", None),
            "n_documents": int(getattr(self, "n_documents_", 0)),
            "feature_names": None if names is None else names.tolist(),
        }

    @classmethod
    def from_record(cls, record: TransformerRecord) -> Self:
        transformer = cls(**vars(TermWeights.from_record(record["weights"])))
        if (frequency := record["document_frequency"]) is not None:
            transformer.document_frequency_, transformer.n_features_in_ = frequency, len(frequency)
            transformer.n_documents_ = record["n_documents"]
        if record["feature_names"] is not None:
            transformer.feature_names_in_ = np.array(record["feature_names"], object)
        return transformer

    def _fit(self, blocks: RowBlocks) -> Self:
        TermWeights.of(self)
        stage = Stage("count_document_frequencies", "count document frequencies")
        self.document_frequency_ = stage.reduce(count_documents, np.add, blocks.parts)
        self.n_documents_ = blocks.n_rows
        return self

    def _transform(self, blocks: RowBlocks) -> Any:
        weighting = TermWeights.of(self)
        counts = replace(blocks, parts=blocks.map(checked_counts), is_sparse=True)
        return weighting.to_matrix(weighting.weigh(counts, self.idf_ if self.use_idf else None))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def count_documents(block: Block) -> NDArray[np.int64]:
    return np.bincount(checked_counts(block).indices, minlength=block.shape[1])


def checked_counts(block: Block) -> sp.csr_array:
    counts = block if sp.issparse(block) else as_block(sp.csr_array(block))
    if counts.data.min(initial=0) < 0:
        raise ValueError("Negative values in data: X must hold counts, not embeddings.")
    return counts
