"""Arrow arrays to and from Python and NumPy, through their buffers.

`pyarrow.array`, `pyarrow.scalar` and `to_numpy` all import pandas, which takes longer than
reading most inputs.
"""

import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

TEXT = pa.large_string()


def strings(values: Sequence[str | None]) -> pa.Array:
    """Make an Arrow array of text, with U+FFFD for half an emoji, which UTF-8 cannot hold.

    Examples
    --------
    >>> strings(["fox", None]).to_pylist()
    ['fox', None]
    """
    try:
        if "pandas" in sys.modules:
            # With the import paid for, this is three times as quick.
            return pa.array(values, TEXT)
        encoded = [value.encode() if value else b"" for value in values]
    except UnicodeEncodeError:
        return strings([value and re.sub("[\ud800-\udfff]", "\ufffd", value) for value in values])
    offsets = np.zeros(len(values) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, encoded), np.int64, len(values)), out=offsets[1:])
    valid = _bits([value is not None for value in values]) if None in values else None
    buffers = [valid, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(TEXT, len(values), buffers)


def numbers(values: NDArray[Any], valid: NDArray[np.bool_] | None = None) -> pa.Array:
    """View a 1-D array of numbers in Arrow, with nulls where `valid` is false.

    Examples
    --------
    >>> numbers(np.array([3, 4]), np.array([True, False])).to_pylist()
    [3, None]
    """
    buffers = [None if valid is None else _bits(valid), pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def as_numpy(values: pa.Array, missing: float = 0) -> NDArray[Any]:
    """View Arrow numbers in NumPy, with `missing` for nulls."""
    if values.null_count:
        values = values.fill_null(numbers(np.array([missing])).cast(values.type)[0])
    return np.from_dlpack(values)


def scalar(text: str | None) -> pa.Scalar:
    return strings([text])[0]


def byte_lengths(texts: pa.Array) -> NDArray[np.int64]:
    return as_numpy(pc.binary_length(texts)).astype(np.int64, copy=False)


def decoded(values: pa.Array) -> pa.Array:
    """Undo a dictionary, and give all strings one type."""
    if pa.types.is_dictionary(values.type):
        return decoded(values.dictionary).take(values.indices)
    return values.cast(TEXT) if values.type in (pa.string(), pa.string_view()) else values


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def is_text(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind) or is_list(kind):
        return is_text(kind.value_type)
    return kind in (TEXT, pa.string(), pa.string_view(), pa.binary(), pa.large_binary())


def as_text(values: pa.Array) -> pa.Array:
    """Give valid UTF-8 with no nulls. The items of a list are put one to a line."""
    if is_list(values.type):
        lists = values.cast(pa.large_list(TEXT))
        parts = pa.LargeListArray.from_arrays(lists.offsets, lists.values.fill_null(scalar("")))
        values = pc.binary_join(parts, scalar("\n"))
    text = decoded(values).cast(TEXT)
    # Parquet does not check that its strings are UTF-8, and the tokenizer relies on it.
    text.validate(full=True)
    return text.fill_null(scalar("")) if text.null_count else text


def common_type(types: Iterable[pa.DataType]) -> pa.DataType:
    """A type that holds values of all `types` exactly.

    Examples
    --------
    >>> common_type([pa.int8(), pa.int32()]), common_type([pa.int8(), pa.string()])
    (DataType(int64), DataType(large_string))
    """
    kinds = set(types) - {pa.null()}
    if len(kinds) == 1:
        return kinds.pop()
    if all(pa.types.is_integer(kind) and kind != pa.uint64() for kind in kinds):
        return pa.int64()
    return TEXT


def flat(table: pa.Table) -> pa.Table:
    """Give each field of a struct a column of its own, with a dotted name."""
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table


def _bits(flags: Any) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))
