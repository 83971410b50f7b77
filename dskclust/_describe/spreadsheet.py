"""CSV files that spreadsheets and pandas both open properly."""

import json
import re
from codecs import BOM_UTF8
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from dskclust.io import strings

LIST_SEPARATOR = " | "
_NESTED = (list, tuple, dict, np.ndarray)
# Tabs and line breaks are text. Format characters, such as the joiners of Persian, are too.
CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
# Spreadsheets may skip leading white space and control characters when they look for a formula.
_FORMULA = re.compile(r"[\s\x00-\x1f\x7f-\x9f]*[=+\-@]|[\t\r]")
# A signed amount, with the separators of any country, is no formula: -12,50 or +1,200.5%.
_NUMBER = re.compile(r"[+-][$€£]?[0-9.,\xa0\u202f]*[0-9]([eE][+-]?[0-9]+)?( ?[%$€£])?")
# In much of Europe, Excel starts a cell after each semicolon, even inside quotes. What follows
# runs if it is "=", or a sign and then a call of a function "(" or of a program "|".
_AFTER_SEMICOLON = re.compile(r';(?="*(=|[+\-@](?!\))[^;]*[(|]))')
# In Arrow's syntax: every text that `as_cell` would change, and a few more.
_SUSPECT = r'(^[\pZ\p{Cc}]*|;"*)[=+\-@]|^[\t\r]'


def write_csv(table: Any, file: IO[bytes], *, header: bool = True) -> None:
    """Write to an open binary file; with ``header=False``, as a further chunk.

    `table` is a dict of columns, an Arrow table or a DataFrame. An Arrow table holds the user's
    own rows or ids, so it keeps its control characters. The others are for reading, and do not.
    """
    if isinstance(table, pa.Table):
        _write_arrow(table, file, header)
        return
    columns = list(table.items())
    rows = list(zip(*(_cells(values) for _, values in columns), strict=True))
    if header:
        rows.insert(0, tuple(_readable_cell(name) for name, _ in columns))
    # An empty line would be skipped, where a lone empty cell is meant.
    lines = [(",".join(row) or '""').encode("utf-8", "replace") for row in rows]
    # Without the byte order mark, Excel reads UTF-8 as a legacy encoding.
    file.write((BOM_UTF8 if header else b"") + b"\n".join([*lines, b""]))


def as_cell(value: Any) -> str:
    """A value as text, with an apostrophe where it would run as a formula."""
    text = as_text(value)
    if isinstance(value, float | int):
        return text
    if ";" in text:
        text = _AFTER_SEMICOLON.sub(";'", text)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def as_text(value: Any) -> str:
    """A plain list is joined, anything more nested is JSON, and bytes are UTF-8 or else hex."""
    if isinstance(value, str):
        return value
    if isinstance(value, list) and set(map(type, value)) <= {str, int}:
        return _joined(list(map(str, value)))
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return value.hex()
    if isinstance(value, list) and value and isinstance(value[0], tuple):
        # This is how Arrow gives a map.
        value = {as_text(key): item for key, item in value}
    if isinstance(value, _NESTED):
        if isinstance(value, dict) or any(isinstance(item, _NESTED) for item in value):
            return json.dumps(value, ensure_ascii=False, default=as_text)
        return _joined(list(map(as_text, value)))
    return "" if value is None or value != value else str(value)


def _joined(items: list[str]) -> str:
    if "|" in "".join(items):
        items = [item.replace(LIST_SEPARATOR, " ¦ ") for item in items]
    return LIST_SEPARATOR.join(items)


def one_line(text: str) -> str:
    """`text` with single spaces for all white space, and no control characters."""
    # Of all white space, only the plain space is printable.
    if text.isprintable() and "  " not in text:
        return text.strip()
    line = " ".join(text.split())
    return line if line.isprintable() else " ".join(CONTROLS.sub("", line).split())


def _write_arrow(table: pa.Table, file: IO[bytes], header: bool) -> None:
    """Labels and exports have millions of cells, so only the odd ones go through Python."""
    if header:
        write_csv({name: [] for name in table.column_names}, file)
    cells = pa.table([_arrow_cells(column) for column in table.columns], table.column_names)
    pyarrow.csv.write_csv(cells, file, pyarrow.csv.WriteOptions(include_header=False))


def _arrow_cells(column: pa.ChunkedArray) -> pa.Array:
    values, kind = column.combine_chunks(), column.type
    if pa.types.is_dictionary(kind):
        return _arrow_cells(pa.chunked_array([values.dictionary])).take(values.indices)
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_date(kind):
        return values
    if kind not in (pa.string(), pa.large_string()):
        return strings([as_cell(value) or None for value in values.to_pylist()])
    is_odd = pc.match_substring_regex(values, _SUSPECT)
    mended = strings([as_cell(text) for text in values.filter(is_odd).to_pylist()])
    return pc.replace_with_mask(values, is_odd, mended.cast(kind)) if len(mended) else values


def _cells(values: Any) -> list[str]:
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind == "M":
        times = np.asarray(values)
        unit = "D" if (times == times.astype("M8[D]")).all() else "m"
        return [cell.replace("T", " ") for cell in times.astype(f"M8[{unit}]").astype(str).tolist()]
    if isinstance(dtype, np.dtype) and dtype.kind in "iufb":
        return [str(value) if value == value else "" for value in values.tolist()]
    return [_readable_cell(value) for value in values]


def _readable_cell(value: Any) -> str:
    text = as_text(value)
    text = as_cell(text if text.isprintable() else CONTROLS.sub("", text))
    if '"' in text or "," in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text
