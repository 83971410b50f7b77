"""Profiles of groups, and the scores of points against them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._methods.topics.space.scoring import Choices, Scores, ScoreTable, others_entries
from dskclust._methods.topics.space.sums import Sums
from dskclust._numeric.logarithms import log_one_plus
from dskclust._numeric.matrix import NOISE, Floats, Ints
from dskclust._numeric.rows import column_totals, per_entry, row_totals, unit_rows

_ROUNDING = 1e-5


@dataclass(frozen=True)
class Profiles(ABC):
    """Groups, ready to score points. `Space.profiles` builds the kind that suits the points."""

    sums: Sums
    table: ScoreTable
    offsets: Floats | float

    def score(
        self,
        points: sp.csr_array,
        labels: Ints | None = None,
        n_best: int = 1,
        choices: Choices | None = None,
        families: Ints | None = None,
    ) -> Scores:
        """Each point's best scores. `labels` say where the points are in these profiles."""
        return self.table.score(points, self._own(points, labels), n_best, choices, families)

    def all_scores(self, points: sp.csr_array, labels: Ints | None = None) -> Floats:
        """Like `score`, but as a matrix of points by groups, padded with columns of zeros."""
        return self.table.all_scores(points, self._own(points, labels))

    @abstractmethod
    def held_out(self, points: sp.csr_array, labels: Ints) -> Floats:
        """Each point's score for its own group, as if it had not been added to that group.

        Without this, a document's rare terms would hold it wherever it was put first.
        """

    def fit(self, points: sp.csr_array, labels: Ints | None, chosen: Ints, best: Floats) -> Floats:
        """What tells a point that belongs in the `chosen` group from one off topic."""
        return best.astype(np.float64)

    def amounts(self, points: sp.csr_array) -> Floats:
        """How much each point has to tell. The same score means more in a longer text."""
        return np.ones(points.shape[0])

    def overlap(self, groups: Ints, scores: Floats) -> NDArray[np.bool_]:
        """Whether the points that have these `scores` have anything in common with `groups`."""
        return groups != NOISE

    def _own(self, points: sp.csr_array, labels: Ints | None) -> tuple[Ints, Floats]:
        if labels is None:
            return np.empty(0, np.int32), np.empty(0, np.float32)
        offsets = np.broadcast_to(self.offsets, len(self.sums))[labels]
        return labels.astype(np.int32), self.held_out(points, labels) + offsets.astype(np.float32)


@dataclass(frozen=True)
class TermProfiles(Profiles):
    """A profile is a group's term distribution, mixed with the corpus's.

    A score is a point's mean log-likelihood ratio against the corpus. A term that a group lacks
    then adds only a constant, so profiles stay sparse. `rarity` is 1 over a term's share.
    """

    smoothing: float
    prior: float
    rarity: Floats
    log_rarity: Floats

    @classmethod
    def of(cls, sums: Sums, offsets: Floats | float, smoothing: float, prior: float) -> Self:
        vectors = sums.vectors
        totals = column_totals(vectors, vectors.data)
        rarity = (sums.masses.sum() / np.maximum(totals, 1e-20)).astype(np.float32)
        gain, bias = _gain_and_bias(sums.masses, smoothing, prior)
        values = vectors.data * per_entry(vectors, rarity)
        values *= np.repeat(gain.astype(np.float32), np.diff(vectors.indptr))
        bias = np.where(sums.sizes > 0, bias + offsets, -np.inf)
        # A term that no profile holds is about as rare as one that a single document does.
        logs = np.log(np.minimum(rarity, np.float32(10 * sums.masses.sum())))
        table = ScoreTable.of(vectors, log_one_plus(values), bias, norm=1, dtype=np.uint8)
        return cls(sums, table, offsets, smoothing, prior, rarity, logs)

    def held_out(self, points: sp.csr_array, labels: Ints) -> Floats:
        mass = row_totals(points)
        rest = np.maximum(self.sums.masses[labels] - mass, 0)
        gain, bias = _gain_and_bias(rest, self.smoothing, self.prior)
        others = others_entries(points, labels, self.sums.vectors, (self.rarity, gain))
        totals = row_totals(points, log_one_plus(others) * points.data)
        scores = totals / np.maximum(mass, 1e-30) + bias
        return scores.astype(np.float32)

    def fit(self, points: sp.csr_array, labels: Ints | None, chosen: Ints, best: Floats) -> Floats:
        return best - self.surprise(points)

    def overlap(self, groups: Ints, scores: Floats) -> NDArray[np.bool_]:
        """With no term in common a score is the group's bias, which can be the best of all."""
        return (groups != NOISE) & (scores > self.table.bias[groups] + _ROUNDING)

    def surprise(self, points: sp.csr_array) -> Floats:
        """The mean negative log-likelihood in the corpus. A score less it is that in the group."""
        weighted = points.data * per_entry(points, self.log_rarity)
        return row_totals(points, weighted) / np.maximum(row_totals(points), 1e-30)

    def amounts(self, points: sp.csr_array) -> Floats:
        return np.maximum(row_totals(points), 1e-9)


@dataclass(frozen=True)
class DirectionProfiles(Profiles):
    """A score is the cosine with a group's centroid."""

    @classmethod
    def of(cls, sums: Sums, offsets: Floats | float = 0.0) -> Self:
        values, bias = unit_rows(sums.vectors).data, np.where(sums.sizes > 0, offsets, -np.inf)
        table = ScoreTable.of(sums.vectors, values, bias, norm=2, dtype=np.float32)
        return cls(sums, table, offsets)

    def held_out(self, points: sp.csr_array, labels: Ints) -> Floats:
        vectors = self.sums.vectors
        totals = row_totals(points, others_entries(points, labels, vectors, None) * points.data)
        own = row_totals(points, points.data**2)
        rest = row_totals(vectors, vectors.data**2)[labels] - 2 * totals - own
        return (totals / np.sqrt(np.maximum(own * rest, 1e-4))).astype(np.float32)


def _gain_and_bias(masses: Floats, smoothing: float, prior: float) -> tuple[Floats, Floats]:
    """Split a term's log-likelihood ratio into ``bias + log1p(gain * sum * rarity)``."""
    odds = (1 - smoothing) / smoothing
    gain = odds / (masses + prior * (1 + odds))
    return gain, np.log(smoothing) + np.log1p(odds * prior / (masses + prior))
