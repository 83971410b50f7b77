"""The neighbour graph of a block of points, and each point's density in it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from dask.delayed import Delayed, delayed
from numpy.typing import NDArray

from dskclust._methods.topics.space import QUICK_VIEW, Space, View
from dskclust._numeric.blas import single_threaded_blas
from dskclust._numeric.matrix import Floats, csr
from dskclust._runtime.blocks import register_sizes
from dskclust.neighbors import NO_NEIGHBOR, Table, shared_neighbor_counts

_CORE_SHARE = 0.75


class KeyedPoints(NamedTuple):
    """Points, and the content key of each."""

    points: sp.csr_array
    keys: NDArray[np.uint64]


@dataclass(frozen=True)
class Neighborhood:
    """Points, their content keys, their symmetric k-NN graph and their SNN density."""

    points: sp.csr_array
    keys: NDArray[np.uint64]
    graph: sp.csr_array
    density: Floats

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


register_sizes(Neighborhood)


def neighborhood(keyed: Delayed, space: Space, k: int, *, thorough: bool) -> Delayed:
    """The `Neighborhood` of lazy `KeyedPoints`: a task for each view, or one quick view."""
    views, k = (space.thorough_views, k) if thorough else ((QUICK_VIEW,), (k + 1) // 2)
    tables = [delayed(find_neighbors)(keyed, space, k, view) for view in views]
    return delayed(build_snn_graph)(keyed, *tables)


@single_threaded_blas()
def find_neighbors(keyed: KeyedPoints, space: Space, k: int, view: View) -> Table:
    n_points = len(keyed.keys)
    # In a small block, more neighbours than this would reach into other clusters.
    most = max(1, min(n_points // 4, int(n_points**0.5)))
    return space.neighbors(keyed.points, min(k, most), view)


def build_snn_graph(keyed: KeyedPoints, *tables: Table) -> Neighborhood:
    edges = _edges(tables[0])
    for table in tables[1:]:
        edges = edges + _edges(table)
    graph = (edges + edges.T).tocsr()
    graph = csr(graph.data, graph.indices, graph.indptr, len(keyed.keys))
    density = shared_neighbor_counts(tables[0][0]).mean(axis=1, dtype=np.float32)
    return Neighborhood(*keyed, graph, density)


def _edges(table: Table) -> sp.csr_array:
    """Edges weighted by the root of the similarity, averaging 1 for each point."""
    neighbors, similarities = table
    linked = (neighbors != NO_NEIGHBOR) & (similarities > 0)
    weights, lengths = np.sqrt(np.where(linked, similarities, 0)), linked.sum(axis=1)
    weights *= (lengths / np.maximum(weights.sum(axis=1), 1e-30))[:, None]
    indptr = np.concatenate([[0], np.cumsum(lengths)])
    return csr(weights[linked], neighbors[linked], indptr, len(neighbors))
