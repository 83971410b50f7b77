"""Checking what users hand to estimators, as scikit-learn does."""

from typing import Any

import numpy as np
from dask import is_dask_collection
from dask.delayed import Delayed
from sklearn.utils.validation import validate_data

from dskclust._numeric.matrix import NOISE, Ints
from dskclust._runtime import Stage
from dskclust._runtime.blocks import RowBlocks
from dskclust._runtime.calls import lazy
from dskclust._runtime.matrices import as_row_blocks, checked_dask_array

_MOST_UNUSED = 1000
"""Each unused class number is an empty cluster. More than this many mean that `y` holds codes."""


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


def class_blocks(y: Any, blocks: RowBlocks) -> list[Delayed]:
    """The class of each row, or -1, as a lazy array for each of `blocks`."""
    if y is None:
        raise ValueError("use_y=True requires y to be passed, but the target y is None.")
    if hasattr(y, "to_dask_array"):
        y = y.to_dask_array(lengths=True)
    if not is_dask_collection(y):
        y = np.asarray(y)
    elif np.isnan(y.shape).any():
        y = y.copy().compute_chunk_sizes()
    if y.shape != (blocks.n_rows,):
        raise ValueError(
            f"y must hold one class for each of the {blocks.n_rows} rows of X, with -1 where there "
            f"is none, but its shape is {y.shape}."
        )
    if is_dask_collection(y):
        parts = y.rechunk((tuple(blocks.lengths),)).to_delayed()
    else:
        parts = Stage("stage_classes").put(np.split(_checked_classes(y), blocks.offsets[1:]))
    return [lazy(_checked_classes, part) for part in parts]


def count_classes(parts: list[Delayed]) -> int:
    """One more than the highest class, since class i becomes cluster i."""
    classes = Stage("count_classes", "count the classes").reduce(np.unique, np.union1d, parts)
    n_classes = int(classes.max()) + 1
    if n_classes - np.count_nonzero(classes != NOISE) > _MOST_UNUSED:
        raise ValueError(
            f"y has the class {n_classes - 1}, and each unused number below it would be an empty "
            "cluster. Number the classes from 0, as pandas.factorize does."
        )
    return n_classes


def _checked_classes(values: Any) -> Ints:
    import pandas as pd

    is_text = values.dtype.kind in "OSU" and any(isinstance(v, str | bytes) for v in values)
    numbers = np.full(len(values), np.nan) if is_text else pd.to_numeric(values, errors="coerce")
    is_class = (numbers >= NOISE) & (numbers < 2**31) & (numbers == np.floor(numbers))
    if not is_class.all():
        raise ValueError(
            f"Unknown label type: y holds {values[~is_class].tolist()[0]!r}. It must hold whole "
            "numbers from 0 up, and -1 for a row with no class. pandas.factorize gives those."
        )
    return numbers.astype(np.int32)
