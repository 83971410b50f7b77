"""Joining staged Parquet files of one schema into one, without decoding them.

A file is a magic word, row groups, and a footer that says where each group lies. So the pieces are
copied as they are, each to its own place, and one more footer lists the groups of all. Footers are
in Thrift's compact protocol, and Arrow has no way to change an offset in one.
"""

import io
import os
from collections.abc import Sequence
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from dskclust._runtime import Slot, Stage
from dskclust._runtime.slot import load_each

Struct = dict[int, tuple[int, Any]]
"""The type and the value of each field, by its number in Parquet's schema."""

_MAGIC = b"PAR1"
_TRUE, _FALSE, _I16, _I32, _I64, _BINARY, _LIST, _STRUCT = 1, 2, 4, 5, 6, 8, 9, 12
_N_ROWS, _ROW_GROUPS = 3, 4
_COLUMNS, _GROUP_OFFSETS, _ORDINAL = 1, (5,), 7
_DETAILS, _CHUNK_OFFSETS = 3, (2, 4, 6)
_PAGE_OFFSETS = 9, 10, 11, 14
_PAGE = 2**16
"""Hosts that write to one page of a network file may undo each other, so pieces share none."""


class Placed(NamedTuple):
    """A piece in the joined file: its rows, and its row groups as that file's footer lists them."""

    n_rows: int
    groups: list[bytes]


def join_parquet(stage: Stage, pieces: Sequence[Slot], sizes: Sequence[int], path: Path) -> None:
    """Workers copy the pieces if they share `path`, and this process copies any others.

    The result has the first piece's metadata. None may have a page index.
    """
    *starts, end = accumulate((size + -size % _PAGE for size in sizes), initial=0)
    with path.open("wb") as file:
        file.truncate(end)
    placed = stage.map(copy_labels, pieces, starts, path=path)
    with path.open("r+b") as file:
        left = [
            number
            for number, (start, size) in enumerate(zip(starts, sizes, strict=True))
            if placed[number] is None or not _ends_at(file, start + size)
        ]
        for number, data in zip(left, load_each([pieces[i] for i in left]), strict=True):
            placed[number] = _place(data, file, starts[number])
        file.seek(end)
        file.write(_joined_footer(pieces[0].load(), placed))


def copy_labels(piece: Slot, start: int, path: Path) -> Placed | None:
    """None if this worker cannot reach the file."""
    try:
        file = path.open("r+b")
    except OSError:
        return None
    with file:
        placed = _place(piece.load(), file, start)
        file.flush()
        os.fsync(file.fileno())
    return placed


def _ends_at(file: BinaryIO, end: int) -> bool:
    """A mounted object store takes every host's writes, and keeps only the last one's."""
    file.seek(end - len(_MAGIC))
    return file.read(len(_MAGIC)) == _MAGIC


def _place(data: bytes, file: BinaryIO, start: int) -> Placed:
    file.seek(start)
    file.write(data)
    footer = _footer(data)
    groups = _items(footer, _ROW_GROUPS)
    for group in groups:
        _move(group, start)
    return Placed(footer[_N_ROWS][1], [_written(group, _STRUCT) for group in groups])


def _footer(data: bytes) -> Struct:
    length = int.from_bytes(data[-8:-4], "little")
    return _read(io.BytesIO(data[-8 - length :]), _STRUCT)


def _joined_footer(first: bytes, placed: Sequence[Placed]) -> bytes:
    n_rows, groups = zip(*placed, strict=True)
    whole = {_N_ROWS: (_I64, sum(n_rows)), _ROW_GROUPS: (_LIST, (_STRUCT, list(chain(*groups))))}
    footer = _written(_footer(first) | whole, _STRUCT)
    return footer + len(footer).to_bytes(4, "little") + _MAGIC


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
    if kind == _STRUCT and isinstance(value, dict):
        parts, last = [], 0
        for field, (kind, item) in value.items():
            if field - last < 16:
                parts.append(bytes([16 * (field - last) + kind]))
            else:
                parts.append(bytes([kind]) + _written(field, _I16))
            parts.append(b"" if item is None else _written(item, kind))
            last = field
        return b"".join([*parts, b"\0"])
    # A single byte, or a struct that is written already.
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
