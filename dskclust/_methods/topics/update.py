"""Adding documents to a fitted model, without the documents that it was fitted on."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._methods.method import Fit, TreeMethod
from dskclust._methods.model import Model, assign_and_count, flat_levels
from dskclust._methods.topics.copies import Distinct
from dskclust._methods.topics.drafting import draft_topics
from dskclust._methods.topics.linking import link, link_nested, twin_groups
from dskclust._methods.topics.model import ProfileModel, evidence_of
from dskclust._methods.topics.partitions import Partitions, partition
from dskclust._methods.topics.plan import Draft, Plan
from dskclust._methods.topics.space import Descent, Sums, add_sums
from dskclust._methods.topics.space.profiles import Profiles
from dskclust._numeric import tree
from dskclust._numeric.communities import renumber
from dskclust._numeric.levels import Levels, by_size
from dskclust._numeric.matrix import NOISE, Floats, Ints, mapped
from dskclust._numeric.rows import column_totals
from dskclust._runtime import Stage
from dskclust._runtime.blocks import RowBlocks

_LEAST_NEW = 10
_AT_HOME = 0.7
"""A group with this `_familiarity` is part of an old topic, however well it stands alone."""
_BATCH_IN_BACKGROUND = 0.1
_TWIN_SHARE = 0.7
"""New clusters can be tiny, and their signatures noisy, so they count as twins sooner."""


def update_model(fitted: Model, blocks: RowBlocks, method: TreeMethod, linkage: str) -> Fit:
    """Cluster the new rows alone, keep the clusters that the model cannot explain, add the rest."""
    old = _widened(fitted, blocks.n_features)
    method = replace(method, n_clusters=None, granularity=1.0)
    blocks = method.placed(blocks)
    parts = partition(blocks, method, old.weighting)
    draft = draft_topics(parts)
    clusters = _new_clusters(old, parts, draft)
    while True:
        grown = _learned(old, parts, draft, clusters)
        assigned, sizes = assign_and_count(blocks, grown)
        sizes, new = sizes[old.levels.n_leaves :], np.flatnonzero(clusters != NOISE)
        stays = (sizes > 0) & (np.bincount(clusters[new], sizes) >= _LEAST_NEW)[clusters[new]]
        if stays.all():
            break
        clusters[new[~stays]] = NOISE
        clusters = renumber(clusters)
    levels = old.levels
    if len(new):
        levels = _grown_levels(levels, grown, draft, clusters, sizes, linkage)
    return Fit(grown.arranged(levels, grown.leaves), assigned)


def _widened(model: Model, n_features: int) -> ProfileModel:
    if not isinstance(model, ProfileModel):
        raise ValueError("This model was fitted with another variant or metric. Fit it again.")
    may_widen = model.weighting.may_widen
    if n_features < model.n_features or (n_features > model.n_features and not may_widen):
        raise ValueError(f"X has {n_features} features, but the model has {model.n_features}.")
    weighting, sums = model.weighting.widened(n_features), model.sums.widened(n_features)
    return replace(model, n_features=n_features, weighting=weighting, sums=sums)


def _new_clusters(old: ProfileModel, parts: Partitions, draft: Draft) -> Ints:
    """The new cluster of each leaf of the draft, or -1."""
    space, n_clusters = parts.plan.space, int(draft.clusters.max()) + 1
    groups = Sums.join(draft.sums.regroup(draft.clusters, n_clusters), draft.sums)
    known = Sums.join(old.sums.regroup(old.families), old.sums)
    both = Sums.join(known, groups)
    frequency = _column_weights(old.sums)
    common = {
        "plan": parts.plan,
        # A few documents that share ids predict each other well, and are no topic.
        "telling": (frequency > 0) | (parts.plan.frequency >= _LEAST_NEW),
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
    plan: Plan,
    telling: NDArray[np.bool_],
    old: ProfileModel,
    new: Descent,
    both: Profiles,
) -> Floats:
    """For each new cluster and then each new leaf, four totals over its points.

    In the `telling` columns: their familiarity beyond `_AT_HOME`, their best old score, and their
    own score. Last, their own score in all columns.
    """
    points, n_clusters = plan.points(part), int(new.branches.max()) + 1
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
        own = np.where(points.copies >= _LEAST_NEW, np.maximum(own, found.best), own)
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


def _grown(old: ProfileModel, draft: Draft, clusters: Ints) -> ProfileModel:
    """The model with a profile and a leaf for each of the draft's leaves in a new cluster."""
    new = np.flatnonzero(clusters != NOISE)
    n_leaves, ids = old.levels.n_leaves + len(new), clusters[new] + 1
    return replace(
        old,
        levels=flat_levels(n_leaves),
        sums=Sums.join(old.sums, draft.sums.take(new)),
        offsets=np.pad(old.offsets, (0, len(new))),
        leaves=np.append(old.leaves, np.arange(old.levels.n_leaves, n_leaves, dtype=np.int32)),
        branches=np.append(old.branches, (old.branches.max() + ids) * old.branches.any()),
        families=np.append(old.families, old.families.max() + ids),
    )


