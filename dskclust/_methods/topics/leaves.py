"""Adaptive RACHET's summaries: the leaves of a dendrogram, as truncated sparse centroids."""

from dataclasses import dataclass

import numpy as np

from dskclust._methods.topics.graph import Neighborhood
from dskclust._methods.topics.model import link
from dskclust._methods.topics.profiles import Profiles
from dskclust._methods.topics.refine import refine
from dskclust._methods.topics.sums import Sums
from dskclust._numeric import tree
from dskclust._numeric.communities import communities

_APART = 0.9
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


def natural_count(sums: Sums, terms: bool, n_apart: int = 0) -> int:
    """How many groups of leaves have no more in common with each other than with the rest."""
    return 1 + int(np.count_nonzero(link(sums, terms, n_apart=n_apart)[:, 2] > _APART))


def _prune(sums: Sums, terms: bool, n_leaves: int) -> Sums:
    if len(sums) <= n_leaves:
        return sums
    linkage = link(sums.truncated(_LOCAL_TERMS) if terms else sums, terms, "ward")
    return sums.regroup(tree.cut(linkage, n_clusters=n_leaves), n_leaves)
