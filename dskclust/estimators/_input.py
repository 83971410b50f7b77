"""Checking what users hand to estimators."""

from typing import Any

import numpy as np
from dask import is_dask_collection
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_array, validate_data

from dskclust._numeric.matrix import as_block
from dskclust._runtime import Stage
from dskclust._runtime.blocks import RowBlocks, from_dask_array

_ROWS_PER_BLOCK = 10_000


def row_blocks(X: Any, estimator: Any = None, *, reset: bool = True) -> RowBlocks:
    """Turn SciPy, NumPy, `sparse` or Dask input into row blocks.

    With an `estimator`, also record (`reset`) or check its ``n_features_in_``.
    """
    if is_dask_collection(X):
        X = _checked_dask_array(X)
        if estimator is not None:
            validate_data(estimator, X, reset=reset, skip_check_array=True)
        return from_dask_array(X)
    if hasattr(X, "to_scipy_sparse"):
        X = X.to_scipy_sparse()
    checks = {"accept_sparse": "csr", "dtype": "numeric", "ensure_all_finite": False}
    if estimator is None:
        X = as_block(check_array(X, **checks))
    else:
        X = as_block(validate_data(estimator, X, reset=reset, **checks))
    # Staged blocks keep the graph small, and can be read again when a worker is lost.
    stage = Stage("stage the matrix")
    starts = range(0, X.shape[0], _ROWS_PER_BLOCK)
    parts = [stage.share(X[start : start + _ROWS_PER_BLOCK], str(start)) for start in starts]
    lengths = [min(_ROWS_PER_BLOCK, X.shape[0] - start) for start in starts]
    return RowBlocks(parts, lengths, X.shape[1], not isinstance(X, np.ndarray))


def seed_from(random_state: Any) -> int:
    """One integer from which every task derives its own random numbers."""
    return int(check_random_state(random_state).randint(2**31))


def _checked_dask_array(X: Any) -> Any:
    if hasattr(X, "to_dask_array"):
        X = X.to_dask_array(lengths=True)
    if getattr(X, "ndim", None) != 2:
        raise ValueError("X must be a 2-D array, with one row for each document.")
    if np.isnan(X.shape).any():
        X = X.copy().compute_chunk_sizes()
    if 0 in X.shape:
        raise ValueError(f"X has shape {X.shape}: there is nothing to cluster.")
    return X
