"""Selecting from the rows of CSR arrays, and from entries that are sorted by group."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import scipy.sparse as sp

from dskclust._numeric.jit import lean_kernel
from dskclust._numeric.matrix import Block, Floats, Ints, csr, stack
from dskclust._numeric.rows import by_group, heaviest, row_totals, unit_rows


def with_data(matrix: Block, data: Floats) -> Block:
    """The same pattern with other values."""
    return csr(data, matrix.indices, matrix.indptr, matrix.shape[1])


def entry_rows(matrix: Block) -> Ints:
    """The row of each entry."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def norms(matrix: Block) -> Floats:
    return np.sqrt(row_totals(matrix, matrix.data**2))


def grouping(groups: Ints, n_groups: int, weights: Floats | None = None) -> Block:
    """The matrix that sums rows by group, from the left. -1 is in no group."""
    order, starts = by_group(groups, n_groups)
    rows = order[starts[0] :]
    data = np.ones(len(rows)) if weights is None else weights[rows]
    return csr(data, rows, starts - starts[0], len(groups))


def truncated(matrix: Block, n_kept: int, scores: Floats | None = None) -> Block:
    """The `heaviest` entries, in order of column."""
    result = heaviest(matrix, n_kept, scores)
    result.sort_indices()
    return result


def shortened(centers: Block, n_terms: int) -> Block:
    """Cut sparse centres to their heaviest terms, keeping their lengths. Embeddings stay whole."""
    if are_embeddings(centers):
        return centers.sorted_indices()
    return unit_rows(truncated(centers, n_terms), lengths=norms(centers))


def are_embeddings(rows: Block) -> bool:
    return bool(rows.shape[1] <= 4096 and (rows.data < 0).any())


def best_columns(matrix: Block, n_kept: int) -> list[list[int]]:
    """The columns of each row's largest positive entries, largest first."""
    top = truncated(matrix, n_kept, matrix.data)
    columns = top.indices[np.lexsort((-top.data, entry_rows(top)))].tolist()
    return [columns[start:stop] for start, stop in pairwise(top.indptr.tolist())]


def padded(matrix: Block, shape: tuple[int, int]) -> Block:
    """Add empty rows and columns."""
    starts = np.pad(matrix.indptr, (0, shape[0] - matrix.shape[0]), mode="edge")
    return csr(matrix.data, matrix.indices, starts, shape[1])


def padded_sum(*parts: np.ndarray) -> np.ndarray:
    """The sum of vectors, of which the shorter end in zeros."""
    length = max(map(len, parts))
    return np.sum([np.pad(part, (0, length - len(part))) for part in parts], axis=0)


def empty(n_rows: int, n_columns: int) -> Block:
    return sp.csr_array((n_rows, n_columns), dtype=np.float32)


def rank_in_group(groups: Ints) -> Ints:
    """Number the entries of each group from 0. The groups must be sorted."""
    starts = np.flatnonzero(np.append(True, groups[1:] != groups[:-1]))
    return np.arange(len(groups)) - np.repeat(starts, np.diff(starts, append=len(groups)))


def ranks_by(groups: Ints, *order_by: np.ndarray) -> Ints:
    """Each entry's place in its group, lowest first, by one key and then by the next."""
    order = np.lexsort((*reversed(order_by), groups))
    ranks = np.empty(len(groups), np.int64)
    ranks[order] = rank_in_group(groups[order])
    return ranks


def products_with(rows: Block, groups: Ints, targets: Block) -> Floats:
    """The dot product of each row with row ``groups[i]`` of `targets`. Fastest if sorted."""
    rows, targets = with_data(rows, rows.data), with_data(targets, targets.data)
    products, dense = np.zeros(len(groups), np.float32), np.zeros(rows.shape[1], np.float32)
    arrays = (rows.indptr, rows.indices, rows.data), (targets.indptr, targets.indices, targets.data)
    _multiply(*arrays, groups.astype(np.int64), dense, products)
    return products


@lean_kernel
def _multiply(
    rows: tuple[Ints, Ints, Floats],
    targets: tuple[Ints, Ints, Floats],
    groups: Ints,
    dense: Floats,
    products: Floats,
) -> None:
    (indptr, indices, data), (starts, columns, values) = rows, targets
    for row in range(len(groups)):
        group = groups[row]
        if row == 0 or group != groups[row - 1]:
            for at in range(starts[group], starts[group + 1]):
                dense[columns[at]] = values[at]
        for at in range(indptr[row], indptr[row + 1]):
            products[row] += data[at] * dense[indices[at]]
        if row + 1 < len(groups) and group != groups[row + 1]:
            for at in range(starts[group], starts[group + 1]):
                dense[columns[at]] = 0


def values_at(matrix: Block, rows: Ints, columns: Ints) -> Floats:
    """``matrix[rows, columns]``, which is fastest if `rows` are sorted."""
    ones = csr(np.ones(len(rows), np.float32), columns, np.arange(len(rows) + 1), matrix.shape[1])
    return products_with(ones, rows, matrix)


def used_columns(matrix: Block) -> Ints:
    """Those with any entry, in order."""
    return np.flatnonzero(np.bincount(matrix.indices)).astype(matrix.indices.dtype)


def take_rows(columns: Any, rows: Ints) -> Any:
    """Some rows of a dataclass whose fields are arrays and matrices of equal length."""
    return replace(columns, **{name: column[rows] for name, column in vars(columns).items()})


def concatenate_rows(*parts: Any) -> Any:
    """The rows of several such dataclasses, end to end."""
    joined = {
        name: (stack if sp.issparse(first) else np.concatenate)(
            [vars(part)[name] for part in parts]
        )
        for name, first in vars(parts[0]).items()
    }
    return replace(parts[0], **joined)
