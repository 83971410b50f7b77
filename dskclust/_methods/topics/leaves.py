"""The final subtopics, which lie within the clusters and are the leaves of the tree."""

from typing import NamedTuple

import numpy as np

from dskclust._methods.topics.calibration import Calibration, Evidence, evidence_of
from dskclust._methods.topics.collection import Collection
from dskclust._methods.topics.groups import Subtopics
from dskclust._methods.topics.points import Points
from dskclust._methods.topics.reassign import reassign
from dskclust._methods.topics.space import Descent, Sums
from dskclust._numeric.communities import intersection, largest_members, renumber
from dskclust._numeric.matrix import NOISE, Floats, Ints, mapped

_SMALLEST_SUBTOPIC = 5
_CUT_OFF = 4
"""A part that a cluster's border cuts off a subtopic needs this many times the usual size."""
_BROAD_CLUSTERS = 64
"""Up to this many clusters tell more of a point than small subtopics, and keep their points."""
_CALIBRATING_POINTS = 8_000


class Leaves(NamedTuple):
    """Each point's leaf, and each leaf's cluster and sum in the `collection`'s weighting."""

    collection: Collection
    labels: Ints
    clusters: Ints
    sums: Sums


def subtopics_within(clusters: Ints, subtopics: Subtopics, *, are_known: bool) -> Leaves:
    """Cut the subtopics along the clusters' borders, and reassign the points among the parts."""
    collection = subtopics.collection
    min_size = max(collection.min_size, _SMALLEST_SUBTOPIC)
    labels = intersection(clusters, subtopics.labels)
    members, sizes = collection.central_points(labels), collection.sizes(labels)
    needed = np.full(len(sizes), _CUT_OFF * min_size)
    needed[largest_members(subtopics.labels[members], sizes)] = min_size
    labels, parents, _ = _large_enough(labels, clusters[members], sizes, needed)

    focused = collection.focused(labels)
    sums = focused.sums(labels)
    focused = focused.among_subtopics(sums)
    labels, sums, _ = reassign(
        focused,
        labels,
        sums=sums,
        fixed=collection.anchors(labels),
        branches=parents,
        within=clusters if are_known or parents.max() < _BROAD_CLUSTERS else None,
    )
    labels, parents, kept = _large_enough(labels, parents, sums.sizes, min_size)
    if collection.settings.may_reweight:
        return Leaves(focused, labels, parents, sums.take(kept))
    return Leaves(collection, labels, parents, collection.sums(labels))


def _large_enough(
    labels: Ints, parents: Ints, sizes: Floats, needed: Ints | int
) -> tuple[Ints, Ints, Ints]:
    """Dissolve small leaves, but for each cluster's largest. Also give the old ids of the rest."""
    kept = sizes >= needed
    kept[largest_members(parents, sizes)] = True
    ids = renumber(np.where(kept, np.arange(len(kept)), NOISE))
    return mapped(labels, ids), parents[kept], np.flatnonzero(kept)


def calibrate(leaves: Leaves) -> Calibration:
    """From the scores of points that are left out of their own leaves."""
    collection, is_placed = leaves.collection, leaves.labels != NOISE
    drawn = collection.drawn(_CALIBRATING_POINTS) & is_placed
    drawn = drawn if drawn.any() else is_placed
    groups = Descent(collection.space, leaves.sums, leaves.clusters, families=leaves.clusters)
    _, evidence = collection.only(drawn).map_reduce(
        "calibrate", held_out_evidence, Evidence.concatenate, leaves.labels[drawn], groups=groups
    )
    return Calibration.of(evidence, collection.space)


def held_out_evidence(points: Points, labels: Ints, groups: Descent) -> tuple[None, Evidence]:
    return None, evidence_of(groups, points.vectors, points.held_out(labels))
