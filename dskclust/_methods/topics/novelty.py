"""Which topics and documents of a batch a fitted model has not seen."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import scipy.sparse as sp

from dskclust._methods.topics.calibration import Evidence, evidence_of
from dskclust._methods.topics.copies import Distinct
from dskclust._methods.topics.finishing import Draft
from dskclust._methods.topics.linking import twin_groups
from dskclust._methods.topics.model import ProfileModel
from dskclust._methods.topics.partitions import Partitions, keep
from dskclust._methods.topics.points import Mask, Points, Statistics
from dskclust._methods.topics.space import Descent, Sums, add_sums
from dskclust._methods.topics.space.kinds import TermSpace
from dskclust._methods.topics.space.profiles import Profiles
from dskclust._numeric.communities import renumber
from dskclust._numeric.levels import Levels
from dskclust._numeric.matrix import NOISE, Floats, Ints, mapped
from dskclust._numeric.rows import column_totals, row_totals
from dskclust._runtime import Stage, lazy

LEAST_NEW = 10
"""The fewest documents that make a new cluster."""
_OLD_FAMILIARITY, _OLD_TERM_FAMILIARITY = 0.7, 0.9
"""A group with this `familiarity` is part of an old topic, however well it stands alone.

Terms can afford a higher bound, because `TermUse` sends the points of old topics back.
"""
_BATCH_IN_BACKGROUND = 0.1
"""The batch's weight, beside the old documents', in the background of the signatures."""
_TWIN_SHARE = 0.7
"""New clusters can be tiny, and their signatures noisy, so they count as twins sooner."""
_SIBLING_QUANTILE = 0.25
"""A new cluster may be less like its theme than most old clusters are, but not than nearly all."""
_PRIOR_USES = 2
"""Uses that are added to both a term's count and its expected count."""
_LEAST_LOG_RATIO = 0.16
"""The mean log ratio of found to expected use at which a point's terms are over-represented."""
_SEARCHED_LOG_RATIO = 0.05
"""From this lower ratio on, a point is searched. ci/benchmarks/reuse.py scores these numbers."""
_ALL_SEARCHED, _LEAST_SEARCHED = 1_000, 0.15
"""Of the other points, about the first number are searched too, and at least the second share."""


@dataclass(frozen=True)
class TermUse:
    """Each term's total weight in a batch, as `found` and as `expected` from the old subtopics.

    Each old subtopic counts by the batch's points that choose it, so the two agree for any mix of
    old topics. The terms of a new topic are found more often than expected.
    """

    found: Floats
    expected: Floats
    prior: float

    @classmethod
    def of(cls, old: ProfileModel, parts: Partitions) -> "TermUse | None":
        """None for points that are not terms."""
        if not isinstance(parts.statistics.space, TermSpace):
            return None
        stage = Stage("term_use", "look for new topics")
        totals = stage.reduce(total_uses, np.add, parts.parts, statistics=parts.statistics, old=old)
        found, (n_entries,), masses = np.split(totals, [old.n_features, old.n_features + 1])
        # A small subtopic's terms are partly chance, so its cluster gives half of the prediction.
        by_cluster = _scaled_total(
            old.sums.regroup(old.families), np.bincount(old.families, masses)
        )
        expected = (_scaled_total(old.sums, masses) + by_cluster) / 2
        return cls(found, expected, _PRIOR_USES * found.sum() / n_entries)

    def are_overrepresented(self, points: sp.csr_array, least: float = _LEAST_LOG_RATIO) -> Mask:
        """Flag the points whose terms the rest of the batch uses more than expected."""
        others = np.maximum(self.found[points.indices] - points.data, 0)
        logs = np.log((others + self.prior) / (self.expected[points.indices] + self.prior))
        return row_totals(points, logs * points.data) > least * row_totals(points)


def _scaled_total(sums: Sums, masses: Floats | Ints) -> Floats:
    """Each column's total if the groups had these `masses`."""
    return sums.vectors.T @ (masses / np.maximum(sums.masses, 1e-9))


