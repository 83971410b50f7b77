"""Distinct documents as points of a space, and what is known of them all."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._methods.topics.copies import Distinct
from dskclust._methods.topics.space import Space, Sums, Weighting
from dskclust._numeric.matrix import NOISE, Ints
from dskclust._numeric.rows import row_totals

Keys = NDArray[np.uint64]
Mask = NDArray[np.bool_]

SMALLEST_TOPIC = 10


class Points(NamedTuple):
    """Distinct documents in order of key, which is a random order, and the copies of each.

    A point `is_repeated` if it has copies enough for a topic, beyond those that most texts have.
    """

    vectors: sp.csr_array
    keys: Keys
    copies: Ints
    is_repeated: Mask

    def sums(self, labels: Ints, n_groups: int | None = None) -> Sums:
        n_groups = int(labels.max()) + 1 if n_groups is None else n_groups
        return Sums.of(self.vectors, labels, n_groups, self.copies)

    def each_as_group(self) -> Sums:
        return Sums(self.vectors, self.copies.astype(np.float64), row_totals(self.vectors))

    def take(self, rows: Ints) -> "Points":
        return Points._make(field[rows] for field in self)

    def held_out(self, labels: Ints) -> Ints:
        """The groups to leave the points out of. A text that could be a topic alone stays in."""
        return np.where(self.is_repeated, NOISE, labels).astype(np.int32)


@dataclass(frozen=True)
class Statistics:
    """Of the `n_points` that are learned from. `n_documents` counts their copies too.

    `frequency` counts the points that fill each column. `everywhere` marks the columns that make
    no two rows near-copies, and is None in a space that has no near-copies.
    """

    weighting: Weighting
    frequency: Ints
    everywhere: Mask | None
    n_documents: int
    n_points: int
    usual_copies: float

    @property
    def space(self) -> Space:
        return self.weighting.space

    @property
    def entries_per_point(self) -> float:
        return float(self.frequency.sum() / self.n_points)

    def min_size(self, n_clusters: int | None = None) -> int:
        """The fewest documents that make a topic: 10, or fewer where topics have to be small."""
        usual = min(SMALLEST_TOPIC, math.ceil(math.sqrt(self.n_documents) / 3))
        if n_clusters is None:
            return usual
        return max(1, min(usual, self.n_points // (4 * n_clusters)))

    def points(self, distinct: Distinct, weighting: Weighting | None = None) -> Points:
        """Copies count, but only by their logarithm, so that no one text can take over a topic."""
        lengths = 1 + np.log(distinct.copies) / 4
        vectors = (weighting or self.weighting).points(distinct.rows, lengths)
        is_repeated = distinct.copies >= max(self.min_size(), 2) * self.usual_copies
        return Points(vectors, distinct.keys, distinct.copies, is_repeated)
