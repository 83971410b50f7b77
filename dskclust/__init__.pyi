# The public names. __init__.py reads this file, and loads each of them on first use.

from . import io as io
from . import metrics, plot
from ._runtime.cluster.private import owner_only
from ._runtime.progress import progress
from .estimators.bisection import GraphBisection
from .estimators.dsnn import DSNN
from .estimators.kmeans import KMeans
from .estimators.neighbors import nearest_neighbors
from .estimators.rachet import RACHET
from .estimators.snn import SNN
from .estimators.transformer import TfidfTransformer
from .estimators.tuning import snn_grid_search
from .estimators.vectorizer import TfidfVectorizer
from .io import read_documents, read_matrix
from .pipeline import Labels, Result, cluster, load
from .pipeline.duplicates.table import duplicates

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
    "duplicates",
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
