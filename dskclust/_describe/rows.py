"""Row-wise operations on CSR arrays, and on entries sorted by group."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import scipy.sparse as sp

from dskclust._numeric.matrix import Block, Floats, Ints, csr
from dskclust._numeric.rows import by_group, row_totals, unit_rows

_BAND_SIZE = 1 << 21


def with_data(matrix: Block, data: Floats) -> Block:
    """The same pattern with other values."""
    return csr(data, matrix.indices, matrix.indptr, matrix.shape[1])


def per_entry(matrix: Block, row_values: np.ndarray) -> np.ndarray:
    """Repeat each row's value for each of its entries."""
    return np.repeat(row_values, np.diff(matrix.indptr))


def norms(matrix: Block) -> Floats:
    return np.sqrt(row_totals(matrix, matrix.data**2))


def with_norms(matrix: Block, lengths: Floats | float = 1.0) -> Block:
    """Scale each row to a Euclidean length. Empty rows stay empty."""
    return unit_rows(matrix, lengths=np.full(matrix.shape[0], lengths))


def grouping(groups: Ints, n_groups: int, weights: Floats | None = None) -> Block:
    """The matrix that sums rows by group, from the left."""
    rows, starts = by_group(groups, n_groups)
    return csr(np.ones(len(rows)) if weights is None else weights[rows], rows, starts, len(groups))


def truncated(matrix: Block, n_kept: int, scores: Floats | None = None) -> Block:
    """Keep each row's entries of highest score (by default, magnitude), if it is above 0.

    Ties go to the lower column, in whichever order the entries are stored.
    """
    scores = np.abs(matrix.data) if scores is None else scores
    keep = scores > 0
    ranks = (scores.astype(np.float32).view(np.int32).astype(np.int64) << 32) - matrix.indices
    for start, stop in pairwise(matrix.indptr.tolist()):
        if stop - start > n_kept:
            row = ranks[start:stop]
            keep[start:stop] &= row >= np.partition(row, -n_kept)[-n_kept]
    kept = np.flatnonzero(keep)
    starts = np.searchsorted(kept, matrix.indptr)
    result = csr(matrix.data[kept], matrix.indices[kept], starts, matrix.shape[1])
    result.sort_indices()
    return result


def best_columns(matrix: Block, n_kept: int) -> list[list[int]]:
    """The columns of each row's largest positive entries, largest first."""
    top = truncated(matrix, n_kept, matrix.data)
    order = np.lexsort((-top.data, per_entry(top, np.arange(top.shape[0]))))
    columns = top.indices[order].tolist()
    return [columns[start:stop] for start, stop in pairwise(top.indptr.tolist())]


def padded(matrix: Block, shape: tuple[int, int]) -> Block:
    """Add empty rows and columns."""
    starts = np.pad(matrix.indptr, (0, shape[0] - matrix.shape[0]), mode="edge")
    return csr(matrix.data, matrix.indices, starts, shape[1])


def empty(n_rows: int, n_columns: int) -> Block:
    return sp.csr_array((n_rows, n_columns), dtype=np.float32)


def rank_in_group(groups: Ints) -> Ints:
    """Number the entries of each group from 0. The groups must be sorted."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups)


def first_of_groups(groups: Ints, order_by: Floats, n_kept: int) -> Ints:
    """The positions of each group's lowest entries, sorted by group and then by `order_by`."""
    order = np.lexsort((order_by, groups))
    return order[rank_in_group(groups[order]) < n_kept]


def row_products(left: Block, right: Block) -> Floats:
    """The dot product of each row with its counterpart."""
    return left.multiply(right).sum(axis=1)


def product_bands(left: Block, right: Block) -> Iterator[tuple[slice, Floats]]:
    """``left @ right.T`` as dense bands of bounded size, each with the rows that it covers."""
    is_full = 4 * right.nnz > right.shape[0] * right.shape[1]
    columns = right.T.toarray() if is_full else right.T.tocsr()
    step = max(1, _BAND_SIZE // max(right.shape[0], right.shape[1] if is_full else 1))
    for start in range(0, left.shape[0], step):
        rows = slice(start, start + step)
        yield rows, left[rows].toarray() @ columns if is_full else (left[rows] @ columns).toarray()


def highest(band: Floats, n_kept: int) -> tuple[Ints, Floats]:
    """Each row's highest positive values and their columns, padded with -1. Spoils `band`."""
    rows = np.arange(len(band))
    columns, values = np.full((len(band), n_kept), -1), np.zeros((len(band), n_kept))
    for i in range(min(n_kept, band.shape[1])):
        best = band.argmax(axis=1)
        values[:, i] = np.maximum(band[rows, best], 0)
        columns[:, i] = np.where(values[:, i] > 0, best, -1)
        band[rows, best] = 0
    return columns, values


def values_at(matrix: Block, rows: Ints, columns: Ints) -> Floats:
    # SciPy gives a sparse array, not a NumPy one, for no positions.
    return matrix[rows, columns] if len(rows) else np.zeros(0)
