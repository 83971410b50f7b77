"""Choosing the number of clusters from the curve of fit against the logarithm of that number.

Splitting always improves the fit a little, since every topic has threads and subtopics. The
slope at the curve's far end measures that background. The count chosen is the knee: the last
at which splitting paid clearly more than the background does.
"""

from itertools import pairwise

import numpy as np

Curve = dict[int, float]
"""The fit with each number of clusters tried. It holds 1."""

_FIRST = (1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32, 40, 50, 64, 80)
_GROWTH = 1.4
_TAIL = 3.2
"""The background slope is measured over counts within this factor of the largest."""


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
    """Whether the far end of the curve is too steep to be mere background."""
    background, peak = _slopes(curve)
    return background > peak > 0 or knee(curve) * 1.5 > max(curve)


def knee(curve: Curve) -> int:
    counts = np.array(sorted(curve))
    gains = np.array([curve[count] - curve[1] for count in counts])
    if len(counts) < 2 or gains.max() <= 0:
        return 1
    background, peak = _slopes(curve)
    # Where the background is flat, the collection has a finite set of topics: take more of them.
    share = background / peak
    price = peak * (share + (1 - share) * min(0.5, 0.2 + 0.5 * share))
    return int(counts[1:][np.argmax((gains - price * np.log(counts))[1:])])


def _slopes(curve: Curve) -> tuple[float, float]:
    """The slope at the far end, and the steepest from the origin."""
    counts = np.array(sorted(curve))
    if len(counts) < 2:
        return 0.0, 0.0
    gains, logs = np.array([curve[count] - curve[1] for count in counts]), np.log(counts)
    tail = counts * _TAIL >= counts[-1]
    background = np.polyfit(logs[tail], gains[tail], 1)[0] if counts[-1] >= 16 else 0.0
    return max(float(background), 0.0), float((gains[1:] / logs[1:]).max())
