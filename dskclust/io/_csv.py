"""CSV and TSV files."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from dskclust.io._columns import plain
from dskclust.io._files import File
from dskclust.io._sheets import Row, SheetReader, has_names, table_likeness
from dskclust.io._stream import MAX_DOCUMENT, TOO_LONG, lines

MAX_LINES = 10**6
_DELIMITERS = ",;\t|"
_MAX_SAMPLED_CELLS = 100_000


class CsvReader(SheetReader):
    """A quoted field can hold newlines, so one task reads the whole file."""

    def __init__(self, file: File, wanted: Sequence[str] = ()) -> None:
        self.file = file
        top = _first_lines(file)
        samples = {delimiter: self._sample(top, delimiter) for delimiter in _DELIMITERS}
        self._delimiter = max(
            samples, key=lambda delimiter: table_likeness(samples[delimiter], wanted)
        )
        self._take_header(samples[self._delimiter], wanted)
        if not self.names and any(map(str.strip, top)):
            for _ in self._parse(top, self._delimiter):
                pass

    def _rows(self) -> Iterator[Row]:
        return self._parse(lines(self.file), self._delimiter)

    def _sample(self, top: list[str], delimiter: str) -> list[list[str]]:
        rows = []
        # The sample may end within a field, and a broken record is reported when it is read.
        with suppress(ValueError):
            for _, cells in islice(self._parse(top, delimiter), 300):
                rows.append(cells[:_MAX_SAMPLED_CELLS])
        return rows

    def _parse(self, source: Iterable[str], delimiter: str) -> Iterator[Row]:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT))
        feed, start, quoting = _Feed(source), 1, _TabQuoting()
        # Without `strict`, a stray quote would swallow the rows after it.
        reader = csv.reader(feed, delimiter=delimiter, strict=True)
        while True:
            try:
                cells = next(reader)
            except StopIteration:
                break
            except csv.Error:
                cells = None
            if delimiter == "\t" and '"' in feed.taken[0]:
                cells = quoting.settle(feed, cells, start)
            if cells is None:
                too_long = f"{TOO_LONG} or {MAX_LINES:,} lines. Check for an unclosed quote"
                stray = "a quoted field is not closed, or holds a quote that is not doubled"
                raise self.error(start, too_long if feed.size > MAX_DOCUMENT else stray)
            yield start, cells
            start += len(feed.taken)
            feed.taken, feed.size = [], 0
        if quoting.doubt and not quoting.is_used:
            problem = "this may be several rows, or one field in quotes. Mend it, or save as CSV"
            raise self.error(quoting.doubt, problem)


class _Feed:
    """Hands lines to the parser, keeping those of the current record."""

    def __init__(self, source: Iterable[str]) -> None:
        self.taken: list[str] = []
        self.size = 0
        self._source = iter(source)
        self._returned: list[str] = []

    def __iter__(self) -> "_Feed":
        return self

    def __next__(self) -> str:
        line = self._returned.pop() if self._returned else next(self._source)
        self.taken.append(line)
        self.size += len(line)
        if self.size > MAX_DOCUMENT or len(self.taken) > MAX_LINES:
            self.size = MAX_DOCUMENT + 1
            raise csv.Error
        return line

    def keep_first(self) -> str:
        """End the record at its first line, and hand out the others again."""
        self._returned += self.taken[:0:-1]
        del self.taken[1:]
        return self.taken[0]


class _TabQuoting:
    """Many programs write tabs with no quoting, so that a quote is only a quote.

    `doubt` is the first line of a record that was read as quoted, but would also pass as rows.
    """

    def __init__(self) -> None:
        self.is_used, self.is_unused, self.doubt = False, False, 0

    def settle(self, feed: _Feed, cells: list[str] | None, line: int) -> list[str] | None:
        """The true cells of a record that has a quote in its first line."""
        opens_field = re.search('(^|\t)"', feed.taken[0])
        self.is_unused |= cells is None or not opens_field
        are_rows = _are_whole_rows(feed.taken, cells)
        if self.is_unused and are_rows:
            return feed.keep_first().rstrip("\r\n").split("\t")
        if are_rows and len(feed.taken) > 1:
            self.doubt = self.doubt or line
        if cells and opens_field:
            doubles = any('""' in text for text in feed.taken) and '"' in "".join(cells)
            self.is_used |= line == 1 or doubles or not are_rows
        return cells


def _are_whole_rows(taken: list[str], cells: list[str] | None) -> bool:
    """Tell whether each line of a record has as many tabs as a row of its own would."""
    tabs = {line.count("\t") for line in taken[:100] if line.strip("\r\n")}
    return len(tabs) == 1 and tabs != {0} and (cells is None or tabs == {len(cells) - 1})


def starts_with_header(file: File, wanted: Sequence[str]) -> bool:
    """Tell a table in a .txt file, as Excel's "Unicode Text" is, from lines of documents."""
    if set(map(plain, wanted)) - {"text"}:
        return True
    cells = re.split("[\t,;]" if wanted else "\t", next(lines(file), "")[:10_000])
    return len(cells) > 1 and has_names([cell.strip('"\r\n') for cell in cells], wanted)


def _first_lines(file: File) -> list[str]:
    top, size = [], 0
    for line in islice(lines(file), 5000):
        top.append(line)
        size += len(line)
        if size > 200_000 and len(top) > 1:
            break
    return top
