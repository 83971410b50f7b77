"""RACHET's reduction: each region's subtopics, merged in pairs so that twins become one."""

import math
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from dskclust._methods.topics.linking import twin_groups
from dskclust._methods.topics.plan import Keys, Plan
from dskclust._methods.topics.regional.local import Region, fewest_subtopics, share_of_subtopics
from dskclust._methods.topics.space import Sums
from dskclust._numeric.communities import largest_members
from dskclust._numeric.matrix import Ints, as_block, stack
from dskclust._numeric.rows import group_sums
from dskclust._runtime.blocks import register_sizes

_MOST_LEAVES = 8_000
_SENT_TERMS = 1_500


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
        share_of_subtopics(len(labels), plan),
        max(_MOST_LEAVES, 2 * fewest_subtopics(plan)),
        (1 + 2 * plan.space.twin_likeness) / 3,
    )
    return len(sums), subtopics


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
