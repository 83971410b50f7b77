"""RACHET's reduction: regions send the sums of their subtopics, which merge in pairs up a tree.

Two subtopics are twins, and become one, if the terms that set them apart are alike.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from dskclust._methods.topics.collection import Collection
from dskclust._methods.topics.linking import twin_groups
from dskclust._methods.topics.points import Points
from dskclust._methods.topics.space import Space, Sums
from dskclust._methods.topics.subtopics.local import fewest_subtopics
from dskclust._numeric.communities import renumber
from dskclust._numeric.matrix import Ints, as_block, stack
from dskclust._numeric.rows import group_sums
from dskclust._runtime.blocks import register_sizes

_MOST_SUBTOPICS = 8_000
_SENT_TERMS = 1_500


@dataclass(frozen=True)
class Summary:
    """The subtopics of some regions, and the bytes that were sent to merge them.

    `members` says which one each local subtopic, region by region, has become. There must stay
    from `fewest` to `most`.
    """

    sums: Sums
    signatures: sp.csr_array
    members: Ints
    fewest: float
    most: int
    twin_likeness: float
    bytes_sent: int = 0


register_sizes(Summary)


def merge_twins(collection: Collection, labels: Ints) -> Summary:
    """`labels` number the local subtopics, region after region."""
    statistics = collection.statistics
    fewest = fewest_subtopics(collection.settings, statistics)
    return collection.map_reduce(
        "merge subtopics",
        summarize_region,
        merge_summaries,
        labels,
        space=collection.space,
        frequency=statistics.frequency,
        fewest_per_point=fewest / statistics.n_points,
        most=max(_MOST_SUBTOPICS, 2 * fewest),
    )[1]


def summarize_region(
    points: Points, labels: Ints, space: Space, frequency: Ints, fewest_per_point: float, most: int
) -> tuple[None, Summary]:
    sums = points.sums(renumber(labels))
    return None, Summary(
        sums=space.truncated(sums, _SENT_TERMS),
        signatures=space.signatures(sums, frequency),
        members=np.arange(len(sums), dtype=np.int32),
        fewest=fewest_per_point * len(labels),
        most=most,
        # Local subtopics are still rough, so only sure twins merge now. More do after a pass.
        twin_likeness=(1 + 2 * space.twin_likeness) / 3,
    )


def merge_summaries(*parts: Summary) -> Summary:
    firsts = np.cumsum([0, *(len(part.sums) for part in parts[:-1])])
    members = np.concatenate([part.members + i for part, i in zip(parts, firsts, strict=True)])
    signatures = stack([part.signatures for part in parts])
    fewest = sum(part.fewest for part in parts)
    groups = twin_groups(signatures, parts[0].twin_likeness, math.ceil(fewest), parts[0].most)
    return replace(
        parts[0],
        sums=Sums.join(*(part.sums for part in parts)).regroup(groups).bounded(),
        signatures=as_block(group_sums(signatures, groups, groups.max() + 1)),
        members=groups[members],
        fewest=fewest,
        bytes_sent=sum(part.bytes_sent + part.sums.nbytes for part in parts),
    )
