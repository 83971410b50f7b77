"""Cluster text collections too large for memory, on Dask."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"
__all__ = [
    "DSNN",
    "RACHET",
    "SNN",
    "GraphBisection",
    "KMeans",
    "Labels",
    "Result",
    "TfidfTransformer",
    "TfidfVectorizer",
    "cluster",
    "load",
    "metrics",
    "nearest_neighbors",
    "plot",
    "progress",
    "read_documents",
    "read_matrix",
]

# Names load on first use, so that `dskclust --help` waits for neither Dask nor scikit-learn.
_HOMES = {
    "DSNN": "estimators.dsnn",
    "GraphBisection": "estimators.bisection",
    "KMeans": "estimators.kmeans",
    "Labels": "pipeline",
    "RACHET": "estimators.rachet",
    "Result": "pipeline",
    "SNN": "estimators.snn",
    "TfidfTransformer": "text",
    "TfidfVectorizer": "text",
    "cluster": "pipeline",
    "load": "pipeline",
    "nearest_neighbors": "estimators.neighbors",
    "progress": "_stages.progress",
    "read_documents": "io",
    "read_matrix": "io",
}

if TYPE_CHECKING:
    from dskclust import io as io
    from dskclust import metrics, plot
    from dskclust._stages.progress import progress
    from dskclust.estimators.bisection import GraphBisection
    from dskclust.estimators.dsnn import DSNN
    from dskclust.estimators.kmeans import KMeans
    from dskclust.estimators.neighbors import nearest_neighbors
    from dskclust.estimators.rachet import RACHET
    from dskclust.estimators.snn import SNN
    from dskclust.io import read_documents, read_matrix
    from dskclust.pipeline import Labels, Result, cluster, load
    from dskclust.text import TfidfTransformer, TfidfVectorizer
else:
    # Hidden from type checkers, which would otherwise accept any misspelt name.
    def __getattr__(name: str) -> Any:
        if name in ("io", "metrics", "plot"):
            return import_module(f"{__name__}.{name}")
        if name in _HOMES:
            return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
