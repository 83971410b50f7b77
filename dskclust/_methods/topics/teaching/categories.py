"""The clusters where some are known: EM that starts from the seeds, and keeps to them."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from dskclust._methods.topics.collection import Collection
from dskclust._methods.topics.groups import Subtopics
from dskclust._methods.topics.points import Mask, Points
from dskclust._methods.topics.reassign import reassign
from dskclust._methods.topics.space import Descent
from dskclust._methods.topics.teaching.lesson import Lesson
from dskclust._methods.topics.teaching.seeds import (
    N_CANDIDATES,
    group_means,
    name_matches,
    nearby,
    one_hot,
    seeds_of,
    shares,
    spread,
)
from dskclust._numeric.matrix import NOISE, Floats, Ints, as_block, csr
from dskclust._numeric.rows import by_group, column_totals, heaviest, per_entry

# ci/benchmarks/categories.py scores these numbers.
_SURE_SHARES = (0.6, 0.75, 0.9)
"""For each pass: the share of a group's points, the surest first, that make its profile."""
_PROFILES, _NAMES, _SEEDS, _NEIGHBORS = 2.0, 1.0, 0.5, 0.8
"""What each kind of evidence counts in a point's log odds."""
_UNLISTED, _OWN_SHARE = 0.32, 0.3
"""A point starts in a found cluster if its evidence is under this share of the usual."""
MOST_LABELLED = 100_000


class Belief(NamedTuple):
    """Each point's likeliest groups, padded with -1, and their log odds."""

    groups: Ints
    odds: Floats

    @property
    def labels(self) -> Ints:
        return np.take_along_axis(self.groups, self.odds.argmax(axis=1)[:, None], axis=1)[:, 0]


def known_clusters(subtopics: Subtopics, found: Ints, lesson: Lesson) -> Ints:
    """Each point's known group or else its `found` cluster, which is numbered after those."""
    everyone, known = subtopics.collection, lesson.known
    fixed = lesson.labels_of(everyone.keys)
    chosen = subtopics.sample | some_labelled(everyone, fixed)
    sample, parts, own = everyone.only(chosen), subtopics.labels[chosen], fixed[chosen]

    matches = name_matches(sample, known)
    evidence = spread(seeds_of(matches, own), sample.graph, parts, found[chosen])
    if not known.only:
        evidence = _beside_found(evidence, parts, found[chosen])
    elif not evidence.nnz:
        raise ValueError(
            "No document has a word of any category's name, so none can be given a category. "
            "Add descriptions or labelled rows."
        )
    labels = np.full(len(everyone), NOISE, np.int32)
    labels[chosen] = _learned(sample, parts, own, matches, shares(evidence))

    is_large = everyone.sizes(labels, evidence.shape[1]) >= everyone.min_size
    is_large[: known.n_groups] = True
    labels = np.where(fixed != NOISE, fixed, np.where(is_large[labels], labels, NOISE))
    if (labels != NOISE).all():
        return labels.astype(np.int32)
    return reassign(everyone.focused(labels), labels, fixed=labels != NOISE).labels


def some_labelled(collection: Collection, fixed: Ints) -> Mask:
    """The labelled points, or a sample if they are very many."""
    share = MOST_LABELLED / max(int(np.count_nonzero(fixed != NOISE)), 1)
    return (fixed != NOISE) & collection.sample(share * len(collection), fixed)


def _beside_found(evidence: sp.csr_array, subtopics: Ints, found: Ints) -> sp.csr_array:
    """Add a column for each found cluster, which wins where the known groups' evidence is weak.

    The usual evidence lies between that of a group's own subtopics and that of a group of average
    size. Alone, the first misses small unlisted topics, and the second cuts up a large group.
    """
    (n_points, n_groups), means = evidence.shape, group_means(evidence, subtopics)
    totals = column_totals(evidence, evidence.data).clip(min=1e-30)
    own = column_totals(means, means.data**2) / column_totals(means, means.data).clip(min=1e-30)
    usual = own**_OWN_SHARE * (totals * n_groups / n_points) ** (1 - _OWN_SHARE)
    relative = evidence.data / per_entry(evidence, usual.clip(min=1e-30))
    known = csr(relative, evidence.indices, evidence.indptr, n_groups)
    return as_block(sp.hstack([known, _UNLISTED * one_hot(found, found.max() + 1)]))


