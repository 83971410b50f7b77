"""Cosine neighbours of sparse rows, through an inverted index and a dense accumulator.

Kernels index with unsigned numbers, which spares numba's test for negative ones.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dskclust._numeric.jit import lean_kernel
from dskclust._numeric.matrix import Block, Floats, csr
from dskclust.neighbors._select import (
    Scores,
    Shortlists,
    kth_largest,
    offer_to_columns,
    offer_to_row,
    whole_lanes,
)

# A term's cost grows with the square of its row count, so only common terms are worth pruning.
_COMMON_SHARE = 0.01


class Lists(NamedTuple):
    """CSR arrays: each row's terms, or each term's rows."""

    starts: NDArray[np.uint32]
    members: NDArray[np.uint32]
    weights: Scores


def pruned(block: Block, shares: Floats, max_terms: int) -> Block:
    """Keep each row's rare terms, and `max_terms` of its common ones (more, if they tie).

    `shares` gives the share of all rows that hold each term. Heavy and less common terms are
    kept first: weight over the share's fourth root found the most neighbours for the time.
    """
    rarities = np.zeros(len(shares), np.float32)
    common = np.flatnonzero(shares > _COMMON_SHARE)
    rarities[common] = shares[common] ** -0.25
    kept = _lists(block.copy())
    merits = np.empty(whole_lanes(int(np.diff(block.indptr).max(initial=0)) + 1), np.float32)
    _prune(_lists(block), rarities, max_terms, merits, kept)
    size = kept.starts[-1]
    return csr(kept.weights[:size], kept.members[:size].view(np.int32), kept.starts, len(shares))


def offer_products(
    rows: Block,
    columns: Block,
    row_lists: Shortlists,
    column_lists: Shortlists,
    k: int,
    reach: int | None = None,
) -> None:
    """Offer each dot product to both its ends. If `rows` is `columns`, do each pair once.

    Products are summed in order of term, so a pair's score never depends on the other rows.
    With `reach`, a term links a row to that many earlier rows at most, which bounds the work.
    """
    index = _lists(columns.tocsc())
    within = rows is columns
    ends = (index.starts[:-1] if within else index.starts[1:]).copy()
    totals = np.zeros(whole_lanes(columns.shape[0]), np.float32)
    reach = reach or columns.shape[0]
    _offer_products(_lists(rows), index, ends, within, reach, totals, row_lists, column_lists, k)


def _lists(matrix: Block) -> Lists:
    return Lists(matrix.indptr.view(np.uint32), matrix.indices.view(np.uint32), matrix.data)


@lean_kernel
def _prune(rows: Lists, rarities: Scores, max_terms: int, merits: Scores, kept: Lists) -> None:
    starts, terms, weights = rows
    size = 0
    for row in range(len(starts) - 1):
        # With a literal 0, numba would compile `kth_largest` for that too.
        n_common = np.int64(0)
        for i in range(starts[row], starts[row + 1]):
            merits[np.uint64(n_common)] = abs(weights[i]) * rarities[terms[i]]
            n_common += rarities[terms[i]] > 0
        least = kth_largest(merits, n_common, max_terms) if n_common > max_terms else np.float32(0)
        for i in range(starts[row], starts[row + 1]):
            rarity = rarities[terms[i]]
            kept.members[np.uint64(size)], kept.weights[np.uint64(size)] = terms[i], weights[i]
            size += (rarity == 0) | (abs(weights[i]) * rarity >= least)
        kept.starts[row + 1] = size


@lean_kernel
def _offer_products(
    rows: Lists,
    index: Lists,
    ends: NDArray[np.uint32],
    within: bool,
    reach: int,
    totals: Scores,
    row_lists: Shortlists,
    column_lists: Shortlists,
    k: int,
) -> None:
    starts, members, weights = index
    for row in range(len(rows.starts) - 1):
        for i in range(rows.starts[row], rows.starts[row + 1]):
            term, weight = rows.members[i], rows.weights[i]
            end = np.int64(ends[term])
            for j in range(np.uint64(max(np.int64(starts[term]), end - reach)), np.uint64(end)):
                totals[members[j]] += weight * weights[j]
            # Within one block, a term's list grows to hold only the rows already passed.
            ends[term] += within
        stop = row if within else len(totals)
        offer_to_row(totals, stop, row_lists, row, k)
        offer_to_columns(totals, stop, column_lists, row, k)
        for column in range(stop):
            totals[column] = 0
