"""The clusters of one graph, in a number that is given."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from dask.delayed import Delayed

from dskclust._methods.topics import choosing
from dskclust._methods.topics.graph import Neighborhood
from dskclust._methods.topics.plan import Plan, Step
from dskclust._methods.topics.settling import settled, without_crumbs
from dskclust._methods.topics.whole.runs import (
    Clusters,
    Repeat,
    cluster_at,
    fine_resolution,
    repeat_of,
    within,
)
from dskclust._numeric.communities import communities, modularity
from dskclust._numeric.matrix import NOISE, Ints, mapped
from dskclust._runtime import lazy

SURPLUSES = (1.4, 2.0, 1.4, 4.0)
"""For each try at a given count: how many times that many communities to find, and then join."""
_CROSSED = (2, 4)
"""Further tries start from the groups on which this many of the best ones agree."""


class Try(NamedTuple):
    """Exactly as many clusters as were asked for, and how good they are."""

    merit: float
    labels: Ints


def counted_clusters(
    block: Delayed, plan: Delayed, repeats: Sequence[Delayed], count: Delayed | int
) -> Delayed:
    tries = [lazy(try_count, block, plan, repeats[i], count, i) for i in range(len(SURPLUSES))]
    crossed = [lazy(cross_tries, block, plan, count, n_best, *tries) for n_best in _CROSSED]
    return lazy(choose_clusters, *tries, *crossed)


def scale_count(clusters: Clusters, plan: Plan) -> int | None:
    return plan.scaled(int(clusters.labels.max()) + 1, len(clusters.labels))


def try_count(block: Neighborhood, plan: Plan, repeat: Repeat, count: int, number: int) -> Try:
    """Start from `count` communities or more."""
    plan, rng = replace(plan, n_clusters=count), plan.rng(Step.COUNT_TRY, number)
    wanted, fine = SURPLUSES[number] * count, fine_resolution(plan)
    # Just to make up the least surplus, many small, clean topics would be split into crumbs.
    while len(repeat.atoms.sums) < min(count * (SURPLUSES[number] / min(SURPLUSES)), len(block)):
        fine *= 4
        repeat = repeat_of(block, communities(block.graph, fine, rng))
    least = max(plan.least, plan.n_documents / count / 20)
    resolution = choosing.resolution_for(repeat.atoms, wanted, least, rng)
    labels = cluster_at(block, plan, repeat, resolution, number)
    labels = labels if labels.max() + 1 >= count else repeat.labels
    return _joined_to(block, plan, labels, count, n_passes=3)


def cross_tries(block: Neighborhood, plan: Plan, count: int, n_best: int, *tries: Try) -> Try:
    labels, *others = _ranked(tries)[:n_best]
    for other in others:
        labels, _ = within(labels, other)
    return _joined_to(block, replace(plan, n_clusters=count), labels, count, n_passes=6)


def _joined_to(block: Neighborhood, plan: Plan, labels: Ints, count: int, n_passes: int) -> Try:
    labels = settled(block, plan, without_crumbs(block.points, labels, plan.least, count), 1)
    labels = mapped(labels, choosing.joined_down(block.points.sums(labels), plan.space, count))
    labels = settled(block, plan, labels, n_passes)
    # Merit needs both the profiles and the graph to agree with the labels.
    profiles = plan.space.profiles(block.points.sums(labels))
    fit = profiles.held_out(block.points.vectors, labels)[labels != NOISE].mean()
    return Try(max(fit, 1e-6) * max(modularity(block.graph, labels + 1), 1e-6), labels)


def choose_clusters(*tries: Try) -> Clusters:
    """The first tries are independent of each other, so they stand for other runs."""
    return Clusters(_ranked(tries)[0], _ranked(tries[: len(SURPLUSES)])[1:])


def _ranked(tries: Sequence[Try]) -> list[Ints]:
    return [each.labels for each in sorted(tries, key=lambda each: -each.merit)]
