"""Workbooks: xlsx, xls and ods."""

import logging
import zipfile
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from itertools import islice
from typing import Any

import pyarrow as pa

from dskclust.io._arrow import TEXT
from dskclust.io._files.decoding import Span
from dskclust.io._files.file import File, one_line
from dskclust.io.formats.reader import Record
from dskclust.io.formats.sheets import SheetReader, table_likeness

logger = logging.getLogger("dskclust")

MAX_WORKBOOK = 10**9
# A column gets the first type that holds all its cells.
_COLUMN_TYPES = (
    ({bool}, pa.bool_()),
    ({int}, pa.int64()),
    ({int, float}, pa.float64()),
    ({date}, pa.date32()),
    ({date, datetime}, pa.timestamp("us")),
)


class ExcelReader(SheetReader):
    """The first sheet with the columns wanted, else the first with any. It is read whole."""

    def __init__(self, file: File, wanted: Sequence[str] = ()) -> None:
        self.file = file
        sheets = self._load() or {"": (1, [])}
        tops = {name: [_cells(row) for row in rows[:200]] for name, (_, rows) in sheets.items()}
        self._sheet = max(tops, key=lambda name: table_likeness(tops[name], wanted)[:2])
        self._first_row, self._values = sheets[self._sheet]
        self._others = [name for name in sheets if name != self._sheet]
        self._take_header(tops[self._sheet], wanted)

    def _load(self) -> dict[str, tuple[int, list[list[Any]]]]:
        """Give the number of the first filled row of each sheet, and the rows from there."""
        from python_calamine import CalamineError, CalamineWorkbook

        with self.file.open() as stream:
            try:
                parts = zipfile.ZipFile(stream).filelist if zipfile.is_zipfile(stream) else []
                if sum(part.file_size for part in parts) > MAX_WORKBOOK:
                    raise ValueError(f"{self.file.name} unpacks to over 1 GB. Save it as CSV.")
                stream.seek(0)
                book = CalamineWorkbook.from_filelike(stream)
                sheets = [
                    book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names
                ]
                return {s.name: (s.start[0] + 1, s.to_python()) for s in sheets if s.start}
            except (CalamineError, zipfile.BadZipFile) as error:
                raise OSError(one_line(error)) from None

    def schema(self) -> pa.Schema:
        """Cells are read as text, as from a CSV file. A cast to these types restores them."""
        rows = self._values[self._n_header_rows :]
        return pa.schema(
            (name, _column_type({_cell_type(row[i]) for row in rows if row[i] != ""}))
            for i, name in enumerate(self.names)
        )

    def records(self, names: Sequence[str], span: Span) -> Iterator[Record]:
        rows = enumerate(map(_cells, self._values), self._first_row)
        for line, cells in self._records(islice(rows, self._n_header_rows, None), names, span):
            yield line, [cell or None for cell in cells]
        self._report_blank_rows()
        if self._others:
            message = "%s: read the sheet %r, and not %s."
            logger.warning(message, self.file.name, self._sheet, ", ".join(map(repr, self._others)))

    def place(self, line: int, span: Span = None) -> str:
        return f"{self.file.name}, row {line}"

    def expansion(self, names: Sequence[str]) -> float:
        return 2.0


def _cells(values: list[Any]) -> list[str]:
    """A workbook keeps whole numbers as floats."""
    return [str(int(v) if isinstance(v, float) and v.is_integer() else v) for v in values]


def _cell_type(value: Any) -> type:
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) <= 2**53
    return int if is_whole else type(value)


def _column_type(found: set[type]) -> pa.DataType:
    return next((kind for held, kind in _COLUMN_TYPES if found and found <= held), TEXT)
