"""The k nearest neighbours of every row."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dskclust._parameters import check_choice, check_count
from dskclust._runtime import Stage
from dskclust._runtime.blocks import RowBlocks
from dskclust.estimators._input import row_blocks
from dskclust.neighbors import _tiles as tasks
from dskclust.neighbors._search import METRICS, Table, can_prune, reported, uses_tree

# The largest tile's accumulator still fits a core's first-level cache.
_SMALLEST_TILE, _LARGEST_TILE = 1024, 10_000
_TREE_TILE = 250_000


def nearest_neighbors(
    X: Any, n_neighbors: int = 30, *, metric: str = "cosine", max_terms: int | None = None
) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Find each row's nearest other rows, exactly unless `max_terms` is given.

    Pairs of row blocks are compared in parallel on the active Dask scheduler. Time grows with
    the square of the number of rows; no n x n matrix is built.

    Parameters
    ----------
    X : SciPy, NumPy, sparse or Dask array of shape (n_rows, n_features)
        Rows need not have unit length.
    n_neighbors : int, default=30
        Neighbours for each row, the row itself left out.
    metric : {"cosine", "euclidean"}, default="cosine"
        Under the cosine, a row of zeros has no neighbours, and sparse rows are neighbours only
        if their cosine is above 0.
    max_terms : int, optional
        Search faster, for sparse rows and the cosine: count a row's rare terms, but only this
        many of those found in over 1% of the rows. Some neighbours are missed, and the
        similarities cover the counted terms alone.

    Returns
    -------
    indices : ndarray of shape (n_rows, n_neighbors)
        Nearest first, with ties by lower index. Rows with too few neighbours are padded with -1.
    similarities : ndarray of shape (n_rows, n_neighbors)
        Cosines, padded with 0; or Euclidean distances, padded with infinity.

    Examples
    --------
    >>> from dskclust import nearest_neighbors
    >>> indices, distances = nearest_neighbors([[0, 0], [3, 4], [3, 5]], 1, metric="euclidean")
    >>> indices.ravel().tolist(), distances.ravel().tolist()
    ([1, 2, 1], [5.0, 1.0, 1.0])
    """
    check_count("n_neighbors", n_neighbors)
    check_choice("metric", metric, METRICS)
    check_count("max_terms", max_terms, also=(None,))
    blocks = row_blocks(X)
    if max_terms is not None and not can_prune(blocks.is_sparse, metric):
        raise ValueError(f'max_terms={max_terms} needs sparse X and metric="cosine": leave it out.')
    return reported(neighbor_table(blocks, int(n_neighbors), metric, max_terms), metric)


def neighbor_table(blocks: RowBlocks, k: int, metric: str, max_terms: int | None = None) -> Table:
    shares = None
    if max_terms is not None:
        stage = Stage("count terms")
        (frequencies,) = stage.compute(tasks.term_frequencies(blocks))
        shares = stage.share(frequencies / blocks.n_rows)
    edges = _tile_edges(blocks, metric)
    slots, _ = Stage("cut tiles").store(tasks.tiles(blocks, edges, metric, shares, max_terms))
    tables = tasks.neighbor_tables([slot.load for slot in slots], edges, k, metric)
    indices, scores = zip(*Stage("find neighbours").compute(*tables), strict=True)
    return np.concatenate(indices), np.concatenate(scores)


def _tile_edges(blocks: RowBlocks, metric: str) -> list[int]:
    """Tiles follow from the shape alone, so rounding never depends on chunks or workers."""
    size = min(max(-(-blocks.n_rows // 4), _SMALLEST_TILE), _LARGEST_TILE)
    if uses_tree(blocks.is_sparse, blocks.n_features, metric):
        size = _TREE_TILE
    return np.linspace(0, blocks.n_rows, -(-blocks.n_rows // size) + 1).astype(int).tolist()
