"""What `DSNN` and `RACHET` share: assigning, cutting the tree, updating."""

from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from dskclust._methods.topics.model import Model, clusters_of
from dskclust._numeric import tree
from dskclust._numeric.levels import by_size
from dskclust._numeric.matrix import Floats, Ints
from dskclust._numeric.rows import unit_rows
from dskclust._parameters import check_choice, check_count, check_positive
from dskclust._runtime.blocks import RowBlocks
from dskclust._store import Savable
from dskclust.estimators._adaptive import Fit
from dskclust.estimators._input import row_blocks, seed_from
from dskclust.estimators._partitions import PartitionSettings
from dskclust.estimators._refining import Assignments, assign_lazily
from dskclust.estimators._updating import update_model

_NEIGHBORS = 30
_PER_ROW = ("labels_", "leaf_labels_", "confidence_", "core_sample_indices_")


class TreeClusterer(Savable, ClusterMixin, BaseEstimator):
    """A clusterer whose model gives each row a leaf, and each leaf a cluster."""

    n_clusters: int | None
    granularity: float
    variant: str
    n_partitions: int | str
    n_neighbors: int | str
    shuffle: bool
    random_state: Any
    model_: Any

    def fit(self, X: Any, y: None = None) -> Self:
        """Cluster the rows of `X`: a SciPy, NumPy, `sparse` or Dask array."""
        return self._gather(self._fit(X))

    def fit_assign(self, X: Any) -> Assignments:
        """Fit without holding anything per row: `labels_` is not set, and the labels stay lazy."""
        return self._fit(X).assignments

    def predict(self, X: Any, *, assign_all: bool = False) -> Ints:
        """The cluster of each row; -1 if it is empty or, unless `assign_all`, resembles none."""
        return self.assign(X, assign_all=assign_all).compute()[0]

    def assign(self, X: Any, *, assign_all: bool = False) -> Assignments:
        """Like `predict`, but lazy, block by block, and with a confidence."""
        check_is_fitted(self, "model_")
        parts = assign_lazily(row_blocks(X, self, reset=False), self.model_, assign_all)
        return Assignments(parts, self.model_.leaf_clusters)

    def update(self, X: Any) -> Self:
        """Add new rows. Clusters keep their ids, and new topics get higher ones.

        A matrix of counts may have gained columns at its right. `labels_` becomes that of `X`.
        """
        return self._gather(self._update(X))

    def update_assign(self, X: Any) -> Assignments:
        """To `update` what `fit_assign` is to `fit`."""
        return self._update(X).assignments

    def cut(self, n_clusters: int | None = None, *, height: float | None = None) -> Ints:
        """The fitted rows' labels at another level of the tree, numbered by size."""
        check_is_fitted(self, "leaf_labels_")
        sizes = np.bincount(self.leaf_labels_ + 1, minlength=len(self.linkage_matrix_) + 2)[1:]
        leaf_clusters = tree.cut(self.linkage_matrix_, n_clusters=n_clusters, height=height)
        return clusters_of(self.leaf_labels_, by_size(leaf_clusters, sizes))

    @property
    def linkage_matrix_(self) -> Floats:
        """A SciPy linkage over the leaves."""
        return self.model_.linkage

    @property
    def leaf_centroids_(self) -> sp.csr_array:
        """The direction of each leaf's centroid, as a unit vector."""
        if not isinstance(self.model_, Model):
            raise AttributeError("Only models that compare by cosine have leaf_centroids_.")
        return unit_rows(self.model_.sums.vectors)

    @property
    def _method(self) -> str:
        return "average"

    def _fit_blocks(self, blocks: RowBlocks) -> Fit:
        raise NotImplementedError

    def check_parameters(self) -> None:
        """Raise the `ValueError` that `fit` would for a bad parameter, without any data."""
        check_choice("variant", self.variant, ("adaptive", "classic"))
        check_count("n_clusters", self.n_clusters, also=(None,))
        check_count("n_partitions", self.n_partitions, also=("auto",))
        check_count("n_neighbors", self.n_neighbors, also=("auto",))
        check_positive("granularity", self.granularity)
        check_choice("shuffle", self.shuffle, (True, False))
        if self.n_clusters is not None and self.granularity != 1:
            raise ValueError("Give n_clusters or granularity, not both: each sets the count.")

    def _settings(self) -> PartitionSettings:
        k = _NEIGHBORS if self.n_neighbors == "auto" else int(self.n_neighbors)
        return PartitionSettings(self.n_partitions, k, self.shuffle, seed_from(self.random_state))

    def _fit(self, X: Any) -> Fit:
        self.check_parameters()
        return self._adopt(self._fit_blocks(row_blocks(X, self)))

    def _update(self, X: Any) -> Fit:
        check_is_fitted(self, "model_")
        if self.variant != "adaptive" or not isinstance(self.model_, Model):
            raise ValueError("Only the adaptive variant with the cosine metric can be updated.")
        blocks, weighting = row_blocks(X), self.model_.weighting
        may_grow = weighting.terms and not len(weighting.idf)
        if blocks.n_features < self.n_features_in_ or (
            blocks.n_features > self.n_features_in_ and not may_grow
        ):
            raise ValueError(
                f"X has {blocks.n_features} features, but the model has {self.n_features_in_}."
            )
        fit = update_model(self.model_, blocks, self._settings(), self._method)
        self.n_features_in_: int = blocks.n_features
        return self._adopt(fit)

    def _adopt(self, fit: Fit) -> Fit:
        for name in _PER_ROW:
            self.__dict__.pop(name, None)
        self.model_ = fit.model
        self.n_clusters_ = int(fit.assignments.leaf_clusters.max(initial=-1)) + 1
        return fit

    def _gather(self, fit: Fit) -> Self:
        self.labels_, self.leaf_labels_, self.confidence_ = fit.assignments.compute()
        if fit.core_rows is not None:
            self.core_sample_indices_ = fit.core_rows()
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
