"""Adding documents to a fitted model, without the documents that it was fitted on."""

from dataclasses import replace
from operator import add

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._methods.method import Fit, TreeMethod
from dskclust._methods.model import Model, assign_and_count, flat_levels
from dskclust._methods.topics.copies import Distinct
from dskclust._methods.topics.driver import find_topics
from dskclust._methods.topics.finishing import Draft
from dskclust._methods.topics.linking import link, link_nested
from dskclust._methods.topics.model import ProfileModel
from dskclust._methods.topics.novelty import LEAST_NEW, TermUse, fitting_themes, new_clusters
from dskclust._methods.topics.partitions import Partitions, partition, row_keys
from dskclust._methods.topics.points import Keys, Statistics
from dskclust._methods.topics.space import Descent, Sums, add_sums
from dskclust._methods.topics.waiting import next_waiting, still_waiting, waiting_rows, with_waiting
from dskclust._numeric import tree
from dskclust._numeric.communities import renumber
from dskclust._numeric.levels import Levels, Repeats, by_size
from dskclust._numeric.matrix import NOISE, Ints, as_block, mapped
from dskclust._runtime import Stage
from dskclust._runtime.blocks import RowBlocks


def update_model(
    fitted: Model, blocks: RowBlocks, method: TreeMethod, linkage: str, keep_rows: bool
) -> Fit:
    """Cluster the new and the waiting rows, keep the clusters that are new, and add the rest.

    Unless the model may `keep_rows`, none are left waiting.
    """
    old = widened(fitted, blocks.n_features)
    method = replace(method, n_clusters=None, granularity=1.0)
    blocks = method.placed(blocks)
    parts = partition(with_waiting(blocks, old), method, old.weighting)
    draft = find_topics(parts)
    clusters = new_clusters(old, parts, draft)
    if old.assigns_all:
        # The user wants every document in a category of the list.
        clusters[:] = NOISE
    waiting = still_waiting(old)
    added = _added(old, parts, draft, clusters, waiting)
    sizes: Ints = added.sizes[len(old.sums) :].astype(np.int64)
    stays = _staying(clusters, sizes, sizes)
    # Beside a new cluster, old profiles need all their documents, or they lose some to it.
    if keep_rows and not (stays.any() or method.on_sites or old.assigns_all):
        waiting = next_waiting(blocks, old)
        added = _added(old, parts, draft, clusters, waiting)
    while True:
        # Drop the new clusters that are too small. Their documents are added to no profile.
        clusters[np.flatnonzero(clusters != NOISE)[~stays]] = NOISE
        clusters = renumber(clusters)
        added = added.take(np.flatnonzero(np.append(np.ones(len(old.sums), bool), stays)))
        before = old.sums.regroup(np.arange(len(old.sums), dtype=np.int32), len(added))
        grown = replace(_grown(old, draft, clusters), sums=add_sums(before, added))
        assigned, sizes = assign_and_count(blocks, grown)
        waited = np.bincount(grown.assign(waiting_rows(old)).leaves + 1, minlength=len(sizes) + 1)
        sizes, waited = sizes[old.levels.n_leaves :], waited[1 + old.levels.n_leaves :]
        if (stays := _staying(clusters, sizes, sizes + waited)).all():
            break
    levels = old.levels
    if len(sizes):
        levels = _grown_levels(levels, grown, draft, clusters, sizes, linkage)
        levels = replace(levels, repeats=_grown_repeats(old.levels, grown, parts, draft))
    waiting = waiting[np.flatnonzero(grown.assign(waiting).leaves < old.levels.n_leaves)]
    return Fit(replace(grown, levels=levels, waiting=waiting), assigned)


def widened(model: Model, n_features: int) -> ProfileModel:
    if not isinstance(model, ProfileModel):
        raise ValueError("This model was fitted with another variant or metric. Fit it again.")
    may_widen = model.weighting.may_widen
    if n_features < model.n_features or (n_features > model.n_features and not may_widen):
        raise ValueError(f"X has {n_features} features, but the model has {model.n_features}.")
    weighting, sums = model.weighting.widened(n_features), model.sums.widened(n_features)
    return replace(model, n_features=n_features, weighting=weighting, sums=sums)


def _staying(clusters: Ints, sizes: Ints, with_waited: Ints) -> NDArray[np.bool_]:
    """Flag the new leaves that have documents in the batch, and a large enough cluster.

    Rows that waited count for a cluster's size here, but keep the labels that they were given.
    """
    ids = clusters[clusters != NOISE]
    return (sizes > 0) & (np.bincount(ids, with_waited) >= LEAST_NEW)[ids]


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


