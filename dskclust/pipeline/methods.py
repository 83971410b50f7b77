"""From what a user gives as ``method=`` to a `Method`, and from a fit back to an estimator."""

from typing import Any

import dskclust
from dskclust._methods import ESTIMATORS, Method, Model, build_method
from dskclust._parameters import check_count, option

_UNSEEDED = ("snn",)
_NEED_A_COUNT = ("kmeans", "bisection")


def make_method(method: Any, options: dict[str, Any], random_state: int | None) -> Method:
    """Checked settings from a method's name or an estimator. An option of None is not given."""
    options = {name: value for name, value in options.items() if value is not None}
    check_count("random_state", random_state, least=0, also=(None,))
    if method in _NEED_A_COUNT and "n_clusters" not in options:
        raise ValueError(f"The method {method} needs {option('n_clusters')}.")
    name, parameters = (method, {}) if isinstance(method, str) else _named(method)
    if random_state is not None and name not in _UNSEEDED:
        options["random_state"] = random_state
    return build_method(name, parameters | options)


def _named(estimator: Any) -> tuple[str, dict[str, Any]]:
    from dskclust.estimators._base import Clusterer

    if not isinstance(estimator, Clusterer):
        kind = f"{type(estimator).__module__}.{type(estimator).__name__}"
        raise ValueError(
            f"method must be one of {', '.join(ESTIMATORS)} or a dskclust estimator, not a {kind}."
        )
    record = estimator.method_record()
    return record["name"], record["parameters"]


def as_estimator(method: Method, model: Model, like: Any = None) -> Any:
    """The fitted estimator. If the user gave one, it is a copy of that, subclass and all."""
    from sklearn.base import clone

    if like is None or isinstance(like, str):
        return getattr(dskclust, ESTIMATORS[method.name])().with_fit(method, model)
    return clone(like).with_fit(method, model)
