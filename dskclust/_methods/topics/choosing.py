"""Choosing clusters and themes among the communities of a graph of small groups."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from dskclust._methods.topics.linking import link
from dskclust._methods.topics.plan import Plan, Step
from dskclust._methods.topics.space import Space, Sums
from dskclust._numeric import tree
from dskclust._numeric.communities import communities, consensus, renumber
from dskclust._numeric.matrix import NOISE, Ints
from dskclust._numeric.rows import column_totals

N_REPEATS = 8
PROBES = (1.4, 2.4)
"""The resolutions at which the likeness of siblings is measured, in turn.

The lower one alone may split no clean topic, and the clusters would then be far too fine.
"""
_COARSEST, _FINEST = 0.6, 4.0
_FEW_POINTS = 250
"""Chance makes small groups look unlike, so only more points than this allow over 1."""
_FEWEST_CLUSTERS, _FEWEST_THEMES = 5, 4
_THEME_RESOLUTION = 0.35
_THEMES_PER_ROOT = 1.5
"""Times the root of the clusters, so that a theme holds about as many as there are themes."""
_POINTS_PER_CLUSTER, _MOST_SOUGHT = 2_000, 250
"""A large collection has room for more topics, however alike they are (ci/benchmarks/sizes.py)."""
_RUNG = 1.1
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
        totals = column_totals(vectors, np.abs(vectors.data))
        least = np.quantile(totals, max(0, 1 - _COMPARED_COLUMNS / len(totals)))
        kept = vectors[:, np.flatnonzero(totals >= least)]
        return Sums(kept, self.sums.sizes, self.sums.masses)


def sibling_likeness(atoms: Atoms, plan: Plan, repeat: int) -> float:
    """How like its nearest sibling a document's community is, at the probing resolution.

    It is high where the communities are shades of a few broad topics, and low where each is a
    topic of its own.
    """
    labels = communities(atoms.graph, PROBES[repeat % len(PROBES)], plan.rng(Step.LIKENESS, repeat))
    is_sizeable = np.bincount(labels, atoms.sums.sizes) >= plan.least
    labels = renumber(np.where(is_sizeable[labels], labels, NOISE))
    if labels.max() < 2:
        return 1.0
    groups = atoms.common.regroup(labels)
    cosines = tree.centered_products(tree.gram(plan.space.directions(groups)), groups.sizes)
    np.fill_diagonal(cosines, 0)
    return float(np.average(cosines.max(axis=1), weights=groups.sizes))


def choose_resolution(atoms: Atoms, plan: Plan, *likenesses: float) -> float:
    """The more alike the siblings, the coarser the clusters."""
    resolution = plan.space.level_scale / max(float(np.mean(likenesses)), 1e-3)
    finest = np.clip(np.sqrt(plan.n_points / _FEW_POINTS), 1, _FINEST)
    resolution = float(np.clip(resolution, min(_COARSEST, finest / 2), finest))
    room = min(plan.n_points / _POINTS_PER_CLUSTER, _MOST_SOUGHT)
    return _raised(atoms, resolution, _FEWEST_CLUSTERS, room, plan)


def _raised(atoms: Atoms, resolution: float, fewest: int, room: float, plan: Plan) -> float:
    """The least resolution, from this one up, that fills the `room` with sizeable communities.

    It may rise to plain modularity, at 1, for the `fewest`, and as much further for more room.
    If even that gives under `fewest`, the topics are truly few, and it stays.
    """
    wanted, rng = max(fewest, room), plan.rng(Step.RAISING)
    least, highest = plan.n_points / (10 * max(wanted, _FEWEST_CLUSTERS)), wanted / fewest

    def count_at(raised: float) -> int:
        return atoms.n_sizeable(communities(atoms.graph, raised, rng), least)

    if resolution >= highest or (most := count_at(highest)) < fewest:
        return resolution
    rungs = np.geomspace(resolution, highest, 1 + math.ceil(math.log(highest / resolution, _RUNG)))
    return float(rungs[bisect_left(rungs[:-1], min(wanted, most), key=count_at)])


def agreed(graph: sp.csr_array, resolution: float, plan: Plan) -> tuple[Ints, list[Ints]]:
    """The consensus of several runs on a small graph, and the runs."""
    runs = [
        communities(graph, resolution, plan.rng(Step.AGREEING_RUNS, repeat))
        for repeat in range(N_REPEATS)
    ]
    return consensus(graph, runs, resolution, plan.rng(Step.AGREEMENT)), runs


def resolution_for(atoms: Atoms, count: float, least: float, rng: np.random.Generator) -> float:
    """About the lowest resolution that gives `count` communities of `least` documents or more."""
    low, high = 0.1, 8.0 * max(count, 4)
    for _ in range(7):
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
    """Each cluster's theme, and its theme in other runs."""
    room = _THEMES_PER_ROOT * math.sqrt(len(clusters.sums))
    resolution = _raised(clusters, _THEME_RESOLUTION, _FEWEST_THEMES, room, plan)
    return agreed(clusters.graph, resolution, plan)
