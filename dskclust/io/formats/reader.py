"""What the readers of all formats share."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import pyarrow as pa

from dskclust.io._arrow import TEXT, flat, strings
from dskclust.io._columns.canonical import Batch
from dskclust.io._columns.names import matching
from dskclust.io._files.decoding import Span, line_start, place
from dskclust.io._files.file import File

BATCH_BYTES = 2**21
BATCH_ROWS = 8192
Record = tuple[int, Sequence[str | None]]
"""The number of a line or row, and the values found there."""
Part = tuple[int, int]
"""Part i of a file that is cut into n."""
WHOLE: Part = (0, 1)


class Reader:
    """One file as a table. Making a reader finds the column `names`, and reads little else.

    `wanted` holds the names that are looked for, which help to find a header. A file with no
    content has no names.
    """

    names: list[str]
    index: str | None = None
    """The column that holds a pandas index, unless that is the default one."""
    has_header = True
    """Otherwise each record names its own fields, and may leave some out."""
    header_is_like_a_row = False

    def __init__(self, file: File, wanted: Sequence[str] = ()) -> None:
        self.file = file

    def look_for(self, names: Sequence[str]) -> None:
        """With no header, add to `self.names` until it has `names`, or else a likely text."""

    def column(self, name: str) -> str | None:
        """The file's own spelling of a name, if it may have such a column."""
        return matching(name, self.names) or (None if self.has_header else name)

    def schema(self) -> pa.Schema:
        """All columns. This may read the whole file."""
        return pa.schema([(name, TEXT) for name in self.names])

    def read(self, names: Sequence[str], part: Part = WHOLE) -> Iterator[Batch]:
        return (batch for span in self.spans(part) for batch in self.batches(names, span))

    def spans(self, part: Part) -> list[Span]:
        """The span of a part, if it has one. Of a file that cannot be cut, part 0 is all."""
        if part != WHOLE and self.min_part_size() < math.inf:
            return [self.span(part)]
        return [] if part[0] else [None]

    def min_part_size(self) -> float:
        """The size in bytes of the smallest part worth a task, or infinity if it cannot be cut."""
        return math.inf

    def expansion(self, names: Sequence[str]) -> float:
        """Estimate the bytes in the named columns for each byte of the file."""
        return 3.0 if self.file.compression else 1.0

    def span(self, part: Part) -> Span:
        number, count = part
        with self.file.open() as stream:
            start, stop = (
                self.record_start(stream, self.file.size * i // count) for i in (number, number + 1)
            )
        return start, max(start, stop)

    def record_start(self, stream: Any, position: int) -> int:
        """Find the start of a record at or after `position`, or else the end of the file."""
        return line_start(stream, position)

    def batches(self, names: Sequence[str], span: Span) -> Iterator[Batch]:
        return batched(self.records(names, span), partial(self.place, span=span))

    def records(self, names: Sequence[str], span: Span) -> Iterator[Record]:
        raise NotImplementedError

    def place(self, line: int, span: Span = None) -> str:
        return place(self.file, line, span)

    def error(self, line: int, problem: str, span: Span = None) -> ValueError:
        return ValueError(f"{self.place(line, span)}: {problem}.")


class GroupedReader(Reader):
    """A file of `n_groups` groups of rows, between which it can be cut."""

    n_groups = 0

    def min_part_size(self) -> float:
        return self.file.size / self.n_groups if self.n_groups else math.inf

    def span(self, part: Part) -> Span:
        number, count = part
        return self.n_groups * number // count, self.n_groups * (number + 1) // count


def flat_schema(schema: pa.Schema) -> pa.Schema:
    return flat(pa.Table.from_batches([], schema)).schema.remove_metadata()


def batched(records: Iterable[Record], place: Callable[[int], str]) -> Iterator[Batch]:
    # The cells of all rows share one list. A list for each row would keep the collector busy.
    lines: list[int] = []
    cells: list[str | None] = []
    size = 0
    for line, values in records:
        lines.append(line)
        cells += values
        for value in values:
            size += len(value or "")
        if size >= BATCH_BYTES or len(lines) == BATCH_ROWS:
            yield _batch(lines, cells, place)
            lines, cells, size = [], [], 0
    if lines:
        yield _batch(lines, cells, place)


def _batch(lines: list[int], cells: list[str | None], place: Callable[[int], str]) -> Batch:
    width = len(cells) // len(lines)
    return Batch([strings(cells[i::width]) for i in range(width)], lambda i: place(lines[i]))
