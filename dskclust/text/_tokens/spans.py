"""Spans of an array, such as the bytes of some words or the tokens of some rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dskclust._numeric.matrix import Ints


def pointers(lengths: NDArray[np.generic] | list[int]) -> NDArray[np.int64]:
    """Where each of some consecutive runs starts, and where the last one stops."""
    indptr = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=indptr[1:], dtype=np.int64)
    return indptr


def ranges(starts: Ints, lengths: Ints) -> NDArray[np.int64]:
    """``arange(start, start + length)`` for each pair, end to end."""
    indptr = pointers(lengths)
    return np.repeat(starts - indptr[:-1], lengths) + np.arange(indptr[-1])


def gathered(
    values: NDArray[Any], starts: Ints, stops: Ints
) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """Some spans of `values` end to end, and their offsets."""
    lengths = (stops - starts).astype(np.int64)
    return values[ranges(starts, lengths)], pointers(lengths)
