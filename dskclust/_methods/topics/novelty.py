"""Which topics and documents of a batch a fitted model has not seen."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._methods.topics.copies import Distinct
from dskclust._methods.topics.finishing import Draft
from dskclust._methods.topics.linking import twin_groups
from dskclust._methods.topics.model import ProfileModel, evidence_of
from dskclust._methods.topics.partitions import Partitions
from dskclust._methods.topics.points import Statistics
from dskclust._methods.topics.space import Descent, Sums
from dskclust._methods.topics.space.kinds import TermSpace
from dskclust._methods.topics.space.profiles import Profiles
from dskclust._numeric.communities import renumber
from dskclust._numeric.matrix import NOISE, Floats, Ints, mapped
from dskclust._numeric.rows import column_totals, row_totals
from dskclust._runtime import Stage

LEAST_NEW = 10
_AT_HOME = 0.7
"""A group with this `_familiarity` is part of an old topic, however well it stands alone."""
_BATCH_IN_BACKGROUND = 0.1
_TWIN_SHARE = 0.7
"""New clusters can be tiny, and their signatures noisy, so they count as twins sooner."""
_SURGE_PRIOR = 2
"""Uses that are added to both a term's count and its expected count."""
_LEAST_SURGE = 0.08


@dataclass(frozen=True)
class Surges:
    """Each term's weight in a batch, and what the old subtopics that its points choose predict.

    However a batch mixes the old topics, the two agree. A new topic's terms exceed the prediction.
    """

    found: Floats
    expected: Floats
    prior: float

    @classmethod
    def of(cls, old: ProfileModel, parts: Partitions) -> "Surges | None":
        """None for points that are not terms."""
        if not isinstance(parts.statistics.space, TermSpace):
            return None
        stage = Stage("surges", "look for new topics")
        totals = stage.reduce(total_uses, np.add, parts.parts, statistics=parts.statistics, old=old)
        found, (n_entries,), masses = np.split(totals, [old.n_features, old.n_features + 1])
        expected = old.sums.vectors.T @ (masses / np.maximum(old.sums.masses, 1e-9))
        return cls(found, expected, _SURGE_PRIOR * found.sum() / n_entries)

    def are_high(self, points: sp.csr_array) -> NDArray[np.bool_]:
        """By the mean log ratio over each point's terms, with the point itself left out."""
        others = np.maximum(self.found[points.indices] - points.data, 0)
        logs = np.log((others + self.prior) / (self.expected[points.indices] + self.prior))
        return row_totals(points, logs * points.data) > _LEAST_SURGE * row_totals(points)


def total_uses(part: Distinct, statistics: Statistics, old: ProfileModel) -> Floats:
    """Each column's total, the number of entries, and the mass that each old profile wins."""
    points = statistics.points(part).vectors
    masses = np.bincount(
        old.descent.score(points).labels + 1, row_totals(points), len(old.sums) + 1
    )
    return np.concatenate([column_totals(points, points.data), [points.nnz], masses[1:]])


def new_clusters(old: ProfileModel, parts: Partitions, draft: Draft) -> Ints:
    """The new cluster of each leaf of the draft, or -1."""
    space, n_clusters = parts.statistics.space, int(draft.clusters.max()) + 1
    groups = Sums.join(draft.sums.regroup(draft.clusters, n_clusters), draft.sums)
    known = Sums.join(old.sums.regroup(old.families), old.sums)
    both = Sums.join(known, groups)
    frequency = _column_weights(old.sums)
    common = {
        "statistics": parts.statistics,
        # A few documents that share ids predict each other well, and are no topic.
        "telling": (frequency > 0) | (parts.statistics.frequency >= LEAST_NEW),
        "old": old,
        "new": Descent(space, draft.sums, draft.clusters),
        # Both sides are scored against one background, but only an old profile can be chosen.
        "both": space.profiles(both, np.repeat([0, -np.inf], [len(known), len(groups)])),
    }
    stage = Stage("compare", "look for new topics")
    familiar, explained, own, coherence = stage.reduce(
        compare_scores, np.add, parts.parts, **common
    )
    shares = np.repeat(space.explained_shares, [n_clusters, len(draft.sums)])
    is_novel = (familiar < 0) & (explained < shares * own) & (coherence > 0)
    clusters = np.where(is_novel[draft.clusters] | is_novel[n_clusters:], draft.clusters, NOISE)
    clusters = renumber(clusters)
    if clusters.max() <= 0:
        return clusters
    # A batch on one subject falls into clusters that differ only among themselves.
    frequency += _BATCH_IN_BACKGROUND * _column_weights(draft.sums)
    signatures = space.signatures(draft.sums.regroup(clusters), frequency)
    return mapped(clusters, twin_groups(signatures, _TWIN_SHARE * space.twin_likeness))


def _column_weights(sums: Sums) -> Floats:
    return column_totals(sums.vectors, np.abs(sums.vectors.data))


def compare_scores(
    part: Distinct,
    statistics: Statistics,
    telling: NDArray[np.bool_],
    old: ProfileModel,
    new: Descent,
    both: Profiles,
) -> Floats:
    """For each new cluster and then each new leaf, four totals over its points.

    In the `telling` columns: their familiarity beyond `_AT_HOME`, their best old score, and their
    own score. Last, their own score in all columns.
    """
    points, n_clusters = statistics.points(part), int(new.branches.max()) + 1
    n_groups, found = n_clusters + len(new.sums), new.score(points.vectors)
    leaves = np.maximum(found.labels, 0)
    plain = points.vectors.copy()
    plain.data *= telling[plain.indices]
    plain.eliminate_zeros()
    familiar = _familiarity(old, plain) - _AT_HOME
    explained, totals = both.score(plain).best.clip(min=-1), np.zeros((4, n_groups))
    for groups in (new.branches[leaves], n_clusters + leaves):
        places = groups + np.int32(len(both.sums) - n_groups)
        own = np.array([both.held_out(rows, places) for rows in (plain, points.vectors)])
        # A text that could be a topic alone needs no others to predict it.
        own = np.where(points.copies >= LEAST_NEW, np.maximum(own, found.best), own)
        totals += [np.bincount(groups, scores, n_groups) for scores in (familiar, explained, *own)]
    return totals


def _familiarity(old: ProfileModel, points: sp.csr_array) -> Floats:
    """The mean of each point's score and lead in the old model, where 1 is usual for both."""
    usual = old.calibration
    if usual.typical_score <= 0 or not old.families.any():
        # A lone topic is the background, so its scores tell nothing.
        return np.zeros(points.shape[0])
    evidence = evidence_of(old.descent, points)
    shares = evidence.best / usual.typical_score, evidence.margin / usual.typical_margin
    return np.clip(shares, -1, 3).mean(axis=0)
