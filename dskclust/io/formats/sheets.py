"""Rows of cells below a header, as in CSV files and workbooks."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from dskclust.io._columns.names import has_names, numbered, words_of
from dskclust.io._files.decoding import Span
from dskclust.io.formats.reader import Reader, Record

logger = logging.getLogger("dskclust")

Row = tuple[int, list[str]]
_TITLE_ROWS = 30
_EXTRA_HEADER_ROWS = 2
_SURVEY_MARKS = re.compile(r'\{"ImportId":.*|Open-Ended Response')
_ORANGE_TYPE = re.compile(r"discrete|continuous|string|time|basket|[dcst]")
_ORANGE_ROLE = re.compile(r"(?:(?:class|meta|weight|ignore|[cmwi]|\w+=\S+) ?)*")
_FIGURE = re.compile(r"[\d\s.,:/+TZ-]*\d[\d\s.,:/+TZ-]*(?:[AP]M)?")


class SheetReader(Reader):
    """A header may have a title above it, and more rows of labels below it."""

    def _take_header(self, rows: list[list[str]], wanted: Sequence[str]) -> None:
        first = _find_header(rows, wanted)
        self._header = [name.strip() for name in rows[first]] if any(map(_width, rows)) else []
        self._n_header_rows = first + 1 + _count_labels(self._header, rows[first + 1 :])
        self.header_is_like_a_row = _is_like_a_row(self._header, rows[self._n_header_rows :])
        self._n_blank = 0
        self.names = numbered([name or f"Unnamed: {i}" for i, name in enumerate(self._header)])

    def _records(self, rows: Iterable[Row], names: Sequence[str], span: Span) -> Iterator[Record]:
        indices, width = [self.names.index(name) for name in names], len(self.names)
        least = _width(self._header)
        for line, cells in rows:
            if len(cells) == width and cells[0].strip() not in ("", self._header[0]):
                yield line, [cells[i] for i in indices]
            elif not any(map(str.strip, cells)) and (width > 1 or len(cells) != 1):
                self._n_blank += len(cells) > 1
            elif len(cells) > 1 and [cell.strip() for cell in cells] == self._header:
                continue  # Files that were joined repeat their header.
            elif len(cells) == width or (len(cells) >= least >= _width(cells)):
                yield line, [cells[i] if i < len(cells) else "" for i in indices]
            else:
                problem = f"found {len(cells)} field(s), but the header has {width}"
                raise self.error(line, f"{problem}. Check the quotes and separators", span)

    def _report_blank_rows(self) -> None:
        if self._n_blank:
            logger.warning("%s: left out %d row(s) of empty cells.", self.file.name, self._n_blank)
        self._n_blank = 0


def _is_like_a_row(header: list[str], rows: list[list[str]]) -> bool:
    """Look for a number above a column of numbers, or a label above a column that has it too."""
    body = [row for row in rows if len(row) == len(header) and row != header]
    return any(
        name and (name in cells or all(map(_FIGURE.fullmatch, (name, *cells))))
        for name, cells in zip(header, zip(*body, strict=True), strict=False)
    )


def _count_labels(header: list[str], rows: list[list[str]]) -> int:
    """Count the rows below the header that describe the columns, as surveys' exports have."""
    if len(rows) > 1 and _is_from_orange(*rows[:2]):
        return 2
    body = [row for row in rows[_EXTRA_HEADER_ROWS:] if len(row) == len(header)]
    figures = [
        i for i, cells in enumerate(zip(*body, strict=True)) if all(map(_FIGURE.fullmatch, cells))
    ]
    count = 0
    for number, row in enumerate(rows[:_EXTRA_HEADER_ROWS], 1):
        if any(map(_SURVEY_MARKS.fullmatch, row)):
            count = number
        if len(row) != len(header) or any(map(_FIGURE.fullmatch, row)):
            continue
        pairs = zip(map(words_of, header), map(words_of, row), strict=True)
        n_echoes = sum(bool(name) and name == cell for name, cell in pairs)
        # Marks of missing values, such as "unknown", are few and short.
        n_labels = len({row[i] for i in figures if len(row[i].strip()) > 4})
        if n_echoes + n_labels >= 2 and count == number - 1:
            count = number
    return count


def _is_from_orange(types: list[str], roles: list[str]) -> bool:
    """Orange gives each column's type, or else lists its values, and then its role."""
    n_types = sum(map(bool, map(_ORANGE_TYPE.fullmatch, types)))
    return 2 * n_types >= len(types) > 1 and all(map(_ORANGE_ROLE.fullmatch, roles))


def _width(cells: list[str]) -> int:
    """Count the cells up to the last one that is filled."""
    return next((len(cells) - i for i, cell in enumerate(reversed(cells)) if cell.strip()), 0)


def _find_header(rows: list[list[str]], wanted: Sequence[str]) -> int:
    """Find the header's row. Skip titles above it, but no row that is as wide as the table."""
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
    """A sort key: known names in the header, several columns, rows of its width, its width."""
    if not any(map(_width, rows)):
        return False, False, -len(rows) - 1000, 0
    header, *body = rows[_find_header(rows, wanted) :]
    even = sum(1 if len(cells) == len(header) else -1 for cells in body if cells)
    return has_names(header, wanted), _width(header) > 1, even, len(header)
