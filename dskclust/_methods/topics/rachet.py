"""Adaptive RACHET: each partition's hierarchy, pruned to truncated centroids and merged."""

import math
from dataclasses import dataclass

import numpy as np
from dask.delayed import delayed

from dskclust._methods.method import (
    Fit,
    RachetMethod,
    check_enough,
)
from dskclust._methods.model import (
    Model,
)
from dskclust._methods.topics.graph import Neighborhood
from dskclust._methods.topics.leaves import settle
from dskclust._methods.topics.linking import link, natural_count
from dskclust._methods.topics.partitions import Partitions, partition
from dskclust._methods.topics.refine import Groups, refine
from dskclust._methods.topics.space import Space
from dskclust._methods.topics.sums import Sums
from dskclust._methods.topics.update import update_model
from dskclust._numeric import tree
from dskclust._numeric.communities import communities
from dskclust._parameters import option
from dskclust._runtime import Stage
from dskclust._runtime.blocks import RowBlocks, register_sizes
from dskclust._runtime.reduce import tree_reduce

_LOCAL_TERMS = 400
_MERGED_ENTRIES = 400_000


@dataclass(frozen=True, kw_only=True)
class AdaptiveRACHET(RachetMethod):
    takes = "counts"
    can_update = True

    def fit(self, blocks: RowBlocks) -> Fit:
        blocks = self.placed(blocks)
        parts = partition(blocks, self)
        n_crowds = len(parts.crowds)
        distinct = parts.n_points + n_crowds
        check_enough(self.n_clusters, distinct, "distinct documents with any terms", blocks.n_rows)
        groups = merged_leaves(parts, min(self._n_leaves(parts.n_points), parts.n_points))
        leaves = settle(blocks, parts, groups, self.n_clusters or 1)
        sums, what = leaves.model.sums, f"leaves with documents (see {option('n_leaves')})"
        check_enough(self.n_clusters, len(sums), what, blocks.n_rows)
        linkage = link(sums, parts.space, self.linkage, n_crowds)
        n_clusters = self.scaled(natural_count(sums, parts.space, n_crowds), len(sums))
        return leaves.under(linkage, tree.cut(linkage, n_clusters=n_clusters))

    def update(self, model: Model, blocks: RowBlocks) -> Fit:
        return update_model(model, blocks, self, self.linkage)

    def _n_leaves(self, n_points: int) -> int:
        """Smaller leaves have noisier centroids, which costs the whole tree."""
        if self.n_leaves != "auto":
            return int(self.n_leaves)
        n_clusters = self.n_clusters or 1
        usual = max(min(int(0.5 * math.sqrt(n_points)), 256), min(math.ceil(n_points / 2), 20))
        return max(usual, min(2 * n_clusters, math.ceil(1.1 * n_clusters) + 50))


@dataclass(frozen=True)
class LocalTree:
    """The leaves of a pruned dendrogram, and the bytes that were sent to build them."""

    sums: Sums
    bytes_sent: int


register_sizes(LocalTree)


def merged_leaves(parts: Partitions, n_leaves: int) -> Groups:
    """Prune each partition's hierarchy, and merge the dendrograms in pairs."""
    # A leaf of a few points has a centroid too noisy to match with another partition's.
    least = 2 * n_leaves // len(parts.blocks)
    local = [
        delayed(local_leaves)(block, parts.space, min(n_leaves, max(size // 25, least, 1)))
        for block, size in zip(parts.blocks, parts.sizes, strict=True)
    ]
    merged = tree_reduce(local, merge_dendrograms, space=parts.space, n_leaves=n_leaves)
    (leaves,) = Stage("merge dendrograms").compute(merged)
    sent = leaves.bytes_sent if len(local) > 1 else 0
    return Groups(leaves.sums, parts.blocks[int(np.argmax(parts.sizes))], bytes_sent=sent)


def local_leaves(block: Neighborhood, space: Space, n_leaves: int) -> LocalTree:
    """A block's hierarchy of graph communities, pruned to at most `n_leaves` leaves."""
    n_leaves = min(n_leaves, len(block))
    if not n_leaves:
        return LocalTree(Sums.of(block.points, np.empty(0, np.int32), 0), 0)
    resolution = max(1.0, n_leaves / 6)
    while (labels := communities(block.graph, resolution)).max() + 1 < n_leaves:
        resolution *= 2
        if resolution > len(block) ** 2:
            labels = np.arange(len(block), dtype=np.int32)
            break
    # Isolated points are communities too. Only the largest become leaves; the rest join those.
    sizes = np.bincount(labels)
    largest = np.argsort(-sizes, stable=True)[: 2 * n_leaves]
    if len(largest) < len(sizes):
        seeds = Sums.of(block.points, labels, len(sizes)).take(largest)
        nearest = largest[space.profiles(seeds).score(block.points).labels]
        labels = np.where(np.isin(labels, largest), labels, nearest)
        labels = np.unique(labels, return_inverse=True)[1].astype(np.int32)
    labels = refine(block, space, labels, 2 if len(block) <= 6_000 else 0)
    sums = Sums.of(block.points, labels, int(labels.max()) + 1)
    sums = _prune(sums, space, n_leaves)
    sums = space.truncated(sums, _LOCAL_TERMS)
    return LocalTree(sums, sums.nbytes)


def merge_dendrograms(*parts: LocalTree, space: Space, n_leaves: int) -> LocalTree:
    """Link the leaves of two dendrograms into one, and prune it to `n_leaves` again."""
    sums = _prune(Sums.join(*(part.sums for part in parts)), space, n_leaves)
    sums = space.truncated(sums, max(_LOCAL_TERMS, _MERGED_ENTRIES // n_leaves))
    return LocalTree(sums, sums.nbytes + sum(part.bytes_sent for part in parts))


def _prune(sums: Sums, space: Space, n_leaves: int) -> Sums:
    if len(sums) <= n_leaves:
        return sums
    linkage = link(space.truncated(sums, _LOCAL_TERMS), space, "ward")
    return sums.regroup(tree.cut(linkage, n_clusters=n_leaves), n_leaves)
