"""CSV and TSV files.

Arrow parses the stretches that keep to RFC 4180, without holding the interpreter. It is too
lenient with anything else, which Python's parser reads, or reports, one record at a time.
"""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from dskclust.io._arrow import TEXT, byte_lengths
from dskclust.io._columns import Batch
from dskclust.io._files import File
from dskclust.io._names import has_names
from dskclust.io._stream import (
    MAX_DOCUMENT,
    TOO_LONG,
    Span,
    count_lines,
    first_lines,
    has_byte_lines,
    line_chunks,
    line_start,
)
from dskclust.io.formats.quoting import MAX_LINES, Feed, TabQuoting, record_ends, record_start
from dskclust.io.formats.reader import batched
from dskclust.io.formats.sheets import Row, SheetReader, table_likeness

_DELIMITERS = ",;\t|"
_QUOTED_WITH_SPACES = re.compile(r'"[^"]*"(?: "[^"]*")+\s*')
_NAME = re.compile(r"(?:[^\s\d]\S*(?: \S+){0,5})?")
_SPACED_NAMES = re.compile(r'(?:[^,"]++|"[^"]+")(?:, (?:[^,"]++|"[^"]+"))+\s*')
_MAX_SAMPLED_CELLS = 100_000
_LEAST_PART = 2**19
_QUOTED_OTHERWISE = "the quotes here are unlike those at the top of the file"


