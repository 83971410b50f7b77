"""Modularity communities of a weighted graph, by Louvain's method."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from dskclust._numeric.jit import kernel
from dskclust._numeric.matrix import Floats, Ints, csr, mapped
from dskclust._numeric.rows import content_keys, group_sums, looked_up, row_totals

_DISSENT = 0.2
"""What is left of an edge's weight if no run keeps it within a community."""


def communities(graph: sp.csr_array, resolution: float, rng: np.random.Generator) -> Ints:
    """Label the nodes of a symmetric graph from 0 up. A higher `resolution` gives more labels.

    Nodes move singly, then as the groups that they formed, and then singly again.
    """
    labels = polished(graph, np.arange(graph.shape[0]), resolution, rng)
    if labels.max(initial=-1) + 1 == graph.shape[0]:
        return labels
    return _from_groups(graph, labels, resolution, rng)


def polished(
    graph: sp.csr_array, labels: Ints, resolution: float, rng: np.random.Generator
) -> Ints:
    """Move single nodes, in a random order, for as long as that raises the modularity."""
    labels, degrees = labels.astype(np.int32), row_totals(graph)
    penalty = resolution / max(degrees.sum(), 1e-30)
    edges = graph.indptr, graph.indices, graph.data
    n = len(labels)
    scratch = np.zeros(n), np.zeros(n), np.empty(n + 1, np.uint32), np.ones(n, np.bool_)
    _move_nodes(edges, degrees, penalty, rng.permutation(n), labels, scratch)
    return renumber(labels)


def consensus(
    graph: sp.csr_array, runs: Sequence[Ints], resolution: float, rng: np.random.Generator
) -> Ints:
    """The communities of the graph in which edges are weakened by each run that cuts them.

    The search starts from the groups that no run cuts.
    """
    table, kept = np.stack(runs, axis=1).astype(np.int32), np.zeros(graph.nnz, np.float32)
    _count_kept(graph.indptr, graph.indices, table, kept)
    weights = graph.data * (_DISSENT + (1 - _DISSENT) / len(runs) * kept)
    graph = csr(weights, graph.indices, graph.indptr, graph.shape[0])
    uncut = np.unique(content_keys(table, 0), return_inverse=True)[1]
    return _from_groups(graph, uncut, resolution, rng)


def _from_groups(
    graph: sp.csr_array, groups: Ints, resolution: float, rng: np.random.Generator
) -> Ints:
    merged = communities(contract(graph, groups), resolution, rng)
    return polished(graph, merged[groups], resolution, rng)


def contract(graph: sp.csr_array, labels: Ints) -> sp.csr_array:
    """The graph between groups, with each group's inner weight on the diagonal. -1 is in none."""
    n_groups = int(labels.max()) + 1
    if labels.min() < 0:
        placed = np.flatnonzero(labels >= 0)
        graph, labels = graph[placed][:, placed], labels[placed]
    return group_sums(contract_columns(graph, labels), labels, n_groups)


def contract_columns(matrix: sp.csr_array, labels: Ints) -> sp.csr_array:
    """Move each column to its group's. A row may then hold one column several times."""
    groups = looked_up(labels.astype(np.int32), matrix.indices.astype(np.int32, copy=False))
    return csr(matrix.data, groups, matrix.indptr, int(labels.max()) + 1)


def modularity(graph: sp.csr_array, labels: Ints) -> float:
    """The share of edge weight inside groups, less that share by chance."""
    between = contract(graph, labels)
    degrees = row_totals(between)
    total = max(degrees.sum(), 1e-30)
    return float(between.diagonal().sum() / total - ((degrees / total) ** 2).sum())


def components(n_nodes: int, left: Ints, right: Ints) -> Ints:
    """Number the connected parts by their first nodes. Importing SciPy's would take 40 ms."""
    roots = np.arange(n_nodes)
    while (apart := roots[left] != roots[right]).any():
        left, right = roots[left[apart]], roots[right[apart]]
        np.minimum.at(roots, np.maximum(left, right), np.minimum(left, right))
        while (roots != (higher := roots[roots])).any():
            roots = higher
    return renumber(roots)


