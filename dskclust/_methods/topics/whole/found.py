"""The clusters of one graph, in the number that suits it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from dask.delayed import Delayed, delayed

from dskclust._methods.topics import choosing, separation
from dskclust._methods.topics.graph import Neighborhood
from dskclust._methods.topics.plan import Plan, Step
from dskclust._methods.topics.settling import settled, sizeable
from dskclust._methods.topics.whole.runs import (
    Clusters,
    Repeat,
    cluster_at,
    is_chance,
    recurrence_of,
    same_topics,
)
from dskclust._numeric.communities import consensus, renumber
from dskclust._numeric.matrix import NOISE, Ints, mapped
from dskclust._runtime import lazy

_LEAST_RECURRENCE = 0.5
_USUAL_RECURRENCE = 0.7
"""On average, real topics recur at 0.8 or more, and chance parts of clean ones under 0.65."""


def found_clusters(block: Delayed, plan: Delayed, repeats: Sequence[Delayed]) -> Delayed:
    probes = [lazy(probe_levels, block, repeat, plan, i) for i, repeat in enumerate(repeats)]
    resolution = lazy(choose_resolution, repeats[0], plan, *probes)
    runs = [lazy(cluster_at, block, plan, each, resolution, i) for i, each in enumerate(repeats)]
    return lazy(agree_on_clusters, block, plan, resolution, delayed(repeats), *runs)


def probe_levels(block: Neighborhood, repeat: Repeat, plan: Plan, number: int) -> Any:
    if plan.space.dimension:
        return separation.curve(repeat.atoms, block.points.vectors, repeat.labels, plan, number)
    return choosing.sibling_likeness(repeat.atoms, plan, number)


def choose_resolution(repeat: Repeat, plan: Plan, *probes: Any) -> float:
    if plan.space.dimension:
        return separation.best_resolution(*probes)
    return choosing.choose_resolution(repeat.atoms, plan, *probes)


def agree_on_clusters(
    block: Neighborhood, plan: Plan, resolution: float, repeats: Sequence[Repeat], *first: Ints
) -> Clusters:
    """The consensus of the `first` runs or, if those disagree, of coarser ones."""
    runs = list(first)
    while True:
        labels = consensus(block.graph, runs, resolution, plan.rng(Step.CONSENSUS))
        sizes, recurrence = recurrence_of(block.points, labels, runs)
        if resolution <= 1 or np.average(recurrence, weights=sizes) >= _USUAL_RECURRENCE:
            break
        resolution = max(resolution / 2, 1)
        runs = [cluster_at(block, plan, each, resolution, i) for i, each in enumerate(repeats)]
    if is_chance(block.points, block.graph, labels, runs):
        return Clusters(np.zeros_like(labels), runs)
    # The points of a crumb, or of a community that few runs find, join the others.
    kept = sizeable(sizes * (recurrence > _LEAST_RECURRENCE), plan.least, 1)
    labels = settled(block, plan, renumber(np.where(kept[labels], labels, NOISE)), 3)
    return Clusters(mapped(labels, same_topics(block.points.sums(labels), plan)), runs)
