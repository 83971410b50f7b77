"""From term counts, or the tf-idf that was made of them, to weighted logarithms."""

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._numeric.jit import inner_kernel, lean_kernel
from dskclust._numeric.logarithms import one_plus_log
from dskclust._numeric.matrix import Floats, Ints, csr
from dskclust._numeric.rows import per_entry

# How far a ratio of float32 weights may be from a whole number and still be taken for a count.
_TOLERANCE = 2e-3


def log_counts(rows: sp.csr_array, idf: Floats | None) -> sp.csr_array:
    """``1 + ln(count)``. `idf` is what the rows are thought to have been multiplied by."""
    if rows.data.min(initial=0) < 0:
        raise ValueError("Negative values in data: this model was fitted on term counts.")
    data = one_plus_log(rows.data) if idf is None else _from_weights(rows, idf)
    return csr(data, rows.indices, rows.indptr, rows.shape[1])


def weighted(rows: sp.csr_array, columns: Floats, lengths: Floats | None) -> sp.csr_array:
    """As `unit_rows`, but a column of weight 0 is left out, unless the row has no other."""
    lengths = np.ones(rows.shape[0]) if lengths is None else lengths
    scales = tuple(np.require(array, np.float32, ("C", "W")) for array in (columns, lengths))
    data, indices = np.empty(rows.nnz + 1, np.float32), np.empty(rows.nnz + 1, np.int32)
    indptr = np.zeros_like(rows.indptr)
    _weigh((rows.indptr, rows.indices, rows.data), scales, (indptr, indices, data))
    return csr(data[: indptr[-1]], indices[: indptr[-1]], indptr, rows.shape[1])


@lean_kernel
def _weigh(rows: tuple, scales: tuple, out: tuple) -> None:
    (indptr, indices, data), (weights, lengths), (ends, columns, values) = rows, scales, out
    size = np.uint64(0)
    for row in range(len(lengths)):
        first, squares = size, 0.0
        # If the weights leave nothing of the row, the second round takes it as it is.
        for extra in (np.float32(0), np.float32(1)):
            for at in range(np.uint32(indptr[row]), np.uint32(indptr[row + 1])):
                value = data[at] * (weights[np.uint32(indices[at])] + extra)
                columns[size], values[size] = indices[at], value
                size += np.uint64(value != 0)
                squares += np.float64(value) ** 2
            if size > first:
                break
        factor = np.float32(lengths[row] / np.sqrt(squares))
        for at in range(first, size):
            values[at] *= factor
        ends[row + 1] = size


def _from_weights(rows: sp.csr_array, idf: Floats) -> Floats:
    """Undo each row's scaling and idf. Rows that then prove to be counts get their logarithm."""
    data, are_counts = rows.data.copy(), np.empty(rows.shape[0], np.bool_)
    _recover_counts(rows.indptr, per_entry(rows, idf), data, are_counts)
    logs = np.log(data)
    if are_counts.all():
        return logs + 1
    # Anything else is sublinear already, or unknown: only rein in its extremes.
    is_count = np.repeat(are_counts, np.diff(rows.indptr))
    return np.where(is_count, logs + 1, np.minimum(data, logs + 4))


@lean_kernel
def _recover_counts(indptr: Ints, idf: Floats, data: Floats, are_counts: NDArray[np.bool_]) -> None:
    for row in range(len(are_counts)):
        start, stop = np.uint64(indptr[row]), np.uint64(indptr[row + 1])
        are_counts[row] = _scale_to_least(data, start, stop)
        if not are_counts[row]:
            for at in range(start, stop):
                data[at] /= idf[at]
            are_counts[row] = _scale_to_least(data, start, stop)
        if are_counts[row]:
            for at in range(start, stop):
                data[at] = np.rint(data[at])


@inner_kernel
def _scale_to_least(data: Floats, start: np.uint64, stop: np.uint64) -> bool:
    """Divide by the least value, and tell whether that leaves whole numbers."""
    least, whole = np.float32(np.inf), True
    for at in range(start, stop):
        least = min(least, data[at])
    for at in range(start, stop):
        data[at] = min(data[at] / least, np.float32(1e9))
        whole &= abs(data[at] - np.rint(data[at])) < np.float32(_TOLERANCE)
    return whole
