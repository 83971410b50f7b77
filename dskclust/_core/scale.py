"""Choosing the number of clusters from the curve of fit against the cost of naming a cluster.

Splitting always improves the fit a little, since every topic has threads and subtopics. The
slope at the curve's far end measures that background. The count chosen is the knee: the last
at which splitting paid clearly more than the background does.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dskclust._core.matrix import Floats


class Trial(NamedTuple):
    """How well some clusters predict their points, and how cleanly they divide the graph."""

    fit: float
    cost: float
    separation: float = 1.0


Curve = dict[int, Trial]
"""The trial of each number of clusters. It holds 1."""

_FIRST = (1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32, 40, 50, 64, 80)
_GROWTH = 1.4
_TAIL = 2.6
"""The background is measured over counts within this factor of the largest."""
_FLAT_BACKGROUND = 0.36
_CLEAN = 0.8
_LEAST_PRICE, _OVERLAP_PRICE = 0.45, 0.33
_SIZE_POWER = 0.3


def naming_cost(sizes: Floats) -> float:
    """Halfway between log k and the entropy, so that a small cluster is cheap but not free."""
    shares = sizes[sizes > 0] / sizes.sum()
    return float(np.log(len(shares)) - shares @ np.log(shares)) / 2


def next_counts(curve: Curve, limit: int) -> list[int]:
    """The counts to try next, none above `limit`; an empty list once the knee is pinned down."""
    if not curve:
        return [count for count in _FIRST if count <= limit]
    counts, best = sorted(curve), knee(curve)
    if still_rising(curve) and counts[-1] < limit:
        return sorted({min(limit, round(counts[-1] * _GROWTH**step)) for step in (1, 2)})
    gaps = [(low, high) for low, high in pairwise(counts) if best in (low, high)]
    return [(low + high) // 2 for low, high in gaps if high - low > max(1, low // 8)]


def still_rising(curve: Curve) -> bool:
    """Whether the knee may lie beyond the counts tried."""
    return knee(curve) * 1.5 > max(curve)


def knee(curve: Curve, unseen: float = 1.0) -> int:
    """The natural number of clusters, in a collection `unseen` times the size of the trial's."""
    counts = np.array(sorted(curve))[1:]
    gains = np.array([curve[count].fit - curve[1].fit for count in counts])
    if gains.max(initial=0) <= 0:
        return 1
    costs = np.array([curve[count].cost for count in counts])
    gains /= (gains / costs).max()
    tail = counts * _TAIL >= counts[-1]
    background = np.polyfit(costs[tail], gains[tail], 1)[0] if counts[-1] >= 16 else 0.0

    def best_at(price: float) -> int:
        return int(counts[np.argmax(gains - price * costs)])

    best = best_at(max(_LEAST_PRICE, min(2 * background, 0.7 + 0.3 * background)))
    if (
        background < _FLAT_BACKGROUND
        and curve[best].separation < _CLEAN
        and counts[-1] >= _FIRST[-1]
    ):
        # Topics that shade into each other have no natural level: more documents support more.
        return round(best_at(_OVERLAP_PRICE) * unseen**_SIZE_POWER)
    return best
