"""Adaptive RACHET's summaries: the leaves of a dendrogram, as truncated sparse centroids."""

from dataclasses import dataclass

import numpy as np

from dskclust._core import tree
from dskclust._core.communities import communities
from dskclust._core.graph import Neighborhood
from dskclust._core.matrix import Floats
from dskclust._core.model import directions, link
from dskclust._core.profiles import Profiles
from dskclust._core.refine import refine
from dskclust._core.rows import row_totals
from dskclust._core.scale import Trial, knee, naming_cost
from dskclust._core.sums import Sums

_MOST_TRIED = 64
_LOCAL_TERMS = 400
_MERGED_ENTRIES = 400_000


@dataclass(frozen=True)
class Leaves:
    """The leaves of a pruned dendrogram, and the bytes that were sent to build them."""

    sums: Sums
    bytes_sent: int


def local_leaves(block: Neighborhood, terms: bool, n_leaves: int) -> Leaves:
    """A block's hierarchy of graph communities, pruned to at most `n_leaves` leaves."""
    n_leaves = min(n_leaves, len(block))
    if not n_leaves:
        return Leaves(Sums.of(block.points, np.empty(0, np.int32), 0), 0)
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
        nearest = largest[Profiles.of(seeds, terms).score(block.points).labels]
        labels = np.where(np.isin(labels, largest), labels, nearest)
        labels = np.unique(labels, return_inverse=True)[1].astype(np.int32)
    labels = refine(block, terms, labels, 2 if len(block) <= 6_000 else 0)
    sums = Sums.of(block.points, labels, int(labels.max()) + 1)
    sums = _prune(sums, terms, n_leaves)
    sums = sums.truncated(_LOCAL_TERMS) if terms else sums
    return Leaves(sums, sums.nbytes)


def merge_dendrograms(*parts: Leaves, terms: bool, n_leaves: int) -> Leaves:
    """Link the leaves of two dendrograms into one, and prune it to `n_leaves` again."""
    sums = _prune(Sums.join(*(part.sums for part in parts)), terms, n_leaves)
    if terms:
        sums = sums.truncated(max(_LOCAL_TERMS, _MERGED_ENTRIES // n_leaves))
    return Leaves(sums, sums.nbytes + sum(part.bytes_sent for part in parts))


def natural_count(sums: Sums, terms: bool, linkage: Floats) -> int:
    """The knee of the curve of how well each cut of the tree explains the leaves."""
    means = directions(sums, terms).multiply(sums.sizes[:, None]).tocsr()
    nodes = tree.node_sums(linkage, means)
    fits = np.sqrt(row_totals(nodes, nodes.data**2))
    losses = fits[tree.children(linkage)].sum(axis=1) - fits[len(sums) :]
    gains = np.concatenate([[0], np.cumsum(losses[::-1])])
    curve = {
        count: Trial(
            gain, naming_cost(np.bincount(tree.cut(linkage, n_clusters=count), sums.sizes))
        )
        for count, gain in enumerate(gains[:_MOST_TRIED], start=1)
    }
    return knee(curve)


def _prune(sums: Sums, terms: bool, n_leaves: int) -> Sums:
    if len(sums) <= n_leaves:
        return sums
    linkage = link(sums.truncated(_LOCAL_TERMS) if terms else sums, terms)
    return sums.regroup(tree.cut(linkage, n_clusters=n_leaves), n_leaves)
