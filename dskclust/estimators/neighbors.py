"""The k nearest neighbours of every row."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dskclust._parameters import check_choice, check_count
from dskclust._runtime.matrices import as_row_blocks
from dskclust.neighbors import METRICS, can_prune, reported
from dskclust.neighbors.tiles import neighbor_table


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
    blocks = as_row_blocks(X)
    if max_terms is not None and not can_prune(blocks.is_sparse, metric):
        raise ValueError(f'max_terms={max_terms} needs sparse X and metric="cosine": leave it out.')
    return reported(neighbor_table(blocks, int(n_neighbors), metric, max_terms), metric)
