"""Where the records of a CSV file start and end, given that quoted fields can hold newlines."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dskclust.io._stream import MAX_DOCUMENT, split_lines

MAX_LINES = 10**6
_WINDOW = 2**16
_ODD_QUOTES = re.compile(rb'"(?<!"")(?:"")*+(?!")')


def record_ends(data: bytes, delimiter: str, *, is_quoted: bool) -> NDArray[np.intp]:
    """Give 0 and the end of each whole record, or only 0 if `data` departs from RFC 4180."""
    codes = np.frombuffer(data, np.uint8)
    ends = np.flatnonzero(codes == ord("\n")) + 1
    quotes = np.flatnonzero(codes == ord('"')) if is_quoted else ends[:0]
    # A doubled quote passes for the end of one quoted stretch and the start of the next.
    before, after = np.maximum(quotes[::2] - 1, 0), np.minimum(quotes[1::2] + 1, len(data) - 1)
    outer = codes[np.concatenate([before, after])].tobytes()
    is_regular = not outer.translate(None, f'{delimiter}"\r\n'.encode())
    if b"\r" in data:
        returns = np.flatnonzero(codes[:-1] == ord("\r"))
        alone = returns[codes[returns + 1] != ord("\n")]
        is_regular &= bool((np.searchsorted(quotes, alone) % 2).all())
    ends = ends[np.searchsorted(quotes, ends) % 2 == 0]
    return np.concatenate([[0], ends if is_regular else ends[:0]])


def record_start(stream: Any, position: int, delimiter: str, width: int) -> int:
    """Find the start of a record after `position`, without reading what lies before.

    Only a field of megabytes that looks like rows can mislead this. The part before then ends
    within quotes, which is an error, so no row is ever misread.
    """
    if not position:
        return 0
    mark, size = re.escape(delimiter).encode(), _WINDOW
    field = rb'(?:"(?:[^"]++|"")*+"|(?!"))[^%b\n]*+' % mark
    rest_of_record = re.compile(rb"%b(?:%b%b)*+\n" % (field, mark, field))
    while True:
        stream.seek(position)
        window = stream.read(size)
        is_last = len(window) < size
        known = _outside_quotes(window, delimiter)
        if known is not None:
            if rest := rest_of_record.match(window, known):
                return position + rest.end()
        elif size >= 16 * _WINDOW:
            rows = window.split(b"\n")[1:-1]
            counts = {row.count(delimiter.encode()) + 1 for row in rows if row.strip()}
            if rows and (size > MAX_DOCUMENT or (width > 1 and counts == {width})):
                return position + window.index(b"\n") + 1
        if is_last or size > 4 * MAX_DOCUMENT:
            # With no quote up to the end of the file, none can be open here.
            is_plain = b'"' not in window and b"\n" in window
            return position + (window.index(b"\n") + 1 if is_plain else len(window))
        size *= 4


def _outside_quotes(window: bytes, delimiter: str) -> int | None:
    """An odd run of quotes next to a letter shows on which side of it the quoted field lies."""
    edges = f"{delimiter}\r\n".encode()
    for quotes in _ODD_QUOTES.finditer(window):
        start, end = quotes.span()
        if start > 0 and end < len(window):
            if window[start - 1] not in edges:
                return end
            if window[end] not in edges:
                return start
    return None


class Feed:
    """Hands lines to the parser, keeping those of the current record, which starts at `line`."""

    def __init__(self, chunks: Iterable[str]) -> None:
        self.taken: list[str] = []
        self.size, self.line = 0, 1
        self._chunks = iter(chunks)
        self._waiting: list[str] = []

    def __iter__(self) -> "Feed":
        return self

    def __next__(self) -> str:
        if not self._waiting:
            self.give_back(next(self._chunks))
        line = self._waiting.pop()
        self.taken.append(line)
        self.size += len(line)
        if self.size > MAX_DOCUMENT or len(self.taken) > MAX_LINES:
            self.size = MAX_DOCUMENT + 1
            raise csv.Error
        return line

    def end_record(self) -> int:
        """Give the first line of the record that ends here."""
        start = self.line
        self.line += len(self.taken)
        self.taken, self.size = [], 0
        return start

    def take(self) -> str:
        """Between records, take the lines that wait and a chunk more. At the end there are none."""
        waiting, self._waiting = self._waiting, []
        return "".join([*reversed(waiting), next(self._chunks, "")])

    def give_back(self, text: str) -> int:
        self._waiting = split_lines(text)[::-1]
        return len(self._waiting)

    def keep_first(self) -> str:
        """End the record at its first line, and hand out the others again."""
        self._waiting += self.taken[:0:-1]
        del self.taken[1:]
        return self.taken[0]


@dataclass
class TabQuoting:
    """Many programs write tabs with no quoting, so that a quote is only a quote.

    `doubt` is the first line of a record that was read as quoted, but would also pass as rows.
    """

    is_used: bool = False
    is_unused: bool = False
    doubt: int = field(default=0, compare=False)

    def settle(self, feed: Feed, cells: list[str] | None) -> list[str] | None:
        """The true cells of a record that has a quote in its first line."""
        opens_field = re.search('(^|\t)"', feed.taken[0])
        self.is_unused |= cells is None or not opens_field
        are_rows = _are_whole_rows(feed.taken, cells)
        if self.is_unused and are_rows:
            return feed.keep_first().rstrip("\r\n").split("\t")
        if are_rows and len(feed.taken) > 1:
            self.doubt = self.doubt or feed.line
        if cells and opens_field:
            doubles = any('""' in text for text in feed.taken) and '"' in "".join(cells)
            self.is_used |= feed.line == 1 or doubles or not are_rows
        return cells


def _are_whole_rows(taken: list[str], cells: list[str] | None) -> bool:
    """Tell whether each line of a record has as many tabs as a row of its own would."""
    tabs = {line.count("\t") for line in taken[:100] if line.strip("\r\n")}
    return len(tabs) == 1 and tabs != {0} and (cells is None or tabs == {len(cells) - 1})
