"""Which topics of a batch a fitted model has not seen."""

import numpy as np

from dskclust._methods.topics.calibration import Evidence, evidence_of
from dskclust._methods.topics.copies import Distinct
from dskclust._methods.topics.finishing import Draft
from dskclust._methods.topics.linking import twin_groups
from dskclust._methods.topics.model import ProfileModel
from dskclust._methods.topics.partitions import Partitions
from dskclust._methods.topics.points import Mask, Statistics
from dskclust._methods.topics.screening import LEAST_NEW, Screen
from dskclust._methods.topics.space import Descent, Sums
from dskclust._methods.topics.space.kinds import TermSpace
from dskclust._methods.topics.space.profiles import Profiles
from dskclust._numeric.communities import renumber
from dskclust._numeric.levels import Levels
from dskclust._numeric.matrix import NOISE, Floats, Ints, mapped
from dskclust._numeric.rows import column_totals
from dskclust._runtime import Stage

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
