"""C-SNN: DBSCAN on shared-neighbour counts (Ertöz, Steinbach and Kumar, 2003)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dskclust._numeric.jit import kernel
from dskclust._numeric.matrix import NOISE, Ints
from dskclust.neighbors import Indices, SharedGraph


class Thresholds(NamedTuple):
    min_shared: int
    min_samples: int


class Clustering(NamedTuple):
    labels: Ints
    is_core: NDArray[np.bool_]


def snn_clusters(graph: SharedGraph, thresholds: Thresholds) -> Clustering:
    """Join close core points, and give each other point the label of its closest core point.

    Points are close when they share `min_shared` neighbours, and a core point has `min_samples`
    other points close to it. Ties go to the lower index; clusters go by their first core point.
    """
    return snn_clusterings(graph, [thresholds])[0]


def snn_clusterings(graph: SharedGraph, grid: Sequence[Thresholds]) -> list[Clustering]:
    """`snn_clusters` for many thresholds, in two passes over the graph in all."""
    least = min(thresholds.min_shared for thresholds in grid)
    densities = graph.densities(least)
    # A `min_shared` above k takes an empty slice, and so a density of 0.
    forests = [
        _Forest(densities[:, min_shared : min_shared + 1].sum(axis=1) >= min_samples)
        for min_shared, min_samples in grid
    ]
    for pairs in graph.pairs(least):
        level = least
        for i in sorted(range(len(grid)), key=grid.__getitem__):
            if grid[i].min_shared > level:
                level = grid[i].min_shared
                pairs = pairs.compress(pairs[:, 2] >= level, axis=0)
            forests[i].link(pairs)
    return [Clustering(f.labels()[graph.nodes], f.is_core[graph.nodes]) for f in forests]


def closest_core_labels(graph: SharedGraph, core_labels: Ints, min_shared: int) -> Ints:
    """Label points by the core point that shares most neighbours with them, if it shares enough.

    The graph's first points are the core points. The result is for the rest.
    """
    core_nodes, firsts = np.unique(graph.nodes[: len(core_labels)], return_index=True)
    forest = _Forest(np.arange(len(graph.weights)) < len(core_nodes))
    for pairs in graph.pairs(min_shared):
        forest.link(pairs)
    # A point in a core point's own node shares all its neighbours with it.
    own = core_nodes[(graph.neighbors[core_nodes] >= 0).sum(axis=1) >= min_shared]
    forest.closest[own] = own
    return np.r_[core_labels[firsts], NOISE][forest.closest[graph.nodes[len(core_labels) :]]]


class _Forest:
    """Union-find over core nodes, and each other node's closest core node so far."""

    def __init__(self, is_core: NDArray[np.bool_]) -> None:
        self.is_core = is_core
        self.parents = np.arange(len(is_core), dtype=np.int32)
        self.closest = np.full(len(is_core), -1, np.int32)
        self.shared = np.zeros(len(is_core), np.int32)

    def link(self, pairs: Indices) -> None:
        _link(pairs, self.is_core, self.parents, self.closest, self.shared)

    def labels(self) -> Ints:
        roots = self.parents
        while (roots[roots] != roots).any():
            roots = roots[roots]
        # The extra label is for nodes whose closest core node is -1.
        labels = np.full(len(roots) + 1, NOISE)
        labels[:-1][self.is_core] = np.unique(roots[self.is_core], return_inverse=True)[1]
        return np.where(self.is_core, labels[:-1], labels[self.closest])


@kernel
def _link(
    pairs: Indices, is_core: NDArray[np.bool_], parents: Indices, closest: Indices, most: Indices
) -> None:
    for i in range(len(pairs)):
        left, right, shared = pairs[i, 0], pairs[i, 1], pairs[i, 2]
        if is_core[left] and is_core[right]:
            # Rem's algorithm: the root of a set is its lowest node.
            while parents[left] != parents[right]:
                if parents[left] < parents[right]:
                    left, right = right, left
                following = parents[left]
                parents[left] = parents[right]
                left = following
        elif is_core[left] or is_core[right]:
            core, other = (left, right) if is_core[left] else (right, left)
            if shared > most[other] or (shared == most[other] and core < closest[other]):
                closest[other], most[other] = core, shared