def total_uses(part: Distinct, statistics: Statistics, old: ProfileModel) -> Floats:
    """Each column's total, the number of entries, and the mass that each old profile wins."""
    points = statistics.points(part).vectors
    masses = np.bincount(
        old.descent.score(points).labels + 1, row_totals(points), len(old.sums) + 1
    )
    return np.concatenate([column_totals(points, points.data), [points.nnz], masses[1:]])


@dataclass(frozen=True)
class Screen:
    """Which points are searched for new topics: those that could join one, and a `share` of others.

    The others give old topics their place in the draft. They are weighted up in the tests of
    novelty, which would else see only the odd points of each old topic.
    """

    term_use: TermUse | None
    share: float

    @classmethod
    def of(cls, old: ProfileModel, parts: Partitions) -> "Screen":
        share = np.clip(_ALL_SEARCHED / parts.statistics.n_points, _LEAST_SEARCHED, 1)
        return cls(TermUse.of(old, parts), float(share))

    @property
    def passes_all(self) -> bool:
        return self.term_use is None or self.share == 1

    def suspects(self, points: Points, least: float = _LEAST_LOG_RATIO) -> Mask:
        """Flag the points that may be on a new topic. Only terms can tell that one is not."""
        if self.term_use is None:
            return np.ones(len(points.keys), bool)
        return self.term_use.are_overrepresented(points.vectors, least) | (
            points.copies >= LEAST_NEW
        )

    def weights(self, points: Points) -> Floats:
        """For how many points each one stands in the search, or 0 if it is left out."""
        # A key's lowest bits choose its partition, and its highest ones the method's samples.
        lots = (points.keys >> np.uint64(32)).astype(np.uint16) / 2**16
        return np.where(
            self.suspects(points, _SEARCHED_LOG_RATIO), 1, (lots < self.share) / self.share
        )

    def searched(self, parts: Partitions) -> Partitions:
        if self.passes_all:
            return parts
        stage = Stage("screen", "look for new topics")
        shared = stage.share(self), stage.share(parts.statistics, "statistics")
        tasks = [lazy(searched_rows, part, *shared) for part in parts.parts]
        kept, sizes = keep(stage, tasks, parts.on_sites, len)
        return replace(
            parts,
            parts=list(compress(kept, sizes)),
            sizes=list(filter(None, sizes)),
            statistics=replace(parts.statistics, n_points=sum(sizes)),
        )

    def completed(self, draft: Draft, parts: Partitions) -> Draft:
        """Add the other points to their best leaves, as small sums make poor profiles."""
        if self.passes_all:
            return draft
        drafted = Descent(parts.statistics.space, draft.sums, draft.clusters)
        common = {"screen": self, "statistics": parts.statistics, "drafted": drafted}
        stage = Stage("complete", "look for new topics")
        others = stage.reduce(sum_others, add_sums, parts.parts, **common)
        return replace(draft, sums=add_sums(draft.sums, others))


def sum_others(part: Distinct, screen: Screen, statistics: Statistics, drafted: Descent) -> Sums:
    points = statistics.points(part)
    others = points.take(np.flatnonzero(screen.weights(points) == 0))
    return others.sums(drafted.score(others.vectors).labels, len(drafted.sums))


def searched_rows(part: Distinct, screen: Screen, statistics: Statistics) -> Distinct:
    return part.take(np.flatnonzero(screen.weights(statistics.points(part))))


