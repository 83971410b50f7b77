"""Cluster text collections too large for memory, on Dask."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that `dskclust --help` waits for neither Dask nor scikit-learn.
_HOMES = {
    "DSNN": "estimators.dsnn",
    "GraphBisection": "estimators.bisection",
    "KMeans": "estimators.kmeans",
    "Labels": "pipeline",
    "RACHET": "estimators.rachet",
    "Result": "pipeline",
    "SNN": "estimators.snn",
    "TfidfTransformer": "estimators.transformer",
    "TfidfVectorizer": "estimators.vectorizer",
    "cluster": "pipeline",
    "load": "pipeline",
    "nearest_neighbors": "estimators.neighbors",
    "owner_only": "_runtime.private",
    "progress": "_runtime.progress",
    "read_documents": "io",
    "read_matrix": "io",
    "snn_grid_search": "estimators.tuning",
}
_MODULES = ("io", "metrics", "plot")
__all__ = [*_HOMES, "metrics", "plot"]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
