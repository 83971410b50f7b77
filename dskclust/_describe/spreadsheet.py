"""CSV files that spreadsheets and pandas both open properly."""

import re
from codecs import BOM_UTF8
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from dskclust.io import strings

LIST_SEPARATOR = " | "
# Tabs and line breaks are text. Format characters, such as the joiners of Persian, are too.
CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
# Spreadsheets skip leading white space when they look for a formula.
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
# Where lists are parted by semicolons, as in much of Europe, Excel starts a cell after each.
_AFTER_SEMICOLON = re.compile(r';(?=[\s"]*[=+\-@])')
# In Arrow's syntax: every text that `as_cell` would change, and a few more.
_SUSPECT = rf'(^|;)[\s\pZ"]*[=+\-@]|^[\t\r]|{CONTROLS.pattern}'
_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def write_csv(table: Any, file: IO[bytes], *, header: bool = True) -> None:
    """Write to an open binary file; with ``header=False``, as a further chunk.

    `table` is a dict of columns, an Arrow table or a DataFrame. See `as_cell` for its values.
    """
    if isinstance(table, pa.Table):
        _write_arrow(table, file, header)
        return
    columns = list(table.items())
    rows = list(zip(*(_cells(values) for _, values in columns), strict=True))
    if header:
        rows.insert(0, tuple(_quoted(as_cell(name)) for name, _ in columns))
    # An empty line would be skipped, where a lone empty cell is meant.
    lines = [(",".join(row) or '""').encode("utf-8", "replace") for row in rows]
    # Without the byte order mark, Excel reads UTF-8 as a legacy encoding.
    file.write((BOM_UTF8 if header else b"") + b"\r\n".join([*lines, b""]))


def as_cell(value: Any) -> str:
    """Text with no control characters, and an apostrophe where it would run as a formula."""
    if value is None or isinstance(value, float | int):
        return "" if value is None or value != value else str(value)
    if isinstance(value, list | tuple | np.ndarray):
        value = _joined(list(map(str, value)))
    text = str(value)
    if not text.isprintable():
        text = CONTROLS.sub("", text)
    if ";" in text:
        text = _AFTER_SEMICOLON.sub(";'", text)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def one_line(text: str) -> str:
    """`text` with single spaces for all white space, and no control characters."""
    text = text.replace("\n", " ")
    if text.isprintable() and "  " not in text:
        return text.strip()
    line = " ".join(text.split())
    return line if line.isprintable() else " ".join(CONTROLS.sub("", line).split())


def _joined(items: list[str]) -> str:
    if "|" in "".join(items):
        items = [item.replace(LIST_SEPARATOR, " ¦ ") for item in items]
    return LIST_SEPARATOR.join(items)


def _write_arrow(table: pa.Table, file: IO[bytes], header: bool) -> None:
    """Labels and exports have millions of cells, so only the odd ones go through Python."""
    if header:
        write_csv({name: [] for name in table.column_names}, file)
    cells = pa.table([_arrow_cells(column) for column in table.columns], table.column_names)
    pyarrow.csv.write_csv(cells, file, pyarrow.csv.WriteOptions(include_header=False, eol="\r\n"))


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
    if isinstance(values, np.ndarray):
        if values.dtype.kind == "M":
            return [cell.replace("T", " ") for cell in values.astype(str).tolist()]
        if values.dtype.kind in "iu":
            return list(map(str, values.tolist()))
        values = values.tolist()
    elif hasattr(values, "isna"):
        values = values.astype(object).where(~values.isna(), None).tolist()
    return [_quoted(as_cell(value)) for value in values]


def _quoted(text: str) -> str:
    if '"' in text or "," in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text
