"""Scoring against thousands of leaves at the cost of a few: branches first, then their leaves."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._methods.topics.space.kinds import Space
from dskclust._methods.topics.space.profiles import Profiles
from dskclust._methods.topics.space.scoring import Choices, Scores
from dskclust._methods.topics.space.sums import Sums
from dskclust._numeric.matrix import NOISE, Floats, Ints, mapped

_BEAM = 4
"""The branches whose leaves a point is scored against."""
_BRANCH_LEAVES, _MOST_WEIGHT = 10, 2.0
"""A branch's score counts as much as its leaf's where branches have this many leaves each.
Among more leaves it would blur them, and counts far less."""


class Ranking(NamedTuple):
    """Each point's best leaves, best first, padded with -1.

    They are ranked by `values`, a mean of a leaf's score and its branch's, which steadies that
    of a small leaf. `alone` is the leaf's own, which does a rare topic more justice.
    """

    groups: Ints
    values: Floats
    alone: Floats

    @property
    def labels(self) -> Ints:
        return self.groups[:, 0]

    @property
    def best(self) -> Floats:
        return np.maximum(self.values[:, 0], self.alone[:, 0])


@dataclass(frozen=True)
class Descent:
    """Leaves, each with a branch. Their tables are built where they are first used.

    No two leaves of one of the `families` are among a point's best.
    """

    space: Space
    sums: Sums
    branches: Ints
    families: Ints | None = None
    offsets: Floats | None = None
    beam: int = _BEAM

    @classmethod
    def flat(cls, space: Space, sums: Sums) -> "Descent":
        """With one branch, so that every group is scored."""
        return cls(space, sums, np.zeros(len(sums), np.int32))

    def score(self, points: sp.csr_array, labels: Ints | None = None, n_best: int = 1) -> Ranking:
        """Each point's best leaves. `labels` say where the points are in these leaves."""
        if not self.branches.any():
            groups, values = self._among(points, labels, n_best, None)
            return Ranking(groups, values, values)
        own = None if labels is None else mapped(labels, self.branches)
        top = self._branch_profiles.score(points, own, self.beam + 1)
        order = np.argsort(top.groups[:, : self.beam], axis=1)
        beam = np.take_along_axis(top.groups, order, axis=1)
        leaves_per_branch = len(self.sums) / (self.branches.max() + 1)
        weight = min((_BRANCH_LEAVES / leaves_per_branch) ** 2, _MOST_WEIGHT)
        bonuses = np.take_along_axis(top.values, order, axis=1) * np.float32(weight)
        groups, totals = self._among(points, labels, n_best, self._choices(beam, bonuses))
        places = (mapped(groups, self.branches)[:, :, None] == beam[:, None]).argmax(axis=2)
        alone = totals - np.take_along_axis(np.where(beam == NOISE, 0, bonuses), places, axis=1)
        # Where the beam holds too few rivals, the next branch stands in for one.
        return Ranking(
            groups,
            np.where(groups == NOISE, top.values[:, self.beam :], totals / np.float32(1 + weight)),
            alone,
        )

    def fit(self, points: sp.csr_array, labels: Ints | None, chosen: Ints, best: Floats) -> Floats:
        """What tells a point that belongs in its `chosen` leaf from one off topic."""
        places = np.argsort(self._order)
        own = None if labels is None else mapped(labels, places)
        return self.profiles.fit(points, own, mapped(chosen, places), best)

    def overlap(self, ranking: Ranking) -> NDArray[np.bool_]:
        """Whether each point has anything in common with its best leaf."""
        places = mapped(ranking.labels, np.argsort(self._order))
        return self.profiles.overlap(places, ranking.alone[:, 0])

    def score_within(self, points: sp.csr_array, labels: Ints | None, branches: Ints) -> Ranking:
        """Each point's best leaf in the one branch that it is given."""
        bonuses = np.zeros((len(branches), 1), np.float32)
        groups, values = self._among(points, labels, 1, self._choices(branches[:, None], bonuses))
        return Ranking(groups, values, values)

    @cached_property
    def profiles(self) -> Profiles:
        """Of the leaves, in order of branch."""
        offsets = 0.0 if self.offsets is None else self.offsets[self._order]
        return self.space.profiles(self.sums.take(self._order), offsets)

    @cached_property
    def _branch_profiles(self) -> Profiles:
        return self.space.profiles(self.sums.regroup(self.branches))

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(self.branches, stable=True).astype(np.int32)

    def _choices(self, beam: Ints, bonuses: Floats) -> Choices:
        stops = np.cumsum(np.bincount(self.branches + 1), dtype=np.int32)
        return Choices(stops[np.maximum(beam, 0)], stops[beam + 1], bonuses)

    def _among(
        self, points: sp.csr_array, labels: Ints | None, n_best: int, choices: Choices | None
    ) -> Scores:
        own = None if labels is None else mapped(labels, np.argsort(self._order))
        families = None if self.families is None else self.families[self._order].astype(np.int32)
        found = self.profiles.score(points, own, n_best, choices, families)
        return Scores(mapped(found.groups, self._order), found.values)

    def __getstate__(self) -> dict[str, object]:
        """Tables are larger than the sums, and quick to build."""
        return {name: vars(self)[name] for name in self.__dataclass_fields__}
