"""Nearest and shared neighbours of rows in memory. `tiles` searches a whole matrix, on Dask."""

from dskclust.neighbors._search import (
    METRICS,
    Table,
    block_neighbors,
    can_prune,
    prepared,
    reported,
)
from dskclust.neighbors._select import NO_NEIGHBOR, Indices
from dskclust.neighbors._shared import SharedGraph, shared_graph, shared_neighbor_counts

__all__ = [
    "METRICS",
    "NO_NEIGHBOR",
    "Indices",
    "SharedGraph",
    "Table",
    "block_neighbors",
    "can_prune",
    "prepared",
    "reported",
    "shared_graph",
    "shared_neighbor_counts",
]
