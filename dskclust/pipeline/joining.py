"""Joining Parquet files of one schema into one, without decoding them.

A file is a magic word, row groups, and a footer that says where each group lies. So the groups are
copied as they are, and only the footers are read: they are in Thrift's compact protocol, and Arrow
has no way to change an offset in one.
"""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Struct = dict[int, tuple[int, Any]]
"""The type and the value of each field, by its number in Parquet's schema."""

_MAGIC = b"PAR1"
_TRUE, _FALSE, _I16, _I32, _I64, _BINARY, _LIST, _STRUCT = 1, 2, 4, 5, 6, 8, 9, 12
_N_ROWS, _ROW_GROUPS = 3, 4
_COLUMNS, _GROUP_OFFSETS, _ORDINAL = 1, (5,), 7
_DETAILS, _CHUNK_OFFSETS = 3, (2, 4, 6)
_PAGE_OFFSETS = 9, 10, 11, 14


def join_parquet(files: Iterable[bytes], path: Path) -> None:
    """The result has the first file's metadata. None may have a page index."""
    footers: list[Struct] = []
    with path.open("wb") as joined:
        joined.write(_MAGIC)
        for data in files:
            end = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
            footers.append(_read(io.BytesIO(data[end:]), _STRUCT))
            for group in _items(footers[-1], _ROW_GROUPS):
                _move(group, joined.tell() - len(_MAGIC))
            joined.write(memoryview(data)[len(_MAGIC) : end])
        groups = [group for footer in footers for group in _items(footer, _ROW_GROUPS)]
        n_rows = sum(footer[_N_ROWS][1] for footer in footers)
        whole = {_N_ROWS: (_I64, n_rows), _ROW_GROUPS: (_LIST, (_STRUCT, groups))}
        size = joined.write(_written(footers[0] | whole, _STRUCT))
        joined.write(size.to_bytes(4, "little") + _MAGIC)


def _move(group: Struct, distance: int) -> None:
    group.pop(_ORDINAL, None)
    places: list[tuple[Struct, tuple[int, ...]]] = [(group, _GROUP_OFFSETS)]
    for chunk in _items(group, _COLUMNS):
        places += [(chunk, _CHUNK_OFFSETS), (chunk[_DETAILS][1], _PAGE_OFFSETS)]
    for struct, fields in places:
        for field in struct.keys() & fields:
            # An offset of 0 stands for none.
            if offset := struct[field][1]:
                struct[field] = _I64, offset + distance


def _items(struct: Struct, field: int) -> list[Struct]:
    _, (_, items) = struct[field]
    return items


def _read(stream: io.BytesIO, kind: int) -> Any:
    """A list comes with the type of its items."""
    if kind in (_I16, _I32, _I64):
        zigzag = _read_varint(stream)
        return (zigzag >> 1) ^ -(zigzag & 1)
    if kind == _BINARY:
        return stream.read(_read_varint(stream))
    if kind == _LIST:
        length, kind = divmod(stream.read(1)[0], 16)
        length = _read_varint(stream) if length == 15 else length
        return kind, [_read(stream, kind) for _ in range(length)]
    if kind == _STRUCT:
        struct, field = {}, 0
        while header := stream.read(1)[0]:
            step, kind = divmod(header, 16)
            field = field + step if step else _read(stream, _I16)
            struct[field] = kind, None if kind in (_TRUE, _FALSE) else _read(stream, kind)
        return struct
    # All that is left in a footer is single bytes.
    return stream.read(1)


def _written(value: Any, kind: int) -> bytes:
    if kind in (_I16, _I32, _I64):
        return _varint((value << 1) ^ (value >> 63))
    if kind == _BINARY:
        return _varint(len(value)) + value
    if kind == _LIST:
        kind, items = value
        n = len(items)
        header = bytes([16 * n + kind]) if n < 15 else bytes([16 * 15 + kind]) + _varint(n)
        return header + b"".join([_written(item, kind) for item in items])
    if kind == _STRUCT:
        parts, last = [], 0
        for field, (kind, item) in value.items():
            if field - last < 16:
                parts.append(bytes([16 * (field - last) + kind]))
            else:
                parts.append(bytes([kind]) + _written(field, _I16))
            parts.append(b"" if item is None else _written(item, kind))
            last = field
        return b"".join([*parts, b"\0"])
    return value


def _read_varint(stream: io.BytesIO) -> int:
    number = shift = 0
    while (byte := stream.read(1)[0]) >= 128:
        number, shift = number | (byte - 128) << shift, shift + 7
    return number | byte << shift


def _varint(number: int) -> bytes:
    digits = bytearray()
    while number >= 128:
        number, low = divmod(number, 128)
        digits.append(128 + low)
    digits.append(number)
    return bytes(digits)
