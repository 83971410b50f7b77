"""Operations on the rows of CSR blocks."""

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._numeric.jit import lean_kernel
from dskclust._numeric.lanes import add_rows
from dskclust._numeric.matrix import Block, Floats, Ints, csr

_NO_SIGN = 2**31 - 1


@lean_kernel
def mix(value: np.uint64) -> np.uint64:
    """Scramble 64 bits: the finaliser of SplitMix64."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


def content_keys(rows: Block, seed: int) -> NDArray[np.uint64]:
    """A 64-bit hash of each row's columns and values."""
    if not sp.issparse(rows):
        # Adding 0 turns -0 into 0. Both halves of each number are hashed, as two columns.
        halves = np.add(rows, 0.0, dtype=np.float64).view(np.float32)
        n_rows, width = halves.shape
        columns = np.tile(np.arange(width, dtype=np.int32), n_rows)
        rows = csr(halves.ravel(), columns, np.arange(n_rows + 1) * width, width)
    keys = np.empty(rows.shape[0], np.uint64)
    _hash_rows(rows.indptr, rows.indices, rows.data.view(np.uint32), np.uint64(seed), keys)
    return keys


@lean_kernel
def _hash_rows(indptr: Ints, indices: Ints, bits: Ints, seed: np.uint64, keys: Ints) -> None:
    salt = mix(seed + np.uint64(1))
    for row in range(len(keys)):
        total = salt
        for at in range(indptr[row], indptr[row + 1]):
            total += mix(salt ^ (np.uint64(indices[at]) << np.uint64(32) | np.uint64(bits[at])))
        keys[row] = mix(total)


def unit_rows(
    rows: sp.csr_array, column_weights: Floats | None = None, lengths: Floats | None = None
) -> sp.csr_array:
    """Weight the columns, then scale each row to length 1, or to its entry in `lengths`."""
    if column_weights is None:
        column_weights = np.ones(rows.shape[1], np.float32)
    if lengths is None:
        lengths = np.ones(rows.shape[0], np.float32)
    rows = csr(rows.data, rows.indices, rows.indptr, rows.shape[1])
    data = np.empty_like(rows.data)
    scales = [np.require(array, np.float32, ("C", "W")) for array in (column_weights, lengths)]
    _scale_rows(rows.indptr, rows.indices, rows.data, scales[0], scales[1], data)
    return csr(data, rows.indices, rows.indptr, rows.shape[1])


@lean_kernel
def _scale_rows(
    indptr: Ints, indices: Ints, data: Floats, weights: Floats, lengths: Floats, out: Floats
) -> None:
    for row in range(len(lengths)):
        squares = 0.0
        for at in range(np.uint32(indptr[row]), np.uint32(indptr[row + 1])):
            out[at] = data[at] * weights[np.uint32(indices[at])]
            squares += np.float64(out[at]) ** 2
        factor = lengths[row] / np.sqrt(squares) if squares > 0 else 0.0
        for at in range(np.uint32(indptr[row]), np.uint32(indptr[row + 1])):
            out[at] *= factor


def by_group(labels: Ints, n_groups: int) -> tuple[Ints, Ints]:
    """The rows in order of label, and where each group starts among them. -1 is in no group."""
    order = np.argsort(labels.astype(np.int16 if n_groups < 2**15 else np.int32), kind="stable")
    return order, np.cumsum(np.bincount(labels + 1, minlength=n_groups + 1))


def group_sums(rows: sp.csr_array, labels: Ints, n_groups: int) -> sp.csr_array:
    """Add up the rows of each group. The columns of a sum are in order of first appearance."""
    rows = csr(rows.data, rows.indices, rows.indptr, rows.shape[1])
    size = min(rows.nnz, int(n_groups) * rows.shape[1]) + 1
    out = np.zeros(n_groups + 1, np.int32), np.empty(size, np.int32), np.empty(size, np.float32)
    totals = np.full(rows.shape[1], -0.0, np.float32)
    order, starts = by_group(labels, n_groups)
    _sum_groups(rows.indptr, rows.indices, rows.data, order, starts, totals, totals.view(np.int32), *out)
    indptr, indices, data = out
    return csr(data[: indptr[-1]].copy(), indices[: indptr[-1]].copy(), indptr, rows.shape[1])


