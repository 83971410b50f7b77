"""Rows of cells below a header, and the reader of xlsx workbooks."""

import logging
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from dskclust.io._columns import TEXT_NAMES, plain
from dskclust.io._files import File, one_line
from dskclust.io._reader import Reader, Record
from dskclust.io._stream import Span

logger = logging.getLogger("dskclust")

MAX_WORKBOOK = 10**9
Row = tuple[int, list[str]]
_TITLE_ROWS = 30


class SheetReader(Reader):
    """Rows of cells below a header, which may have a title above it."""

    _header = 0

    def _rows(self) -> Iterator[Row]:
        raise NotImplementedError

    def _take_header(self, rows: list[list[str]], wanted: Sequence[str]) -> None:
        self._header = _find_header(rows, wanted)
        self.names = [name.strip() for name in rows[self._header]] if any(map(_width, rows)) else []

    def records(self, names: Sequence[str], span: Span) -> Iterator[Record]:
        indices, width = [self.names.index(name) for name in names], len(self.names)
        least, blank = _width(self.names), 0
        for place, cells in islice(self._rows(), self._header + 1, None):
            if not any(map(str.strip, cells)) and (width > 1 or len(cells) != 1):
                blank += len(cells) > 1
            elif len(cells) == width or (len(cells) >= least >= _width(cells)):
                yield place, [cells[i] if i < len(cells) else "" for i in indices]
            else:
                problem = f"found {len(cells)} field(s), but the header has {width}"
                raise self.error(place, f"{problem}. Check the quotes and separators")
        if blank:
            logger.warning("%s: left out %d row(s) of empty cells.", self.file.name, blank)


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
                if sum(part.file_size for part in zipfile.ZipFile(stream).filelist) > MAX_WORKBOOK:
                    raise ValueError(f"{self.file.name} unpacks to over 1 GB. Save it as CSV.")
                stream.seek(0)
                book = CalamineWorkbook.from_filelike(stream)
                sheets = [
                    book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names
                ]
                return {s.name: (s.start[0] + 1, s.to_python()) for s in sheets if s.start}
            except (CalamineError, zipfile.BadZipFile) as error:
                raise OSError(one_line(error)) from None

    def _rows(self) -> Iterator[Row]:
        yield from enumerate(map(_cells, self._values), self._first_row)
        if self._others:
            message = "%s: read the sheet %r, and not %s."
            logger.warning(message, self.file.name, self._sheet, ", ".join(map(repr, self._others)))

    def error(self, place: int, problem: str, span: Span = None) -> ValueError:
        return ValueError(f"{self.file.name}, row {place}: {problem}.")

    def expansion(self, names: Sequence[str]) -> float:
        return 2.0


def _cells(values: list[Any]) -> list[str]:
    """A workbook keeps whole numbers as floats."""
    return [str(int(v) if isinstance(v, float) and v.is_integer() else v) for v in values]


def _width(cells: list[str]) -> int:
    """Count the cells up to the last one that is filled."""
    return next((len(cells) - i for i, cell in enumerate(reversed(cells)) if cell.strip()), 0)


def has_names(cells: list[str], wanted: Sequence[str]) -> bool:
    names = set(map(plain, wanted)) or {"id", *TEXT_NAMES}
    return any(plain(cell) in names for cell in cells)


def _find_header(rows: list[list[str]], wanted: Sequence[str]) -> int:
    """Pass over titles, and never over anything that has the shape of the table's rows."""
    widths = [_width(cells) for cells in rows]
    filled = [i for i, width in enumerate(widths) if width][:_TITLE_ROWS]
    for i in filled:
        if has_names(rows[i], wanted):
            set_apart = i > 0 and not widths[i - 1]
            if set_apart or max(widths[:i], default=0) < widths[i]:
                return i
    if not filled:
        return 0
    usual = Counter(len(rows[i]) for i, width in enumerate(widths) if width).most_common(1)[0][0]
    # A title has one cell, or else is narrower than the table and has a blank row below it.
    for i in filled:
        above_gap = 0 in widths[i : i + 6] and widths[i] < max(widths[i : i + 8]) <= usual
        if widths[i] >= min(usual, 2) and not (above_gap and _is_preamble(widths, i)):
            return i
    return filled[0]


def _is_preamble(widths: list[int], start: int) -> bool:
    gap = widths.index(0, start)
    return max(widths[start:gap]) < next(filter(None, widths[gap:]), 0)


def table_likeness(rows: list[list[str]], wanted: Sequence[str]) -> tuple[Any, ...]:
    """Rate how much like a table `rows` are."""
    if not any(map(_width, rows)):
        return False, False, -len(rows) - 1000, 0
    header, *body = rows[_find_header(rows, wanted) :]
    even = sum(1 if len(cells) == len(header) else -1 for cells in body if cells)
    return has_names(header, wanted), _width(header) > 1, even, len(header)
