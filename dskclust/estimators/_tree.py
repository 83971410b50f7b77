"""What `DSNN` and `RACHET` share: three levels, lazy labels, cuts and updates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from dask.delayed import Delayed
from sklearn.utils.validation import check_is_fitted

from dskclust._methods import Fit
from dskclust._methods.topics.model import ProfileModel
from dskclust._numeric.levels import LEVELS, Levels
from dskclust._numeric.matrix import Floats, Ints
from dskclust._numeric.rows import unit_rows
from dskclust._parameters import check_choice
from dskclust._runtime import Stage
from dskclust._runtime.matrices import as_row_blocks
from dskclust._store.schema.methods import EstimatorRecord
from dskclust.estimators._base import Clusterer
from dskclust.estimators._input import row_blocks

_PER_ROW = (
    *("labels_", "theme_labels_", "subtopic_labels_", "leaf_labels_"),
    *("confidence_", "core_sample_indices_"),
)


@dataclass(frozen=True)
class Assignments:
    """Lazy ``(leaves, confidence)`` pairs of arrays, one pair for each block of the input."""

    parts: Sequence[Delayed]
    levels: Levels

    def compute(self) -> tuple[Ints, Ints, Floats]:
        """The cluster, the leaf and the confidence of every row, in memory."""
        parts = Stage("gather_labels", "gather labels").gather(self.parts)
        leaves, confidence = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        return self.levels.labels(leaves), leaves, confidence


class TreeClusterer(Clusterer):
    """A clusterer whose model gives each row a leaf, and each leaf a cluster and a theme."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of `X`: a SciPy, NumPy, `sparse` or Dask array."""
        return self._gather(self._fit(X, y))

    def fit_predict(self, X: Any, y: Any = None) -> Ints:
        """Fit, and give `labels_`."""
        return self.fit(X, y).labels_

    def fit_assign(self, X: Any, y: Any = None) -> Assignments:
        """Fit, and return lazy labels as `assign` does. `labels_` is not set, to save memory."""
        return Assignments(self._fit(X, y).parts, self.model_.levels)

    def predict(self, X: Any, *, level: str = "cluster", assign_all: bool = False) -> Ints:
        """Return the id of each row's topic at a `level`: "theme", "cluster" or "subtopic".

        It is -1 if the row is empty or resembles no cluster. With `assign_all`, only empty rows
        get -1.
        """
        check_choice("level", level, LEVELS)
        _, leaves, _ = self.assign(X, assign_all=assign_all).compute()
        return self.model_.levels.labels(leaves, level)

    def assign(self, X: Any, *, assign_all: bool = False) -> Assignments:
        """Label the rows of `X` lazily, for an input whose labels may not fit in memory.

        The result's ``compute()`` gives three arrays: each row's cluster, subtopic and confidence.
        Its `parts` has a Dask delayed object for each block, which gives the last two.
        """
        check_is_fitted(self, "model_")
        parts = self.model_.assign_blocks(row_blocks(X, self, reset=False), assign_all)
        return Assignments(parts, self.model_.levels)

    def update(self, X: Any) -> Self:
        """Add new rows to the clusters, which keep their ids. New clusters get higher ids.

        A matrix of counts may have new columns after the old ones. `labels_` then describes `X`.
        """
        return self._gather(self._update(X))

    def update_assign(self, X: Any) -> Assignments:
        """Add new rows as `update` does, and return their lazy labels as `assign` does."""
        return Assignments(self._update(X).parts, self.model_.levels)

    def cut(self, n_clusters: int | None = None, *, height: float | None = None) -> Ints:
        """Cut the tree into `n_clusters` or at a `height`, and return the fitted rows' labels."""
        check_is_fitted(self, "leaf_labels_")
        sizes = np.bincount(self.leaf_labels_ + 1, minlength=len(self.linkage_matrix_) + 2)[1:]
        return self.model_.levels.cut(sizes, n_clusters, height).labels(self.leaf_labels_)

    @property
    def linkage_matrix_(self) -> Floats:
        """A SciPy linkage over the leaves."""
        if not self.model_.has_tree:
            raise AttributeError("Classic D-SNN builds no tree.")
        return self.model_.levels.linkage

    @property
    def leaf_centroids_(self) -> sp.csr_array:
        """The direction of each leaf's centroid, as a unit vector."""
        if not isinstance(self.model_, ProfileModel):
            raise AttributeError("Only models that compare by cosine have leaf_centroids_.")
        return unit_rows(self.model_.leaf_sums.vectors)

    def to_record(self) -> EstimatorRecord:
        record = super().to_record()
        if "leaf_labels_" in vars(self):
            record["rows"] = {
                "leaves": self.leaf_labels_,
                "confidence": self.confidence_,
                "core_sample_indices": vars(self).get("core_sample_indices_"),
            }
        return record

    @classmethod
    def from_record(cls, record: EstimatorRecord) -> Self:
        estimator = super().from_record(record)
        if rows := record["rows"]:
            estimator._keep_rows(rows["leaves"], rows["confidence"], rows["core_sample_indices"])
        return estimator

    def _update(self, X: Any) -> Fit:
        check_is_fitted(self, "model_")
        fit = self.to_method().update(self.model_, as_row_blocks(X))
        self._adopt(fit.model)
        return fit

    def _adopt(self, model: Any) -> None:
        super()._adopt(model)
        for name in _PER_ROW:
            self.__dict__.pop(name, None)
        self.n_clusters_ = len(np.unique(model.levels.clusters))
        self.stability_ = model.levels.stability("cluster")

    def _gather(self, fit: Fit) -> Self:
        _, leaves, confidence = Assignments(fit.parts, fit.model.levels).compute()
        self._keep_rows(leaves, confidence, fit.core_rows() if fit.core_rows else None)
        return self

    def _keep_rows(self, leaves: Ints, confidence: Floats, core_rows: Ints | None) -> None:
        self.theme_labels_ = self.model_.levels.labels(leaves, "theme")
        self.labels_ = self.model_.levels.labels(leaves)
        self.subtopic_labels_ = self.leaf_labels_ = leaves
        self.confidence_ = confidence
        if core_rows is not None:
            self.core_sample_indices_ = core_rows