@lean_kernel
def _sum_groups(
    indptr: Ints,
    indices: Ints,
    data: Floats,
    order: Ints,
    starts: Ints,
    totals: Floats,
    bits: Ints,
    out_indptr: Ints,
    out_indices: Ints,
    out_data: Floats,
) -> None:
    """A total of -0 marks a column that the group has not met. `bits` are those of `totals`."""
    used = 0
    for group in range(len(starts) - 1):
        for place in range(starts[group], starts[group + 1]):
            row = order[place]
            for at in range(np.uint32(indptr[row]), np.uint32(indptr[row + 1])):
                column = np.uint32(indices[at])
                # Written without a branch, which would be mispredicted half of the time.
                out_indices[np.uint32(used)] = column
                used += bits[column] == ~_NO_SIGN
                totals[column] += data[at] + np.float32(0)
        for entry in range(np.uint32(out_indptr[group]), np.uint32(used)):
            column = np.uint32(out_indices[entry])
            out_data[entry], bits[column] = totals[column], ~_NO_SIGN
        out_indptr[group + 1] = used


def heaviest(rows: sp.csr_array, n_terms: int | Ints) -> sp.csr_array:
    """Keep at most `n_terms` entries of each row: the largest in magnitude, first if tied."""
    lengths = np.diff(rows.indptr)
    if (lengths <= n_terms).all():
        return rows
    rows = csr(rows.data, rows.indices, rows.indptr, rows.shape[1])
    indptr = np.concatenate([[0], np.cumsum(np.minimum(lengths, n_terms))])
    data, indices = np.empty(indptr[-1] + 1, np.int32), np.empty(indptr[-1] + 1, np.int32)
    _keep_heaviest(rows.indptr, rows.indices, rows.data.view(np.int32), indptr, indices, data)
    return csr(data[:-1].view(np.float32), indices[:-1], indptr, rows.shape[1])


@lean_kernel
def _keep_heaviest(
    indptr: Ints, indices: Ints, bits: Ints, ends: Ints, out_indices: Ints, out_bits: Ints
) -> None:
    """Floats without their signs are ordered as their bits are, so the cut is found bit by bit."""
    size = np.uint64(0)
    for row in range(len(indptr) - 1):
        start, stop = np.uint64(indptr[row]), np.uint64(indptr[row + 1])
        cut, n_terms = np.int32(0), ends[row + 1] - ends[row]
        for place in range(30 if stop - start > n_terms else -1, -1, -1):
            trial, count = np.int32(cut | 1 << place), np.int32(0)
            for at in range(start, stop):
                count = np.int32(count + (np.int32(bits[at] & _NO_SIGN) >= trial))
            cut = trial if count >= n_terms else cut
            if count == n_terms:
                break
        ties = n_terms
        for at in range(start, stop):
            ties -= bits[at] & _NO_SIGN > cut
        for at in range(start, stop):
            magnitude = bits[at] & _NO_SIGN
            out_indices[size], out_bits[size] = indices[at], bits[at]
            size += np.uint64((magnitude > cut) | (magnitude == cut) & (ties > 0))
            ties -= magnitude == cut


def row_totals(rows: sp.csr_array, values: Floats | None = None) -> Floats:
    """The sum of each row's entries, or of `values` given for those entries."""
    totals = np.empty(rows.shape[0])
    values = np.require(rows.data if values is None else values, np.float32, ("C", "W"))
    _total_rows(np.require(rows.indptr, np.int32, ("C", "W")), values, totals)
    return totals


@lean_kernel
def _total_rows(indptr: Ints, values: Floats, totals: Floats) -> None:
    for row in range(len(totals)):
        total = 0.0
        for at in range(np.uint32(indptr[row]), np.uint32(indptr[row + 1])):
            total += values[at]
        totals[row] = total


def document_frequency(rows: sp.csr_array) -> Ints:
    return column_totals(rows, np.empty(0, np.float32)).astype(np.int64)


def column_totals(rows: sp.csr_array, values: Floats) -> Floats:
    """Sum the `values` given for each entry, by column; with none given, count the entries."""
    totals = np.zeros(rows.shape[1])
    _total_columns(np.require(rows.indices, np.int32, ("C", "W")), values, totals)
    return totals


@lean_kernel
def _total_columns(indices: Ints, values: Floats, totals: Floats) -> None:
    for at in range(len(indices)):
        totals[np.uint32(indices[at])] += values[at] if len(values) else 1


def smooth_idf(frequency: Ints, n_rows: int) -> Floats:
    return (np.log((1 + n_rows) / (1 + frequency)) + 1).astype(np.float32)


def add_product(graph: sp.csr_array, x: Floats, out: Floats) -> None:
    """``out += graph @ x``, for `padded` float32 `x` and `out`."""
    _add_product(graph.indptr, graph.indices, graph.data, x, out)


@lean_kernel
def _add_product(indptr: Ints, indices: Ints, data: Floats, x: Floats, out: Floats) -> None:
    for row in range(len(out)):
        span = np.int64(indptr[row]), np.int64(indptr[row + 1]), np.int64(0), np.int64(x.shape[1])
        add_rows(out[row], x, indices, data, span)
