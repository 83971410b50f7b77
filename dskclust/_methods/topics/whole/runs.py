"""Repeated searches for communities in one graph, and what their agreement tells."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from dskclust._methods.topics.choosing import Atoms
from dskclust._methods.topics.graph import Neighborhood
from dskclust._methods.topics.linking import twin_groups
from dskclust._methods.topics.plan import Plan, Points, Step
from dskclust._methods.topics.settling import overlaps
from dskclust._methods.topics.space import Sums
from dskclust._numeric.communities import communities, contract, modularity, polished
from dskclust._numeric.levels import Repeats
from dskclust._numeric.matrix import NOISE, Floats, Ints

_SUBTOPIC_RESOLUTION = 6.0
_CHANCE_RECURRENCE, _CHANCE_MODULARITY = 0.6, 0.22
"""Even random points fall into communities, but under both of these."""
_SAME_TOPIC = 0.7
"""The likeness from which two communities of one graph are chance parts of one topic."""


class Repeat(NamedTuple):
    """One run's fine communities: each point's, and the graph between them."""

    labels: Ints
    atoms: Atoms


class Clusters(NamedTuple):
    """Each point's cluster, and its cluster in each of the runs that led to that."""

    labels: Ints
    runs: list[Ints]


def find_communities(close: sp.csr_array, plan: Plan, repeat: int) -> Ints:
    return communities(close, fine_resolution(plan), plan.rng(Step.COMMUNITIES, repeat))


def repeat_of(block: Neighborhood, labels: Ints) -> Repeat:
    return Repeat(labels, Atoms(contract(block.graph, labels), block.points.sums(labels)))


def fine_resolution(plan: Plan) -> float:
    return max(_SUBTOPIC_RESOLUTION, (plan.n_clusters or 0) / 4)


def cluster_at(
    block: Neighborhood, plan: Plan, repeat: Repeat, resolution: float, number: int
) -> Ints:
    rng = plan.rng(Step.CLUSTERS, number)
    labels = communities(repeat.atoms.graph, resolution, rng)[repeat.labels]
    return polished(block.graph, labels, resolution, rng)


def is_chance(points: Points, graph: sp.csr_array, labels: Ints, runs: Sequence[Ints]) -> bool:
    sizes, recurrence = recurrence_of(points, labels, runs)
    is_rare = np.average(recurrence, weights=sizes) < _CHANCE_RECURRENCE
    return bool(is_rare) and modularity(graph, labels) < _CHANCE_MODULARITY


def recurrence_of(points: Points, labels: Ints, runs: Sequence[Ints]) -> tuple[Floats, Floats]:
    """Each community's size, and its mean F1 with its best match in a run."""
    sizes, copies = points.sizes(labels), points.copies
    seen = Repeats(sizes, [overlaps(labels, len(sizes), copies, [run]) for run in runs])
    return sizes, seen.recurrence()


def same_topics(groups: Sums, plan: Plan) -> Ints:
    signatures = plan.space.signatures(groups, plan.frequency)
    return twin_groups(signatures, max(_SAME_TOPIC, plan.space.twin_likeness))


def within(clusters: Ints, groups: Ints) -> tuple[Ints, Ints]:
    """Number the parts that the clusters cut the groups into. Also give each part's cluster."""
    placed, leaves = clusters != NOISE, np.full_like(clusters, NOISE)
    pairs = clusters[placed] * np.int64(len(clusters) + 1) + groups[placed] + 1
    _, firsts, leaves[placed] = np.unique(pairs, return_index=True, return_inverse=True)
    return leaves, clusters[placed][firsts]
