"""The nearest-neighbour graph of some points, and D-SNN's core points among them."""

import numpy as np
import scipy.sparse as sp

from dskclust._methods.topics.points import Mask, Points, Statistics
from dskclust._methods.topics.settings import Settings
from dskclust._methods.topics.space import View
from dskclust._numeric.blas import single_threaded_blas
from dskclust._numeric.matrix import Floats, csr
from dskclust._numeric.rows import per_entry, row_totals
from dskclust.neighbors import NO_NEIGHBOR, Table, shared_neighbor_counts

_CORE_SHARE = 0.75
_CLOSE = 0.5
"""A stock answer has no neighbour with this cosine."""
_STOCK_SHARE = 0.002
"""The least share of all documents that a stock answer's copies make up."""


@single_threaded_blas()
def find_neighbors(points: Points, statistics: Statistics, k: int, view: View) -> Table:
    n_points = len(points.keys)
    # Among few points, more neighbours than this would reach into other topics.
    most = max(1, min(n_points // 4, int(n_points**0.5)))
    return statistics.space.neighbors(points.vectors, min(k, most), view)


def quick_neighbors(points: Points, settings: Settings, statistics: Statistics) -> list[Table]:
    """A third of the neighbours, in pruned views, for one of many regions."""
    views = statistics.space.quick_views(statistics.entries_per_point)
    k = (settings.n_neighbors + 2) // 3
    return [find_neighbors(points, statistics, k, view) for view in views]


def nearer_half(table: Table) -> Table:
    neighbors, similarities = table
    k = (neighbors.shape[1] + 1) // 2
    return neighbors[:, :k], similarities[:, :k]


def core_points(table: Table) -> Mask:
    """Those that have close neighbours, and share many others with them, as most points do."""
    neighbors, similarities = table
    density = (shared_neighbor_counts(neighbors) * similarities.clip(min=0) ** 2).mean(axis=1)
    return (density > 0) & (density >= np.quantile(density, 1 - _CORE_SHARE))


def neighbor_graph(points: Points, statistics: Statistics, *tables: Table) -> sp.csr_array:
    """The symmetric graph of all the tables' neighbours.

    A bland text is a neighbour of many, and would tie their topics together. So an edge is divided
    by the root of each end's degree.
    """
    unlinked = _stock_answers(points, statistics, tables[0][1][:, 0])
    first, *others = (edges(table, unlinked) for table in tables)
    graph = symmetric(sum(others, first))
    scales = (row_totals(graph).clip(min=1e-9) ** -0.5).astype(np.float32)
    graph.data *= per_entry(graph, scales) * np.repeat(scales, np.diff(graph.indptr))
    return graph


def symmetric(directed: sp.csr_array) -> sp.csr_array:
    graph = (directed + directed.T).tocsr()
    return csr(graph.data, graph.indices, graph.indptr, graph.shape[0])


def _stock_answers(points: Points, statistics: Statistics, nearest: Floats) -> Mask:
    """Texts that are repeated far more than others, and are like none, such as "no comment".

    They get no edges, and so join no topic that happens to use one of their words.
    """
    is_many = points.is_repeated & (points.copies >= _STOCK_SHARE * statistics.n_documents)
    return is_many & (nearest < _CLOSE)


def edges(table: Table, unlinked: Mask | None = None) -> sp.csr_array:
    """Edges weighted by the root of the similarity, averaging 1 for each point."""
    neighbors, similarities = table
    linked = (neighbors != NO_NEIGHBOR) & (similarities > 0)
    if unlinked is not None and unlinked.any():
        linked &= ~unlinked[:, None] & ~unlinked[neighbors]
    weights, lengths = np.sqrt(np.where(linked, similarities, 0)), linked.sum(axis=1)
    weights *= (lengths / np.maximum(weights.sum(axis=1), 1e-30))[:, None]
    indptr = np.concatenate([[0], np.cumsum(lengths)])
    return csr(weights[linked], neighbors[linked], indptr, len(neighbors))
