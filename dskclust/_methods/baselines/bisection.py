"""Repeated bisection of the shared-neighbour graph: the D-SNN paper's "Graph Clust"."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dskclust._methods.baselines.centers import as_points
from dskclust._methods.baselines.cuts import bisect_repeatedly, shared_neighbor_graph
from dskclust._methods.baselines.passes import draw
from dskclust._methods.method import Fit, MetricMethod, check_enough, seed_from
from dskclust._methods.model import Model, flat_levels
from dskclust._numeric.matrix import Ints
from dskclust._parameters import check_count
from dskclust._runtime.blocks import RowBlocks
from dskclust.neighbors.tiles import neighbor_table


@dataclass(frozen=True, kw_only=True)
class Bisection(MetricMethod):
    name = "bisection"
    title = "GraphBisection"

    n_clusters: int = 8
    n_neighbors: int = 30
    random_state: Any = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("n_clusters", self.n_clusters)
        check_count("n_neighbors", self.n_neighbors)

    def fit(self, blocks: RowBlocks) -> Fit:
        seed = seed_from(self.random_state)
        k, spherical = int(self.n_clusters), self.metric == "cosine"
        distinct = draw(blocks.map(as_points, spherical), None, spherical, k, seed)
        check_enough(k, distinct.shape[0], "distinct rows", blocks.n_rows)
        graph = shared_neighbor_graph(neighbor_table(blocks, int(self.n_neighbors), self.metric)[0])
        n_linked = int(np.count_nonzero(np.diff(graph.indptr)))
        check_enough(k, n_linked, "rows that have a neighbour", blocks.n_rows)
        labels = bisect_repeatedly(graph, k, seed)
        model = BisectionModel(flat_levels(k), blocks.n_features, labels)
        return Fit.of_leaves(model, labels, blocks)


@dataclass(frozen=True, eq=False)
class BisectionModel(Model):
    """The labels of the fitted rows, and nothing to label others by."""

    kind = "bisection"
    has_tree = can_predict = False

    labels: Ints
