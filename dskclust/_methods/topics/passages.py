"""Letting the neighbouring passages of a document have a say in each other's topics."""

import numpy as np

from dskclust._numeric.jit import kernel
from dskclust._numeric.matrix import NOISE, Floats, Ints

SWITCH = 0.5
"""What a change of topic in a document costs, in typical margins (ci/benchmarks/passages.py)."""
_ABSENT = 0.5
"""How far a topic that is none of a passage's candidates lies behind the last of them."""


def best_paths(families: Ints, odds: Floats, documents: Ints) -> Ints:
    """Each passage's family on the best path through its document, by Viterbi's algorithm.

    `families` are passages by candidates, padded with -1, and `odds` are their scores. A passage
    may also take a candidate of its neighbours. O(passages x candidates^2) time.
    """
    is_first = np.append(True, documents[1:] != documents[:-1])
    before = np.where(is_first[:, None], NOISE, np.roll(families, 1, axis=0))
    after = np.where(np.roll(is_first, -1)[:, None], NOISE, np.roll(families, -1, axis=0))
    states = np.hstack([families, before[:, :2], after[:, :2]]).astype(np.int32)

    is_real = families != NOISE
    lowest = np.where(is_real, odds, np.inf).min(axis=1, keepdims=True)
    absent = np.where(np.isfinite(lowest), lowest - _ABSENT, 0)
    scores = np.hstack([np.where(is_real, odds, absent), np.repeat(absent, 4, axis=1)])
    chosen = np.empty(len(states), np.int32)
    _viterbi(states, scores.astype(np.float64), is_first, SWITCH, chosen)
    return chosen


def profiles_on(path: Ints, families: Ints, profiles: Ints, documents: Ints) -> Ints:
    """Each passage's candidate of the family on the `path`, or else that of a neighbour."""
    chosen = np.full(len(path), NOISE, np.int32)
    for shift in (-1, 1, 0):
        is_same = np.roll(families, shift, axis=0) == path[:, None]
        is_same &= (np.roll(documents, shift) == documents)[:, None]
        found = np.take_along_axis(np.roll(profiles, shift, axis=0), is_same.argmax(1)[:, None], 1)
        chosen = np.where(is_same.any(axis=1), found[:, 0], chosen)
    return chosen


@kernel
def _viterbi(states: Ints, totals: Floats, is_first: Ints, switch: float, chosen: Ints) -> None:
    """`totals` start as each state's own score."""
    origins = np.zeros(states.shape, np.int32)
    for row in range(len(states)):
        if is_first[row]:
            continue
        top = totals[row - 1].argmax()
        for i, state in enumerate(states[row]):
            origins[row, i], best = top, totals[row - 1, top] - switch
            for j, earlier in enumerate(states[row - 1]):
                if earlier == state and state != NOISE and totals[row - 1, j] > best:
                    origins[row, i], best = j, totals[row - 1, j]
            totals[row, i] += best
    place = 0
    for row in range(len(states) - 1, -1, -1):
        if row == len(states) - 1 or is_first[row + 1]:
            place = totals[row].argmax()
        chosen[row], place = states[row, place], origins[row, place]
