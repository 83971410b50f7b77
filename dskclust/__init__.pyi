# The names that __init__.py loads lazily, for type checkers and editors.

from dskclust import io as io
from dskclust import metrics, plot
from dskclust._runtime.private import owner_only
from dskclust._runtime.progress import progress
from dskclust.estimators.bisection import GraphBisection
from dskclust.estimators.dsnn import DSNN
from dskclust.estimators.kmeans import KMeans
from dskclust.estimators.neighbors import nearest_neighbors
from dskclust.estimators.rachet import RACHET
from dskclust.estimators.snn import SNN
from dskclust.estimators.transformer import TfidfTransformer
from dskclust.estimators.tuning import snn_grid_search
from dskclust.estimators.vectorizer import TfidfVectorizer
from dskclust.io import read_documents, read_matrix
from dskclust.pipeline import Labels, Result, cluster, load

__version__: str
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
    "owner_only",
    "plot",
    "progress",
    "read_documents",
    "read_matrix",
    "snn_grid_search",
]
