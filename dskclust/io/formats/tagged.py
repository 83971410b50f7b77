"""Bibliographic records with a tag on each line: RIS, Web of Science, PubMed and EndNote.

They are streamed, which the libraries for these formats do not do.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import pyarrow as pa

from dskclust.io._arrow import TEXT
from dskclust.io._files.decoding import MAX_DOCUMENT, TOO_LONG, Span, first_lines, lines
from dskclust.io._files.file import File
from dskclust.io.formats.reader import Reader, Record


class _Dialect(NamedTuple):
    line: re.Pattern[str]
    first_tag: str


# Records that were pasted from a web page may have other spaces and dashes.
_DIALECTS = (
    _Dialect(re.compile(r"([A-Z][A-Z0-9])\s{1,2}[-–](?:\s(.*))?"), "TY"),
    _Dialect(re.compile(r"(?=.{4}[-–])([A-Z]{2,4})\s*[-–](?:\s(.*))?"), "PMID"),
    _Dialect(re.compile(r"([A-Z][A-Z0-9])(?: (.*))?"), "PT"),
    _Dialect(re.compile(r"(%\S)(?: (.*))?"), "%0"),
)
_ENDS = ("ER", "EF")
_ALIASES = {"T1": "TI", "N2": "AB", "%T": "TI", "%X": "AB", "%D": "PY"}
"""Databases differ in these tags, and their exports are often read together."""
_SAMPLED_RECORDS = 500


class TaggedReader(Reader):
    """The tags are the columns. The values of a tag that is repeated are put one to a line."""

    has_header = False

    def __init__(self, file: File, wanted: Sequence[str] = ()) -> None:
        self.file = file
        top = first_lines(file)
        self._dialect = dialect_of(top)
        if self._dialect is None and any(map(str.strip, top)):
            raise self.error(1, "expected RIS, Web of Science, PubMed or EndNote records")
        self.names = _tags(islice(self._fields(), _SAMPLED_RECORDS))

    def schema(self) -> pa.Schema:
        return pa.schema([(name, TEXT) for name in _tags(self._fields())])

    def records(self, names: Sequence[str], span: Span) -> Iterator[Record]:
        tags = [name.upper() for name in names]
        for line, fields in self._fields():
            yield line, [fields.get(tag, fields.get(_ALIASES.get(tag, tag))) for tag in tags]

    def _fields(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Give the first line of each record, and the value of each tag."""
        if self._dialect is None:
            return
        fields: dict[str, list[str]] = {}
        pieces: list[str] | None = None
        start = size = 0
        for number, line in enumerate(lines(self.file), 1):
            tagged = self._dialect.line.fullmatch(line.rstrip())
            if tagged and tagged[1] == self._dialect.first_tag:
                if fields:
                    yield start, _values(fields)
                fields, pieces, start, size = {}, [], number, 0
            if pieces is None or (tagged and tagged[1] in _ENDS):
                pieces = None
            elif tagged:
                pieces = fields.setdefault(tagged[1], [])
                pieces.append(f"\n{tagged[2] or ''}")
            else:
                pieces.append(f" {line.strip()}")
            size += len(line)
            if size > MAX_DOCUMENT:
                raise self.error(start, TOO_LONG)
        if fields:
            yield start, _values(fields)


def _values(fields: dict[str, list[str]]) -> dict[str, str]:
    """An alias stands in for a tag that is missing, and is dropped if it only repeats that tag."""
    values: dict[str, str] = {}
    for tag, pieces in fields.items():
        value, usual = "".join(pieces).strip(), _ALIASES.get(tag, tag)
        if "".join(fields.get(usual, [])).strip().casefold() in ("", value.casefold()):
            tag = usual
        values[tag] = values.get(tag) or value
    # Y1 is a date, such as "2020/03/05/" or "2020///".
    if values.get("Y1") and not values.get("PY"):
        values["PY"] = values["Y1"].partition("/")[0]
    return values


def dialect_of(top: Sequence[str]) -> _Dialect | None:
    """Find a dialect whose first tag opens a record near the top, with more tags after it."""
    for dialect in _DIALECTS:
        found = (dialect.line.fullmatch(line.rstrip()) for line in top[:200] if line[:1].strip())
        tags = [tagged and tagged[1] for tagged in found]
        if dialect.first_tag in tags[:20]:
            after = tags[tags.index(dialect.first_tag) :][:6]
            if 2 * len(set(filter(None, after))) > min(len(after), 4) > 1:
                return dialect
    return None


def _tags(records: Iterable[tuple[int, dict[str, str]]]) -> list[str]:
    return list({tag: None for _, fields in records for tag in fields})
