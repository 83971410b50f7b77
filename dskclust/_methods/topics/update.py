"""Adding documents to a fitted model, without the documents that it was fitted on."""

from dataclasses import replace

import numpy as np
from dask.delayed import Delayed, delayed

from dskclust._methods.method import Fit, TreeMethod
from dskclust._methods.model import Model, assign_and_count, renumbered
from dskclust._methods.topics.graph import Neighborhood
from dskclust._methods.topics.linking import link
from dskclust._methods.topics.master import master_groups
from dskclust._methods.topics.model import Calibration, ProfileModel
from dskclust._methods.topics.partitions import Partitions, partition
from dskclust._methods.topics.profiles import Profiles
from dskclust._methods.topics.repairs import LEAST_TOPIC, unexplained
from dskclust._methods.topics.space import Space, TermSpace
from dskclust._methods.topics.sums import Sums, add_sums
from dskclust._numeric import tree
from dskclust._numeric.communities import renumber
from dskclust._numeric.levels import Levels, by_size
from dskclust._numeric.matrix import NOISE, Floats, Ints
from dskclust._runtime import Stage
from dskclust._runtime.blocks import RowBlocks, constant
from dskclust._runtime.reduce import tree_reduce

_CLOSER = 0.75


def update_model(old: Model, blocks: RowBlocks, method: TreeMethod, linkage: str) -> Fit:
    """Cluster the new rows alone, keep the groups that no old cluster explains, add the rest."""
    model = _widened(old, blocks.n_features)
    method, n_old = replace(method, n_clusters=None, granularity=1.0), len(model.sums)
    blocks = method.placed(blocks)
    parts = partition(blocks, method, model.weighting)
    novel = _novel_groups(model, parts, method)
    sums = Sums.join(model.sums, novel)
    base = model.sums.regroup(np.arange(n_old, dtype=np.int32), len(sums))
    for _ in range(3 if len(novel) else 1):
        offsets = np.pad(model.offsets, (0, len(sums) - n_old))
        added = _added(parts, parts.space.profiles(sums, offsets), model.calibration)
        kept = np.flatnonzero((np.arange(len(sums)) < n_old) | (added.sizes >= LEAST_TOPIC))
        base = base.take(kept)
        sums = add_sums(base, added.take(kept))

    n_new = len(sums) - n_old
    offsets = np.pad(model.offsets, (0, n_new))
    grown = ProfileModel.flat(model.weighting, sums, offsets, model.calibration)
    grown = replace(grown, bytes_sent=model.bytes_sent)
    assigned, sizes = assign_and_count(blocks, grown)
    ids = by_size(grown.leaves, sizes, n_fixed=n_old)
    levels = model.levels
    if n_new:
        levels = _grown_levels(levels, sums.take(np.argsort(ids)), model.space, linkage)
    return Fit(grown.arranged(levels, ids), renumbered(assigned, ids))


def _widened(model: Model, n_features: int) -> ProfileModel:
    """The model for rows of this width, with its profiles in order of leaf."""
    if not isinstance(model, ProfileModel):
        raise ValueError("This model was fitted with another variant or metric. Fit it again.")
    may_widen = model.weighting.may_widen
    if n_features < model.n_features or (n_features > model.n_features and not may_widen):
        raise ValueError(f"X has {n_features} features, but the model has {model.n_features}.")
    return replace(
        model,
        n_features=n_features,
        weighting=model.weighting.widened(n_features),
        sums=model.leaf_sums.widened(n_features),
        offsets=model.offsets[np.argsort(model.leaves)],
        leaves=np.sort(model.leaves),
    )


def _grown_levels(old: Levels, sums: Sums, space: Space, method: str) -> Levels:
    """Each new leaf is a cluster and a theme. Old clusters keep their ids and their insides."""
    new = 1 + np.arange(len(sums) - old.n_leaves, dtype=np.int32)
    clusters, themes = (np.append(ids, ids.max() + new) for ids in (old.clusters, old.themes))
    linkage = _relink(old.linkage, sums, renumber(clusters), space, method)
    agreement = old.agreement
    if agreement is not None:
        agreement = agreement.copy()
        agreement.resize((len(sums), len(sums)))
    return Levels(linkage, clusters, themes, agreement).regrouped(clusters, themes)


