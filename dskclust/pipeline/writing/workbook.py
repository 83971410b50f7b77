"""Writing a stream of Arrow tables as an Excel sheet, in constant memory.

Each cell is written by its type, so no text can turn into a formula, number or link.
"""

import logging
import math
import tempfile
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter

from dskclust._describe.spreadsheet import as_text

logger = logging.getLogger("dskclust")

_SHEET_COLUMNS = 16_384
_CELL_LENGTH = 32_767
_CELL_DIGITS = 15
# Excel has no earlier dates, and takes 1900 for a leap year.
_FIRST_DAY = date(1900, 3, 1).toordinal()
_TIME_FORMATS = {
    datetime: "yyyy-mm-dd hh:mm:ss",
    date: "yyyy-mm-dd",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}


def write_workbook(
    tables: Iterator[pa.Table],
    path: Path,
    choices: Sequence[str] = (),
    clusters: pa.Table | None = None,
) -> None:
    """Any `choices` are offered in a list in the last column. Any `clusters` get a second sheet."""
    first = next(tables)
    if first.num_columns > _SHEET_COLUMNS:
        raise ValueError(f"A sheet holds {_SHEET_COLUMNS:,} columns. Write .csv or .parquet.")
    # Rows wait in a file, which must lie beside the draft: it holds the user's text.
    with (
        tempfile.TemporaryDirectory(dir=path.parent) as folder,
        xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": folder}) as book,
    ):
        book.use_zip64()
        sheet = _Sheet(book, "Topics", first)
        for table in chain([first], tables):
            sheet.append(table)
        sheet.cells.autofilter(0, 0, sheet.last_row, first.num_columns - 1)
        if clusters is not None:
            _Sheet(book, "Clusters", clusters).append(clusters)
        if choices and sheet.last_row:
            _offer(book, sheet, first.num_columns - 1, choices)
    if sheet.n_cut:
        logger.warning(
            f"A cell holds {_CELL_LENGTH:,} characters, so {sheet.n_cut:,} longer texts end "
            "in '…'. Write .csv or .parquet to have them whole."
        )


class _Sheet:
    """A header, and columns as wide as the top rows of the `first` table need."""

    def __init__(self, book: xlsxwriter.Workbook, title: str, first: pa.Table) -> None:
        self.cells = book.add_worksheet(title)
        self.last_row = self.n_cut = 0
        self._formats = {
            kind: book.add_format({"num_format": code}) for kind, code in _TIME_FORMATS.items()
        }
        bold = book.add_format({"bold": True})
        for column, name in enumerate(first.column_names):
            lengths = (len(as_text(value)) for value in [name, *_values(first[column][:100])])
            self.cells.set_column(column, column, min(max(lengths) + 3, 60))
            self.cells.write_string(0, column, name, bold)
        self.cells.freeze_panes(1, 0)

    def append(self, table: pa.Table) -> None:
        writers = list(enumerate(map(self._writer_for, table.columns)))
        for row in zip(*map(_values, table.columns), strict=True):
            self.last_row += 1
            for column, write in writers:
                # Excel has no empty text.
                if (value := row[column]) is not None and value != "":
                    write(self.last_row, column, value)

    def _writer_for(self, values: pa.ChunkedArray) -> Callable[[int, int, Any], Any]:
        """Most columns can skip the tests of each value."""
        if values.type in (pa.string(), pa.large_string()):
            if (pc.max(pc.binary_length(values)).as_py() or 0) <= _CELL_LENGTH:
                return self.cells.write_string
        elif pa.types.is_integer(values.type) or values.type in (pa.float32(), pa.float64()):
            limits = pc.min_max(values).as_py().values()
            if all(map(_fits_as_number, limits)) and not pc.any(pc.is_nan(values)).as_py():
                return self.cells.write_number
        return self._write

    def _write(self, row: int, column: int, value: Any) -> None:
        if isinstance(value, bool):
            self.cells.write_boolean(row, column, value)
        elif _fits_as_number(value):
            self.cells.write_number(row, column, value)
        elif _fits_as_time(value):
            style = next(self._formats[kind] for kind in _TIME_FORMATS if isinstance(value, kind))
            self.cells.write_datetime(row, column, value, style)
        elif text := as_text(value):
            self.cells.write_string(row, column, self._shortened(text))

    def _shortened(self, text: str) -> str:
        # Excel counts in UTF-16, where an emoji takes two units.
        units = text.encode("utf-16-le")
        if len(units) <= 2 * _CELL_LENGTH:
            return text
        self.n_cut += 1
        return units[: 2 * _CELL_LENGTH - 2].decode("utf-16-le", "ignore") + "…"


def _offer(book: xlsxwriter.Workbook, sheet: _Sheet, column: int, choices: Sequence[str]) -> None:
    """The choices lie in a hidden sheet, since a list in the rule itself holds 255 characters."""
    listed = book.add_worksheet("Names")
    listed.hide()
    for row, choice in enumerate(choices):
        listed.write_string(row, 0, choice)
    rule = {"validate": "list", "source": f"=Names!$A$1:$A${len(choices)}", "show_error": False}
    sheet.cells.data_validation(1, column, sheet.last_row, column, rule)
    sheet.cells.set_column(column, column, min(max(map(len, choices)) + 3, 60))


def _values(column: pa.ChunkedArray) -> list[Any]:
    if column.type == pa.float32():
        # By way of text, 0.93 does not become 0.9300000071525574.
        column = column.cast(pa.string()).cast(pa.float64())
    return column.to_pylist()


def _fits_as_number(value: Any) -> bool:
    """Excel would round a longer id or amount."""
    if isinstance(value, int):
        return abs(value) < 10**_CELL_DIGITS
    if isinstance(value, Decimal):
        return Decimal(f"{value:.{_CELL_DIGITS}g}") == value
    return isinstance(value, float) and math.isfinite(value)


def _fits_as_time(value: Any) -> bool:
    """A cell has no time zone, and shows no negative duration."""
    if isinstance(value, date):
        return getattr(value, "tzinfo", None) is None and value.toordinal() >= _FIRST_DAY
    return isinstance(value, time) or (isinstance(value, timedelta) and value.days >= 0)
