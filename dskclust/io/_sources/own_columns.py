"""The rows of files as the user wrote them: all columns, in one schema throughout."""

from collections.abc import Iterator, Sequence
from functools import partial
from operator import call

import pyarrow as pa

from dskclust._runtime import Stage
from dskclust.io._columns.canonical import Columns
from dskclust.io._documents import common_schema, own_rows
from dskclust.io._files.file import File
from dskclust.io._sources.file_table import Opener
from dskclust.io.formats import reader_type
from dskclust.io.formats.json import JsonReader
from dskclust.io.formats.json_nested import (
    Kinds,
    Rows,
    common_kinds,
    nested_kinds,
    with_nested_values,
)
from dskclust.io.formats.reader import Part


class OwnColumns:
    """Reads any parts of some files, in any process. Nested values are kept if all are JSON."""

    def __init__(self, opener: Opener, files: Sequence[File], columns: Columns) -> None:
        self._opener, self._columns = opener, columns
        self._kinds: Kinds = {}
        if all(reader_type(file, opener.for_text) is JsonReader for file in files):
            # Finding all fields takes a pass over each file. Downloads lie with this process.
            scans = [partial(_json_columns, file, opener.wanted) for file in files]
            if any((file.archive or file).copy for file in files):
                found = [scan() for scan in scans]
            else:
                found = Stage("fields", "find the columns").map(call, scans)
            self._schema = common_schema(schema for schema, _ in found)
            self._kinds = common_kinds(kinds for _, kinds in found)
        else:
            self._schema = common_schema(opener.reader(file).schema() for file in files)

    def rows(self, parts: Sequence[tuple[File, Part]]) -> Rows:
        """The pairs of `Documents.rows`."""
        rows = own_rows(partial(self._opener.batches, parts), self._schema, self._columns)
        readers = ((JsonReader(file, self._opener.wanted), part) for file, part in parts)
        return with_nested_values(rows, self._kinds, readers)

    def tables(self, parts: Sequence[tuple[File, Part]]) -> Iterator[pa.Table]:
        return (own for own, _ in self.rows(parts))


def _json_columns(file: File, wanted: Sequence[str]) -> tuple[pa.Schema, Kinds]:
    reader = JsonReader(file, wanted)
    return reader.schema(), nested_kinds(reader)
