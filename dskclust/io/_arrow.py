"""Arrow's types as documents need them: one type of text, and flat columns."""

import re
from collections.abc import Iterable, Sequence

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
        return pa.array(values, TEXT)
    except UnicodeEncodeError:
        return strings([value and re.sub("[\ud800-\udfff]", "\ufffd", value) for value in values])


def buffers(array: pa.Array) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """The bytes of large strings, and their offsets counted from 0."""
    if not len(array):
        return np.zeros(0, np.uint8), np.zeros(1, np.int64)
    _, offsets, data = array.buffers()
    offsets = np.frombuffer(offsets, np.int64, len(array) + 1, array.offset * 8)
    return np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0]


def byte_lengths(texts: pa.Array | pa.ChunkedArray) -> NDArray[np.int64]:
    return pc.binary_length(texts).to_numpy().astype(np.int64, copy=False)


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
        parts = pa.LargeListArray.from_arrays(lists.offsets, lists.values.fill_null(""))
        values = pc.binary_join(parts, pa.scalar("\n", TEXT))
    text = decoded(values).cast(TEXT)
    # Parquet does not check that its strings are UTF-8, and the tokenizer relies on it.
    text.validate(full=True)
    return text.fill_null("") if text.null_count else text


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
