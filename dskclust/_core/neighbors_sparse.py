"""Cosine neighbours of sparse rows, through an inverted index and a dense accumulator.

Kernels index with unsigned numbers, which spares numba's test for negative ones.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dskclust._core.jit import kernel, reordering_kernel
from dskclust._core.matrix import Block, csr
from dskclust._core.neighbors_select import (
    Scores,
    Shortlists,
    cut,
    empty_shortlists,
    kth_largest,
    offer_to_columns,
    offer_to_row,
    whole_lanes,
)

# The pruned search reads this many postings for each of `max_terms`, on average, at most.
_POSTINGS_PER_TERM = 200


class Lists(NamedTuple):
    """CSR arrays: each row's terms, or each term's rows."""

    starts: NDArray[np.uint32]
    members: NDArray[np.uint32]
    weights: Scores


def unit_rows(block: Block) -> Block:
    data = np.empty_like(block.data)
    _scale_rows(_lists(block), data)
    return csr(data, block.indices, block.indptr, block.shape[1])


def offer_products(
    rows: Block, columns: Block, row_lists: Shortlists, column_lists: Shortlists, k: int
) -> None:
    """Offer each dot product to both its ends. If `rows` is `columns`, do each pair once.

    Products are summed in order of term, so a pair's score never depends on the other rows.
    """
    index = _lists(columns.tocsc())
    within = rows is columns
    ends = (index.starts[:-1] if within else index.starts[1:]).copy()
    totals = np.zeros(whole_lanes(columns.shape[0]), np.float32)
    _offer_products(_lists(rows), index, ends, within, totals, row_lists, column_lists, k)


def pruned_shortlists(block: Block, k: int, max_terms: int) -> Shortlists:
    """Find candidates through each row's heaviest terms, and score them on all terms."""
    n_rows = block.shape[0]
    n_candidates = k + k // 2
    lists = empty_shortlists(n_rows, n_candidates, 0.0)
    width = whole_lanes(2 * n_candidates)
    _search_pruned(
        _lists(block),
        _lists(block.tocsc()),
        max_terms,
        max_terms * max(_POSTINGS_PER_TERM, k),
        lists,
        n_candidates,
        np.zeros(-(-n_rows // width) * width, np.float32),
        np.zeros(width, np.float32),
        np.zeros(whole_lanes(int(np.diff(block.indptr).max())), np.float32),
    )
    _rescore(_lists(block), lists, np.zeros(block.shape[1], np.float32))
    return lists


def _lists(matrix: Block) -> Lists:
    return Lists(matrix.indptr.view(np.uint32), matrix.indices.view(np.uint32), matrix.data)


@kernel
def _scale_rows(rows: Lists, scaled: Scores) -> None:
    starts, _, weights = rows
    for row in range(len(starts) - 1):
        square = 0.0
        for i in range(starts[row], starts[row + 1]):
            square += np.float64(weights[i]) * weights[i]
        scale = 1 / np.sqrt(square)
        for i in range(starts[row], starts[row + 1]):
            scaled[i] = weights[i] * scale


@kernel
def _offer_products(
    rows: Lists,
    index: Lists,
    ends: NDArray[np.uint32],
    within: bool,
    totals: Scores,
    row_lists: Shortlists,
    column_lists: Shortlists,
    k: int,
) -> None:
    starts, members, weights = index
    for row in range(len(rows.starts) - 1):
        for i in range(rows.starts[row], rows.starts[row + 1]):
            term, weight = rows.members[i], rows.weights[i]
            for j in range(np.uint64(starts[term]), np.uint64(ends[term])):
                totals[members[j]] += weight * weights[j]
            # Within one block, a term's list grows to hold only the rows already passed.
            ends[term] += within
        stop = row if within else len(totals)
        offer_to_row(totals, stop, row_lists, row, k)
        offer_to_columns(totals, stop, column_lists, row, k)
        for column in range(stop):
            totals[column] = 0


@kernel
def _search_pruned(
    rows: Lists,
    index: Lists,
    max_terms: int,
    budget: int,
    lists: Shortlists,
    k: int,
    totals: Scores,
    peaks: Scores,
    merits: Scores,
) -> None:
    starts, members, weights = index
    for row in range(len(rows.starts) - 1):
        first = np.int64(rows.starts[row])
        length = rows.starts[row + 1] - first
        for i in range(length):
            term = rows.members[first + i]
            merits[i] = abs(rows.weights[first + i]) * (starts[term + 1] - starts[term] > 1)
        least = kth_largest(merits, length, max_terms) if length > max_terms else np.float32(0)
        for i in range(length):
            if merits[i] >= least:
                term, weight = rows.members[first + i], rows.weights[first + i]
                end = min(starts[term + 1], starts[term] + budget)
                for j in range(np.uint64(starts[term]), np.uint64(end)):
                    totals[members[j]] += weight * weights[j]
        totals[row] = 0
        for lane in range(len(peaks)):
            peaks[lane] = 0
        for start in range(0, len(totals), len(peaks)):
            for lane in range(len(peaks)):
                peaks[lane] = max(peaks[lane], totals[np.uint64(start + lane)])
        lists.floors[row] = kth_largest(peaks, len(peaks), k) * np.float32(0.999999)
        offer_to_row(totals, len(totals), lists, row, k)
        if lists.lengths[row] > k:
            cut(lists.scores[row], lists.indices[row], np.int64(lists.lengths[row]), k)
            lists.lengths[row] = k
        for column in range(len(totals)):
            totals[column] = 0


@reordering_kernel
def _rescore(rows: Lists, lists: Shortlists, query: Scores) -> None:
    starts, members, weights = rows
    for row in range(len(starts) - 1):
        for i in range(starts[row], starts[row + 1]):
            query[members[i]] = weights[i]
        for place in range(lists.lengths[row]):
            other, total = lists.indices[row, place], np.float32(0)
            for j in range(np.uint64(starts[other]), np.uint64(starts[other + 1])):
                total += query[members[j]] * weights[j]
            lists.scores[row, place] = total
        for i in range(starts[row], starts[row + 1]):
            query[members[i]] = 0
