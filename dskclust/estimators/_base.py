"""What the clusterers share: validate, call a method, store its model."""

from inspect import signature
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin

from dskclust._methods import Fit, Method, Model, method_from_record, model_from_record
from dskclust._runtime.blocks import RowBlocks
from dskclust._store import Savable
from dskclust._store.schema.methods import EstimatorRecord, MethodRecord
from dskclust.estimators._input import row_blocks


class Clusterer(Savable, ClusterMixin, BaseEstimator):
    """The scikit-learn face of the method that is called `_name`."""

    _name: ClassVar[str]
    _about_y: ClassVar[tuple[str, ...]] = ()
    """The parameters that say what to do with `y`. They are the estimator's, not the method's."""
    model_: Any

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of `X`: a SciPy, NumPy, `sparse` or Dask array."""
        self._fit(X)
        return self

    def to_method(self) -> Method:
        """The checked settings that the parameters stand for."""
        return method_from_record(self.method_record())

    def method_record(self) -> MethodRecord:
        """The parameters of dskclust's own class: a user's subclass may have more, or fix some."""
        own = next(kind for kind in type(self).__mro__ if "_name" in vars(kind))
        names = [name for name in signature(own).parameters if name not in self._about_y]
        return {"name": self._name, "parameters": {name: getattr(self, name) for name in names}}

    def with_fit(self, method: Method, model: Model) -> Self:
        """Become the estimator that would have fitted `model` by `method`."""
        for name in self.method_record()["parameters"].keys() & vars(method).keys():
            setattr(self, name, vars(method)[name])
        self._adopt(model)
        return self

    def to_record(self) -> EstimatorRecord:
        fitted, method = vars(self), self.method_record()
        method["parameters"] |= {name: getattr(self, name) for name in self._about_y}
        return {
            "method": method,
            "model": self.model_.to_record() if "model_" in fitted else None,
            "rows": None,
            "feature_names": list(fitted.get("feature_names_in_", [])) or None,
        }

    @classmethod
    def from_record(cls, record: EstimatorRecord) -> Self:
        estimator = cls(**record["method"]["parameters"])
        if record["model"] is not None:
            estimator._adopt(model_from_record(record["model"]))
        if record["feature_names"] is not None:
            estimator.feature_names_in_ = np.array(record["feature_names"], dtype=object)
        return estimator

    def _fit(self, X: Any, y: Any = None) -> Fit:
        fit = self._learn(self.to_method(), row_blocks(X, self), y)
        self._adopt(fit.model)
        return fit

    def _learn(self, method: Method, blocks: RowBlocks, y: Any) -> Fit:
        return method.fit(blocks)

    def _adopt(self, model: Any) -> None:
        self.model_, self.n_features_in_ = model, model.n_features

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
