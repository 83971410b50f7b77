"""Choosing the number of clusters from the curve of fit against the cost of naming a cluster.

Splitting always improves the fit a little, since every topic has threads and subtopics. The
slope at the curve's far end measures that background. A natural count is one where the curve
bends, and, the steeper the background, one whose clusters also divide the graph cleanly.
"""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dskclust._methods.topics.space import Space, TermSpace
from dskclust._numeric.matrix import Floats, Ints


class Trial(NamedTuple):
    """How well some clusters predict their points, and how cleanly they divide the graph."""

    fit: float
    cost: float
    separation: float


_FIRST = (1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32, 40, 50, 64, 80)
_GROWTH = 1.4
_LEAST_CLUSTER = 6
_TAIL = 2.6
"""The background is measured over counts within this factor of the largest."""
# Fitted on labelled draws of 2 to 172 classes: 309 of texts, and 263 of embeddings.
_TERM_WEIGHTS = {
    "gain": 11.9,
    "bend": 33.4,
    "separation x background": 78.9,
    "clean x overlap": 42.0,
    "cost": -5.1,
    "cost x size": 2.8,
    "cost x unseen x overlap": 1.1,
    "waste": -45.0,
    "waste x overlap": 56.5,
}
_DIRECTION_WEIGHTS = {
    "separation": 36.0,
    "gain x separation": 12.3,
    "unevenness": -76.8,
    "cost": 3.3,
    "cost x last separation": -11.3,
}
_USUAL_POINTS = 3_000
_EXHAUSTED = 0.02
_CLEAN, _BLURRED, _CLEANER = 0.76, 0.65, 0.02
_OVERLAP_PRICE, _SIZE_POWER = 0.25, 0.3
_MANY_POINTS, _SHARP, _FINE = 5_000, 0.83, 10
# Margins of merit, set by hand on the scale of the weights above: revisit them with any refit.
_TIE, _CLOSE = 2.5, 0.8


def naming_cost(sizes: Ints) -> float:
    """Halfway between log k and the entropy, so that a small cluster is cheap but not free."""
    shares = sizes[sizes > 0] / sizes.sum()
    return float(np.log(len(shares)) - shares @ np.log(shares)) / 2


def _is_one_topic(gains: Floats, separation: Floats) -> bool:
    """Even random points can be split with some gain, but their graph cannot be cut cleanly."""
    most = gains.max(initial=0)
    return bool(most < 0.03 or (most < 0.25 and separation.max() < 0.42))


def _background(counts: Floats, gains: Floats, costs: Floats) -> float:
    """The slope at the curve's far end, as a share of the best gain for a unit of cost."""
    if counts[-1] < 16:
        return 0.5
    tail = counts * _TAIL >= counts[-1]
    slope = np.polyfit(costs[tail], gains[tail], 1)[0] / (gains / costs).max()
    return float(np.clip(slope, 0, 1))


def _overlap(background: float) -> float:
    """1 where topics shade into each other, so that fine splits gain little, and else 0."""
    return float(np.interp(background, [0.25, 0.45], [1, 0]))


