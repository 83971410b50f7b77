"""Letting the points choose among the clusters, whose borders were those of whole subtopics."""

import numpy as np

from dskclust._methods.topics.groups import Subtopics
from dskclust._methods.topics.reassign import reassign
from dskclust._numeric.communities import renumber
from dskclust._numeric.matrix import NOISE, Ints

N_PASSES = 3


def settled(
    subtopics: Subtopics,
    labels: Ints,
    n_passes: int = N_PASSES,
    count: int | None = None,
    *,
    sample_only: bool = False,
) -> Ints:
    """Reassign the sample, and then place the other points, or else leave those at -1.

    A cluster that becomes too small is dissolved, unless there is a `count` to keep.
    """
    collection, chosen = subtopics.collection, subtopics.sample
    if not n_passes and chosen.all():
        return renumber(labels)
    sample = subtopics.sampled.focused(labels[chosen])
    min_size, keep = collection.statistics.min_size(count), count is not None
    found = reassign(sample, labels[chosen], n_passes, min_size=min_size, keep_groups=keep)
    labels = np.full_like(labels, NOISE)
    labels[chosen] = found.labels
    if not (sample_only or chosen.all()):
        everyone = collection.weighted(sample.weighting)
        labels = reassign(everyone, labels, sums=found.sums, fixed=everyone.anchors(labels)).labels
    return renumber(labels)
