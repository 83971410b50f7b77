"""Centralised shared-nearest-neighbour clustering."""

from typing import Any

from dskclust._methods.papers.tuning import Auto
from dskclust.estimators._base import Clusterer


class SNN(Clusterer):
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

    _name = "snn"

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

    def _adopt(self, model: Any) -> None:
        super()._adopt(model)
        self.labels_, self.core_sample_indices_ = model.labels, model.core_sample_indices
        self.n_clusters_, self.n_neighbors_ = model.levels.n_leaves, model.n_neighbors
        self.min_shared_, self.min_samples_ = model.min_shared, model.min_samples
