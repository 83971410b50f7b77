"""Writing a stream of Arrow tables as JSON Lines."""

import json
import math
from base64 import b64encode
from collections.abc import Iterable
from datetime import date, time
from typing import Any, BinaryIO

import pyarrow as pa


def write_json_lines(tables: Iterable[pa.Table], file: BinaryIO) -> None:
    """Dates are ISO 8601 text, bytes are base64, and a number that is not finite is null."""
    encode = json.JSONEncoder(ensure_ascii=False, default=_as_text).encode
    for table in tables:
        columns = [
            [_plain(value, column.type) for value in column.to_pylist()]
            if pa.types.is_nested(column.type) or pa.types.is_floating(column.type)
            else column.to_pylist()
            for column in table.columns
        ]
        names = table.column_names
        rows = (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))
        file.writelines(f"{encode(row)}\n".encode() for row in rows)


def _plain(value: Any, kind: pa.DataType) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list) and pa.types.is_map(kind):
        return {str(key): _plain(item, kind.item_type) for key, item in value}
    if isinstance(value, list):
        return [_plain(item, kind.value_type) for item in value]
    if isinstance(value, dict):
        return {field.name: _plain(value[field.name], field.type) for field in kind}
    return value


def _as_text(value: Any) -> str:
    if isinstance(value, bytes):
        return b64encode(value).decode()
    return value.isoformat() if isinstance(value, date | time) else str(value)
