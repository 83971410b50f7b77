"""Repeated bisection of the shared-neighbour graph."""

from typing import Any

from dskclust.estimators._base import Clusterer


class GraphBisection(Clusterer):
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

    _name = "bisection"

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

    def _adopt(self, model: Any) -> None:
        super()._adopt(model)
        self.labels_ = model.labels
