"""Plain text: one document to a line, or to a file."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from dskclust.io._arrow import strings
from dskclust.io._columns.canonical import Batch
from dskclust.io._files.decoding import (
    MAX_DOCUMENT,
    TOO_LONG,
    Span,
    has_byte_lines,
    line_chunks,
    text_chunks,
)
from dskclust.io._files.file import File
from dskclust.io.formats.reader import Reader, Record

LINE = "line"
"""As the text column, this asks for one document to a line, whatever the lines look like."""

_DAY, _NOON = r"(?:\d\d?[./-]\d\d?[./-]\d{2,4},?|[\d./-]{8,10},)", r"(?:\W?[ap]\W{0,2}m\.?)?"
_SENT = rf"(?:{_DAY} \d\d?[:.]\d\d{_NOON} -|\[{_DAY} [\d:.]{{7,8}}{_NOON}\])"
"""The time at the start of a message in a chat, as Android and iOS write it."""
_STRUCTURES = {
    "XML or HTML": r"\s*<(?:\?xml|!doctype|html|rss|feed|(\w+)[^>]*>\s*\n\s*<(?!\1)\w)",
    "BibTeX": r"(?:.*\n){0,10}?\s*@\w+\s*\{[^\s,]*,\s*(?:\n|\w+\s*=)",
    "a mailbox": r"From \S+ .*\d{4}\s*\n[\w-]+:",
    "a chat from WhatsApp": rf"(?:(?:.*\n){{0,20}}?\u200e?{_SENT} [^:\n]{{1,60}}: .*\n){{3}}+",
    "subtitles": r"(?:.*\n){0,5}?[\d:.,]+ --> [\d:.,]+",
    "a table drawn in text": r"(?:.*\n){0,5}?[ |+:]*-{3,}[ |+:]+-{3,}[-\s|+:]*\n",
    "an SQL dump": r"(?:.*\n){0,100}?INSERT INTO \S+ .*VALUES",
}
_MOST_LINES = 60
_FIELD = re.compile(r"^[ \t-]*(\w[\w /()-]{0,30}?) ?[:=](?:\s|$)", re.M)


class LinesReader(Reader):
    """One document to a line. Blank lines count, so that ids match line numbers."""

    def __init__(self, file: File, wanted: Sequence[str] = ()) -> None:
        self.file = file
        self.names = [LINE if LINE in wanted else "text"]

    def batches(self, names: Sequence[str], span: Span) -> Iterator[Batch]:
        above = 0
        for text in line_chunks(self.file, span):
            lines = text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")
            yield Batch([strings(lines)], partial(self._place, above, span))
            above += len(lines)

    def _place(self, above: int, span: Span, row: int) -> str:
        return self.place(above + row + 1, span)

    def min_part_size(self) -> float:
        return 1 if has_byte_lines(self.file) else math.inf


class WholeFileReader(Reader):
    """One document to a file, with the file's name as its id."""

    names = ["id", "text"]  # noqa: RUF012

    def records(self, names: Sequence[str], span: Span) -> Iterator[Record]:
        values = {"id": self.file.relative, "text": self.text() if "text" in names else ""}
        yield 1, [values[name] for name in names]

    def text(self) -> str:
        chunks, size = [], 0
        for chunk in text_chunks(self.file):
            chunks.append(chunk)
            size += len(chunk)
            if size > MAX_DOCUMENT:
                raise self.error(1, TOO_LONG)
        return "".join(chunks)


def structure_of(top: Sequence[str]) -> str | None:
    """Say what the first lines of a file are, if they are not one document each."""
    text = "\n".join(line[:300].rstrip() for line in top[:1000]) + "\n"
    for name, start in _STRUCTURES.items():
        if re.match(start, text, re.I):
            return name
    return "records of several lines" if _has_records(text) else None


def _has_records(text: str) -> bool:
    """Look for fields, such as "Title:" and "Date:", that each record has once."""
    keys = _FIELD.findall(text)
    counts = Counter(keys)
    n_lines = len(re.findall(r"^.*\w", text, re.M))
    n_gaps = len(re.findall(r"\w.*\n(?:[^\w\n]*\n)+", text))
    alike = Counter(count for count in counts.values() if 3 <= count <= n_gaps + 1)
    if any(n_keys >= 2 and 3 <= n_lines / count <= _MOST_LINES for count, n_keys in alike.items()):
        return True
    # With no gaps, the fields come in a cycle. Two could be the speakers of a dialogue.
    cycle = len(counts)
    is_cycle = cycle >= 3 and len(keys) >= 3 * cycle and keys[cycle:] == keys[:-cycle]
    return is_cycle and 2 * len(keys) > n_lines
