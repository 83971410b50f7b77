"""The clusters of one graph, in the number that suits it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from dask.delayed import Delayed

from dskclust._methods.topics import choosing, separation
from dskclust._methods.topics.graph import (
    Neighborhood,
)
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
from dskclust._numeric.communities import (
    consensus,
    renumber,
)
from dskclust._numeric.matrix import NOISE, Ints, mapped
from dskclust._runtime import lazy

_LEAST_RECURRENCE = 0.5


def found_clusters(block: Delayed, plan: Delayed, repeats: Sequence[Delayed]) -> Delayed:
    probes = [lazy(probe_levels, block, repeat, plan, i) for i, repeat in enumerate(repeats)]
    resolution = lazy(choose_resolution, repeats[0], plan, *probes)
    runs = [lazy(cluster_at, block, plan, each, resolution, i) for i, each in enumerate(repeats)]
    return lazy(agree_on_clusters, block, plan, resolution, *runs)


def probe_levels(block: Neighborhood, repeat: Repeat, plan: Plan, number: int) -> Any:
    if plan.space.dimension:
        return separation.curve(repeat.atoms, block.points.vectors, repeat.labels, plan, number)
    return choosing.sibling_likeness(repeat.atoms, plan, number)


def choose_resolution(repeat: Repeat, plan: Plan, *probes: Any) -> float:
    if plan.space.dimension:
        return separation.best_resolution(*probes)
    return choosing.choose_resolution(repeat.atoms, plan, *probes)


def agree_on_clusters(block: Neighborhood, plan: Plan, resolution: float, *runs: Ints) -> Clusters:
    labels = consensus(block.graph, runs, resolution, plan.rng(Step.CONSENSUS))
    if is_chance(block.points, block.graph, labels, runs):
        return Clusters(np.zeros_like(labels), list(runs))
    # The points of a crumb, or of a community that few runs find, join the others.
    sizes, recurrence = recurrence_of(block.points, labels, runs)
    kept = sizeable(sizes * (recurrence > _LEAST_RECURRENCE), plan.least, 1)
    labels = settled(block, plan, renumber(np.where(kept[labels], labels, NOISE)), 3)
    return Clusters(mapped(labels, same_topics(block.points.sums(labels), plan)), list(runs))