def _relink(old: Floats, sums: Sums, leaf_clusters: Ints, space: Space, method: str) -> Floats:
    """A tree for a model that gained leaves, each a cluster. Old clusters keep their insides."""
    n_old, n_leaves = len(old) + 1, len(leaf_clusters)
    pairs: list[tuple[int, int]] = []
    heights: list[float] = []
    owner, node = leaf_clusters[:n_old].tolist(), list(range(n_old))
    roots = dict(zip(leaf_clusters.tolist(), range(n_leaves), strict=True))
    for (left, right), height in zip(tree.children(old), old[:, 2], strict=True):
        inside = owner[left] == owner[right] != NOISE
        owner.append(owner[left] if inside else NOISE)
        node.append(n_leaves + len(pairs))
        if inside:
            roots[owner[left]] = node[-1]
            pairs.append((node[left], node[right]))
            heights.append(height)
    top = link(sums.regroup(leaf_clusters, len(roots)), space, method)
    names = [roots[cluster] for cluster in range(len(roots))]
    names += range(n_leaves + len(pairs), 2 * n_leaves - 1)
    merges = np.vstack(
        [np.array(pairs, np.intp).reshape(-1, 2), np.take(names, tree.children(top))]
    )
    above = np.maximum(top[:, 2], np.nextafter(max(heights, default=0.0), np.inf))
    return tree.from_merges(merges, np.concatenate([heights, above]))


def _novel_groups(model: ProfileModel, parts: Partitions, method: TreeMethod) -> Sums:
    groups = master_groups(parts, method, least_size=2 * LEAST_TOPIC)
    stage = Stage("look for new topics")
    shared = stage.share(model), stage.share(groups.sums, "groups")
    (novel,) = stage.compute(delayed(find_new_topics)(groups.witnesses, *shared))
    return novel


def find_new_topics(sample: Neighborhood, model: ProfileModel, groups: Sums) -> Sums:
    """New topics are told apart no more finely than the old clusters are."""
    space, calibration = model.space, model.calibration
    labels = renumber(space.profiles(groups).score(sample.points).labels)
    floor = 0.0 if isinstance(space, TermSpace) else calibration.threshold
    found = unexplained(
        sample.points, labels, model.profiles, space, calibration.typical_score, floor
    )
    novel = Sums.of(sample.points, labels, labels.max() + 1).take(found)
    if len(novel) < 2:
        return novel
    clusters = renumber(model.levels.clusters)
    n_old = int(clusters.max()) + 1
    linkage = link(Sums.join(model.sums.regroup(clusters, n_old), novel), space)
    with_old = tree.node_sums(linkage, (np.arange(n_old + len(novel)) < n_old).astype(int))
    height = _CLOSER * linkage[with_old[n_old + len(novel) :] > 0, 2].min()
    merged = renumber(tree.cut(linkage, height=height)[n_old:])
    return novel.regroup(merged, merged.max() + 1)


def _added(parts: Partitions, profiles: Profiles, calibration: Calibration) -> Sums:
    stage = Stage("add the new documents")
    shared: Delayed = stage.share(profiles)
    sums = [delayed(sum_members)(block, shared, constant(calibration)) for block in parts.blocks]
    return stage.compute(tree_reduce(sums, add_sums, split_every=4))[0]


def sum_members(block: Neighborhood, profiles: Profiles, calibration: Calibration) -> Sums:
    scores = profiles.score(block.points)
    labels = np.where(
        calibration.accepts(scores.best, profiles.surprise(block.points)), scores.labels, -1
    )
    return Sums.of(block.points, labels, len(profiles.sums))