def _learned(
    sample: Collection, subtopics: Ints, fixed: Ints, matches: sp.csr_array, seeded: sp.csr_array
) -> Ints:
    """Profiles alone would forget the names, so the first evidence counts in every pass."""
    n_groups = seeded.shape[1]
    matches = csr(matches.data, matches.indices, matches.indptr, n_groups)
    belief = _top(seeded)
    for sure_share in _SURE_SHARES:
        sure = np.where(fixed != NOISE, fixed, _surest(belief, sure_share))
        groups, scores = _profile_scores(sample, sure, n_groups)
        odds = _PROFILES * scores + _NAMES * _at(matches, groups)
        odds += _SEEDS * np.log(_at(seeded, groups) + 0.02 / n_groups)
        votes = _votes(Belief(groups, odds), fixed, n_groups)
        odds += _NEIGHBORS * np.log(_at(nearby(votes, sample.graph, subtopics), groups) + 0.05)
        belief = Belief(groups, odds)
    return np.where(fixed != NOISE, fixed, belief.labels)


def _top(evidence: sp.csr_array) -> Belief:
    """The best two entries of each row."""
    best = heaviest(evidence, 2)
    filled = np.arange(2) < np.diff(best.indptr)[:, None]
    groups, values = np.full(filled.shape, NOISE, np.int32), np.zeros(filled.shape)
    groups[filled], values[filled] = best.indices, best.data
    return Belief(groups, np.log(values + 0.02 / evidence.shape[1]))


def _surest(belief: Belief, share: float) -> Ints:
    """The labels of the given share of each group that has the largest leads, and else -1."""
    second, first = np.sort(belief.odds, axis=1)[:, -2:].T
    by_lead = np.argsort(second - first, stable=True)
    labels = belief.labels[by_lead]
    order, starts = by_group(labels + 1, labels.max() + 2)
    ranks = np.arange(len(order)) - starts[labels[order] + 1]
    doubtful = by_lead[order[ranks >= share * np.diff(starts)[labels[order] + 1]]]
    labels = belief.labels
    labels[doubtful] = NOISE
    return labels


def _profile_scores(sample: Collection, labels: Ints, n_groups: int) -> tuple[Ints, Floats]:
    """Each point's best groups, and its scores in units of the usual lead of the best."""
    focused = sample.focused(labels)
    profiles = Descent.flat(focused.space, focused.sums(labels, n_groups))
    pieces, _ = focused.map_reduce("learn categories", rank_groups, max, labels, groups=profiles)
    groups, scores = (np.concatenate(each) for each in zip(*pieces, strict=True))
    leads = (scores[:, 0] - scores[:, 1])[groups[:, 1] != NOISE]
    usual = max(np.median(leads), leads.mean() / 2, 1e-6) if len(leads) else 1.0
    return groups, np.where(groups == NOISE, -1e6, scores / usual)


def rank_groups(points: Points, labels: Ints, groups: Descent) -> tuple[tuple[Ints, Floats], int]:
    best = groups.score(points.vectors, points.held_out(labels), N_CANDIDATES)
    amounts = np.sqrt(groups.profiles.amounts(points.vectors))[:, None]
    return (best.groups, np.where(best.groups == NOISE, 0, best.values) * amounts), 0


def _votes(belief: Belief, fixed: Ints, n_groups: int) -> sp.csr_array:
    """The probabilities worth counting."""
    # Imported here, since every command would wait for it.
    from scipy.special import softmax

    chances = softmax(belief.odds, axis=1)
    counted = (chances > 0.02) & (belief.groups != NOISE) & (fixed == NOISE)[:, None]
    indptr = np.append(0, counted.sum(axis=1).cumsum())
    votes = csr(chances[counted], belief.groups[counted], indptr, n_groups)
    return as_block(votes + one_hot(fixed, n_groups))


def _at(evidence: sp.csr_array, groups: Ints) -> Floats:
    """Each point's entries for its own list of groups."""
    rows = np.repeat(np.arange(len(groups)), groups.shape[1])
    return evidence[rows, groups.ravel().clip(min=0)].reshape(groups.shape)
