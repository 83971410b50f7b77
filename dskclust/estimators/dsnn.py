"""Distributed shared-nearest-neighbour clustering."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from dskclust._parameters import check_choice, check_count, check_positive
from dskclust._runtime.blocks import RowBlocks
from dskclust.estimators._adaptive import Fit, fit_dsnn
from dskclust.estimators._base import TreeClusterer
from dskclust.estimators._input import row_blocks
from dskclust.estimators._refining import Assignments
from dskclust.neighbors._search import METRICS

_CLASSIC_ONLY = {
    "min_shared": "auto",
    "min_samples": "auto",
    "master_min_shared": "auto",
    "master_min_samples": "auto",
    "sample_fraction": 0.3,
    "mutual": False,
}


class DSNN(TreeClusterer):
    """Cluster rows by their neighbour graphs, partition by partition.

    Parameters
    ----------
    n_clusters : int, optional
        Return exactly this many clusters. By default the number is found.
    granularity : float, default 1
        Multiplies the number found: 2 gives twice as many clusters, 0.5 half.
    variant : {"adaptive", "classic"}, default "adaptive"
        "classic" is the algorithm of Zamora et al. (2019) as written. Its labels depend on the
        order of the rows, `predict` may differ from `labels_`, and it has no tree.
    metric : {"cosine", "euclidean"}, default "cosine"
    n_partitions : int or "auto", default "auto"
    n_neighbors : int or "auto", default "auto"
    min_shared, min_samples, master_min_shared, master_min_samples : int or "auto"
        Classic only: the paper's Eps and MinPts, for the workers and for the master.
    sample_fraction : float, default 0.3
        Classic only: the share of core points sent to the master.
    mutual : bool, default False
        Classic only: count only pairs that list each other as neighbours.
    shuffle : bool, default True
        If false, the blocks of `X` are the partitions, and the labels depend on them.
    random_state : int, RandomState or None, default 0

    Attributes
    ----------
    labels_ : ndarray of int
        Each row's cluster, numbered by size. -1 is a row that is empty or resembles no cluster.
    confidence_ : ndarray of float
        From 0 to 1: how far a row's cluster leads the runner-up.
    n_clusters_ : int
    core_sample_indices_ : ndarray of int
    linkage_matrix_, leaf_labels_ : ndarray
        A SciPy linkage over the clusters, and each row's leaf in it.
    classic_ : ClassicFit
        Classic only: the parameters chosen, and the master's sample with its labels.

    Examples
    --------
    >>> import dskclust as dc
    >>> counts = [[3, 1, 0, 0], [2, 2, 0, 0], [1, 3, 0, 0], [0, 0, 1, 2], [0, 0, 3, 1]]
    >>> dc.DSNN(n_clusters=2).fit_predict(counts).tolist()
    [0, 0, 0, 1, 1]
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        granularity: float = 1.0,
        variant: str = "adaptive",
        metric: str = "cosine",
        n_partitions: int | str = "auto",
        n_neighbors: int | str = "auto",
        min_shared: int | str = "auto",
        min_samples: int | str = "auto",
        master_min_shared: int | str = "auto",
        master_min_samples: int | str = "auto",
        sample_fraction: float = 0.3,
        mutual: bool = False,
        shuffle: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.granularity = granularity
        self.variant = variant
        self.metric = metric
        self.n_partitions = n_partitions
        self.n_neighbors = n_neighbors
        self.min_shared = min_shared
        self.min_samples = min_samples
        self.master_min_shared = master_min_shared
        self.master_min_samples = master_min_samples
        self.sample_fraction = sample_fraction
        self.mutual = mutual
        self.shuffle = shuffle
        self.random_state = random_state

    def assign(self, X: Any, *, assign_all: bool = False) -> Assignments:
        if self.variant == "adaptive":
            return super().assign(X, assign_all=assign_all)
        from dskclust.estimators._classic_dsnn import predict_classic

        check_is_fitted(self, "classic_")
        if assign_all:
            raise ValueError('assign_all needs variant="adaptive": the paper always leaves noise.')
        blocks = row_blocks(X, self, reset=False)
        labels = predict_classic(blocks, self.classic_.model)
        return Assignments.of(labels, blocks, np.arange(self.n_clusters_))

    def check_parameters(self) -> None:
        super().check_parameters()
        check_choice("metric", self.metric, METRICS)
        check_positive("sample_fraction", self.sample_fraction, most=1)
        for name, default in _CLASSIC_ONLY.items():
            if default == "auto":
                check_count(name, getattr(self, name), also=("auto",))
            if self.variant == "adaptive" and getattr(self, name) != default:
                raise ValueError(f'{name} has a meaning only with variant="classic".')
        if self.variant == "classic" and (self.n_clusters is not None or self.granularity != 1):
            raise ValueError('n_clusters and granularity need variant="adaptive".')

    def _fit_blocks(self, blocks: RowBlocks) -> Fit:
        if self.variant == "classic":
            return self._fit_classic(blocks)
        if self.metric == "euclidean":
            from dskclust.estimators._shapes import fit_shapes

            return fit_shapes(blocks, self._settings(), self.n_clusters, self.granularity)
        return fit_dsnn(blocks, self._settings(), self.n_clusters, self.granularity)

    def _fit_classic(self, blocks: RowBlocks) -> Fit:
        from dskclust.estimators._classic_dsnn import fit_classic

        names = [*_CLASSIC_ONLY, "n_partitions", "n_neighbors", "metric", "shuffle"]
        options = {name: getattr(self, name) for name in names}
        self.classic_ = fit = fit_classic(blocks, seed=self._settings().seed, **options)
        clusters = np.arange(fit.model.core_labels.max(initial=-1) + 1)
        return Fit(
            None, Assignments.of(fit.labels, blocks, clusters), lambda: fit.core_sample_indices
        )