def new_clusters(old: ProfileModel, parts: Partitions, draft: Draft, screen: Screen) -> Ints:
    """The new cluster of each leaf of the draft, or -1. `parts` have passed the `screen`."""
    space, n_clusters = parts.statistics.space, int(draft.clusters.max()) + 1
    groups = Sums.join(draft.sums.regroup(draft.clusters, n_clusters), draft.sums)
    known = Sums.join(old.sums.regroup(old.families), old.sums)
    both = Sums.join(known, groups)
    frequency = _column_weights(old.sums)
    common = {
        "statistics": parts.statistics,
        # Rare unknown terms are left out, or a few documents that share an id would be a topic.
        "counted": (frequency > 0) | (parts.statistics.frequency >= LEAST_NEW),
        "screen": screen,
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
    # A batch on one subject is split into clusters that are alike beside the old topics.
    frequency += _BATCH_IN_BACKGROUND * _column_weights(draft.sums)
    signatures = space.signatures(draft.sums.regroup(clusters), frequency)
    return mapped(clusters, twin_groups(signatures, _TWIN_SHARE * space.twin_likeness))


def fitting_themes(old: Levels, model: ProfileModel, clusters: Ints) -> Ints:
    """For each new cluster, an old theme or -1. `clusters` are those of the model's new leaves.

    A cluster joins the theme of the old cluster that is most like it, if the two are as alike as
    old clusters and their nearest ones in the same theme often are.
    """
    _, firsts, known = np.unique(old.clusters, return_index=True, return_inverse=True)
    themes, n_old = old.themes[firsts], len(firsts)
    sums = model.leaf_sums.regroup(np.append(known, n_old + clusters).astype(np.int32))
    signatures = model.weighting.space.signatures(sums, _column_weights(sums))
    cosines = (signatures @ signatures[:n_old].T).tocsr()
    cosines.setdiag(0)
    nearest, likeness = cosines.argmax(axis=1).ravel(), cosines.max(axis=1).toarray().ravel()
    siblings = likeness[:n_old][(themes[nearest[:n_old]] == themes) & (likeness[:n_old] > 0)]
    least = np.quantile(siblings, _SIBLING_QUANTILE) if len(siblings) else np.inf
    return np.where(likeness >= least, themes[nearest], NOISE)[n_old:].astype(np.int32)


def _column_weights(sums: Sums) -> Floats:
    return column_totals(sums.vectors, np.abs(sums.vectors.data))


def compare_scores(
    part: Distinct,
    statistics: Statistics,
    counted: Mask,
    screen: Screen,
    old: ProfileModel,
    new: Descent,
    both: Profiles,
) -> Floats:
    """For each new cluster and then each new leaf, four totals over its points.

    The first three use only the `counted` columns: the points' familiarity less its bound,
    their best score in an old group, and their held-out score in their own group. The fourth is
    that held-out score in all columns.
    """
    points, n_clusters = statistics.points(part), int(new.branches.max()) + 1
    n_groups, found = n_clusters + len(new.sums), new.score(points.vectors)
    leaves = np.maximum(found.labels, 0)
    plain = points.vectors.copy()
    plain.data *= counted[plain.indices]
    plain.eliminate_zeros()
    bound = _OLD_TERM_FAMILIARITY if isinstance(statistics.space, TermSpace) else _OLD_FAMILIARITY
    familiar = familiarity(old, evidence_of(old.descent, plain)) - bound
    explained, totals = both.score(plain).best.clip(min=-1), np.zeros((4, n_groups))
    weights = screen.weights(points)
    for groups in (new.branches[leaves], n_clusters + leaves):
        places = groups + np.int32(len(both.sums) - n_groups)
        own = np.array([both.held_out(rows, places) for rows in (plain, points.vectors)])
        # A text with enough copies to be a topic is not held out of its own group.
        own = np.where(points.copies >= LEAST_NEW, np.maximum(own, found.best), own)
        totals += [np.bincount(groups, weights * s, n_groups) for s in (familiar, explained, *own)]
    return totals


def familiarity(old: ProfileModel, evidence: Evidence) -> Floats:
    """The mean of each point's score and margin in the old model, each over its typical value."""
    usual = old.calibration
    if usual.typical_score <= 0 or not old.families.any():
        # Scores are relative to the whole corpus, so with only one topic they are all about 0.
        return np.zeros(len(evidence.best))
    shares = evidence.best / usual.typical_score, evidence.margin / usual.typical_margin
    return np.clip(shares, -1, 3).mean(axis=0)
