"""Repeated bisection of a shared-neighbour graph, by its normalised cut."""

import heapq

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.sparse.linalg import LinearOperator, eigsh

from dskclust._numeric.blas import single_threaded_blas
from dskclust._numeric.matrix import NOISE, Floats
from dskclust.neighbors import NO_NEIGHBOR, shared_neighbor_counts

# The cheapest cut of a text graph is a handful of near-copies that hang loosely from the rest.
# So the eigenvector sees a faint edge between all pairs, worth this share of the mean degree,
# and each side of a cut holds a least share of the nodes.
_BACKGROUND, _LEAST_SHARE = 0.01, 0.05
_LARGEST_DENSE = 100


def shared_neighbor_graph(neighbors: NDArray[np.int32]) -> sp.csr_array:
    """The symmetric k-NN graph, weighted by sqrt(1 + the neighbours that an edge's ends share)."""
    linked, n = neighbors != NO_NEIGHBOR, len(neighbors)
    weights = np.sqrt(shared_neighbor_counts(neighbors)[linked] + 1.0)
    edges = sp.csr_array((weights, (np.nonzero(linked)[0], neighbors[linked])), shape=(n, n))
    return edges.maximum(edges.T)


@single_threaded_blas()
def bisect_repeatedly(graph: sp.csr_array, n_clusters: int, seed: int) -> NDArray[np.int32]:
    """Keep making the bisection that gains most modularity. Nodes without an edge are noise."""
    rng, degrees = np.random.default_rng(seed), graph.sum(axis=1)
    linked = np.flatnonzero(np.diff(graph.indptr))
    labels = np.full(graph.shape[0], NOISE, dtype=np.int32)
    labels[linked] = 0
    queue: list[tuple[float, int, NDArray[np.intp], NDArray[np.intp]]] = []
    unexamined = [linked]
    for new in range(1, n_clusters):
        for nodes in unexamined:
            if len(nodes) > 1:
                cut, side = _bisect(graph[nodes][:, nodes], rng)
                kept, moved = nodes[~side], nodes[side]
                by_chance = degrees[kept].sum() * degrees[moved].sum() / degrees.sum()
                heapq.heappush(queue, (cut - by_chance, int(nodes[0]), kept, moved))
        _, _, kept, moved = heapq.heappop(queue)
        labels[moved] = new
        unexamined = [kept, moved]
    return labels


def _bisect(graph: sp.csr_array, rng: np.random.Generator) -> tuple[float, NDArray[np.bool_]]:
    """The weight and the smaller side of the least normalised cut along the Fiedler vector."""
    n, degrees = graph.shape[0], graph.sum(axis=1)
    faint = _BACKGROUND * max(degrees.mean(), 1) / n
    order = np.argsort(_fiedler_vector(graph, degrees + faint * n, faint, rng), kind="stable")
    rank = np.argsort(order)
    # An edge joins the cut when its first end is passed, and leaves it at its second.
    edges = graph.tocoo()
    changes = np.bincount(
        rank[edges.row], edges.data * np.sign(rank[edges.col] - rank[edges.row]), n
    )
    cuts, volumes = np.cumsum(changes)[:-1], np.cumsum(degrees[order] + faint * n)
    costs = cuts / volumes[:-1] + cuts / (volumes[-1] - volumes[:-1])
    margin = int(_LEAST_SHARE * n)
    size = margin + int(costs[margin : n - 1 - margin].argmin()) + 1
    return float(cuts[size - 1]), rank < size if 2 * size < n else rank >= size


def _fiedler_vector(
    graph: sp.csr_array, degrees: Floats, faint: float, rng: np.random.Generator
) -> Floats:
    n, scale = len(degrees), degrees**-0.5
    if n <= _LARGEST_DENSE:
        return scale * np.linalg.eigh(scale[:, None] * (graph.toarray() + faint) * scale)[1][:, -2]

    def walk(vector: Floats) -> Floats:
        vector = scale * vector.ravel()
        return scale * (graph @ vector + faint * vector.sum())

    operator = LinearOperator((n, n), matvec=walk, dtype=np.float64)
    _, vectors = eigsh(operator, k=2, which="LA", v0=rng.standard_normal(n), tol=1e-6)
    return scale * vectors[:, 0]