@dataclass
class Curve:
    """The trial of each number of clusters, from 1 up, on `n_points` points."""

    n_points: int
    space: Space
    trials: dict[int, Trial] = field(default_factory=dict)

    def next_counts(self) -> list[int]:
        """The counts to try next; none once the choice is pinned down."""
        limit = max(self.n_points // _LEAST_CLUSTER, min(self.n_points // 2, 8), 1)
        if not self.trials:
            return [count for count in _FIRST if count <= limit]
        counts, best = sorted(self.trials), self.best()
        if self.still_rising() and counts[-1] < limit:
            return sorted({min(limit, round(counts[-1] * _GROWTH**step)) for step in (1, 2)})
        gaps = [(low, high) for low, high in pairwise(counts) if best in (low, high)]
        return [(low + high) // 2 for low, high in gaps if high - low > max(1, low // 8)]

    def still_rising(self) -> bool:
        """Whether the natural count may lie near or beyond the largest tried."""
        counts, gains, costs, separation = self._columns()
        if _is_one_topic(gains, separation):
            return False
        if not isinstance(self.space, TermSpace):
            # Directions gain from any split, so go on only while the cuts are clean or get cleaner.
            halfway = np.interp(counts[-1] / 2, counts, separation)
            is_clean = separation[-1] > min(_CLEAN, halfway + _CLEANER)
            return bool(is_clean and 1.5 * self.best() > counts[-1])
        wanted = counts[np.argmax(gains / costs)]
        # Overlapping topics have a flat curve of merit, whose best would be chased for ever.
        if not _overlap(_background(counts, gains, costs)):
            wanted = max(wanted, self.best())
        return bool(1.5 * wanted > counts[-1])

    def best(self, n_in_collection: int = 0) -> int:
        counts, gains, costs, separation = self._columns()
        if _is_one_topic(gains, separation):
            return 1
        gains /= (gains / costs).max()
        background = _background(counts, gains, costs)
        unseen = max(1, n_in_collection / self.n_points)
        best = self._break_ties(self._merits(gains, background, unseen), background)
        if counts[-1] < _FIRST[-1]:
            return int(counts[best])
        # Topics that shade into each other have no natural level. Take as many as the points
        # support, and more for the points that the trials did not see.
        if background < _EXHAUSTED and separation.max() < _CLEAN:
            best = max(best, int(np.argmax(gains - _OVERLAP_PRICE * costs)))
        power = _SIZE_POWER * _overlap(background) if separation[best] < _BLURRED else 0
        return round(counts[best] * unseen**power)

    def _break_ties(self, merits: Floats, background: float) -> int:
        """The position of the highest merit, or of a safer count that nearly equals it."""
        counts, _, _, separation = self._columns()
        # Many points with no clean cut have a broad level and a fine one of nearly equal merit.
        # The fine one is safer: its tree can still be cut coarser.
        if self.n_points >= _MANY_POINTS and separation.max() < _SHARP and _overlap(background):
            merits = merits + _TIE * (counts >= _FINE)
        best = int(np.argmax(merits))
        if counts[best] > _FINE:
            return best
        # Among few clusters one more splits a large one, so a near tie goes to the fewer.
        return int(np.argmax((merits >= merits[best] - _CLOSE) & (1.5 * counts > counts[best])))

    def _merits(self, gains: Floats, background: float, unseen: float) -> Floats:
        counts, _, costs, separation = self._columns()
        logs, overlap = np.log(counts), _overlap(background)
        known = np.r_[0, logs, logs[-1] + 1], np.r_[0, gains, gains[-1] + background]
        bend = gains - (np.interp(logs - 1, *known) + np.interp(logs + 1, *known)) / 2
        size = np.clip(np.log(self.n_points / _USUAL_POINTS), -1.5, 1.2)
        # How far the gain for each unit of cost has fallen from its best.
        waste = np.maximum(0, 0.95 - gains / costs)
        signs = {
            "gain": gains,
            "gain x separation": gains * separation,
            "bend": bend,
            "unevenness": logs - costs,
            "separation": separation,
            "separation x background": separation * background,
            "clean x overlap": np.maximum(0, separation - 0.8) * overlap,
            "cost": costs,
            "cost x last separation": costs * separation[-1],
            "cost x size": costs * size,
            "cost x unseen x overlap": costs * min(np.log(unseen), 3.5) * overlap,
            "waste": waste,
            "waste x overlap": waste * overlap,
        }
        weights = _TERM_WEIGHTS if isinstance(self.space, TermSpace) else _DIRECTION_WEIGHTS
        return np.sum([weight * signs[name] for name, weight in weights.items()], axis=0)

    def _columns(self) -> tuple[Floats, Floats, Floats, Floats]:
        """From two clusters up: the counts, the gains over one cluster, costs and separations."""
        rows = np.array([(count, *trial) for count, trial in sorted(self.trials.items())])
        counts, fits, costs, separation = rows[1:].T
        # Some embeddings crowd into a narrow cone: count the share of the variance that is left.
        gains = (fits - rows[0, 1]) / (
            1 if isinstance(self.space, TermSpace) else max(1 - rows[0, 1], 1e-6)
        )
        return counts, gains, costs, separation
