"""From documents to described clusters in one call, and what can be done with the result."""

from dskclust.pipeline.fitting import cluster
from dskclust.pipeline.labelling.labels import Labels
from dskclust.pipeline.loading import load
from dskclust.pipeline.result import Result

__all__ = ["Labels", "Result", "cluster", "load"]
