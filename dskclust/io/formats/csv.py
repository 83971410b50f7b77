"""CSV and TSV files. The first lines give the dialect and the header.

Python's `csv` parses the rows. Arrow's parser would let a quote that is never closed swallow the
rows after it, and does not tell the line of a row.
"""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from dskclust.io._columns.names import has_names
from dskclust.io._files.decoding import (
    MAX_DOCUMENT,
    TOO_LONG,
    Span,
    count_lines,
    first_lines,
    has_byte_lines,
    line_chunks,
    split_lines,
)
from dskclust.io._files.file import File
from dskclust.io.formats.csv_quoting import QUOTED, are_tabs_quoted, record_start
from dskclust.io.formats.reader import Record
from dskclust.io.formats.sheets import Row, SheetReader, table_likeness

_DELIMITERS = ",;\t|"
_QUOTED_WITH_SPACES = re.compile(r'"[^"]*"(?: "[^"]*")+\s*')
_NAME = re.compile(r"(?:[^\s\d]\S*(?: \S+){0,5})?")
_SPACED_NAMES = re.compile(r'(?:[^,"]++|"[^"]+")(?:, (?:[^,"]++|"[^"]+"))+\s*')
_SAMPLED_ROWS, _SAMPLED_CELLS = 300, 100_000
_MIN_PART_SIZE = 2**19
_BAD_QUOTE = "a quoted field is not closed, or holds a quote that is not doubled"
_IN_DOUBT = "this may be several rows, or one field in quotes. Mend it, or save as CSV"


class CsvReader(SheetReader):
    def __init__(self, file: File, wanted: Sequence[str] = ()) -> None:
        self.file = file
        top = first_lines(file)
        delimiters = " " if top and _QUOTED_WITH_SPACES.fullmatch(top[0]) else _DELIMITERS
        is_spaced = bool(top and _SPACED_NAMES.fullmatch(top[0]))
        samples = {mark: _sample(top, mark, is_spaced and mark == ",") for mark in delimiters}
        self._delimiter = max(samples, key=lambda mark: table_likeness(samples[mark], wanted))
        rows = self._top_rows = samples[self._delimiter]
        if not rows and any(map(str.strip, top)):
            raise self.error(1, _BAD_QUOTE)
        self._take_header(rows, wanted)
        is_first = any(list(map(str.strip, row)) == self._header for row in rows[:1])
        self._is_spaced = is_spaced and is_first and self._delimiter == ","

    def is_even_table(self) -> bool:
        """Tell a table from prose or a log: it has a header, and rows of the same width."""
        rows = [row for row in self._top_rows[self._n_header_rows :] if row][-20:]
        width = len(self.names)
        if width < 2 or len(rows) < 2 or not set(map(len, rows)) <= {width, width + 1}:
            return False
        if self._delimiter == "\t":
            return any(row[0] for row in rows)
        is_spaced = self._is_spaced or any(row[1].startswith(" ") for row in rows)
        are_names = all(_NAME.fullmatch(name) for name in self._header)
        return are_names and (has_names(self.names, []) or not is_spaced)

    def min_part_size(self) -> float:
        # Only the earlier rows show whether tabs are quoted. In an encoding such as Shift JIS,
        # the second byte of a character can equal the delimiter "|".
        is_whole = self._delimiter == "\t" or self.file.encoding or self._is_spaced
        if is_whole or not has_byte_lines(self.file):
            return math.inf
        header = self._top_rows[: self._n_header_rows]
        return _MIN_PART_SIZE + 16 * sum(len(cell) + 1 for row in header for cell in row)

    def record_start(self, stream: Any, position: int) -> int:
        return record_start(stream, position, self._delimiter, len(self.names))

    def records(self, names: Sequence[str], span: Span) -> Iterator[Record]:
        chunks = line_chunks(self.file, span)
        rows = self._tab_rows(chunks) if self._delimiter == "\t" else self._rows(chunks, span)
        n_skipped = 0 if span and span[0] else self._n_header_rows
        yield from self._records(islice(rows, n_skipped, None), names, span)
        self._report_blank_rows()

    def _tab_rows(self, chunks: Iterator[str]) -> Iterator[Row]:
        """Read chunk by chunk until one shows whether fields are quoted, and then all the rest."""
        above = 0
        for text in chunks:
            if text.count('"') % 2:
                # A quoted field may end in the next chunk.
                text += next(chunks, "")
            if (is_quoted := are_tabs_quoted(text)) is not None:
                yield from self._rows(chain([text], chunks), above=above, is_quoted=is_quoted)
                return
            for field in re.finditer(QUOTED, text):
                if count_lines(field[0]):
                    raise self.error(above + 1 + count_lines(text[: field.start()]), _IN_DOUBT)
            yield from self._rows([text], above=above)
            above += count_lines(text)

    def _rows(
        self, chunks: Iterable[str], span: Span = None, *, above: int = 0, is_quoted: bool = True
    ) -> Iterator[Row]:
        """Parse chunks of whole lines, which have `above` lines before them."""
        line, record_size = above + 1, 0

        def limited_lines() -> Iterator[str]:
            nonlocal record_size
            for chunk in chunks:
                if record_size > MAX_DOCUMENT:
                    raise self.error(line, f"{TOO_LONG}. Check for an unclosed quote", span)
                record_size += len(chunk)
                yield from split_lines(chunk)

        parser = _parser(limited_lines(), self._delimiter, is_quoted, self._is_spaced)
        try:
            for cells in parser:
                yield line, cells
                line, record_size = above + parser.line_num + 1, 0
        except csv.Error:
            raise self.error(line, _BAD_QUOTE, span) from None


def _parser(lines: Iterable[str], delimiter: str, is_quoted: bool, is_spaced: bool) -> Any:
    # The limit on a record, which has a clearer message, must be reached first.
    csv.field_size_limit(max(csv.field_size_limit(), 4 * MAX_DOCUMENT))
    quoting = csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE
    options: Any = {"delimiter": delimiter, "quoting": quoting, "skipinitialspace": is_spaced}
    return csv.reader(lines, strict=True, **options)


def _sample(top: list[str], delimiter: str, is_spaced: bool) -> list[list[str]]:
    """The first rows as they would be with `delimiter`, whatever their widths."""
    is_quoted = delimiter != "\t" or are_tabs_quoted("".join(top)) is not False
    rows = []
    # The sample may end within a field, and a broken record is reported when it is read.
    with suppress(csv.Error):
        for cells in islice(_parser(top, delimiter, is_quoted, is_spaced), _SAMPLED_ROWS):
            rows.append(cells[:_SAMPLED_CELLS])
    return rows


def is_table(file: File, top: Sequence[str], wanted: Sequence[str]) -> bool:
    """Tell a table in a .txt file, as Excel's "Unicode Text" is, from lines of documents."""
    first = top[0][:10_000] if top else ""
    cells = [cell.strip('"\r\n') for cell in re.split("[\t,;]" if wanted else "\t", first)]
    if (len(cells) > 1 and has_names(cells, wanted)) or _QUOTED_WITH_SPACES.fullmatch(first):
        return True
    with suppress(ValueError):
        return CsvReader(file, wanted).is_even_table()
    return False
