"""Shared-nearest-neighbour similarity: how many neighbours two points have in common.

Everything works on a table of neighbours, ``[n, k]`` and padded with `NO_NEIGHBOR`.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._numeric.jit import kernel
from dskclust._numeric.matrix import Ints
from dskclust.neighbors._search import NO_NEIGHBOR

Indices = NDArray[np.int32]
_PAIRS_PER_BATCH = 2**18


def shared_neighbor_counts(neighbors: Indices) -> Indices:
    """Count the neighbours shared by the two ends of each k-NN edge.

    Rows are padded with ``NO_NEIGHBOR``, where the result is 0. O(n k^2) time.
    """
    neighbors = np.require(neighbors, np.int32, ["C", "W"])
    counts = np.zeros_like(neighbors)
    _count_shared(neighbors, np.zeros(len(neighbors) + 1, np.int32), counts)
    return counts


@dataclass(frozen=True)
class SharedGraph:
    """Every pair of points that shares a neighbour, produced in batches and never held whole.

    A node stands for all points with one set of neighbours, so that many copies of a document
    cost no more than one. `nodes` gives each point's node, `weights` each node's number of
    points, and `neighbors` its row of the table. Nodes are in the order of their first points.
    """

    nodes: Ints
    weights: Indices
    neighbors: Indices
    mutual: bool

    def pairs(self, min_shared: int) -> Iterator[Indices]:
        """Batches of rows ``(node, earlier node, shared count)``, each pair once."""
        if self.mutual:
            yield _mutual_pairs(self.neighbors, min_shared)
            return
        n_nodes = len(self.neighbors)
        listed_by = _adjacency(self.neighbors, len(self.nodes)).tocsc()
        starts, listers = listed_by.indptr.astype(np.int64), listed_by.indices.astype(np.uint32)
        ends, counts = starts[:-1].copy(), np.zeros(n_nodes, np.int32)
        node = 0
        while node < n_nodes:
            batch = np.empty((_PAIRS_PER_BATCH + 2 * n_nodes, 3), np.int32)
            node, size = _fill_pairs(
                self.neighbors, starts, ends, listers, node, min_shared, counts, batch
            )
            yield batch[:size]

    def densities(self, min_shared: int = 1) -> Indices:
        """``[nodes, k + 1]``: how many other points share at least that many neighbours.

        Columns before `min_shared` are not counted in full.
        """
        n_nodes, k = self.neighbors.shape
        tallies = np.zeros((n_nodes, k + 1), np.int32)
        tallies[np.arange(n_nodes), (self.neighbors != NO_NEIGHBOR).sum(axis=1)] = self.weights - 1
        for batch in self.pairs(min_shared):
            _tally(batch, self.weights, tallies)
        return np.cumsum(tallies[:, ::-1], axis=1, dtype=np.int32)[:, ::-1]


def shared_graph(neighbors: Indices, *, mutual: bool = False) -> SharedGraph:
    """With `mutual`, only pairs that list each other count, and each point is its own node."""
    nodes = np.arange(len(neighbors))
    if not mutual:
        sets = np.sort(neighbors, axis=1).view(f"V{neighbors.itemsize * neighbors.shape[1]}")
        _, firsts, inverse = np.unique(sets.ravel(), return_index=True, return_inverse=True)
        firsts, nodes = np.unique(firsts[inverse], return_inverse=True)
        neighbors = neighbors[firsts]
    weights = np.bincount(nodes).astype(np.int32)
    return SharedGraph(nodes, weights, np.require(neighbors, np.int32, ["C", "W"]), mutual)


def _adjacency(neighbors: Indices, n_points: int) -> sp.csr_array:
    listed = neighbors != NO_NEIGHBOR
    arrays = np.ones(listed.sum(), bool), neighbors[listed], np.r_[0, listed.sum(axis=1).cumsum()]
    return sp.csr_array(arrays, shape=(len(neighbors), n_points))


def _mutual_pairs(neighbors: Indices, min_shared: int) -> Indices:
    counts = shared_neighbor_counts(neighbors)
    close = counts >= min_shared
    edges = sp.csr_array((counts[close], (close.nonzero()[0], neighbors[close])), (len(close),) * 2)
    both = sp.tril(edges.minimum(edges.T), format="coo")
    return np.column_stack([both.row, both.col, both.data]).astype(np.int32)


@kernel
def _fill_pairs(
    neighbors: Indices,
    starts: NDArray[np.int64],
    ends: NDArray[np.int64],
    listers: NDArray[np.uint32],
    node: int,
    min_shared: int,
    counts: Indices,
    batch: Indices,
) -> tuple[int, int]:
    """Go on from `node` while the batch has room. Return the next node and the batch's size."""
    size = 0
    while node < len(neighbors) and size + node < len(batch):
        met = size
        for neighbor in neighbors[node]:
            if neighbor != NO_NEIGHBOR:
                for j in range(np.uint64(starts[neighbor]), np.uint64(ends[neighbor])):
                    batch[np.uint64(met), 1] = listers[j]
                    met += counts[listers[j]] == 0
                    counts[listers[j]] += 1
                # A neighbour's list grows to hold only the nodes already passed.
                ends[neighbor] += 1
        for i in range(size, met):
            other = np.uint32(batch[i, 1])
            batch[size, 0], batch[size, 1], batch[size, 2] = node, other, counts[other]
            size += counts[other] >= min_shared
            counts[other] = 0
        node += 1
    return node, size


@kernel
def _tally(pairs: Indices, weights: Indices, tallies: Indices) -> None:
    for i in range(len(pairs)):
        left, right, shared = pairs[i, 0], pairs[i, 1], pairs[i, 2]
        tallies[left, shared] += weights[right]
        tallies[right, shared] += weights[left]


@kernel
def _count_shared(neighbors: Indices, listed: Indices, counts: Indices) -> None:
    # Marks are shifted by one, so that padding reads a mark that is never set.
    n_rows, k = neighbors.shape
    for row in range(n_rows):
        for i in range(k):
            listed[neighbors[row, i] + 1] = neighbors[row, i] != NO_NEIGHBOR
        for i in range(k):
            other = neighbors[row, i]
            if other != NO_NEIGHBOR:
                shared = 0
                for j in range(k):
                    shared += listed[np.uint32(neighbors[np.uint32(other), j] + 1)]
                counts[row, i] = shared
        for i in range(k):
            listed[neighbors[row, i] + 1] = 0
