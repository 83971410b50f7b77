"""Repeated bisection of the shared-neighbour graph."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin

from dskclust._methods.baselines.bisection import bisect_repeatedly, shared_neighbor_graph
from dskclust._methods.baselines.kmeans import as_points
from dskclust._methods.baselines.kmeans_tasks import draw
from dskclust._parameters import check_choice, check_count
from dskclust._runtime import Stage
from dskclust._store import Savable
from dskclust.estimators._input import row_blocks, seed_from
from dskclust.estimators.kmeans import check_enough
from dskclust.estimators.neighbors import neighbor_table
from dskclust.neighbors._search import METRICS


class GraphBisection(Savable, ClusterMixin, BaseEstimator):
    """Cut the shared-neighbour graph in two, again and again: the D-SNN paper's "Graph Clust".

    The method is centralised. Exact neighbours come from pairs of blocks, in quadratic time,
    and the graph (not the documents) is held in one process. There is no `predict`.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
    n_neighbors : int, default=30
        The neighbours of each row. Of equally near rows the earlier is taken, so where there
        are such ties the labels can depend on the order of the rows.
    metric : {"cosine", "euclidean"}, default="cosine"
        How neighbours are found.
    random_state : int, RandomState or None, default=0
        Seeds the eigensolver. It matters only where several cuts are equally good.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The cluster of each row; -1 for a row with no neighbour, such as an empty document.

    Examples
    --------
    >>> X = [[4, 1, 0], [5, 1, 0], [6, 1, 0], [7, 1, 0], [0, 1, 4], [0, 1, 5], [0, 1, 6]]
    >>> GraphBisection(2, n_neighbors=2).fit_predict(X).tolist()
    [0, 0, 0, 0, 1, 1, 1]
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        n_neighbors: int = 30,
        metric: str = "cosine",
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.random_state = random_state

    def fit(self, X: Any, y: None = None) -> Self:
        """Cluster the rows of a SciPy, NumPy, `sparse` or Dask array."""
        check_count("n_clusters", self.n_clusters)
        check_count("n_neighbors", self.n_neighbors)
        check_choice("metric", self.metric, METRICS)
        seed, blocks = seed_from(self.random_state), row_blocks(X, self)
        k, spherical = int(self.n_clusters), self.metric == "cosine"
        distinct = draw(blocks.map(as_points, spherical), None, spherical, k, seed)
        (drawn,) = Stage("count distinct rows").compute(distinct)
        check_enough(k, len(drawn.keys), "distinct rows", blocks.n_rows)
        graph = shared_neighbor_graph(neighbor_table(blocks, int(self.n_neighbors), self.metric)[0])
        n_linked = int(np.count_nonzero(np.diff(graph.indptr)))
        check_enough(k, n_linked, "rows that have a neighbour", blocks.n_rows)
        self.labels_ = bisect_repeatedly(graph, k, seed)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
