"""Centralised shared-nearest-neighbour clustering."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning

from dskclust._methods.papers.snn_clusters import Thresholds, snn_clusters
from dskclust._methods.papers.tuning import Auto, choose_n_neighbors, tuned_thresholds
from dskclust._parameters import check_choice, check_count
from dskclust._runtime import Stage
from dskclust._runtime.blocks import RowBlocks
from dskclust._store import Savable
from dskclust.estimators._input import row_blocks
from dskclust.estimators.neighbors import neighbor_table
from dskclust.neighbors._search import METRICS
from dskclust.neighbors._shared import SharedGraph, shared_graph
from dskclust.neighbors._tiles import count_values


class SNN(Savable, ClusterMixin, BaseEstimator):
    """C-SNN: density-based clustering on the number of neighbours that points share.

    Exact neighbours are found on the active Dask scheduler, in time that grows with the square
    of the number of rows. Only the table of neighbours comes back to the client.

    Parameters
    ----------
    n_neighbors : int or "auto", default="auto"
        The paper's k: neighbours of a point, itself left out. "auto" follows from the size and
        density of `X`.
    min_shared : int or "auto", default="auto"
        The paper's Eps: two points are close when they share at least this many neighbours.
        "auto" takes the knee of the sorted k-sim curve (see `dskclust.plot.k_similarity`).
    min_samples : int or "auto", default="auto"
        The paper's MinPts: a core point has at least this many other points close to it.
        "auto" takes the lowest rank whose k-sim curve is convex.
    metric : {"cosine", "euclidean"}, default="cosine"
        How neighbours are found.
    mutual : bool, default=False
        Count only pairs that list each other as neighbours, as Ertöz et al. do.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Close core points share a label, and any other point takes that of its closest core
        point. -1 is noise: a point that is close to no core point.
    core_sample_indices_ : ndarray
        The rows that are core points.
    n_clusters_ : int
    n_neighbors_, min_shared_, min_samples_ : int
        The values used.

    Notes
    -----
    Ties between neighbours or core points go to the earlier row, so row order can matter.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from dskclust import SNN
    >>> X, _ = make_moons(400, noise=0.05, random_state=0)
    >>> SNN(n_neighbors=20, min_shared=8, min_samples=10, metric="euclidean").fit(X).n_clusters_
    2
    """

    def __init__(
        self,
        n_neighbors: Auto = "auto",
        *,
        min_shared: Auto = "auto",
        min_samples: Auto = "auto",
        metric: str = "cosine",
        mutual: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.min_shared = min_shared
        self.min_samples = min_samples
        self.metric = metric
        self.mutual = mutual

    def fit(self, X: Any, y: None = None) -> Self:
        """Cluster the rows of a SciPy, NumPy, `sparse` or Dask array."""
        check_settings(**self.get_params())
        graph = whole_graph(row_blocks(X, self), self.n_neighbors, self.metric, self.mutual)
        thresholds = tuned_thresholds(graph, self.min_shared, self.min_samples)
        self.labels_, is_core = snn_clusters(graph, thresholds)
        self.core_sample_indices_ = np.flatnonzero(is_core)
        self.n_clusters_ = int(self.labels_.max()) + 1
        self.n_neighbors_ = graph.neighbors.shape[1]
        self.min_shared_, self.min_samples_ = thresholds
        if not self.n_clusters_:
            warn_of_no_core_point(self.n_neighbors_, thresholds)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def check_settings(*, metric: str, mutual: bool, **counts: Any) -> None:
    check_choice("metric", metric, METRICS)
    check_choice("mutual", mutual, (False, True))
    for name, value in counts.items():
        check_count(name, value, also=("auto",))


def chosen_n_neighbors(blocks: RowBlocks, n_neighbors: Auto, n_partitions: int = 1) -> int:
    if n_neighbors != "auto":
        return int(n_neighbors)
    n_values = sum(Stage("measure density").compute(*blocks.map(count_values)))
    return choose_n_neighbors(n_values, blocks.n_features, blocks.n_rows / n_partitions)


def whole_graph(blocks: RowBlocks, n_neighbors: Auto, metric: str, mutual: bool) -> SharedGraph:
    neighbors, _ = neighbor_table(blocks, chosen_n_neighbors(blocks, n_neighbors), metric)
    return shared_graph(neighbors, mutual=mutual)


def warn_of_no_core_point(
    n_neighbors: int, thresholds: Thresholds, prefix: str = "", other_fix: str = ""
) -> None:
    warnings.warn(
        f"No point is a core point, so all are noise. Lower {prefix}min_shared "
        f"({thresholds.min_shared}) or {prefix}min_samples ({thresholds.min_samples}), "
        f"or raise n_neighbors ({n_neighbors}){other_fix}.",
        ConvergenceWarning,
        stacklevel=3,
    )
