"""From the matrices that users hand in to row blocks."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from dask import is_dask_collection

from dskclust._numeric.matrix import as_block
from dskclust._runtime.blocks import RowBlocks, from_dask_array
from dskclust._runtime.stage import Stage

_ROWS_PER_BLOCK = 10_000


def as_row_blocks(X: Any) -> RowBlocks:
    """Turn a SciPy, NumPy, `sparse` or Dask matrix into row blocks."""
    if is_dask_collection(X):
        return from_dask_array(checked_dask_array(X))
    if not (sp.issparse(X) or hasattr(X, "to_scipy_sparse")):
        X = np.asarray(X)
    _check_shape(X.shape)
    if X.dtype.kind not in "biufO":
        raise ValueError(f"X must hold real numbers, not {X.dtype}.")
    X = as_block(X)
    # Staged blocks keep the graph small, and can be read again when a worker is lost.
    stage = Stage("stage_matrix", "stage the matrix")
    starts = range(0, X.shape[0], _ROWS_PER_BLOCK)
    parts = [stage.share(X[start : start + _ROWS_PER_BLOCK], str(start)) for start in starts]
    lengths = [min(_ROWS_PER_BLOCK, X.shape[0] - start) for start in starts]
    return RowBlocks(parts, lengths, X.shape[1], sp.issparse(X))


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