def largest_members(groups: Ints, sizes: Floats | Ints) -> Ints:
    """The largest member of each group that has any, or the first of equals. -1 is no group."""
    groups, sizes = groups + 1, sizes.astype(np.float64)
    largest = np.full(groups.max(initial=0) + 1, -np.inf)
    np.maximum.at(largest, groups, sizes)
    members, firsts = np.flatnonzero(sizes == largest[groups]), np.full(len(largest), len(groups))
    np.minimum.at(firsts, groups[members], members)
    return firsts[1:][firsts[1:] < len(groups)]


def contingency(
    first: Ints, second: Ints, weights: Floats | Ints | None = None, n_groups: int | None = None
) -> sp.csr_array:
    """The `first` labelling's groups by the `second`'s: the members that they share, if not -1."""
    values = np.ones(len(first), np.float32) if weights is None else weights.astype(np.float32)
    members = csr(values, second.clip(min=0), np.arange(len(first) + 1), second.max(initial=0) + 1)
    n_groups = int(first.max()) + 1 if n_groups is None else n_groups
    return group_sums(members, np.where(second >= 0, first, -1), n_groups)


def same_groups(shared: sp.csr_array) -> dict[int, int]:
    """The column of each row of a `contingency` table, if most members of each are in both."""
    table = shared.tocoo()
    sizes = np.maximum(table.sum(axis=1)[table.row], table.sum(axis=0)[table.col])
    is_same = 2 * table.data > sizes
    return dict(zip(table.row[is_same].tolist(), table.col[is_same].tolist(), strict=True))


def intersection(first: Ints, *others: Ints) -> Ints:
    """Number the groups that no labelling cuts. Only a -1 in the `first` stays -1."""
    labels, placed = first.copy(), first >= 0
    for other in others:
        pairs = labels[placed] * np.int64(len(other) + 1) + other[placed] + 1
        labels[placed] = np.unique(pairs, return_inverse=True)[1]
    return labels


def join_within(labels: Ints, areas: Ints) -> Ints:
    """Join the groups that have most of their members in the same one of the `areas`, if not -1."""
    shared = contingency(labels, areas + 1).tocoo()
    most, own = largest_members(shared.row, shared.data), np.arange(labels.max() + 1)
    groups, area = shared.row[most], shared.col[most]
    own[groups] = np.where(area > 0, len(own) + area, groups)
    return renumber(mapped(labels, own))


def renumber(labels: Ints) -> Ints:
    """Close the gaps between labels, keeping their order. -1 stays."""
    used = np.bincount(labels + 1, minlength=1) > 0
    used[0] = False
    return (np.cumsum(used, dtype=np.int32) - 1)[labels + 1]


@kernel
def _count_kept(indptr: Ints, indices: Ints, runs: Ints, kept: Floats) -> None:
    for node in range(len(runs)):
        for at in range(np.uint32(indptr[node]), np.uint32(indptr[node + 1])):
            other, count = np.uint32(indices[at]), 0
            for run in range(runs.shape[1]):
                count += runs[node, run] == runs[other, run]
            kept[at] = count


@kernel
def _move_nodes(
    edges: tuple, degrees: Floats, penalty: float, order: Ints, labels: Ints, scratch: tuple
) -> None:
    (indptr, indices, weights), n_nodes = edges, len(labels)
    volume, pull, near, is_due = scratch
    for node in range(n_nodes):
        volume[labels[node]] += degrees[node]
    # After the first sweep, only the neighbours of a node that moved have reason to.
    for _ in range(8):
        moves = 0
        for node in order:
            if not is_due[node]:
                continue
            n_near, is_due[node] = 0, False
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
            if best != labels[node]:
                moves, labels[node] = moves + 1, best
                for at in range(np.uint32(indptr[node]), np.uint32(indptr[node + 1])):
                    is_due[np.uint32(indices[at])] |= labels[np.uint32(indices[at])] != best
        if moves <= n_nodes // 100:
            break
