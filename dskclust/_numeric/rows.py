"""Operations on the rows of CSR blocks."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._numeric.jit import inner_kernel, lean_kernel
from dskclust._numeric.lanes import add_rows
from dskclust._numeric.matrix import Block, Floats, Ints, arrays_of, csr

_MINUS_ZERO = -(2**31)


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


def looked_up(table: NDArray[Any], places: Ints) -> NDArray[Any]:
    """``table[places]``, several times as fast, for numbers of 32 bits and valid places from 0."""
    assert table.itemsize == places.itemsize == 4
    found = np.empty(len(places), table.dtype)
    table, places = (np.require(each, None, ("C", "W")).view(np.uint32) for each in (table, places))
    _look_up(table, places, found.view(np.uint32))
    return found


@lean_kernel
def _look_up(table: Ints, places: Ints, found: Ints) -> None:
    for i in range(len(places)):
        found[i] = table[places[i]]


def per_entry(rows: sp.csr_array, by_column: Floats) -> Floats:
    """The value of each entry's column."""
    assert len(by_column) >= rows.shape[1]
    columns = rows.indices.astype(np.int32, copy=False)
    return looked_up(by_column.astype(np.float32, copy=False), columns)


def unit_rows(
    rows: sp.csr_array, column_weights: Floats | None = None, lengths: Floats | None = None
) -> sp.csr_array:
    """Weight the columns, then scale each row to length 1, or to its entry in `lengths`."""
    if column_weights is None:
        column_weights = np.ones(rows.shape[1], np.float32)
    if lengths is None:
        lengths = np.ones(rows.shape[0], np.float32)
    data = np.empty(rows.nnz, np.float32)
    scales = [np.require(array, np.float32, ("C", "W")) for array in (column_weights, lengths)]
    _scale_rows(*arrays_of(rows), scales[0], scales[1], data)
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
    size = min(rows.nnz, int(n_groups) * rows.shape[1]) + 1
    out = np.zeros(n_groups + 1, np.int32), np.empty(size, np.int32), np.empty(size, np.float32)
    totals = np.full(rows.shape[1], -0.0, np.float32)
    order, starts = by_group(labels, n_groups)
    _sum_groups(*arrays_of(rows), order, starts, totals, totals.view(np.int32), *out)
    indptr, indices, data = out
    for array in indices, data:
        array.resize(indptr[-1], refcheck=False)
    return csr(data, indices, indptr, rows.shape[1])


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
                used += bits[column] == _MINUS_ZERO
                totals[column] += data[at] + np.float32(0)
        for entry in range(np.uint32(out_indptr[group]), np.uint32(used)):
            column = np.uint32(out_indices[entry])
            out_data[entry], bits[column] = totals[column], _MINUS_ZERO
        out_indptr[group + 1] = used


def heaviest(rows: sp.csr_array, n_terms: int | Ints, scores: Floats | None = None) -> sp.csr_array:
    """Keep each row's `n_terms` entries of highest score (by default, magnitude), if above 0.

    Ties go to the lower column, in whichever order the entries are stored.
    """
    scores = np.require(np.abs(rows.data) if scores is None else scores, np.float32, ("C", "W"))
    counts = np.minimum(np.diff(rows.indptr), n_terms, dtype=np.int64)
    indices, data = np.empty(counts.sum() + 1, np.int32), np.empty(counts.sum() + 1, np.float32)
    indptr = np.zeros(len(rows.indptr), np.int32)
    _keep_highest(arrays_of(rows), scores.view(np.int32), counts, (indptr, indices, data))
    return csr(data[: indptr[-1]], indices[: indptr[-1]], indptr, rows.shape[1])


@lean_kernel
def _keep_highest(rows: tuple, bits: Ints, counts: Ints, out: tuple) -> None:
    """Positive floats are ordered as their bits are, so a row's cut is found bit by bit."""
    (indptr, indices, data), (out_indptr, out_indices, out_data) = rows, out
    size = np.uint64(0)
    for row in range(len(counts)):
        span = np.uint64(indptr[row]), np.uint64(indptr[row + 1])
        cut, last = np.int32(0), np.int32(0)
        found = _n_kept(bits, indices, span, cut, last)
        # Raise the cut, and then the last column that may tie with it, as far as the count allows.
        for place in range(30 if found > counts[row] else -1, -1, -1):
            found = _n_kept(bits, indices, span, np.int32(cut | 1 << place), last)
            cut = np.int32(cut | (found >= counts[row]) << place)
            if found == counts[row]:
                break
        if _n_kept(bits, indices, span, cut, last) > counts[row]:
            cut = np.int32(cut + 1)
            for place in range(30, -1, -1):
                found = _n_kept(bits, indices, span, cut, np.int32(last | 1 << place))
                last = np.int32(last | (found <= counts[row]) << place)
                if found == counts[row]:
                    break
        for at in range(span[0], span[1]):
            out_indices[size], out_data[size] = indices[at], data[at]
            size += np.uint64(_is_kept(bits[at], indices[at], cut, last))
        out_indptr[row + 1] = size


@inner_kernel
def _n_kept(bits: Ints, indices: Ints, span: tuple, cut: np.int32, last: np.int32) -> np.int32:
    count = np.int32(0)
    for at in range(span[0], span[1]):
        count = np.int32(count + _is_kept(bits[at], indices[at], cut, last))
    return count


@inner_kernel
def _is_kept(score: np.int32, column: np.int32, cut: np.int32, last: np.int32) -> np.bool_:
    return (score > cut) | (score == cut) & (column < last)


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
