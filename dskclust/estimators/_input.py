"""Checking what users hand to estimators, as scikit-learn does."""

from typing import Any

from dask import is_dask_collection
from sklearn.utils.validation import validate_data

from dskclust._runtime.blocks import RowBlocks
from dskclust._runtime.matrices import as_row_blocks, checked_dask_array


def row_blocks(X: Any, estimator: Any, *, reset: bool = True) -> RowBlocks:
    """Row blocks of `X`, whose columns the `estimator` records (`reset`) or checks."""
    if is_dask_collection(X):
        X = checked_dask_array(X)
        validate_data(estimator, X, reset=reset, skip_check_array=True)
        return as_row_blocks(X)
    if hasattr(X, "to_scipy_sparse"):
        X = X.to_scipy_sparse()
    checks = {"accept_sparse": "csr", "dtype": "numeric", "ensure_all_finite": False}
    return as_row_blocks(validate_data(estimator, X, reset=reset, **checks))
