"""Keeping each row's k best scores, out of thousands, with almost no branches.

A heap costs a mispredicted branch or several for each update. Here, scores are compared with
a row's *floor* 64 at a time, those above it are appended to the row's *shortlist*, and a full
shortlist is cut back to k, which raises the floor. Candidates must arrive by rising index:
ties then go to the lower one.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dskclust._numeric.bits import LANES, above, count_bits, lowest_bit
from dskclust._numeric.jit import inner_kernel, lean_kernel

NO_NEIGHBOR = -1

Scores = NDArray[np.float32]
Indices = NDArray[np.int32]


class Shortlists(NamedTuple):
    """Unsorted candidates for each row. `floors` is padded to whole lanes with infinity."""

    scores: Scores
    indices: Indices
    lengths: Indices
    floors: Scores


def empty_shortlists(n_rows: int, k: int, floor: float) -> Shortlists:
    shape = (n_rows, whole_lanes(2 * k))
    floors = np.full(whole_lanes(n_rows), np.inf, np.float32)
    floors[:n_rows] = floor
    return Shortlists(
        np.empty(shape, np.float32), np.empty(shape, np.int32), np.zeros(n_rows, np.int32), floors
    )


def whole_lanes(length: int) -> int:
    return -(-length // LANES) * LANES


def ranked(lists: Shortlists, k: int) -> tuple[Indices, Scores]:
    """The best k of each shortlist, best first, padded with `NO_NEIGHBOR` and -infinity."""
    indices = np.full((len(lists.lengths), k), NO_NEIGHBOR, np.int32)
    scores = np.full(indices.shape, -np.inf, np.float32)
    _rank(lists.scores, lists.indices, lists.lengths, indices, scores)
    return indices, scores


@lean_kernel
def kth_largest(values: Scores, length: int | np.int64, k: int) -> np.float32:
    """The k-th largest of ``values[:length]``. The array must reach to a whole lane."""
    # Quickselect that counts instead of moving: the answer stays in (low, high].
    low, high = np.float32(-np.inf), np.float32(np.inf)
    for start in range(0, length, LANES):
        open_ = -1 if length - start >= LANES else (1 << (length - start)) - 1
        open_ &= above(values, low, start) & ~above(values, high, start)
        while open_:
            pivot = values[start + lowest_bit(open_)]
            larger = 0
            for other in range(0, length, LANES):
                valid = -1 if length - other >= LANES else (1 << (length - other)) - 1
                larger += count_bits(above(values, pivot, other) & valid)
            bits = above(values, pivot, start)
            low, high = (low, pivot) if larger < k else (pivot, high)
            open_ &= (open_ - 1) & (~bits if larger < k else bits)
    return high


@lean_kernel
def cut(scores: Scores, indices: Indices, length: Any, k: int) -> np.float32:
    """Move the best k of a shortlist to its front, in order of arrival. Return the k-th score."""
    floor = kth_largest(scores, length, k)
    ties = k
    for i in range(length):
        ties -= scores[i] > floor
    kept = 0
    for i in range(length):
        score = scores[i]
        scores[np.uint64(kept)], indices[np.uint64(kept)] = score, indices[i]
        tied = score == floor
        kept += (score > floor) | (tied & (ties > 0))
        ties -= tied
    return floor


@inner_kernel
def offer_to_row(scores: Scores, stop: int, lists: Shortlists, row: int, k: int) -> None:
    """Offer every column before `stop` to one row. Later scores must not pass any floor."""
    kept, indices = lists.scores[row], lists.indices[row]
    length, floor = np.int64(lists.lengths[row]), lists.floors[row]
    for start in range(0, stop, LANES):
        bits = above(scores, floor, start)
        while bits:
            column = start + lowest_bit(bits)
            bits &= bits - 1
            kept[np.uint64(length)] = scores[np.uint64(column)]
            indices[np.uint64(length)] = column
            length += 1
            if length == len(kept):
                floor, length = cut(kept, indices, length, k), np.int64(k)
                bits &= above(scores, floor, start)
    lists.lengths[row], lists.floors[row] = length, floor


@inner_kernel
def offer_to_columns(scores: Scores, stop: int, lists: Shortlists, row: int, k: int) -> None:
    """Offer one row to every column before `stop`: by symmetry, its scores are theirs too."""
    kept, indices, lengths, floors = lists
    for start in range(0, stop, LANES):
        bits = above(scores, floors, start)
        while bits:
            column = np.uint64(start + lowest_bit(bits))
            bits &= bits - 1
            length = np.uint64(lengths[column])
            kept[column, length], indices[column, length] = scores[column], row
            lengths[column] += 1
            if lengths[column] == kept.shape[1]:
                floors[column] = cut(kept[column], indices[column], kept.shape[1], k)
                lengths[column] = k


@lean_kernel
def _rank(
    scores: Scores, indices: Indices, lengths: Indices, best: Indices, best_scores: Scores
) -> None:
    k = best.shape[1]
    for row in range(len(lengths)):
        values, length = scores[row], np.int64(lengths[row])
        if length > k:
            cut(values, indices[row], length, k)
            length = k
        for i in range(length):
            place = 0
            for start in range(0, length, LANES):
                valid = -1 if length - start >= LANES else (1 << (length - start)) - 1
                place += count_bits(above(values, values[i], start) & valid)
            while best[row, place] != NO_NEIGHBOR:
                place += 1
            best[row, place], best_scores[row, place] = indices[row, i], values[i]
