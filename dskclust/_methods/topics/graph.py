"""The neighbour graph of some points, and each point's density in it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._methods.topics.plan import Keys, Plan, Points
from dskclust._methods.topics.space import View
from dskclust._numeric.blas import single_threaded_blas
from dskclust._numeric.communities import largest_members
from dskclust._numeric.matrix import Floats, Ints, csr
from dskclust._numeric.rows import per_entry, row_totals
from dskclust._runtime.blocks import register_sizes
from dskclust.neighbors import NO_NEIGHBOR, Table, shared_neighbor_counts

_CORE_SHARE = 0.75
_CLOSE = 0.5
"""A stock answer has no neighbour with this cosine."""
_STOCK_SHARE = 0.002
"""The least share of all documents that a stock answer's copies make up."""


@dataclass(frozen=True)
class Neighborhood:
    """Points, their symmetric k-NN graph and their SNN density."""

    points: Points
    graph: sp.csr_array
    density: Floats

    def __len__(self) -> int:
        return len(self.density)

    @property
    def is_core(self) -> NDArray[np.bool_]:
        """Core points share as many neighbours with their neighbours as most points do."""
        return (self.density > 0) & (self.density >= np.quantile(self.density, 1 - _CORE_SHARE))

    def anchors(self, labels: Ints) -> Keys:
        """The key of each group's densest point."""
        return self.points.keys[largest_members(labels, self.density)]


register_sizes(Neighborhood)


def quick_neighborhood(points: Points, plan: Plan) -> Neighborhood:
    """With a pruned view and a third of the neighbours, for one of many regions."""
    k = (plan.n_neighbors + 2) // 3
    views = plan.space.quick_views(plan.frequency.sum() / plan.n_points)
    tables = [find_neighbors(points, plan, k, view) for view in views]
    return build_snn_graph(points, plan, *tables)


@single_threaded_blas()
def find_neighbors(points: Points, plan: Plan, k: int, view: View) -> Table:
    n_points = len(points.keys)
    # Among few points, more neighbours than this would reach into other topics.
    most = max(1, min(n_points // 4, int(n_points**0.5)))
    return plan.space.neighbors(points.vectors, min(k, most), view)


def build_snn_graph(points: Points, plan: Plan, *tables: Table) -> Neighborhood:
    apart = _stock_answers(points, plan, tables[0][1][:, 0])
    density = shared_neighbor_counts(tables[0][0]).mean(axis=1, dtype=np.float32)
    return Neighborhood(points, _graph(tables, apart), density)


def build_close_graph(points: Points, plan: Plan, *tables: Table) -> sp.csr_array:
    """The graph of the nearer half of the neighbours, in which small topics stand out."""
    k = (tables[0][0].shape[1] + 1) // 2
    nearer = [(neighbors[:, :k], similarities[:, :k]) for neighbors, similarities in tables]
    return _graph(nearer, _stock_answers(points, plan, tables[0][1][:, 0]))


def symmetric(edges: sp.csr_array) -> sp.csr_array:
    graph = (edges + edges.T).tocsr()
    return csr(graph.data, graph.indices, graph.indptr, graph.shape[0])


def _graph(tables: Sequence[Table], apart: NDArray[np.bool_]) -> sp.csr_array:
    """A bland text is a neighbour of many, and would tie their topics: its edges count less."""
    first, *others = (_edges(table, apart) for table in tables)
    graph = symmetric(sum(others, first))
    scales = (row_totals(graph).clip(min=1e-9) ** -0.5).astype(np.float32)
    graph.data *= per_entry(graph, scales) * np.repeat(scales, np.diff(graph.indptr))
    return graph


def _stock_answers(points: Points, plan: Plan, nearest: Floats) -> NDArray[np.bool_]:
    """Texts that are repeated far more than others, and are like none, such as "no comment".

    They get no edges, and so join no topic that happens to use one of their words.
    """
    is_many = plan.is_repeated(points) & (points.copies >= _STOCK_SHARE * plan.n_documents)
    return is_many & (nearest < _CLOSE)


def _edges(table: Table, apart: NDArray[np.bool_]) -> sp.csr_array:
    """Edges weighted by the root of the similarity, averaging 1 for each point."""
    neighbors, similarities = table
    linked = (neighbors != NO_NEIGHBOR) & (similarities > 0)
    if apart.any():
        linked &= ~apart[:, None] & ~apart[neighbors]
    weights, lengths = np.sqrt(np.where(linked, similarities, 0)), linked.sum(axis=1)
    weights *= (lengths / np.maximum(weights.sum(axis=1), 1e-30))[:, None]
    indptr = np.concatenate([[0], np.cumsum(lengths)])
    return csr(weights[linked], neighbors[linked], indptr, len(neighbors))
