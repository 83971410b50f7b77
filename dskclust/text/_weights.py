"""From counts to tf-idf."""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._numeric.matrix import stack
from dskclust._parameters import check_choice
from dskclust._runtime import Stage, lazy
from dskclust._runtime.blocks import RowBlocks
from dskclust._store.schema.text import WeightsRecord

_SWITCHES = ("use_idf", "smooth_idf", "sublinear_tf", "lazy")


@dataclass(frozen=True)
class TermWeights:
    """The settings that `TfidfVectorizer` and `TfidfTransformer` share."""

    norm: str | None
    use_idf: bool
    smooth_idf: bool
    sublinear_tf: bool
    weighting: str
    dtype: Any
    block_format: str
    lazy: bool

    @classmethod
    def of(cls, estimator: Any) -> "TermWeights":
        check_choice("norm", estimator.norm, ("l2", "l1", None))
        check_choice("weighting", estimator.weighting, ("standard", "max_tf"))
        check_choice("block_format", estimator.block_format, ("scipy", "gcxs", "coo"))
        check_choice("dtype", estimator.dtype, (np.float32, np.float64, "float32", "float64"))
        for name in _SWITCHES:
            check_choice(name, getattr(estimator, name), (True, False))
        return cls(**{name: getattr(estimator, name) for name in cls.__annotations__})

    def idf(self, frequency: NDArray[np.int64], n_documents: int) -> NDArray[np.float64]:
        if self.weighting == "standard" and self.smooth_idf:
            return np.log((n_documents + 1) / (frequency + 1)) + 1
        # A term of no document would get an infinite weight: count it as seen once.
        return np.log(n_documents / np.maximum(frequency, 1)) + (self.weighting == "standard")

    def apply(self, counts: sp.csr_array, idf: NDArray[np.float64] | None) -> sp.csr_array:
        """Weigh canonical `counts`, which are left untouched."""
        values = counts.data.astype(self.dtype, copy=False)
        if self.sublinear_tf:
            values = np.log(values) + 1
        if self.weighting == "max_tf":
            values = _divided(values, counts.indptr, _per_row(np.maximum, values, counts.indptr))
        if idf is not None:
            values = values * idf.astype(self.dtype).take(counts.indices)
        if self.norm == "l1":
            values = _divided(values, counts.indptr, _per_row(np.add, abs(values), counts.indptr))
        elif self.norm == "l2":
            squares = _per_row(np.add, np.square(values), counts.indptr)
            values = _divided(values, counts.indptr, np.sqrt(squares))
        block = sp.csr_array((values, counts.indices, counts.indptr), shape=counts.shape)
        if not values.all():
            block = block.copy()
            block.eliminate_zeros()
        block.has_canonical_format = True
        return block

    def weigh(self, counts: RowBlocks, idf: NDArray[np.float64] | None) -> RowBlocks:
        """`apply` to each block, lazily. Plain counts need no task."""
        scaled = self.norm or self.sublinear_tf or self.weighting != "standard" or idf is not None
        if not scaled and np.dtype(self.dtype) == np.float32:
            return counts
        shared = None if idf is None else Stage("weigh_terms").share(idf)
        return replace(counts, parts=counts.map(weigh_terms, self, shared))

    def to_matrix(self, blocks: RowBlocks) -> Any:
        """Join CSR blocks into a Dask array of the format asked for, or into one SciPy matrix."""
        parts, meta = blocks.parts, sp.csr_array((0, 0), dtype=self.dtype)
        if not self.lazy:
            return stack(Stage("gather_tfidf", "gather the matrix").gather(parts))
        if self.block_format != "scipy":
            meta = convert_block(meta, self.block_format)
            parts = [lazy(convert_block, part, self.block_format) for part in parts]
        from dskclust._runtime.arrays import to_dask_array

        return to_dask_array(parts, blocks.lengths, meta, blocks.n_features)

    def to_record(self) -> WeightsRecord:
        switches = {name: bool(getattr(self, name)) for name in _SWITCHES}
        return cast(WeightsRecord, vars(self) | switches | {"dtype": np.dtype(self.dtype).name})

    @classmethod
    def from_record(cls, record: WeightsRecord) -> "TermWeights":
        return replace(cls(**record), dtype=np.dtype(record["dtype"]).type)


def weigh_terms(counts: sp.csr_array, weighting: TermWeights, idf: Any) -> sp.csr_array:
    return weighting.apply(counts, idf)


def convert_block(block: sp.csr_array, block_format: str) -> Any:
    import sparse

    return (sparse.GCXS if block_format == "gcxs" else sparse.COO).from_scipy_sparse(block)


def _per_row(operation: np.ufunc, values: NDArray[Any], indptr: NDArray[Any]) -> NDArray[Any]:
    filled = np.diff(indptr) > 0
    result = np.zeros(len(filled), values.dtype)
    result[filled] = operation.reduceat(values, indptr[:-1][filled])
    return result


def _divided(values: NDArray[Any], indptr: NDArray[Any], by_row: NDArray[Any]) -> NDArray[Any]:
    return values / np.repeat(np.where(by_row == 0, 1, by_row), np.diff(indptr))
