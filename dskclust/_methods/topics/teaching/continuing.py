"""The clusters of a fit that follows an earlier one: those that it had, and those it lacked."""

import numpy as np

from dskclust._methods.topics.groups import Subtopics
from dskclust._methods.topics.points import Mask
from dskclust._methods.topics.reassign import reassign
from dskclust._methods.topics.settling import N_PASSES
from dskclust._methods.topics.teaching.lesson import Lesson
from dskclust._numeric.communities import contingency, same_groups
from dskclust._numeric.matrix import NOISE, Floats, Ints, mapped

# ci/benchmarks/refits.py scores these numbers.
_NEW_CLUSTER, _NEW_SUBTOPIC = 0.85, 0.7
"""A group is new if the earlier model's mean confidence in it is under this share of the usual."""
_SWOLLEN, _AS_BEFORE = 0.92, 0.02
"""Under the first, `_expected_shares` show growth. Within the second of 1, they show no change."""
_SMALLEST_SHARE = 0.1
"""Of an average cluster. A new cluster that would be smaller stays a subtopic of an old one."""
_FREE_SHARE = 0.5
"""This share of the points may change cluster: those of which the earlier model is least sure."""


def continued_clusters(subtopics: Subtopics, found: Ints, lesson: Lesson) -> Ints:
    """Each point's earlier cluster or else its `found` one, which is numbered after those."""
    collection, known = subtopics.collection, lesson.known
    assert known.earlier is not None
    leaves, confidence = lesson.earlier_of(collection.keys)
    earlier, fixed = mapped(leaves, known.earlier.groups), lesson.labels_of(collection.keys)
    expected = _expected_shares(
        leaves, collection.sizes(leaves, len(known.earlier.sizes)), known.earlier.sizes
    )
    is_free = (fixed == NOISE) & (confidence <= np.quantile(confidence, _FREE_SHARE))
    labels: Ints = np.where(fixed != NOISE, fixed, earlier).astype(np.int32)
    if not known.only:
        is_new = _are_new(found, confidence, expected, _NEW_CLUSTER)
        is_new |= _are_new(subtopics.labels, confidence, expected, _NEW_SUBTOPIC)
        new = np.where(is_new & is_free, found, NOISE)
        least = max(collection.min_size, _SMALLEST_SHARE * len(collection) / (found.max() + 1))
        new = collection.without_small_groups(new, least, 0)
        labels = np.where(new != NOISE, known.n_groups + new, labels).astype(np.int32)
    if (labels == NOISE).all():
        raise ValueError("None of these documents is like any of the earlier model's.")

    # Where the documents are those that the model knows, it has no reason to change its mind.
    is_free &= (labels >= known.n_groups) | (np.abs(expected - 1) > _AS_BEFORE)
    is_held = ~is_free & (labels != NOISE)
    labels = reassign(collection.focused(labels), labels, N_PASSES, fixed=is_held).labels
    return _with_old_numbers(labels, earlier, known.n_groups)


def _expected_shares(leaves: Ints, sizes: Floats, old_sizes: Ints) -> Floats:
    """For each point: its leaf's earlier share of all documents, divided by its share now."""
    ratios = (old_sizes / old_sizes.sum()) / (sizes / max(sizes.sum(), 1)).clip(min=1e-12)
    return np.append(ratios.clip(max=2), 0)[leaves]


def _are_new(groups: Ints, confidence: Floats, expected: Floats, share: float) -> Mask:
    """A vague topic has little confidence too, but only a new one swells the leaves it falls in."""
    sizes = np.bincount(groups + 1).clip(min=1)
    sure, usual = (
        (np.bincount(groups + 1, each) / sizes)[groups + 1] for each in (confidence, expected)
    )
    # Where most documents are new, the median is no guide. A model's own is about 0.7.
    return (sure < share * max(np.median(sure), 0.5)) & (usual < _SWOLLEN)


def _with_old_numbers(labels: Ints, earlier: Ints, n_old: int) -> Ints:
    """A vague cluster is in doubt at every fit. If it has merely formed again, it is not new."""
    same = same_groups(contingency(labels, earlier))
    numbers = [same.get(i, i) if i >= n_old else i for i in range(labels.max() + 1)]
    return mapped(labels, np.array(numbers))
