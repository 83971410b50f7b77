"""Sparse rows whose first columns hold a dense vector."""

import numpy as np
import scipy.sparse as sp

from dskclust._numeric.jit import kernel
from dskclust._numeric.matrix import Floats, Ints, csr


def split(rows: sp.csr_array, dimension: int) -> tuple[Floats, sp.csr_array]:
    """The first `dimension` columns as a dense array, and the others, numbered from 0."""
    rows = csr(rows.data, rows.indices, rows.indptr, rows.shape[1])
    size = np.count_nonzero(rows.indices >= dimension)
    vectors = np.zeros((rows.shape[0], dimension), np.float32)
    rest = np.zeros_like(rows.indptr), np.empty(size, np.int32), np.empty(size, np.float32)
    _split((rows.indptr, rows.indices, rows.data), vectors, rest)
    return vectors, csr(*rest[::-1], rows.shape[1] - dimension)


def joined(vectors: Floats | Ints, rest: sp.csr_array | None = None) -> sp.csr_array:
    """The reverse of `split`. No zero of the vectors is stored."""
    dense: Floats = np.require(vectors, np.float32, ("C", "W"))
    rest = sp.csr_array((len(vectors), 0)) if rest is None else rest
    rest = csr(rest.data, rest.indices, rest.indptr, rest.shape[1])
    size = np.count_nonzero(vectors) + rest.nnz
    rows = np.zeros_like(rest.indptr), np.empty(size, np.int32), np.empty(size, np.float32)
    _join(dense, (rest.indptr, rest.indices, rest.data), rows)
    return csr(*rows[::-1], vectors.shape[1] + rest.shape[1])


def unit_vectors(vectors: Floats | Ints) -> Floats:
    """Each row at length 1. A row of zeros stays one."""
    norms = np.sqrt(np.square(vectors, dtype=np.float64).sum(axis=1, keepdims=True))
    return np.divide(vectors, np.where(norms > 0, norms, 1), dtype=np.float32)


@kernel
def _split(rows: tuple, vectors: Floats, rest: tuple) -> None:
    (indptr, indices, data), (rest_indptr, rest_indices, rest_data) = rows, rest
    dimension, used = vectors.shape[1], 0
    for row in range(len(vectors)):
        for at in range(np.uint32(indptr[row]), np.uint32(indptr[row + 1])):
            if indices[at] < dimension:
                vectors[row, np.uint32(indices[at])] = data[at]
            else:
                rest_indices[used], rest_data[used] = indices[at] - dimension, data[at]
                used += 1
        rest_indptr[row + 1] = used


@kernel
def _join(vectors: Floats, rest: tuple, rows: tuple) -> None:
    (indptr, indices, data), (rest_indptr, rest_indices, rest_data) = rows, rest
    dimension, used = vectors.shape[1], 0
    for row in range(len(vectors)):
        for column in range(dimension):
            if vectors[row, column] != 0:
                indices[np.uint32(used)], data[np.uint32(used)] = column, vectors[row, column]
                used += 1
        for at in range(rest_indptr[row], rest_indptr[row + 1]):
            indices[used], data[used] = rest_indices[at] + dimension, rest_data[at]
            used += 1
        indptr[row + 1] = used
