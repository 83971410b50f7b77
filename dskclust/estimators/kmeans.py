"""k-means|| on blocks of sparse or dense rows."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from dskclust._numeric.matrix import Ints
from dskclust._runtime import Stage
from dskclust.estimators._base import Clusterer
from dskclust.estimators._input import row_blocks


class KMeans(Clusterer):
    """k-means with k-means|| seeding, out of core, and spherical by default.

    Each step is one pass over the blocks. Memory holds a block for each thread, and the centres.
    The labels do not depend on the order of the rows, the blocks or the scheduler.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
    metric : {"cosine", "euclidean"}, default="cosine"
        With "cosine", rows and centres are scaled to unit length, and a row that is empty or
        shares no term with any centre gets the label -1.
    n_init : int, default=1
        The number of starts. The one with the least inertia is kept.
    max_iter : int, default=300
        The most steps of Lloyd's algorithm in one start.
    tol : float, default=1e-3
        Stop when a step moves no more than this share of the rows.
    random_state : int, RandomState or None, default=0
        The seed.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The cluster of each row.
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The centres.
    inertia_ : float
        The sum of the squared distances from each row to its centre, after any scaling.
    n_iter_ : int
        The number of steps taken by the start that was kept.

    Examples
    --------
    >>> X = [[1, 0, 0], [9, 1, 0], [0, 1, 5], [0, 0, 1], [0, 0, 0]]
    >>> labels = KMeans(2).fit_predict(X).tolist()
    >>> labels[0] == labels[1] != labels[2] == labels[3], labels[4]
    (True, -1)
    """

    _name = "kmeans"

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: str = "cosine",
        n_init: int = 1,
        max_iter: int = 300,
        tol: float = 1e-3,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def predict(self, X: Any) -> Ints:
        """The nearest centre of each row."""
        check_is_fitted(self, "model_")
        parts = self.model_.assign_blocks(row_blocks(X, self, reset=False))
        assigned = Stage("assign_centres", "assign to centres").gather(parts)
        return np.concatenate([part.leaves for part in assigned])

    def _adopt(self, model: Any) -> None:
        super()._adopt(model)
        self.labels_, self.cluster_centers_ = model.labels, model.centers
        self.inertia_, self.n_iter_ = model.inertia, model.n_steps
