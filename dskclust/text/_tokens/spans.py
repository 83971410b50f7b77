"""Copying and replacing spans of an array: the bytes of some words, or the tokens of some rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dskclust._numeric.jit import lean_kernel
from dskclust._numeric.matrix import Ints
from dskclust.text._tokens.scan import Bytes, read_only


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
    offsets = pointers(stops - starts)
    result = np.empty(offsets[-1], values.dtype)
    _copy(values, starts, stops, result, offsets[:-1])
    return result, offsets


def spliced(
    values: NDArray[Any], starts: Ints, stops: Ints, new: NDArray[Any], offsets: NDArray[np.int64]
) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """Put ``new[offsets[i] : offsets[i + 1]]`` in place of span `i`, of spans that are in order.

    Also give how far the values before each span have moved, and then those after the last.
    """
    growth = offsets - pointers(stops - starts)
    result = np.empty(len(values) + growth[-1], values.dtype)
    kept = np.append(0, stops)
    _copy(values, kept, np.append(starts, len(values)), result, kept + growth)
    _copy(new, offsets[:-1], offsets[1:], result, starts + growth[:-1])
    return result, growth


def _copy(
    source: NDArray[Any], starts: Ints, stops: Ints, target: NDArray[Any], places: Ints
) -> None:
    """Copy each span of `source` to its place in `target`, as bytes: one kernel serves all."""
    in_bytes = (
        each.astype(np.uint64) * np.uint64(source.itemsize) for each in (starts, stops, places)
    )
    _copy_bytes(read_only(source.view(np.uint8)), target.view(np.uint8), *in_bytes)


@lean_kernel
def _copy_bytes(source: Bytes, target: Bytes, starts: Ints, stops: Ints, places: Ints) -> None:
    for span in range(len(starts)):
        start, place = starts[span], places[span]
        for i in range(stops[span] - start):
            target[place + i] = source[start + i]
