"""CSV files that spreadsheets and pandas both open properly."""

import re
from typing import IO, Any

import numpy as np

LIST_SEPARATOR = " | "
# Tabs and line breaks are text. Format characters, such as the joiners of Persian, are too.
CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
# Spreadsheets skip leading white space when they look for a formula.
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
# Where lists are parted by semicolons, as in much of Europe, Excel starts a cell after each.
_AFTER_SEMICOLON = re.compile(r';(?=[\s"]*[=+\-@])')
_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def write_csv(table: Any, file: IO[bytes], *, header: bool = True) -> None:
    """Write to an open binary file; with ``header=False``, as a further chunk.

    `table` is a dict of columns, an Arrow table or a DataFrame. See `as_cell` for its values.
    """
    is_arrow = hasattr(table, "column_names")
    columns = list(
        zip(table.column_names, table.columns, strict=True) if is_arrow else table.items()
    )
    rows = list(zip(*(_cells(values) for _, values in columns), strict=True))
    if header:
        rows.insert(0, tuple(_quoted(as_cell(name)) for name, _ in columns))
    # An empty line would be skipped, where a lone empty cell is meant.
    text = "".join([(",".join(row) or '""') + "\r\n" for row in rows])
    # Without the byte order mark, Excel reads UTF-8 as a legacy encoding.
    file.write(text.encode("utf-8-sig" if header else "utf-8", "replace"))


def as_cell(value: Any) -> str:
    """Text with no control characters, and an apostrophe where it would run as a formula."""
    if value is None or isinstance(value, float | int):
        return "" if value is None or value != value else str(value)
    if isinstance(value, list | tuple | np.ndarray):
        value = LIST_SEPARATOR.join([str(item).replace(LIST_SEPARATOR, " ¦ ") for item in value])
    text = str(value)
    if not text.isprintable():
        text = CONTROLS.sub("", text)
    if ";" in text:
        text = _AFTER_SEMICOLON.sub(";'", text)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def one_line(text: str) -> str:
    """`text` with single spaces for all white space, and no control characters."""
    if text.isprintable() and "  " not in text:
        return text.strip()
    line = " ".join(text.split())
    return line if line.isprintable() else " ".join(CONTROLS.sub("", line).split())


def _cells(values: Any) -> list[str]:
    if isinstance(values, np.ndarray):
        if values.dtype.kind == "M":
            return [cell.replace("T", " ") for cell in values.astype(str).tolist()]
        if values.dtype.kind in "iu":
            return list(map(str, values.tolist()))
        values = values.tolist()
    elif hasattr(values, "to_pylist"):
        values = values.to_pylist()
    elif hasattr(values, "isna"):
        values = values.astype(object).where(~values.isna(), None).tolist()
    return [_quoted(as_cell(value)) for value in values]


def _quoted(text: str) -> str:
    if '"' in text or "," in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text