def _learned(old: ProfileModel, parts: Partitions, draft: Draft, clusters: Ints) -> ProfileModel:
    """Add each new point to the profile that it scores best, old or new."""
    grown, is_new = _grown(old, draft, clusters), clusters != NOISE
    common = {
        "plan": parts.plan,
        "model": grown,
        "drafted": Descent(parts.plan.space, draft.sums, draft.clusters),
        "profiles": np.where(is_new, len(old.sums) + np.cumsum(is_new) - 1, NOISE),
    }
    added = Stage("add", "add the new documents").reduce(
        sum_members, add_sums, parts.parts, **common
    )
    before = old.sums.regroup(np.arange(len(old.sums), dtype=np.int32), len(added))
    return replace(grown, sums=add_sums(before, added))


def sum_members(
    part: Distinct, plan: Plan, model: ProfileModel, drafted: Descent, profiles: Ints
) -> Sums:
    """A point is left out of the new profile that it helped to make, or it would stay there."""
    points = plan.points(part)
    own = mapped(drafted.score(points.vectors).labels, profiles)
    evidence = evidence_of(
        model.descent, points.vectors, np.where(points.copies < _LEAST_NEW, own, NOISE)
    )
    labels = np.where(model.calibration.accepts(evidence), evidence.profiles, NOISE)
    return points.sums(labels, len(model.sums))


def _grown_levels(
    old: Levels, model: ProfileModel, draft: Draft, clusters: Ints, sizes: Ints, linkage: str
) -> Levels:
    """Old topics keep their ids. New ones follow by size, in themes of their own."""
    new = np.flatnonzero(clusters != NOISE)
    ids = by_size(clusters[new], sizes)
    # Twins from two of the draft's themes take the first one's.
    themes = draft.themes[new][np.unique(ids, return_index=True)[1]][ids]
    themes = by_size(renumber(themes), sizes)
    ids = np.append(old.clusters, old.clusters.max() + 1 + ids)
    themes = np.append(old.themes, old.themes.max() + 1 + themes)
    places = np.full(len(clusters), NOISE, np.int32)
    places[new] = old.n_leaves + np.arange(len(new))
    repeats = draft.repeats.regroup(places, len(ids))
    if old.repeats is not None:
        repeats = repeats.beside(old.repeats.regroup(np.arange(old.n_leaves), len(ids)))
    sums, space, nested = model.leaf_sums, model.weighting.space, [renumber(ids), renumber(themes)]
    if linkage == "ward":
        return Levels(link_nested(sums, space, nested), ids, themes, repeats)
    return Levels(tree.constrained(link(sums, space, linkage), nested), ids, themes, repeats)