class CsvReader(SheetReader):
    def __init__(self, file: File, wanted: Sequence[str] = ()) -> None:
        self.file = file
        top = first_lines(file)
        delimiters = " " if top and _QUOTED_WITH_SPACES.fullmatch(top[0]) else _DELIMITERS
        self._is_spaced = bool(top and _SPACED_NAMES.fullmatch(top[0]))
        quotings = {delimiter: TabQuoting() for delimiter in delimiters}
        samples = {
            delimiter: self._sample(top, delimiter, quotings[delimiter]) for delimiter in delimiters
        }
        self._delimiter = max(
            samples, key=lambda delimiter: table_likeness(samples[delimiter], wanted)
        )
        self._top_rows, self._top_quoting = samples[self._delimiter], quotings[self._delimiter]
        self._n_top_lines = len(top)
        self._take_header(self._top_rows, wanted)
        is_first = any(list(map(str.strip, row)) == self._header for row in self._top_rows[:1])
        self._is_spaced &= self._delimiter == "," and is_first
        if not self.names and any(map(str.strip, top)):
            for _ in self._parse(Feed(top), self._delimiter, TabQuoting()):
                pass

    def is_even_table(self) -> bool:
        """Prose and logs have commas too, but not as many in each line, nor below a header."""
        rows = [row for row in self._top_rows[self._n_header_rows :] if row][-20:]
        width = len(self.names)
        if width < 2 or len(rows) < 2 or not set(map(len, rows)) <= {width, width + 1}:
            return False
        if self._delimiter == "\t":
            return any(row[0] for row in rows)
        is_spaced = self._is_spaced or any(row[1].startswith(" ") for row in rows)
        are_names = all(_NAME.fullmatch(name) for name in self._header)
        return are_names and (has_names(self.names, []) or not is_spaced)

    def least_part(self) -> float:
        # Whether tabs are quoted is for the whole file to show, and in some encodings half a
        # character looks like a delimiter.
        is_in_doubt = self._delimiter == "\t" and not self.file.is_cut_boldly
        if is_in_doubt or self.file.encoding or self._is_spaced:
            return math.inf
        if not has_byte_lines(self.file):
            return math.inf
        header = self._top_rows[: self._n_header_rows]
        return _LEAST_PART + 16 * sum(len(cell) + 1 for row in header for cell in row)

    def record_start(self, stream: Any, position: int) -> int:
        if self._top_quoting.is_unused:
            return line_start(stream, position)
        return record_start(stream, position, self._delimiter, len(self.names))

    def batches(self, names: Sequence[str], span: Span) -> Iterator[Batch]:
        """A part of a table in tabs is taken to be quoted as the file's top is, or else fails."""
        is_later, is_guessed = bool(span and span[0]), bool(span and self._delimiter == "\t")
        feed = Feed(line_chunks(self.file, span))
        quoting = replace(self._top_quoting) if is_later else TabQuoting()
        rows = self._parse(feed, self._delimiter, quoting, span)
        if not is_later:
            list(islice(rows, self._n_header_rows))
        while text := feed.take():
            batch, rest = self._at_once(text, names, feed.line, quoting, span)
            n_lines = feed.give_back(rest)
            if batch:
                feed.line += count_lines(text) - count_lines(rest)
                yield batch
            else:
                is_top = not is_later and feed.line <= self._n_top_lines
                if is_guessed and not is_top and '"' in text:
                    raise self.error(feed.line, _QUOTED_OTHERWISE, span)
                records = self._records(_until(rows, feed, feed.line + n_lines), names, span)
                yield from batched(records, partial(self.place, span=span))
        if is_guessed and quoting != self._top_quoting:
            raise self.error(feed.line, _QUOTED_OTHERWISE, span)
        if quoting.doubt and not quoting.is_used:
            problem = "this may be several rows, or one field in quotes. Mend it, or save as CSV"
            raise self.error(quoting.doubt, problem)
        self._report_blank_rows()

    def _at_once(
        self, text: str, names: Sequence[str], line: int, quoting: TabQuoting, span: Span
    ) -> tuple[Batch | None, str]:
        """Parse the whole records in `text` if all are regular, and give the text that is left."""
        data, is_quoted = text.encode(), not quoting.is_unused
        is_unsettled = self._delimiter == "\t" and is_quoted and not quoting.is_used
        if self._is_spaced or (is_unsettled and '"' in text):
            return None, text
        ends = record_ends(data, self._delimiter, is_quoted=is_quoted)
        table = self._table(data[: ends[-1]], names, is_quoted) if len(ends) > 1 else None
        if table is None or len(table) != len(ends) - 1:
            return None, text
        columns = [table[name].combine_chunks() for name in names]
        # Rows of empty cells and repeated headers are no records.
        header = self._header[self.names.index(names[0])]
        bare = pc.utf8_trim(pc.utf8_trim_whitespace(columns[0]), '\ufeff"')
        lengths = byte_lengths(bare)
        for row in np.flatnonzero((lengths == 0) | (lengths == len(header.encode()))).tolist():
            record = data[ends[row] : ends[row + 1]].decode()
            is_blank = not record.replace(self._delimiter, "").replace('"', "").strip()
            if is_blank or (header and bare[row].as_py() == header):
                return None, text

        def place(row: int) -> str:
            return self.place(line + count_lines(data[: ends[row]].decode()), span)

        return Batch(columns, place), data[ends[-1] :].decode()

    def _table(self, data: bytes, names: Sequence[str], is_quoted: bool) -> pa.Table | None:
        kinds = dict.fromkeys(names, TEXT)
        with suppress(pa.ArrowInvalid):
            return arrow_csv.read_csv(
                pa.py_buffer(data),
                arrow_csv.ReadOptions(
                    use_threads=False, block_size=len(data) + 1, column_names=self.names
                ),
                arrow_csv.ParseOptions(
                    delimiter=self._delimiter, quote_char=is_quoted and '"', newlines_in_values=True
                ),
                arrow_csv.ConvertOptions(
                    check_utf8=False, column_types=kinds, include_columns=list(kinds)
                ),
            )
        return None

    def _sample(self, top: list[str], delimiter: str, quoting: TabQuoting) -> list[list[str]]:
        rows = []
        # The sample may end within a field, and a broken record is reported when it is read.
        with suppress(ValueError):
            for _, cells in islice(self._parse(Feed(top), delimiter, quoting), 300):
                rows.append(cells[:_MAX_SAMPLED_CELLS])
        return rows

    def _parse(
        self, feed: Feed, delimiter: str, quoting: TabQuoting, span: Span = None
    ) -> Iterator[Row]:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT))
        skips = self._is_spaced and delimiter == ","
        # Without `strict`, a stray quote would swallow the rows after it.
        reader = csv.reader(feed, delimiter=delimiter, strict=True, skipinitialspace=skips)
        while True:
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error:
                cells = None
            if delimiter == "\t" and '"' in feed.taken[0]:
                cells = quoting.settle(feed, cells)
            if cells is None:
                too_long = f"{TOO_LONG} or {MAX_LINES:,} lines. Check for an unclosed quote"
                stray = "a quoted field is not closed, or holds a quote that is not doubled"
                raise self.error(feed.line, too_long if feed.size > MAX_DOCUMENT else stray, span)
            yield feed.end_record(), cells


def _until(rows: Iterable[Row], feed: Feed, line: int) -> Iterator[Row]:
    for row in rows:
        yield row
        if feed.line >= line:
            return


def is_table(file: File, top: Sequence[str], wanted: Sequence[str]) -> bool:
    """Tell a table in a .txt file, as Excel's "Unicode Text" is, from lines of documents."""
    first = top[0][:10_000] if top else ""
    cells = [cell.strip('"\r\n') for cell in re.split("[\t,;]" if wanted else "\t", first)]
    if (len(cells) > 1 and has_names(cells, wanted)) or _QUOTED_WITH_SPACES.fullmatch(first):
        return True
    with suppress(ValueError):
        return CsvReader(file, wanted).is_even_table()
    return False
