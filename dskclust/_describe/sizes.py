"""Sizes count documents. They are whole numbers, or sums of shares if the rows are passages."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dskclust._numeric.matrix import Ints

Sizes = NDArray[Any]
"""Documents, as integers, or as floats where each passage counts as its share of one."""

_DIGITS = 3


def sizes_by(groups: Ints, sizes: Sizes, n_groups: int = 0) -> Sizes:
    """The sum for each group, in the type of `sizes`."""
    return np.bincount(groups, sizes, n_groups).astype(np.result_type(sizes, np.int64))


def rounded(sizes: Any) -> Any:
    """Sizes as tables have them. The shares of a whole document come to exactly 1 again."""
    return np.round(sizes, _DIGITS)


def size_in_words(size: float) -> str:
    """A size as a person reads it: 1,204 or 12.5 or 0.04. The report's script does the same."""
    digits = 0 if abs(size) >= 100 else 1 if abs(size) >= 1 else 2
    return f"{round(size, digits):,}".removesuffix(".0")
