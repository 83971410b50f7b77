"""Adding documents to a fitted model, without the documents that it was fitted on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from operator import add
from typing import Any

import numpy as np
import scipy.sparse as sp

from dskclust._methods.method import Fit, TreeMethod
from dskclust._methods.model import Model, assign_and_count, flat_levels
from dskclust._methods.topics.copies import Distinct
from dskclust._methods.topics.driver import find_topics
from dskclust._methods.topics.finishing import Draft
from dskclust._methods.topics.linking import link, link_nested
from dskclust._methods.topics.model import ProfileModel
from dskclust._methods.topics.novelty import fitting_themes, new_clusters
from dskclust._methods.topics.partitions import Partitions, partition, row_keys
from dskclust._methods.topics.points import Keys, Mask, Points, Statistics
from dskclust._methods.topics.screening import LEAST_NEW, Screen
from dskclust._methods.topics.space import Descent, Sums, add_sums
from dskclust._methods.topics.waiting import next_waiting, still_waiting, waiting_rows, with_waiting
from dskclust._numeric import tree
from dskclust._numeric.communities import renumber
from dskclust._numeric.levels import Levels, Repeats, by_size
from dskclust._numeric.matrix import NOISE, Ints, as_block, mapped
from dskclust._runtime import Stage
from dskclust._runtime.blocks import RowBlocks


@dataclass(frozen=True, eq=False)
class Growth:
    """What a batch may add to an `old` model: for each leaf of its `draft`, a new cluster or -1."""

    old: ProfileModel
    draft: Draft
    clusters: Ints

    @property
    def leaves(self) -> Ints:
        """Those of the draft's leaves that are new."""
        return np.flatnonzero(self.clusters != NOISE)

    @cached_property
    def drafted(self) -> Descent:
        return Descent(self.old.weighting.space, self.draft.sums, self.draft.clusters)

    @cached_property
    def model(self) -> ProfileModel:
        """The old one, with a profile and a leaf for each of the new `leaves`."""
        old, ids = self.old, self.clusters[self.leaves] + 1
        n_leaves = old.levels.n_leaves + len(ids)
        return replace(
            old,
            levels=flat_levels(n_leaves),
            sums=Sums.join(old.sums, self.draft.sums.take(self.leaves)),
            offsets=np.pad(old.offsets, (0, len(ids))),
            leaves=np.append(old.leaves, np.arange(old.levels.n_leaves, n_leaves, dtype=np.int32)),
            branches=np.append(old.branches, (old.branches.max() + ids) * old.branches.any()),
            families=np.append(old.families, old.families.max() + ids),
        )

    def staying(self, sizes: Ints, with_waited: Ints) -> Mask:
        """Flag the new leaves that have documents in the batch, and a large enough cluster.

        Rows that waited count for a cluster's size here, but keep the labels that they were given.
        """
        ids = self.clusters[self.leaves]
        return (sizes > 0) & (np.bincount(ids, with_waited) >= LEAST_NEW)[ids]

    def only(self, stays: Mask) -> "Growth":
        clusters = self.clusters.copy()
        clusters[self.leaves[~stays]] = NOISE
        return replace(self, clusters=renumber(clusters))

    def winners(self, suspects: Points) -> Ints:
        """Each point's profile, old or new, or -1."""
        is_new = self.clusters != NOISE
        profiles = np.where(is_new, len(self.old.sums) + np.cumsum(is_new) - 1, NOISE)
        # A point is held out of the new profile that it is part of, which would else always win.
        own = mapped(self.drafted.score(suspects.vectors).labels, profiles)
        own[suspects.copies >= LEAST_NEW] = NOISE
        return _accepted(self.model, suspects.vectors, own)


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
    # A model that assigns all is to keep every document in a category of the user's list.
    if not old.assigns_all and (fit := _with_new_topics(old, blocks, parts, linkage)):
        return fit
    # Rows wait only if no cluster is new: beside one, old profiles need all their documents.
    may_wait = keep_rows and not (method.on_sites or old.assigns_all)
    waiting = next_waiting(blocks, old) if may_wait else still_waiting(old)
    added = _added(sum_in_old, parts, waiting, old=old, screen=None)
    model = replace(old, sums=add_sums(old.sums, added), waiting=waiting)
    return Fit(model, assign_and_count(blocks, model)[0])