def _added(
    old: ProfileModel, parts: Partitions, draft: Draft, clusters: Ints, waiting: sp.csr_array
) -> Sums:
    """For each profile, old or new, the sum of the new points that score it best.

    The `waiting` rows are added to no old profile.
    """
    grown, is_new = _grown(old, draft, clusters), clusters != NOISE
    common = {
        "statistics": parts.statistics,
        "model": grown,
        "drafted": Descent(parts.statistics.space, draft.sums, draft.clusters),
        "profiles": np.where(is_new, len(old.sums) + np.cumsum(is_new) - 1, NOISE),
        "term_use": TermUse.of(old, parts) if is_new.any() else None,
        "old": old,
        "waiting": row_keys(waiting, parts.settings.seed),
    }
    stage = Stage("add", "add the new documents")
    return stage.reduce(sum_members, add_sums, parts.parts, **common)


def sum_members(
    part: Distinct,
    statistics: Statistics,
    model: ProfileModel,
    drafted: Descent,
    profiles: Ints,
    term_use: TermUse | None,
    old: ProfileModel,
    waiting: Keys,
) -> Sums:
    """Each point is held out of the new profile that it is part of, which would else always win."""
    points = statistics.points(part)
    own = mapped(drafted.score(points.vectors).labels, profiles)
    is_single = points.copies < LEAST_NEW
    labels = _accepted(model, points.vectors, np.where(is_single, own, NOISE))
    if term_use is not None:
        # A new profile also attracts points of old topics. Those go back to an old profile.
        rows = np.flatnonzero((labels >= len(old.sums)) & is_single)
        rows = rows[~term_use.are_overrepresented(points.vectors[rows])]
        labels[rows] = _accepted(old, points.vectors[rows], None)
    labels[(labels < len(old.sums)) & np.isin(points.keys, waiting, kind="sort")] = NOISE
    return points.sums(labels, len(model.sums))


def _accepted(model: ProfileModel, points: sp.csr_array, own: Ints | None) -> Ints:
    evidence = model.evidence(points, own)
    return np.where(model.calibration.accepts(evidence), evidence.profiles, NOISE)


def _grown_levels(
    old: Levels, model: ProfileModel, draft: Draft, clusters: Ints, sizes: Ints, linkage: str
) -> Levels:
    """Old topics keep their ids. New ones follow by size, in an old theme if one fits."""
    new = np.flatnonzero(clusters != NOISE)
    ids = by_size(clusters[new], sizes)
    # A cluster that was merged across the draft's themes takes the theme of its first leaf.
    themes = draft.themes[new][np.unique(ids, return_index=True)[1]][ids]
    joined = fitting_themes(old, model, ids)[ids]
    if (is_apart := joined == NOISE).any():
        own = by_size(renumber(themes[is_apart]), sizes[is_apart])
        joined[is_apart] = old.themes.max() + 1 + own
    ids = np.append(old.clusters, old.clusters.max() + 1 + ids)
    themes = np.append(old.themes, joined)
    sums, space, nested = model.leaf_sums, model.weighting.space, [renumber(ids), renumber(themes)]
    if linkage == "ward":
        return Levels(link_nested(sums, space, nested), ids, themes)
    return Levels(tree.constrained(link(sums, space, linkage), nested), ids, themes)


def _grown_repeats(old: Levels, model: ProfileModel, parts: Partitions, draft: Draft) -> Repeats:
    """A new leaf is judged by the documents that it finally gets, which are not all the draft's."""
    space, statistics = parts.statistics.space, parts.statistics
    drafted = Descent(space, draft.sums, draft.clusters)
    moves = Stage("moves", "add the new documents").reduce(
        count_moves, add, parts.parts, statistics=statistics, model=model, drafted=drafted
    )
    is_new = np.arange(moves.shape[0]) >= old.n_leaves
    shares = moves.multiply(is_new[:, None]).multiply(1 / moves.sum(axis=0).clip(min=1))
    repeats = draft.repeats.shared_out(as_block(shares))
    if old.repeats is None:
        return repeats
    return repeats.beside(old.repeats.regroup(np.arange(old.n_leaves), len(is_new)))


def count_moves(
    part: Distinct, statistics: Statistics, model: ProfileModel, drafted: Descent
) -> sp.csr_array:
    """The model's leaves by the draft's leaves: the documents that score both best."""
    points = statistics.points(part)
    leaves = mapped(model.descent.score(points.vectors).labels, model.leaves)
    sources = drafted.score(points.vectors).labels
    both = (leaves != NOISE) & (sources != NOISE)
    entries = points.copies[both], (leaves[both], sources[both])
    return sp.csr_array(entries, shape=(model.levels.n_leaves, len(drafted.sums)))
