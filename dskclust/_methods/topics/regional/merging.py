"""RACHET's reduction: each region's subtopics, merged in pairs so that twins become one."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._methods.topics.copies import Distinct
from dskclust._methods.topics.graph import quick_neighborhood
from dskclust._methods.topics.linking import twin_groups
from dskclust._methods.topics.plan import Keys, Plan, Step
from dskclust._methods.topics.settling import without_crumbs
from dskclust._methods.topics.space import Sums
from dskclust._numeric.communities import communities, largest_members
from dskclust._numeric.matrix import Ints, as_block, stack
from dskclust._numeric.rows import group_sums
from dskclust._runtime.blocks import register_sizes

_RESOLUTION, _AT_POINTS = 1.5, 4_000
"""The resolution in a region of this size. It grows with the root of the size."""
_N_RUNS = 2
_SURPLUS = 1.5
"""Subtopics for each cluster that is asked for, at the least."""
_MOST_LEAVES = 8_000
_SENT_TERMS = 600


class Region(NamedTuple):
    """A region's points, the local subtopic of each, and that in other runs (points by runs)."""

    distinct: Distinct
    labels: Ints
    runs: Ints
    is_core: NDArray[np.bool_]


@dataclass(frozen=True)
class Subtopics:
    """The subtopics of some regions, and what was sent to merge them.

    `homes` numbers the part that each came from. `members` says which one each local subtopic,
    region by region, has become. There must stay at least `fewest`.
    """

    sums: Sums
    signatures: sp.csr_array
    anchors: Keys
    homes: Ints
    members: Ints
    fewest: float
    most: int
    twin_likeness: float
    bytes_sent: int = 0


register_sizes(Subtopics)


def fewest_subtopics(plan: Plan) -> int:
    return min(round(_SURPLUS * (plan.n_clusters or 0)), plan.n_points)


def least_subtopic(plan: Plan) -> int:
    """A region cuts a subtopic's edge off, and passes take more away, so start with a margin."""
    return plan.least if plan.n_clusters and plan.least < 10 else round(1.5 * plan.least)


def find_local_subtopics(part: Distinct | tuple, plan: Plan) -> Region:
    distinct = part if isinstance(part, Distinct) else Distinct.of(*part)
    distinct = distinct.with_crowds_joined(plan.everywhere)
    points = plan.points(distinct)
    block, rng = quick_neighborhood(points, plan), plan.rng(Step.LOCAL_SUBTOPICS)
    wanted = min(len(block), int(np.ceil(_share(len(block), plan))))
    resolution = _RESOLUTION * max(len(block) / _AT_POINTS, 0.5) ** 0.5
    while (labels := communities(block.graph, resolution, rng)).max() + 1 < wanted:
        resolution *= 2
    runs = [communities(block.graph, resolution, rng) for _ in range(_N_RUNS)]
    labels = without_crumbs(points, labels, least_subtopic(plan), max(wanted, 1))
    return Region(distinct, labels, np.stack(runs, axis=1), block.is_core)


def _share(n_points: int, plan: Plan) -> float:
    return fewest_subtopics(plan) * n_points / plan.n_points


def send_subtopics(region: Region, number: int, plan: Plan) -> tuple[int, Subtopics]:
    """The number of local subtopics, and what is sent."""
    points, labels = plan.points(region.distinct), region.labels
    sums = points.sums(labels)
    own = np.arange(len(sums), dtype=np.int32)
    # Local subtopics are still rough, so only sure twins merge now. More do after each pass.
    subtopics = Subtopics(
        plan.space.truncated(sums, _SENT_TERMS),
        plan.space.signatures(sums, plan.frequency),
        points.keys[largest_members(labels, region.is_core.astype(np.float32))],
        np.full_like(own, number),
        own,
        _share(len(labels), plan),
        max(_MOST_LEAVES, 2 * fewest_subtopics(plan)),
        (1 + 2 * plan.space.twin_likeness) / 3,
    )
    return len(sums), _without_twins(subtopics)


def merge_dendrograms(*parts: Subtopics) -> Subtopics:
    firsts = np.cumsum([0, *(len(part.sums) for part in parts)])
    joined = Subtopics(
        Sums.join(*(part.sums for part in parts)),
        stack([part.signatures for part in parts]),
        np.concatenate([part.anchors for part in parts]),
        np.concatenate([part.homes for part in parts]),
        np.concatenate([part.members + first for part, first in zip(parts, firsts, strict=False)]),
        sum(part.fewest for part in parts),
        parts[0].most,
        parts[0].twin_likeness,
        sum(part.bytes_sent + part.sums.nbytes for part in parts),
    )
    return _without_twins(joined)


def _without_twins(found: Subtopics) -> Subtopics:
    limits = found.twin_likeness, math.ceil(found.fewest), found.most
    groups = twin_groups(found.signatures, *limits)
    if groups.max() + 1 == len(groups):
        return found
    largest = largest_members(groups, found.sums.sizes)
    return replace(
        found,
        sums=found.sums.regroup(groups, len(largest)).bounded(),
        signatures=as_block(group_sums(found.signatures, groups, len(largest))),
        anchors=found.anchors[largest],
        homes=found.homes[largest],
        members=groups[found.members],
    )
