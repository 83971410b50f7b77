"""Parquet files, read a few pages at a time."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dskclust.io._arrow import TEXT, flat, strings
from dskclust.io._columns.canonical import Batch
from dskclust.io._columns.names import INDEX
from dskclust.io._files.decoding import MAX_DOCUMENT, TOO_LONG, Span
from dskclust.io._files.file import File
from dskclust.io.formats.reader import BATCH_BYTES, BATCH_ROWS, GroupedReader, flat_schema

_LARGE_DICTIONARY = 4 * BATCH_BYTES
_ROWS_OF_UNKNOWN_SIZE = 64


class ParquetReader(GroupedReader):
    """Fields of structs have dotted names, and folders named key=value add columns."""

    def __init__(self, file: File, wanted: Sequence[str] = ()) -> None:
        self.file = file
        if file.compression:
            raise ValueError(f"{file.name}: decompress this Parquet file first.")
        with file.open() as stream:
            parquet = pq.ParquetFile(stream)
            self._metadata, schema = parquet.metadata, parquet.schema_arrow
        self._stored, self.n_groups = flat_schema(schema), self._metadata.num_row_groups
        pairs = re.findall(r"([^/=]+)=([^/]*)/", file.relative)
        self._constants = {k: unquote(value) for k, value in pairs if k not in self._stored.names}
        self.names = [*self._stored.names, *self._constants]
        self._index_name, self._range, self._levels = INDEX, range(0), list[str]()
        self._take_index(json.loads((schema.metadata or {}).get(b"pandas", "{}")))

    def _take_index(self, pandas: dict[str, Any]) -> None:
        """Find pandas' index. It keeps one that is evenly spaced in its metadata alone."""
        levels = pandas.get("index_columns") or [None]
        self._range = range(self._metadata.num_rows)
        if isinstance(saved := levels[0], dict):
            steps = range(saved["start"], saved["stop"], saved["step"])
            # A table that was filtered or split may still have the metadata of the whole.
            if len(steps) == len(self._range) and (steps != self._range or saved["name"]):
                is_free = saved["name"] and str(saved["name"]) not in self.names
                self._range, self.index = steps, str(saved["name"]) if is_free else INDEX
        elif set(levels) <= set(self.names) and levels != ["__null_dask_index__"]:
            self._levels = levels
            self.index = levels[0] if len(levels) == 1 and levels[0][:2] != "__" else INDEX
        if self.index and self.index not in self.names:
            self._index_name = self.index
            self.names.append(self.index)

    def column(self, name: str) -> str | None:
        return name if name == INDEX else super().column(name)

    def schema(self) -> pa.Schema:
        kinds = dict(zip(self._stored.names, self._stored.types, strict=True))
        index = [kinds[level] for level in self._levels] or [pa.int64()]
        kinds.setdefault(self._index_name, index[0] if len(index) == 1 else TEXT)
        shown = [name for name in self.names if not name.startswith("__index_level_")]
        return pa.schema([(name, kinds.get(name, TEXT)) for name in shown])

    def batches(self, names: Sequence[str], span: Span) -> Iterator[Batch]:
        groups = range(*span or (0, self.n_groups))
        row = sum(self._metadata.row_group(i).num_rows for i in range(groups.start))
        needed = [*names, *self._levels] if self._index_name in names else names
        stored = [name for name in dict.fromkeys(needed) if name in self._stored.names]
        with self.file.open() as stream:
            for group in groups:
                for table in self._tables(stream, group, stored, row):
                    columns = [self._column(table, name, row) for name in names]
                    yield Batch(columns, partial(self._row, row))
                    row += len(table)

    def expansion(self, names: Sequence[str]) -> float:
        total = sum(self._bytes(group, names) for group in range(self.n_groups))
        return total / max(self.file.size, 1)

    def _tables(self, stream: Any, group: int, names: Sequence[str], row: int) -> Iterator[Any]:
        n_rows = self._metadata.row_group(group).num_rows
        if not n_rows:
            return
        chunks = self._chunks(group, names)
        if any(chunk.total_uncompressed_size > (n_rows + 1) * MAX_DOCUMENT for chunk in chunks):
            raise ValueError(f"{self._row(row, 0)}: {TOO_LONG}.")
        step = min(BATCH_ROWS, BATCH_BYTES * n_rows // max(self._bytes(group, names), 1) + 1)
        # The footer does not tell how large repeated values become, so they stay in their
        # dictionary until they are measured. But each batch copies the dictionary, so a large
        # one is decoded, a few rows at a time.
        sizes = {chunk.path_in_schema: _dictionary_bytes(chunk) for chunk in chunks}
        repeated = [name for name in names if 0 < sizes.get(name, 0) <= _LARGE_DICTIONARY]
        is_large = max(sizes.values(), default=0) > _LARGE_DICTIONARY
        step = min(step, _ROWS_OF_UNKNOWN_SIZE) if is_large else step
        options = {"read_dictionary": repeated, "buffer_size": 2**20, "pre_buffer": False}
        parquet = pq.ParquetFile(stream, metadata=self._metadata, **options)
        for batch in parquet.iter_batches(step, [group], names, use_threads=False):
            table = flat(pa.Table.from_batches([batch])) if names else batch
            rows = 4 * BATCH_BYTES // max([1, *map(_longest_in_dictionary, batch.columns)]) + 1
            for start in range(0, len(table), rows):
                yield table.slice(start, rows)

    def _chunks(self, group: int, names: Sequence[str]) -> list[Any]:
        metadata = self._metadata.row_group(group)
        chunks = map(metadata.column, range(metadata.num_columns))
        starts = tuple(f"{name}." for name in names)
        return [chunk for chunk in chunks if f"{chunk.path_in_schema}.".startswith(starts)]

    def _bytes(self, group: int, names: Sequence[str]) -> int:
        return sum(chunk.total_uncompressed_size for chunk in self._chunks(group, names))

    def _column(self, table: pa.Table, name: str, row: int) -> pa.Array:
        if name in self._constants:
            return pa.repeat(pa.scalar(self._constants[name], TEXT), len(table))
        if name in self._stored.names:
            return table[name].chunk(0)
        levels = [table[level].chunk(0) for level in self._levels]
        if len(levels) > 1:
            labels = zip(*(level.to_pylist() for level in levels), strict=True)
            return strings(list(map(str, labels)))
        return levels[0] if levels else pa.array(self._range[row : row + len(table)], pa.int64())

    def _row(self, above: int, row: int) -> str:
        return f"{self.file.name}, row {above + row + 1}"


def _dictionary_bytes(chunk: Any) -> float:
    """Estimate the size of a column's dictionary of strings, if that is much of the column."""
    if chunk.physical_type != "BYTE_ARRAY" or not chunk.has_dictionary_page:
        return 0
    share = (chunk.data_page_offset - chunk.dictionary_page_offset) / chunk.total_compressed_size
    return share * chunk.total_uncompressed_size if share > 0.25 else 0


def _longest_in_dictionary(values: pa.Array) -> int:
    if not pa.types.is_dictionary(values.type):
        return 0
    return pc.max(pc.binary_length(values.dictionary)).as_py() or 0
