"""The two forms of a block of rows that every algorithm may rely on."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

Block: TypeAlias = Any
"""A `csr_array` (float32, sorted int32 indices, no stored zero) or a C-ordered float array."""
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]

NOISE = -1


def as_block(rows: Any) -> Block:
    """Put SciPy, NumPy or `sparse` rows in canonical form, leaving the input untouched."""
    if hasattr(rows, "to_scipy_sparse"):
        rows = rows.to_scipy_sparse()
    block = _canonical_csr(rows) if sp.issparse(rows) else _canonical_dense(rows)
    if not np.isfinite(block.data if sp.issparse(block) else block).all():
        raise ValueError("X contains NaN or infinity. Remove or replace those values first.")
    return block


def as_csr(block: Block) -> sp.csr_array:
    return block if sp.issparse(block) else as_block(sp.csr_array(block))


def csr(data: Floats, indices: Ints, indptr: Ints, n_columns: int) -> sp.csr_array:
    """Wrap CSR arrays in the types that kernels are compiled for, copying only if needed."""
    return sp.csr_array(_typed(data, indices, indptr), shape=(len(indptr) - 1, n_columns))


def arrays_of(rows: sp.csr_array) -> tuple[Ints, Ints, Floats]:
    """`indptr`, `indices` and `data`, in the types that kernels are compiled for."""
    data, indices, indptr = _typed(rows.data, rows.indices, rows.indptr)
    return indptr, indices, data


def _typed(data: Floats, indices: Ints, indptr: Ints) -> tuple[Floats, Ints, Ints]:
    return (
        np.require(data, np.float32, ("C", "W")),
        np.require(indices, np.int32, ("C", "W")),
        np.require(indptr, np.int32, ("C", "W")),
    )


def stack(blocks: Sequence[Block]) -> Block:
    """Join blocks of one kind, top to bottom."""
    if len(blocks) == 1:
        return blocks[0]
    return sp.vstack(blocks, format="csr") if sp.issparse(blocks[0]) else np.concatenate(blocks)


def _canonical_csr(rows: Any) -> sp.csr_array:
    rows = sp.csr_array(rows)
    block = csr(rows.data, rows.indices, rows.indptr, rows.shape[1])
    if not (block.has_canonical_format and block.data.all()):
        block = block.copy()
        block.sum_duplicates()
        block.eliminate_zeros()
    return block


def _canonical_dense(rows: Any) -> Floats:
    rows = np.asarray(rows)
    return np.require(rows, np.float32 if rows.dtype == np.float32 else np.float64, ("C", "W"))


def mapped(labels: Ints, groups: Ints) -> Ints:
    """``groups[labels]``, where -1 stays -1."""
    return np.append(groups, NOISE).astype(np.int32)[labels]