def _with_new_topics(
    old: ProfileModel, blocks: RowBlocks, parts: Partitions, linkage: str
) -> Fit | None:
    """None if no cluster is new, or proves to have enough documents."""
    screen = Screen.of(old, parts)
    searched = screen.searched(parts)
    draft = screen.completed(find_topics(searched), parts)
    growth = Growth(old, draft, new_clusters(old, searched, draft, screen))
    if not len(growth.leaves):
        return None
    waiting, n_old = still_waiting(old), old.levels.n_leaves
    # A new profile would attract points of old topics too, so only the suspects may choose one.
    added = _added(sum_suspects, searched, waiting, growth=growth, screen=screen)
    sizes: Ints = added.sizes[len(old.sums) :].astype(np.int64)
    if not (stays := growth.staying(sizes, sizes)).any():
        return None
    others = add_sums(old.sums, _added(sum_in_old, parts, waiting, old=old, screen=screen))
    while stays.any():
        # The documents of a cluster that is dropped are added to no profile.
        growth = growth.only(stays)
        added = added.take(np.flatnonzero(np.append(np.ones(len(old.sums), bool), stays)))
        before = others.regroup(np.arange(len(old.sums), dtype=np.int32), len(added))
        grown = replace(growth.model, sums=add_sums(before, added))
        assigned, sizes = assign_and_count(blocks, grown)
        waited = np.bincount(grown.assign(waiting_rows(old)).leaves + 1, minlength=len(sizes) + 1)
        sizes, waited = sizes[n_old:], waited[1 + n_old :]
        if (stays := growth.staying(sizes, sizes + waited)).all():
            levels = _grown_levels(growth, grown, sizes, linkage)
            levels = replace(levels, repeats=_grown_repeats(growth, grown, parts))
            waiting = waiting[np.flatnonzero(grown.assign(waiting).leaves < n_old)]
            return Fit(replace(grown, levels=levels, waiting=waiting), assigned)
    return None


def widened(model: Model, n_features: int) -> ProfileModel:
    if not isinstance(model, ProfileModel):
        raise ValueError("This model was fitted with another variant or metric. Fit it again.")
    may_widen = model.weighting.may_widen
    if n_features < model.n_features or (n_features > model.n_features and not may_widen):
        raise ValueError(f"X has {n_features} features, but the model has {model.n_features}.")
    weighting, sums = model.weighting.widened(n_features), model.sums.widened(n_features)
    return replace(model, n_features=n_features, weighting=weighting, sums=sums)


def _added(
    sum_part: Callable[..., Sums], parts: Partitions, waiting: sp.csr_array, **common: Any
) -> Sums:
    """For each profile, the sum of the points that choose it. No `waiting` row joins an old one."""
    stage, keys = Stage("add", "add the new documents"), row_keys(waiting, parts.settings.seed)
    return stage.reduce(
        sum_part, add_sums, parts.parts, statistics=parts.statistics, waiting=keys, **common
    )


def sum_suspects(
    part: Distinct, statistics: Statistics, waiting: Keys, growth: Growth, screen: Screen
) -> Sums:
    points = statistics.points(part)
    suspects = points.take(np.flatnonzero(screen.suspects(points)))
    labels = growth.winners(suspects)
    labels[(labels < len(growth.old.sums)) & np.isin(suspects.keys, waiting, kind="sort")] = NOISE
    return suspects.sums(labels, len(growth.model.sums))


def sum_in_old(
    part: Distinct, statistics: Statistics, waiting: Keys, old: ProfileModel, screen: Screen | None
) -> Sums:
    """Any `screen`'s suspects are left out."""
    points = statistics.points(part)
    is_left_out = np.isin(points.keys, waiting, kind="sort")
    if screen is not None:
        is_left_out |= screen.suspects(points)
    points = points.take(np.flatnonzero(~is_left_out))
    return points.sums(_accepted(old, points.vectors), len(old.sums))


def _accepted(model: ProfileModel, points: sp.csr_array, own: Ints | None = None) -> Ints:
    evidence = model.evidence(points, own)
    return np.where(model.calibration.accepts(evidence), evidence.profiles, NOISE)


def _grown_levels(growth: Growth, model: ProfileModel, sizes: Ints, linkage: str) -> Levels:
    """Old topics keep their ids. New ones follow by size, in an old theme if one fits."""
    old, ids = growth.old.levels, by_size(growth.clusters[growth.leaves], sizes)
    # A cluster that was merged across the draft's themes takes the theme of its first leaf.
    themes = growth.draft.themes[growth.leaves][np.unique(ids, return_index=True)[1]][ids]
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


def _grown_repeats(growth: Growth, model: ProfileModel, parts: Partitions) -> Repeats:
    """A new leaf is judged by the documents that it finally gets, which are not all the draft's."""
    old, statistics, drafted = growth.old.levels, parts.statistics, growth.drafted
    moves = Stage("moves", "add the new documents").reduce(
        count_moves, add, parts.parts, statistics=statistics, model=model, drafted=drafted
    )
    is_new = np.arange(moves.shape[0]) >= old.n_leaves
    shares = moves.multiply(is_new[:, None]).multiply(1 / moves.sum(axis=0).clip(min=1))
    repeats = growth.draft.repeats.shared_out(as_block(shares))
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
