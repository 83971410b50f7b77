"""The neighbour graph of a block of points, and each point's density in it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._numeric.blas import single_threaded_blas
from dskclust._numeric.matrix import Floats, csr
from dskclust._numeric.rows import document_frequency, smooth_idf, unit_rows
from dskclust.neighbors._search import NO_NEIGHBOR, Table, block_neighbors
from dskclust.neighbors._shared import shared_neighbor_counts

VIEWS = (0.0, 0.01)
"""Shares of the documents below which a term is played down, one for each view of the terms.

Rare terms name the subject of a long text and mislead on a short one, so both views vote.
"""
QUICK_VIEW = 0.002
"""A single view between those two, for the many blocks of a large collection."""
_COMMON_TERMS, _QUICK_COMMON_TERMS = 48, 10
_CORE_SHARE = 0.75


@single_threaded_blas()
def view_neighbors(points: sp.csr_array, terms: bool, n_neighbors: int, damping: float) -> Table:
    """The k-NN table under tf-idf, with idf from the block itself."""
    n_points, n_features = points.shape
    # In a small block, more neighbours than this would reach into other clusters.
    n_neighbors = min(n_neighbors, max(1, min(n_points // 4, int(n_points**0.5))))
    if not terms:
        is_dense = 4 * points.nnz > n_points * n_features
        return block_neighbors(points.toarray() if is_dense else points, n_neighbors)
    frequency = np.maximum(document_frequency(points), 1)
    weights = smooth_idf(frequency, n_points) * np.sqrt(
        frequency / (frequency + damping * n_points)
    )
    max_terms = _QUICK_COMMON_TERMS if damping == QUICK_VIEW else _COMMON_TERMS
    return block_neighbors(unit_rows(points, weights), n_neighbors, max_terms=max_terms)


@dataclass(frozen=True)
class Neighborhood:
    """Points, their content keys, their symmetric k-NN graph and their SNN density."""

    points: sp.csr_array
    keys: NDArray[np.uint64]
    graph: sp.csr_array
    density: Floats

    @classmethod
    def of(cls, points: sp.csr_array, keys: NDArray[np.uint64], *tables: Table) -> Self:
        edges = _edges(tables[0])
        for table in tables[1:]:
            edges = edges + _edges(table)
        graph = (edges + edges.T).tocsr()
        density = shared_neighbor_counts(tables[0][0]).mean(axis=1, dtype=np.float32)
        return cls(points, keys, csr(graph.data, graph.indices, graph.indptr, len(keys)), density)

    def __len__(self) -> int:
        return len(self.density)

    @property
    def is_core(self) -> NDArray[np.bool_]:
        """Core points share as many neighbours with their neighbours as most points do."""
        if not len(self):
            return np.zeros(0, bool)
        return (self.density > 0) & (self.density >= np.quantile(self.density, 1 - _CORE_SHARE))

    def head(self, n_points: int) -> "Neighborhood":
        """The first points, which are a random draw, and the edges between them."""
        if n_points >= len(self):
            return self
        rows = slice(n_points)
        graph = self.graph[rows][:, rows]
        return Neighborhood(self.points[rows], self.keys[rows], graph, self.density[rows])


def _edges(table: Table) -> sp.csr_array:
    """Edges weighted by the root of the similarity, averaging 1 for each point."""
    neighbors, similarities = table
    linked = (neighbors != NO_NEIGHBOR) & (similarities > 0)
    weights, lengths = np.sqrt(np.where(linked, similarities, 0)), linked.sum(axis=1)
    weights *= (lengths / np.maximum(weights.sum(axis=1), 1e-30))[:, None]
    indptr = np.concatenate([[0], np.cumsum(lengths)])
    return csr(weights[linked], neighbors[linked], indptr, len(neighbors))
