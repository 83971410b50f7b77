"""The subtopics of one of many regions, from the graph of its own points."""

import math
from typing import NamedTuple

import numpy as np

from dskclust._methods.topics.collection import OneRegion
from dskclust._methods.topics.copies import Distinct
from dskclust._methods.topics.points import Keys, Mask, Statistics
from dskclust._methods.topics.reassign import reassign
from dskclust._methods.topics.settings import Settings, Step
from dskclust._methods.topics.subtopics.graph import core_points, neighbor_graph, quick_neighbors
from dskclust._numeric.communities import communities, contract
from dskclust._numeric.matrix import NOISE, Ints

_LINKED_POINTS, _LINKED_PER_CLUSTER = 80_000, 100
_RESOLUTION, _AT_POINTS = 2.0, 4_000
"""The resolution in a region of this size. It grows a little more slowly than the size."""
_N_REPEATS = 2
_SURPLUS = 1.5
"""Subtopics for each cluster that is asked for, at the least."""


class LocalSubtopics(NamedTuple):
    """For each point of a region. `repeats` is points by other runs, with -1 for one not linked.

    `inner_share` of the graph's edges lie within subtopics.
    """

    keys: Keys
    copies: Ints
    is_core: Mask
    labels: Ints
    repeats: Ints
    inner_share: float


def linked_share(settings: Settings, statistics: Statistics) -> float:
    """The share of a region's points that its graph links. Profiles then place the others."""
    wanted = max(_LINKED_POINTS, _LINKED_PER_CLUSTER * (settings.n_clusters or 0))
    return float(np.clip(wanted / statistics.n_points, 1 / 3, 1))


def fewest_subtopics(settings: Settings, statistics: Statistics) -> int:
    return min(round(_SURPLUS * (settings.n_clusters or 0)), statistics.n_points)


def find_local_subtopics(
    part: Distinct | tuple, settings: Settings, statistics: Statistics
) -> tuple[Distinct, LocalSubtopics]:
    distinct = part if isinstance(part, Distinct) else Distinct.of(*part)
    distinct = distinct.with_templates_joined(statistics.everywhere)
    n_points, share = len(distinct), linked_share(settings, statistics)
    is_core = np.zeros(n_points, bool)
    region = OneRegion.of(distinct, settings, statistics, is_core)
    linked = np.flatnonzero((np.arange(n_points) < share * n_points) | region.points.is_repeated)
    points = region.points.take(linked)
    tables = quick_neighbors(points, settings, statistics)
    graph, is_core[linked] = neighbor_graph(points, statistics, *tables), core_points(tables[0])

    wanted = fewest_subtopics(settings, statistics) * n_points / statistics.n_points
    wanted, rng = min(len(linked), math.ceil(wanted)), settings.rng(Step.SUBTOPICS)
    resolution = _RESOLUTION * max(n_points / _AT_POINTS, 0.5) ** (2 / 3)
    while (found := communities(graph, resolution, rng)).max() + 1 < wanted:
        resolution *= 2
    runs = np.full((1 + _N_REPEATS, n_points), NOISE, np.int32)
    runs[:, linked] = [found, *(communities(graph, resolution, rng) for _ in range(_N_REPEATS))]

    labels = region.without_small_groups(runs[0], share * region.min_size, max(wanted, 1))
    labels = reassign(region, labels, fixed=region.anchors(labels)).labels
    inner_share = contract(graph, found).diagonal().sum() / max(graph.sum(), 1e-9)
    return distinct, LocalSubtopics(
        distinct.keys, distinct.copies, is_core, labels, runs[1:].T, inner_share
    )
