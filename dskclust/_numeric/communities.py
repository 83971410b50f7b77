"""Modularity communities of a weighted graph, by Louvain's method."""

import numpy as np
import scipy.sparse as sp

from dskclust._numeric.jit import kernel
from dskclust._numeric.matrix import Floats, Ints, csr
from dskclust._numeric.rows import group_sums, row_totals


def communities(graph: sp.csr_array, resolution: float = 1.0, max_levels: int = 8) -> Ints:
    """Label the nodes of a symmetric graph from 0 up. A higher `resolution` gives more labels.

    Nodes are visited in their given order, which for a partition is that of their hashes.
    """
    labels = np.arange(graph.shape[0], dtype=np.int32)
    for _ in range(max_levels):
        degrees = row_totals(graph)
        moved = np.arange(graph.shape[0], dtype=np.int32)
        penalty = resolution / max(degrees.sum(), 1e-30)
        _move_nodes(graph.indptr, graph.indices, graph.data, degrees, penalty, moved)
        moved = renumber(moved)
        labels = moved[labels]
        if moved.max(initial=-1) + 1 == graph.shape[0]:
            break
        graph = contract(graph, moved)
    return labels


def contract(graph: sp.csr_array, labels: Ints) -> sp.csr_array:
    """The graph between groups, with each group's inner weight on the diagonal."""
    n_groups = int(labels.max()) + 1
    renamed = csr(graph.data, labels[graph.indices], graph.indptr, n_groups)
    return group_sums(renamed, labels, n_groups)


def group_weights(graph: sp.csr_array, labels: Ints) -> tuple[Floats, Floats]:
    """For each group, the weight of its edges that stay within it, and of all its edges."""
    between = contract(graph, labels)
    return between.diagonal(), row_totals(between)


def inner_shares(graph: sp.csr_array, labels: Ints) -> tuple[float, float]:
    """The share of edge weight inside groups, and by chance. Modularity is their difference."""
    inner, degrees = group_weights(graph, labels)
    total = max(degrees.sum(), 1e-30)
    return float(inner.sum() / total), float(((degrees / total) ** 2).sum())


def renumber(labels: Ints) -> Ints:
    """Close the gaps between labels, keeping their order."""
    return np.unique(labels, return_inverse=True)[1].astype(np.int32)


@kernel
def _move_nodes(
    indptr: Ints, indices: Ints, weights: Floats, degrees: Floats, penalty: float, labels: Ints
) -> None:
    n_nodes = len(labels)
    volume, pull, near = degrees.copy(), np.zeros(n_nodes), np.empty(n_nodes + 1, np.uint32)
    for _ in range(8):
        moves = 0
        for node in range(n_nodes):
            n_near = 0
            for at in range(np.uint32(indptr[node]), np.uint32(indptr[node + 1])):
                if indices[at] != node:
                    label = np.uint32(labels[np.uint32(indices[at])])
                    near[n_near] = label
                    n_near += pull[label] == 0
                    pull[label] += weights[at] + 1e-30
            best, cost = labels[node], penalty * degrees[node]
            volume[best] -= degrees[node]
            gain = pull[best] - cost * volume[best]
            for label in near[:n_near]:
                if pull[label] - cost * volume[label] > gain + 1e-12:
                    best, gain = np.int32(label), pull[label] - cost * volume[label]
                pull[label] = 0
            volume[best] += degrees[node]
            moves += best != labels[node]
            labels[node] = best
        if moves <= n_nodes // 100:
            break
