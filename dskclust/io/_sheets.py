"""Tables as spreadsheets save them: CSV, TSV and xlsx."""

import csv
import logging
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, tee
from typing import Any

from dskclust.io._columns import TEXT_NAMES, plain
from dskclust.io._files import File, one_line
from dskclust.io._reader import Reader, Record
from dskclust.io._stream import MAX_DOCUMENT, TOO_LONG, Span, lines

logger = logging.getLogger("dskclust")

MAX_WORKBOOK = 10**9
_Row = tuple[int, list[str]]
# Many programs write tabs with no quoting at all, so that a quote there is only a quote.
_DIALECTS = [*((delimiter, True) for delimiter in ",;\t|"), ("\t", False)]
_TITLE_ROWS = 30


class _SheetReader(Reader):
    """Rows of cells below a header, which may have a title above it."""

    _header = 0

    def _rows(self) -> Iterator[_Row]:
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


class CsvReader(_SheetReader):
    """A quoted field can hold newlines, so one task reads the whole file."""

    def __init__(self, file: File, wanted: Sequence[str] = ()) -> None:
        self.file = file
        trials = []
        for dialect, source in zip(_DIALECTS, tee(lines(file), len(_DIALECTS)), strict=True):
            rows, failure = self._sample(source, dialect)
            trials.append((_fit(rows, wanted, failure is None), dialect, rows, failure))
        _, self._dialect, rows, failure = max(trials, key=lambda trial: trial[0])
        failures = [trial[3] for trial in trials if trial[3]]
        if failures and not any(map(_width, rows)):
            raise failures[0]
        self._take_header(rows, wanted)

    def _rows(self) -> Iterator[_Row]:
        return self._parse(lines(self.file), self._dialect)

    def _sample(self, source: Iterable[str], dialect: Any) -> tuple[list[list[str]], Any]:
        rows, size = [], 0
        try:
            for _, cells in islice(self._parse(source, dialect), 1000):
                rows.append(cells)
                size += sum(map(len, cells)) + len(cells)
                if size > 200_000:
                    break
        except ValueError as error:
            return rows, error
        return rows, None

    def _parse(self, source: Iterable[str], dialect: tuple[str, bool]) -> Iterator[_Row]:
        start, size = 1, 0

        def measured() -> Iterator[str]:
            nonlocal size
            for line in source:
                size += len(line)
                if size > MAX_DOCUMENT:
                    raise self.error(start, f"{TOO_LONG}, or a quote is never closed")
                yield line

        csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT))
        delimiter, quoted = dialect
        # Without `strict`, a stray quote would swallow the rows after it.
        reader = csv.reader(
            measured(),
            delimiter=delimiter,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            strict=True,
        )
        try:
            for cells in reader:
                yield start, cells
                start, size = reader.line_num + 1, 0
        except csv.Error:
            problem = "a quoted field is not closed, or has a quote in it that is not doubled"
            raise self.error(start, problem) from None


class ExcelReader(_SheetReader):
    """The first sheet with the columns wanted, else the first with any. It is read whole."""

    def __init__(self, file: File, wanted: Sequence[str] = ()) -> None:
        self.file = file
        sheets = {name: rows for name, rows in self._load().items() if rows} or {"": []}
        tops = {name: [_cells(row) for row in rows[:200]] for name, rows in sheets.items()}
        self._sheet = max(tops, key=lambda name: _fit(tops[name], wanted, True)[:2])
        self._values = sheets[self._sheet]
        self._others = [name for name in sheets if name != self._sheet]
        self._take_header(tops[self._sheet], wanted)

    def _load(self) -> dict[str, list[list[Any]]]:
        from python_calamine import CalamineError, CalamineWorkbook

        with self.file.open() as stream:
            try:
                if sum(part.file_size for part in zipfile.ZipFile(stream).filelist) > MAX_WORKBOOK:
                    raise ValueError(f"{self.file.name} unpacks to over 1 GB. Save it as CSV.")
                stream.seek(0)
                book = CalamineWorkbook.from_filelike(stream)
                return {
                    name: book.get_sheet_by_name(name).to_python(skip_empty_area=False)
                    for name in book.sheet_names
                }
            except (CalamineError, zipfile.BadZipFile) as error:
                raise OSError(one_line(error)) from None

    def _rows(self) -> Iterator[_Row]:
        yield from enumerate(map(_cells, self._values), 1)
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


def _has_names(cells: list[str], wanted: Sequence[str]) -> bool:
    names = set(map(plain, wanted)) or {"id", *TEXT_NAMES}
    return any(plain(cell) in names for cell in cells)


def _find_header(rows: list[list[str]], wanted: Sequence[str]) -> int:
    """Pass over titles, and never over anything that has the shape of the table's rows."""
    widths = [_width(cells) for cells in rows]
    filled = [i for i, width in enumerate(widths) if width][:_TITLE_ROWS]
    for i in filled:
        if _has_names(rows[i], wanted):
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


def _fit(rows: list[list[str]], wanted: Sequence[str], parsed: bool) -> tuple[Any, ...]:
    """Rate how much like a table `rows` are."""
    if not any(map(_width, rows)):
        return False, False, 0.0, 0
    header, *body = rows[_find_header(rows, wanted) :]
    even = [parsed, *(len(cells) == len(header) for cells in body if cells)]
    return _has_names(header, wanted), _width(header) > 1, sum(even) / len(even), len(header)
