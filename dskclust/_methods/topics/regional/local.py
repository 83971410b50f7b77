"""The subtopics of one region, from the graph of its own points."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dskclust._methods.topics.copies import Distinct
from dskclust._methods.topics.graph import quick_neighborhood
from dskclust._methods.topics.plan import Plan, Points, Step
from dskclust._methods.topics.settling import without_crumbs
from dskclust._numeric.communities import communities, largest_members
from dskclust._numeric.matrix import NOISE, Ints

_RESOLUTION, _AT_POINTS = 2.0, 4_000
"""The resolution in a region of this size. It grows with the root of the size."""
_N_RUNS = 2
_SURPLUS = 1.5
"""Subtopics for each cluster that is asked for, at the least."""


class Region(NamedTuple):
    """A region's points, the local subtopic of each, and that in other runs (points by runs).

    A point that the graph left out is in no run's subtopic, and is no core point.
    """

    distinct: Distinct
    labels: Ints
    runs: Ints
    is_core: NDArray[np.bool_]


def fewest_subtopics(plan: Plan) -> int:
    return min(round(_SURPLUS * (plan.n_clusters or 0)), plan.n_points)


def least_subtopic(plan: Plan) -> int:
    """A region cuts a subtopic's edge off, and passes take more away, so start with a margin."""
    return plan.least if plan.n_clusters and plan.least < 10 else round(1.5 * plan.least)


def find_local_subtopics(part: Distinct | tuple, plan: Plan) -> Region:
    distinct = part if isinstance(part, Distinct) else Distinct.of(*part)
    distinct = distinct.with_crowds_joined(plan.everywhere)
    points = plan.points(distinct)
    drawn = np.arange(len(distinct)) < plan.linked_share * len(distinct)
    linked = np.flatnonzero(drawn | plan.is_repeated(points))
    block, rng = quick_neighborhood(points.take(linked), plan), plan.rng(Step.LOCAL_SUBTOPICS)
    wanted = min(len(block), int(np.ceil(share_of_subtopics(len(distinct), plan))))
    resolution = _RESOLUTION * max(len(distinct) / _AT_POINTS, 0.5) ** 0.5
    while (found := communities(block.graph, resolution, rng)).max() + 1 < wanted:
        resolution *= 2
    least = math.ceil(plan.linked_share * plan.least)
    runs = np.full((1 + _N_RUNS, len(distinct)), NOISE, np.int32)
    runs[0, linked] = without_crumbs(block.points, found, least, max(wanted, 1))
    runs[1:, linked] = [communities(block.graph, resolution, rng) for _ in range(_N_RUNS)]
    is_core = np.zeros(len(distinct), bool)
    is_core[linked] = block.is_core
    return Region(distinct, _placed(points, runs[0], is_core, plan), runs[1:].T, is_core)


def _placed(points: Points, labels: Ints, is_core: NDArray[np.bool_], plan: Plan) -> Ints:
    """Move every point to its best local subtopic. One of each stays, so that none runs empty."""
    profiles = plan.space.profiles(points.sums(labels))
    found = profiles.score(points.vectors, plan.held_out(points, labels))
    moved = np.where(found.best > 0, found.labels, labels)
    anchors = largest_members(labels, is_core.astype(np.float32))
    moved[anchors] = labels[anchors]
    return moved


def share_of_subtopics(n_points: int, plan: Plan) -> float:
    """The part of `fewest_subtopics` that falls to a region of this size."""
    return fewest_subtopics(plan) * n_points / plan.n_points
