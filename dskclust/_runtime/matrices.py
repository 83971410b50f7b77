"""From the matrices that users hand in to row blocks."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from dask import is_dask_collection
from dask.task_spec import TaskRef

from dskclust._numeric.matrix import as_block
from dskclust._runtime.blocks import RowBlocks
from dskclust._runtime.calls import lazy
from dskclust._runtime.stage import Stage

_ROWS_PER_BLOCK = 10_000


def as_row_blocks(X: Any) -> RowBlocks:
    """Turn a SciPy, NumPy, `sparse` or Dask matrix into row blocks."""
    if is_dask_collection(X):
        return _from_dask_array(checked_dask_array(X))
    if not (sp.issparse(X) or hasattr(X, "to_scipy_sparse")):
        X = np.asarray(X)
    _check_shape(X.shape)
    if X.dtype.kind not in "biufO":
        raise ValueError(f"X must hold real numbers, not {X.dtype}.")
    X = as_block(X)
    blocks = [X[start : start + _ROWS_PER_BLOCK] for start in range(0, X.shape[0], _ROWS_PER_BLOCK)]
    lengths = [block.shape[0] for block in blocks]
    return RowBlocks(Stage("stage_matrix").put(blocks), lengths, X.shape[1], sp.issparse(X))


def _from_dask_array(array: Any) -> RowBlocks:
    array = array.rechunk({1: -1})
    # Optimizing the graph would drop its annotations and futures, which say where blocks lie.
    is_placed = any(
        layer.annotations
        or (layer.is_materialized() and any(isinstance(task, TaskRef) for task in layer.values()))
        for layer in array.__dask_graph__().layers.values()
    )
    parts = [lazy(as_block, part) for part in array.to_delayed(not is_placed).ravel()]
    is_sparse = not isinstance(array._meta, np.ndarray)
    return RowBlocks(parts, array.chunks[0], array.shape[1], is_sparse)


def checked_dask_array(X: Any) -> Any:
    """A Dask array or DataFrame as a 2-D array with known chunks."""
    if hasattr(X, "to_dask_array"):
        X = X.to_dask_array(lengths=True)
    if np.isnan(getattr(X, "shape", ())).any():
        X = X.copy().compute_chunk_sizes()
    _check_shape(getattr(X, "shape", ()))
    return X


def _check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise ValueError("X must be a 2-D array, with one row for each document.")
    if 0 in shape:
        raise ValueError(f"X has shape {shape}: there is nothing to cluster.")
