"""Choosing clusters and themes among the communities of a graph of small groups."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from dskclust._methods.topics.linking import link
from dskclust._methods.topics.plan import Plan
from dskclust._methods.topics.space import Space, Sums
from dskclust._numeric import tree
from dskclust._numeric.communities import communities, consensus, renumber
from dskclust._numeric.matrix import NOISE, Floats, Ints
from dskclust._numeric.rows import column_totals

N_REPEATS = 8
LADDER = 0.5 * np.sqrt(2) ** np.arange(6)
"""The resolutions among which that of the clusters is sought."""
_FINER_COSTS = 0.04
_LADDER_POINTS, _MOST_LIFT = 40_000, 16
"""Above this many documents the ladder rises with their number, up to this factor."""
_THEME_RESOLUTION, _FEWEST_THEMES, _FEW_CLUSTERS = 0.5, 3, 5
_COMPARED_COLUMNS = 3_000


@dataclass(frozen=True)
class Atoms:
    """Small groups of documents that are not divided further here, and the graph between them."""

    graph: sp.csr_array
    sums: Sums

    def n_sizeable(self, labels: Ints, least: float) -> int:
        return int(np.count_nonzero(np.bincount(labels, self.sums.sizes) >= least))

    @cached_property
    def common(self) -> Sums:
        """The sums in their heaviest columns alone."""
        vectors = self.sums.vectors
        columns = np.argsort(-column_totals(vectors, np.abs(vectors.data)), stable=True)
        kept = vectors[:, np.sort(columns[:_COMPARED_COLUMNS])]
        return Sums(kept, self.sums.sizes, self.sums.masses)


def ladder(plan: Plan) -> Floats:
    return LADDER * np.clip(plan.n_points / _LADDER_POINTS, 1, _MOST_LIFT)


def likeness_curve(atoms: Atoms, plan: Plan, repeat: int) -> Floats:
    """For each rung of the ladder: how like its nearest sibling a document's community is."""
    rng, curve = plan.rng(1, repeat), []
    for resolution in ladder(plan):
        labels = communities(atoms.graph, resolution, rng)
        sizeable = np.bincount(labels, atoms.sums.sizes) >= plan.least
        labels = renumber(np.where(sizeable[labels], labels, NOISE))
        curve.append(_likeness(atoms.common.regroup(labels, labels.max() + 1), plan.space))
    return np.array(curve)


def _likeness(groups: Sums, space: Space) -> float:
    if len(groups) < 3:
        return 0.0
    cosines = tree.centered_products(tree.gram(space.directions(groups)), groups.sizes)
    np.fill_diagonal(cosines, 0)
    return float(np.average(cosines.max(axis=1), weights=groups.sizes))


def choose_resolution(plan: Plan, *curves: Floats) -> float:
    """Go up the ladder until the clusters begin to look like their siblings."""
    rungs = np.arange(len(LADDER))
    likeness = np.maximum.accumulate(np.mean(curves, axis=0) + _FINER_COSTS * rungs) + 1e-9 * rungs
    return float(np.exp(np.interp(plan.space.most_likeness, likeness, np.log(ladder(plan)))))


def agreed(graph: sp.csr_array, resolution: float, plan: Plan) -> tuple[Ints, list[Ints]]:
    """The consensus of several runs on a small graph, and the runs."""
    runs = [communities(graph, resolution, plan.rng(2, repeat)) for repeat in range(N_REPEATS)]
    return consensus(graph, runs, resolution, plan.rng(3)), runs


def resolution_for(atoms: Atoms, count: float, least: float, rng: np.random.Generator) -> float:
    """About the lowest resolution that gives `count` communities of `least` documents or more."""
    low, high = 0.1, 8.0 * max(count, 4)
    for _ in range(8):
        middle = (low * high) ** 0.5
        labels = communities(atoms.graph, middle, rng)
        # Far too high a resolution leaves the atoms as they are, and those may be too small.
        enough = atoms.n_sizeable(labels, least) >= count or labels.max() + 1 == len(labels)
        low, high = (low, middle) if enough else (middle, high)
    return high


def joined_down(groups: Sums, space: Space, count: int) -> Ints:
    """Merge the groups by Ward's rule until `count` are left."""
    return tree.cut(link(groups, space, "ward"), n_clusters=min(count, len(groups)))


def choose_themes(clusters: Atoms, plan: Plan) -> tuple[Ints, list[Ints]]:
    """Each cluster's theme, and its theme in other runs. A few clusters are their own themes."""
    least = clusters.sums.sizes.sum() / 50
    for resolution in _THEME_RESOLUTION * np.sqrt(2) ** np.arange(4):
        themes, runs = agreed(clusters.graph, resolution, plan)
        if clusters.n_sizeable(themes, least) >= _FEWEST_THEMES:
            return themes, runs
    own = np.arange(len(clusters.sums), dtype=np.int32)
    return own, [own] * N_REPEATS
