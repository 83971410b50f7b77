"""What every step of a fit needs to know, and what the steps make."""

import math
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from dask.delayed import Delayed
from numpy.typing import NDArray

from dskclust._methods.topics.copies import Distinct
from dskclust._methods.topics.model import Calibration
from dskclust._methods.topics.space import Space, Sums, Weighting
from dskclust._numeric.levels import Repeats
from dskclust._numeric.matrix import NOISE, Floats, Ints

Keys = NDArray[np.uint64]

CALIBRATING_POINTS = 8_000
_LINKED_POINTS, _LINKED_PER_CLUSTER = 100_000, 100


class Step(IntEnum):
    """The steps that draw random numbers. Each has its own stream, so their order is free."""

    LIKENESS = auto()
    AGREEING_RUNS = auto()
    AGREEMENT = auto()
    COMMUNITIES = auto()
    CLUSTERS = auto()
    CONSENSUS = auto()
    COUNT_TRY = auto()
    SUBTOPICS = auto()
    REGIONS = auto()
    LOCAL_SUBTOPICS = auto()
    REGIONAL_COUNT = auto()
    RAISING = auto()
    SEPARATION = auto()


class Points(NamedTuple):
    """Distinct documents in order of key, which is a random order, and the copies of each."""

    vectors: sp.csr_array
    keys: Keys
    copies: Ints

    def sums(self, labels: Ints, n_groups: int | None = None) -> Sums:
        n_groups = int(labels.max()) + 1 if n_groups is None else n_groups
        return Sums.of(self.vectors, labels, n_groups, self.copies)

    def take(self, rows: Ints) -> "Points":
        return Points(self.vectors[rows], self.keys[rows], self.copies[rows])

    def sizes(self, labels: Ints) -> Floats:
        return np.bincount(labels + 1, self.copies)[1:].astype(np.float64)


@dataclass(frozen=True)
class Plan:
    """`n_documents` counts the copies of the `n_points` that are learned from.

    `frequency` counts the points that fill each column. `everywhere` marks the columns that make
    no two rows near-copies, and is None in a space that has none. An update has to keep the
    weighting of its model, and only a first fit `may_reweight`.
    """

    weighting: Weighting
    frequency: Ints
    everywhere: NDArray[np.bool_] | None
    n_documents: int
    n_points: int
    n_neighbors: int
    n_clusters: int | None
    granularity: float
    seed: int
    may_reweight: bool

    @property
    def space(self) -> Space:
        return self.weighting.space

    @property
    def least(self) -> int:
        """The fewest documents that make a topic: 10, or fewer where topics have to be small."""
        usual = min(10, math.ceil(math.sqrt(self.n_documents) / 3))
        if self.n_clusters is None:
            return usual
        return max(1, min(usual, self.n_points // (4 * self.n_clusters)))

    @property
    def linked_share(self) -> float:
        """The share of a region's points that its graph links. Profiles then place the others."""
        wanted = max(_LINKED_POINTS, _LINKED_PER_CLUSTER * (self.n_clusters or 0))
        return float(np.clip(wanted / self.n_points, 0.5, 1))

    def rng(self, step: Step, *repeat: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, step, *repeat])

    def points(self, distinct: Distinct) -> Points:
        """Copies count, but only by their logarithm, so that no one text can take over a topic."""
        vectors = self.weighting.points(distinct.rows, 1 + np.log(distinct.copies) / 4)
        return Points(vectors, distinct.keys, distinct.copies)

    def held_out(self, points: Points, labels: Ints) -> Ints:
        """The groups to leave the points out of. A text that could be a topic alone stays in."""
        return np.where(self.is_repeated(points), NOISE, labels).astype(np.int32)

    def is_repeated(self, points: Points) -> NDArray[np.bool_]:
        """Which texts have enough copies for a topic, beyond those that most texts have."""
        return points.copies >= max(self.least, 2) * np.median(points.copies)

    def scaled(self, found: int, most: int) -> int | None:
        """The number of clusters to make, or None to keep the `found` ones."""
        if self.granularity == 1:
            return self.n_clusters
        return int(np.clip(round(found * self.granularity), 1, most))


@dataclass(frozen=True)
class Draft:
    """The leaves of a tree, before any document is assigned to them.

    Each leaf has its sum under `weighting`, its cluster and theme, a place in `linkage`, and an
    anchor: the key of a central point. `core_keys` are lazy arrays of the core points' keys.
    """

    weighting: Weighting
    sums: Sums
    clusters: Ints
    themes: Ints
    linkage: Floats
    anchors: Keys
    calibration: Calibration
    repeats: Repeats
    core_keys: list[Delayed]
    bytes_sent: int = 0
