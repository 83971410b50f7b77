"""Pickles in which arrays of whole numbers take only the bytes that their range needs.

Term counts then take 3 or 4 bytes an entry in place of 8, and come back as they were.
"""

import io
from typing import Any

import cloudpickle
import numpy as np
from numpy.typing import NDArray

_LEAST_SIZE = 512
_CHECKED_FIRST = 32


class _Packer(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if type(value) is not np.ndarray:
            return super().reducer_override(value)
        if value.size < _LEAST_SIZE or not value.flags.c_contiguous:
            return NotImplemented
        return _narrowed(value) or NotImplemented


def dump(value: Any, file: Any) -> None:
    """Write what `pickle.load` reads."""
    _Packer(file, protocol=5).dump(value)


def dumps(value: Any) -> bytes:
    dump(value, file := io.BytesIO())
    return file.getvalue()


def _narrowed(array: NDArray[Any]) -> tuple[Any, ...] | None:
    kind = array.dtype
    if kind.kind not in "iuf" or kind.itemsize < 4:
        return None
    if kind.kind == "f":
        return _narrowed_floats(array)
    low = array.min()
    span = int(array.max()) - int(low)
    if span >> 24:
        return None
    if low:
        array = array - low
    if span >> 16:
        return _widened, (array.astype(np.uint16), (array >> 16).astype(np.uint8), low, kind)
    return _widened, (array.astype(np.min_scalar_type(span)), None, low, kind)


def _narrowed_floats(array: NDArray[Any]) -> tuple[Any, ...] | None:
    start = array.reshape(-1)[:_CHECKED_FIRST]
    if (start != np.floor(start)).any() or not (0 <= array.min() <= (high := array.max()) < 2**16):
        return None
    narrow = array.astype(np.min_scalar_type(int(high)))
    if (narrow != array).any() or np.signbit(array).any():
        return None
    return _widened, (narrow, None, 0, array.dtype)


def _widened(low_bits: NDArray[Any], high_bits: Any, least: Any, kind: Any) -> NDArray[Any]:
    if high_bits is None:
        array = low_bits.astype(kind)
    else:
        array = high_bits.astype(kind)
        array <<= 16
        array |= low_bits
    if least:
        array += least
    return array
