"""Measures of how fine the clusters should be, taken on communities at a few trial resolutions."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import scipy.sparse as sp

from dskclust._methods.topics.space.sums import Sums
from dskclust._numeric import tree
from dskclust._numeric.matrix import NOISE, Floats, Ints
from dskclust._numeric.rows import column_totals

if TYPE_CHECKING:
    from dskclust._methods.topics.space.kinds import Space


class LevelRule(ABC):
    trials: ClassVar[tuple[float, ...]]

    @abstractmethod
    def measure(self, space: "Space", groups: Sums, members: Sums, labels: Ints) -> float:
        """Of one trial's `groups`. `members` are the mean points of some of their parts.

        `labels` give the group of each member.
        """

    @abstractmethod
    def resolution(self, measures: Floats, n_points: int) -> float:
        """The clusters' resolution, given a measure for each trial."""


class Likeness(LevelRule):
    """How like its nearest sibling a community is, when there are a few too many.

    It is high where the communities are shades of a few broad topics, which calls for coarser
    clusters, and low where each is a topic of its own.
    """

    # The lower one alone may split no clean topic, and the clusters would then be far too fine.
    trials = (1.4, 2.4)
    scale = 0.2
    """Fitted by ci/benchmarks/levels.py."""
    coarsest, finest = 0.55, 4.0
    few_points = 250
    """Chance makes small groups look unlike, so only more points than this allow over 1."""
    n_compared = 3_000

    def measure(self, space: "Space", groups: Sums, members: Sums, labels: Ints) -> float:
        if len(groups) < 3:
            return 1.0
        # Rare terms differ by chance, and would make any two small groups look unlike.
        totals = column_totals(groups.vectors, np.abs(groups.vectors.data))
        common = np.sort(np.argsort(-totals, stable=True)[: self.n_compared])
        directions = space.directions(replace(groups, vectors=groups.vectors[:, common]))
        cosines = tree.centered_products(tree.gram(directions), groups.sizes)
        np.fill_diagonal(cosines, 0)
        return float(np.average(cosines.max(axis=1), weights=groups.sizes))

    def resolution(self, measures: Floats, n_points: int) -> float:
        finest = np.clip(np.sqrt(n_points / self.few_points), 1, self.finest)
        resolution = self.scale / max(float(measures.mean()), 1e-3)
        return float(np.clip(resolution, min(self.coarsest, finest / 2), finest))


class Silhouette(LevelRule):
    """A point's lead in cosine over the next community, divided by its distance to that.

    Each point is left out of its own community, or smaller ones would always win.
    """

    trials = tuple(0.5 * np.sqrt(2) ** np.arange(11))

    def measure(self, space: "Space", groups: Sums, members: Sums, labels: Ints) -> float:
        placed = np.flatnonzero(labels != NOISE)
        if len(groups) < 2 or not len(placed):
            return 0.0
        means, labels = space.vectors_of(members.vectors[placed]), labels[placed]
        totals = space.vectors_of(groups.vectors)
        products = (means @ totals.T).astype(np.float64)
        products = products.toarray() if sp.issparse(products) else products
        norms = np.sqrt((totals * totals).sum(axis=1)).clip(min=1e-6)
        inner = products[np.arange(len(labels)), labels]
        own = (inner - 1) / np.sqrt((norms[labels] ** 2 - 2 * inner + 1).clip(min=1e-2))
        own, cosines = own.clip(-1, 1), (products / norms).clip(max=1)
        cosines[np.arange(len(labels)), labels] = -1
        # Centring sets any two halves opposite each other, which tells nothing.
        other = cosines.max(axis=1).clip(min=0)
        leads = (own - other) / np.sqrt(1.001 - np.minimum(own, other))
        return float(np.average(leads, weights=members.sizes[placed]))

    def resolution(self, measures: Floats, n_points: int) -> float:
        return float(self.trials[measures.argmax()])
