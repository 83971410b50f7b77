"""Passes of hard EM between a few broad clusters, which tell more than their small subtopics."""

from typing import NamedTuple

import numpy as np
from dask.delayed import Delayed

from dskclust._methods.topics.plan import Plan
from dskclust._methods.topics.regional.local import Region
from dskclust._methods.topics.regional.refine import Bounds, Leaves, Moves
from dskclust._methods.topics.space import Descent, Sums, add_sums
from dskclust._numeric.matrix import NOISE, Ints, mapped
from dskclust._runtime import Slot, Stage

_MOST_CLUSTERS, _N_PASSES = 64, 3
_DRAINED = 0.25
"""A cluster that is left with under this share of its documents keeps them all."""


class _Pass(NamedTuple):
    plan: Plan
    profiles: Descent
    clusters: Ints


def settle_clusters(
    regions: list[Delayed], leaves: Leaves, clusters: Ints, plan: Plan
) -> Bounds | None:
    """The cluster in which each point is to find its leaf. None if the clusters are many."""
    if not 1 < clusters.max() + 1 <= _MOST_CLUSTERS:
        return None
    sums = before = leaves.sums.regroup(clusters)
    homes: list[Delayed | None] = [None] * len(regions)
    for _ in range(_N_PASSES):
        stage = Stage("settle", "settle clusters")
        profiles = Descent(plan.space, sums, np.zeros(len(sums), np.int32))
        step = _Pass(plan, profiles, mapped(leaves.renamed, clusters))
        slots = stage.slots(len(regions))
        columns = regions, leaves.labels, homes, slots
        sums = stage.reduce(choose_clusters, add_sums, *columns, step=step)
        homes = [slot.lazy() for slot in slots]
    return Bounds(homes, sums.sizes < np.maximum(_DRAINED * before.sizes, plan.least))


def choose_clusters(region: Region, last: Moves, old: Ints | None, slot: Slot, step: _Pass) -> Sums:
    points = step.plan.points(region.distinct)
    old = mapped(last.labels, step.clusters) if old is None else old
    scores = step.profiles.score(points.vectors, step.plan.held_out(points, old))
    labels = np.where((old == NOISE) & (scores.best <= 0), old, scores.labels)
    slot.save(labels)
    return points.sums(labels, len(step.profiles.sums))
