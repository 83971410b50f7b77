"""CSV and TSV files. The first lines give the dialect and the header, and Arrow parses the rows."""

import csv
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from dskclust.io._arrow import TEXT, strings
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
    split_lines,
)
from dskclust.io.formats.quoting import QUOTED, are_tabs_quoted, record_pattern, record_start
from dskclust.io.formats.sheets import SheetReader, table_likeness

_DELIMITERS = ",;\t|"
_QUOTED_WITH_SPACES = re.compile(r'"[^"]*"(?: "[^"]*")+\s*')
_NAME = re.compile(r"(?:[^\s\d]\S*(?: \S+){0,5})?")
_SPACED_NAMES = re.compile(r'(?:[^,"]++|"[^"]+")(?:, (?:[^,"]++|"[^"]+"))+\s*')
_SAMPLED_ROWS, _SAMPLED_CELLS = 300, 100_000
_LEAST_PART = 2**19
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
        header = rows[: self._n_header_rows]
        self._n_header_lines = sum(count_lines(" ".join(row)) + 1 for row in header)
        # Some programs end each row, but not the header, with a delimiter.
        widths = {len(row) for row in rows[self._n_header_rows :] if len(row) > 1}
        self._width = len(self.names) + (widths == {len(self.names) + 1})
        self._record = record_pattern(self._delimiter, is_spaced=self._is_spaced)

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
        # character looks like a bar.
        is_whole = self._delimiter == "\t" or self.file.encoding or self._is_spaced
        if is_whole or not has_byte_lines(self.file):
            return math.inf
        header = self._top_rows[: self._n_header_rows]
        return _LEAST_PART + 16 * sum(len(cell) + 1 for row in header for cell in row)

    def record_start(self, stream: Any, position: int) -> int:
        return record_start(stream, position, self._delimiter, len(self.names))

    def batches(self, names: Sequence[str], span: Span) -> Iterator[Batch]:
        n_skipped = 0 if span and span[0] else self._n_header_lines
        for line, text, is_quoted in self._whole_records(span):
            if line <= n_skipped:
                text, line = "".join(split_lines(text)[n_skipped + 1 - line :]), n_skipped + 1
            if text and len((batch := self._batch(text, is_quoted, line, names, span)).columns[0]):
                yield batch
        self._report_blank_rows()

    def _whole_records(self, span: Span) -> Iterator[tuple[int, str, bool]]:
        """Give runs of whole records, each with its first line and whether it has quoting."""
        # The first choice passes quickly over lines that have no quote.
        records = re.compile(rf'(?:[^"]*[\r\n]|{self._record})*+')
        is_quoted, line, text = None if self._delimiter == "\t" else True, 1, ""
        n_left = 0
        for chunk in chain(line_chunks(self.file, span), [""]):
            text += chunk if chunk.endswith(("\n", "\r")) or not chunk else f"{chunk}\n"
            # Looking at a long record only when it has doubled keeps the time linear.
            if chunk and len(text) < min(2 * n_left, MAX_DOCUMENT):
                continue
            if is_quoted is None:
                # A field that opens in the last line shows nothing yet.
                if chunk and text.find('"') > text.rfind("\n", 0, -1):
                    continue
                is_quoted = are_tabs_quoted(text)
            whole = text if is_quoted is False else records.findall(text)[0]
            for field in re.finditer(QUOTED, whole) if is_quoted is None else ():
                if count_lines(field[0]):
                    raise self.error(line + count_lines(whole[: field.start()]), _IN_DOUBT)
            yield line, whole, is_quoted is not False
            line, text = line + count_lines(whole), text[len(whole) :]
            if (n_left := len(text)) and not records.fullmatch(f'{text}"\n'):
                break
            if n_left > MAX_DOCUMENT:
                raise self.error(line, f"{TOO_LONG}. Check for an unclosed quote", span)
        if text:
            raise self.error(line, _BAD_QUOTE, span)

    def _batch(
        self, text: str, is_quoted: bool, line: int, names: Sequence[str], span: Span
    ) -> Batch:
        """Parse whole records. Any that may be blank, a header or broken gets a second look."""

        @cache
        def lines() -> list[int]:
            """The first line of each record. Arrow does not count empty lines."""
            records = re.findall(rf"{self._record}\n?", text) if is_quoted else split_lines(text)
            starts = np.cumsum([line, *map(count_lines, records)]).tolist()
            return [start for start, own in zip(starts, records, strict=False) if own.strip("\r\n")]

        table, odd = self._parse(text, is_quoted)
        numbers = np.delete(np.arange(len(table) + len(odd)), list(odd))
        columns = [table.column(self.names.index(name)).combine_chunks() for name in names]
        doubtful = self._doubtful_rows(table)
        for row in doubtful:
            odd[numbers[row]] = [column[row].as_py() for column in table.columns]
        if not odd:
            return Batch(columns, lambda row: self.place(lines()[row], span))
        kept = list(self._records([(lines()[i], odd[i]) for i in sorted(odd)], names, span))
        found = np.array([*np.take(lines(), numbers), *(start for start, _ in kept)], int)
        order = np.argsort(found)
        order = order[~np.isin(order, doubtful)]
        for i, column in enumerate(columns):
            more = strings([cells[i] for _, cells in kept])
            columns[i] = pa.concat_arrays([column, more]).take(order)
        return Batch(columns, lambda row: self.place(found[order[row]], span))

    def _parse(self, text: str, is_quoted: bool) -> tuple[pa.Table, dict[int, list[str]]]:
        """Give the records of the usual width, and the cells of the others by their position."""
        odd = {}

        def set_aside(row: Any) -> str:
            odd[row.number - 1] = next(_rows([row.text], self._delimiter, is_quoted, False))
            return "skip"

        if self._is_spaced:
            text = re.sub(rf"(?<![^,\r\n]) *({QUOTED})?", r"\1", text)
        data, names = text.encode(), list(map(str, range(self._width)))
        reading = arrow_csv.ReadOptions(
            use_threads=False, block_size=len(data) + 1, column_names=names
        )
        parsing = arrow_csv.ParseOptions(
            delimiter=self._delimiter,
            quote_char=is_quoted and '"',
            newlines_in_values=True,
            invalid_row_handler=set_aside,
        )
        types = arrow_csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, TEXT))
        return arrow_csv.read_csv(pa.py_buffer(data), reading, parsing, types), odd

    def _doubtful_rows(self, table: pa.Table) -> list[int]:
        """Find rows of nothing but blanks and the header's names, or with a cell beyond those."""
        rows = np.arange(len(table))
        for column, name in zip(table.columns, self._header, strict=False):
            if len(rows):
                cells = pc.utf8_trim(pc.utf8_trim_whitespace(column.take(rows)), '\ufeff"')
                rows = rows[pc.is_in(cells, strings(["", name])).to_numpy()]
        for column in table.columns[len(self.names) :]:
            rows = np.union1d(rows, np.flatnonzero(pc.binary_length(column).to_numpy()))
        return rows.tolist()


def _rows(lines: list[str], delimiter: str, is_quoted: bool, is_spaced: bool) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT))
    quoting = csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE
    options: Any = {"delimiter": delimiter, "quoting": quoting, "skipinitialspace": is_spaced}
    return csv.reader(lines, strict=True, **options)


def _sample(top: list[str], delimiter: str, is_spaced: bool) -> list[list[str]]:
    """The first rows as they would be with `delimiter`, whatever their widths."""
    is_quoted = delimiter != "\t" or are_tabs_quoted("".join(top)) is not False
    rows = []
    # The sample may end within a field, and a broken record is reported when it is read.
    with suppress(csv.Error):
        for cells in islice(_rows(top, delimiter, is_quoted, is_spaced), _SAMPLED_ROWS):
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
