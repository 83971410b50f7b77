"""Adding documents to a fitted model, without the documents that it was fitted on."""

from dataclasses import replace

import numpy as np
from dask.delayed import Delayed, delayed

from dskclust._methods.topics import tasks
from dskclust._methods.topics.graph import Neighborhood
from dskclust._methods.topics.model import Calibration, Model, link, relink
from dskclust._methods.topics.profiles import Profiles
from dskclust._methods.topics.repairs import LEAST_TOPIC, unexplained
from dskclust._methods.topics.sums import Sums
from dskclust._numeric import tree
from dskclust._numeric.communities import renumber
from dskclust._numeric.levels import by_size
from dskclust._runtime import Stage
from dskclust._runtime.blocks import RowBlocks, constant
from dskclust._runtime.reduce import tree_reduce
from dskclust.estimators._adaptive import Fit
from dskclust.estimators._grouping import master_groups
from dskclust.estimators._partitions import Partitions, PartitionSettings, partition
from dskclust.estimators._refining import Assignments, assign_and_count

_CLOSER = 0.75


def update_model(model: Model, blocks: RowBlocks, settings: PartitionSettings, method: str) -> Fit:
    """Cluster the new rows alone, keep the groups that no old cluster explains, add the rest."""
    n_old, n_features = len(model.sums), blocks.n_features
    model = replace(
        model, weighting=model.weighting.widened(n_features), sums=model.sums.widened(n_features)
    )
    parts = partition(blocks, settings, None, model.weighting)
    novel = _novel_groups(model, parts, settings)
    sums = Sums.join(model.sums, novel)
    base = model.sums.regroup(np.arange(n_old, dtype=np.int32), len(sums))
    for _ in range(3 if len(novel) else 1):
        offsets = np.pad(model.offsets, (0, len(sums) - n_old))
        added = _added(parts, Profiles.of(sums, parts.terms, offsets), model.calibration)
        kept = np.flatnonzero((np.arange(len(sums)) < n_old) | (added.sizes >= LEAST_TOPIC))
        base = base.take(kept)
        sums = Sums.add(base, added.take(kept))

    n_new = len(sums) - n_old
    leaf_clusters = np.append(
        model.leaf_clusters, model.n_clusters + np.arange(n_new, dtype=np.int32)
    )
    offsets = np.pad(model.offsets, (0, n_new))
    grown = replace(model, sums=sums, offsets=offsets, leaf_clusters=leaf_clusters)
    assigned, sizes = assign_and_count(blocks, grown)
    leaf_clusters = by_size(leaf_clusters, sizes, n_fixed=model.n_clusters)
    linkage = relink(model, sums, leaf_clusters, method) if n_new else model.linkage
    return Fit(grown.arranged(linkage, leaf_clusters), Assignments(assigned, leaf_clusters))


def _novel_groups(model: Model, parts: Partitions, settings: PartitionSettings) -> Sums:
    groups = master_groups(parts, settings, None, 1.0, least_size=2 * LEAST_TOPIC)
    stage = Stage("look for new topics")
    shared = stage.share(model), stage.share(groups.sums, "groups")
    (novel,) = stage.compute(delayed(find_new_topics)(groups.witnesses, *shared))
    return novel


def find_new_topics(sample: Neighborhood, model: Model, groups: Sums) -> Sums:
    """New topics are told apart no more finely than the old clusters are."""
    terms, calibration = model.weighting.terms, model.calibration
    labels = renumber(Profiles.of(groups, terms).score(sample.points).labels)
    floor = 0.0 if terms else calibration.threshold
    found = unexplained(sample.points, labels, model.profiles, calibration.typical_score, floor)
    novel = Sums.of(sample.points, labels, labels.max() + 1).take(found)
    if len(novel) < 2:
        return novel
    n_old = model.n_clusters
    linkage = link(Sums.join(model.sums.regroup(model.leaf_clusters, n_old), novel), terms)
    with_old = tree.node_sums(linkage, (np.arange(n_old + len(novel)) < n_old).astype(int))
    height = _CLOSER * linkage[with_old[n_old + len(novel) :] > 0, 2].min()
    merged = renumber(tree.cut(linkage, height=height)[n_old:])
    return novel.regroup(merged, merged.max() + 1)


def _added(parts: Partitions, profiles: Profiles, calibration: Calibration) -> Sums:
    stage = Stage("add the new documents")
    shared: Delayed = stage.share(profiles)
    sums = [delayed(sum_members)(block, shared, constant(calibration)) for block in parts.blocks]
    return stage.compute(tree_reduce(sums, tasks.merge_sums, split_every=4))[0]


def sum_members(block: Neighborhood, profiles: Profiles, calibration: Calibration) -> Sums:
    scores = profiles.score(block.points)
    labels = np.where(
        calibration.accepts(scores.best, profiles.surprise(block.points)), scores.labels, -1
    )
    return Sums.of(block.points, labels, len(profiles.sums))
