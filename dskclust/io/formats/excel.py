"""Workbooks: xlsx, xls and ods."""

import logging
import zipfile
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from dskclust.io._files import File, one_line
from dskclust.io._stream import Span
from dskclust.io.formats.reader import Record
from dskclust.io.formats.sheets import SheetReader, table_likeness

logger = logging.getLogger("dskclust")

MAX_WORKBOOK = 10**9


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

    def records(self, names: Sequence[str], span: Span) -> Iterator[Record]:
        rows = enumerate(map(_cells, self._values), self._first_row)
        yield from self._records(islice(rows, self._n_header_rows, None), names, span)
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
