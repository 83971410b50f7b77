"""Letting the points choose among the clusters, whose borders were those of whole subtopics."""

import numpy as np

from dskclust._methods.topics.collection import Collection
from dskclust._methods.topics.groups import Subtopics
from dskclust._methods.topics.reassign import reassign
from dskclust._numeric.communities import renumber
from dskclust._numeric.matrix import NOISE, Floats, Ints

N_PASSES = 3
_DOMINANT = 5
"""A cluster is dominant if it has this many times the points of the next largest."""
_TELLING_SHARE = 1 / 3
"""About this share of a point's terms count as evidence (ci/benchmarks/made_up.py)."""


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
    offsets = _size_prior(sample, labels[chosen])
    found = reassign(
        sample, labels[chosen], n_passes, min_size=min_size, keep_groups=keep, offsets=offsets
    )
    labels = np.full_like(labels, NOISE)
    labels[chosen] = found.labels
    if not (sample_only or chosen.all()):
        everyone = collection.weighted(sample.weighting)
        fixed = everyone.anchors(labels)
        labels = reassign(everyone, labels, sums=found.sums, fixed=fixed, offsets=offsets).labels
    return renumber(labels)


def _size_prior(sample: Collection, labels: Ints) -> Floats:
    """What to add to each cluster's scores: the log odds of a dominant one, for each term.

    A few in a hundred of its points resemble a small cluster by chance, and would swamp that.
    """
    sizes = np.bincount(labels[labels != NOISE])
    odds = sizes / np.sort(np.append(sizes, 1))[-2]
    n_terms = _TELLING_SHARE * sample.statistics.entries_per_point
    return np.where(odds >= _DOMINANT, np.log(odds.clip(min=1)) / n_terms, 0)
