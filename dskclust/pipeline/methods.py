"""The estimators that the pipeline can run, behind one way of fitting and assigning."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from dask.delayed import Delayed
from sklearn.base import clone

import dskclust
from dskclust._methods.topics.model import Assignment
from dskclust._numeric.matrix import Block, as_block
from dskclust._parameters import check_choice, check_count
from dskclust._runtime.blocks import RowBlocks
from dskclust.estimators._base import TreeClusterer
from dskclust.estimators._input import row_blocks
from dskclust.estimators._refining import Assignments
from dskclust.neighbors._search import METRICS

METHODS = {
    "dsnn": "DSNN",
    "rachet": "RACHET",
    "snn": "SNN",
    "kmeans": "KMeans",
    "bisection": "GraphBisection",
}


def make_estimator(method: Any, options: dict[str, Any], random_state: int | None) -> Any:
    """A checked estimator from a method's name, or a copy of one. None means its own default."""
    options = {name: value for name, value in options.items() if value is not None}
    if isinstance(method, str):
        check_choice("method", method, tuple(METHODS))
        if method in ("kmeans", "bisection") and "n_clusters" not in options:
            raise ValueError(f"The method {method} needs n_clusters.")
        estimator = getattr(dskclust, METHODS[method])()
    elif type(method).__module__.startswith("dskclust.estimators."):
        estimator = clone(method)
    else:
        kind = f"{type(method).__module__}.{type(method).__name__}"
        raise ValueError(
            f"method must be one of {', '.join(METHODS)} or a dskclust estimator, not a {kind}."
        )
    known = estimator.get_params()
    if unknown := [name for name in options if name not in known]:
        kind = type(estimator).__name__
        raise ValueError(f"{kind} has no option {unknown[0]}. It has: {', '.join(known)}.")
    check_count("random_state", random_state, least=0, also=(None,))
    if random_state is not None and "random_state" in known:
        options["random_state"] = random_state
    estimator.set_params(**options)
    _check_early(estimator)
    return estimator


def _check_early(estimator: Any) -> None:
    """`fit` checks again, but only once all text has been read and counted."""
    if isinstance(estimator, TreeClusterer):
        estimator.check_parameters()
        return
    for name, value in estimator.get_params().items():
        if name.startswith(("n_", "min_", "max_")) and value != "auto":
            check_count(name, value)
    check_choice("metric", estimator.metric, METRICS)


def takes_counts(estimator: Any) -> bool:
    """The adaptive variants weight terms themselves. The others are given tf-idf."""
    adaptive = getattr(estimator, "variant", None) == "adaptive"
    return adaptive and getattr(estimator, "metric", "cosine") == "cosine"


def method_title(estimator: Any) -> str:
    variant = getattr(estimator, "variant", None)
    return type(estimator).__name__ + (f", {variant}" if variant else "")


def fit_leaves(estimator: Any, X: Any, blocks: RowBlocks) -> Assignments:
    if isinstance(estimator, TreeClusterer):
        return estimator.fit_assign(X)
    labels = estimator.fit_predict(X)
    return Assignments.of(labels, blocks, np.arange(labels.max() + 1))


def check_can_predict(estimator: Any) -> None:
    if not hasattr(estimator, "predict"):
        kind = type(estimator).__name__
        raise ValueError(f"{kind} cannot label new documents. Fit with dsnn, rachet or kmeans.")


def predict_leaves(
    estimator: Any, X: Any, blocks: RowBlocks, assign_all: bool
) -> Sequence[Delayed]:
    if isinstance(estimator, TreeClusterer):
        return estimator.assign(X, assign_all=assign_all).parts
    return Assignments.of(estimator.predict(X), blocks, np.empty(0, np.int32)).parts


def predict_block(estimator: Any, block: Block, assign_all: bool) -> Assignment:
    """What `predict_leaves` gives for these rows, without a graph where the model allows."""
    if getattr(estimator, "model_", None) is not None:
        return estimator.model_.assign(as_block(block), assign_all)
    (part,) = predict_leaves(estimator, block, row_blocks(block), assign_all)
    return part.compute(scheduler="sync")
