"""What all readers share, and the readers of plain text."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from dskclust.io._files import File
from dskclust.io._stream import MAX_DOCUMENT, TOO_LONG, Span, broken, line_spans, lines, text_chunks

BATCH_BYTES = 2**21
BATCH_ROWS = 8192
Record = tuple[int, Sequence[str | None]]
"""The number of a line or row, and the values found there."""


class Batch(NamedTuple):
    """A few rows. ``error(i, problem)`` makes an error that names the place of row i."""

    columns: Sequence[pa.Array]
    error: Callable[[int, str], ValueError]


class Reader:
    """One file as a table. Making a reader finds the column `names`, and reads little else.

    `wanted` holds the names that the user gave, which help to find a header. A file with no
    content has no names.
    """

    names: list[str]

    def __init__(self, file: File, wanted: Sequence[str] = ()) -> None:
        self.file = file

    def records(self, names: Sequence[str], span: Span) -> Iterator[Record]:
        raise NotImplementedError

    def batches(self, names: Sequence[str], span: Span = None) -> Iterator[Batch]:
        return batched(self.records(names, span), partial(self.error, span=span))

    def error(self, place: int, problem: str, span: Span = None) -> ValueError:
        return broken(self.file, place, problem, span)

    def spans(self, names: Sequence[str], size: int) -> list[Span]:
        """Cut the file into parts, of about `size` bytes, that tasks can read on their own."""
        return [None]

    def expansion(self, names: Sequence[str]) -> float:
        """Estimate the bytes in the named columns for each byte of the file."""
        return 3.0 if self.file.compression else 1.0


class LinesReader(Reader):
    """One document to a line. Blank lines count, so that ids match line numbers."""

    names = ["text"]  # noqa: RUF012

    def records(self, names: Sequence[str], span: Span) -> Iterator[Record]:
        for number, line in enumerate(lines(self.file, span), 1):
            yield number, [line.rstrip("\r\n")] * len(names)

    def spans(self, names: Sequence[str], size: int) -> list[Span]:
        return line_spans(self.file, size)


class WholeFileReader(Reader):
    """One document to a file, with the file's name as its id."""

    names = ["id", "text"]  # noqa: RUF012

    def records(self, names: Sequence[str], span: Span) -> Iterator[Record]:
        chunks, size = [], 0
        for chunk in text_chunks(self.file):
            chunks.append(chunk)
            size += len(chunk)
            if size > MAX_DOCUMENT:
                raise self.error(1, TOO_LONG)
        values = {"id": self.file.relative, "text": "".join(chunks)}
        yield 1, [values[name] for name in names]


def batched(records: Iterable[Record], error: Callable[[int, str], ValueError]) -> Iterator[Batch]:
    held: list[Record] = []
    size = 0
    for record in records:
        held.append(record)
        size += sum(map(len, filter(None, record[1])))
        if size >= BATCH_BYTES or len(held) == BATCH_ROWS:
            yield _batch(held, error)
            held, size = [], 0
    if held:
        yield _batch(held, error)


def strings(values: Sequence[str | None]) -> pa.Array:
    """Make an Arrow array, with U+FFFD for half an emoji, which UTF-8 cannot hold."""
    try:
        return pa.array(values, pa.large_string())
    except UnicodeEncodeError:
        return strings([value and re.sub("[\ud800-\udfff]", "\ufffd", value) for value in values])


def _batch(records: list[Record], error: Callable[[int, str], ValueError]) -> Batch:
    places, rows = zip(*records, strict=True)
    columns = [strings(column) for column in zip(*rows, strict=True)]
    return Batch(columns, lambda i, problem: error(places[i], problem))
