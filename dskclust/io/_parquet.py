"""Parquet files, read a few pages at a time."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dskclust.io._files import File
from dskclust.io._reader import BATCH_BYTES, BATCH_ROWS, Batch, Reader
from dskclust.io._stream import MAX_DOCUMENT, TOO_LONG, Span


class ParquetReader(Reader):
    """Fields of structs have dotted names, and folders named key=value add columns."""

    def __init__(self, file: File, wanted: Sequence[str] = ()) -> None:
        self.file = file
        if file.compression:
            raise ValueError(f"{file.name}: decompress this Parquet file first.")
        with file.open() as stream:
            parquet = pq.ParquetFile(stream)
            self._metadata = parquet.metadata
            stored = _flat(parquet.schema_arrow.empty_table()).column_names
        pairs = re.findall(r"([^/=]+)=([^/]*)/", file.relative)
        self._constants = {key: unquote(value) for key, value in pairs if key not in stored}
        self.names = [*stored, *self._constants]

    def batches(self, names: Sequence[str], span: Span = None) -> Iterator[Batch]:
        groups = range(*span or (0, self._metadata.num_row_groups))
        row = 1 + sum(self._metadata.row_group(i).num_rows for i in range(groups.start))
        with self.file.open() as stream:
            for group in groups:
                for table in self._tables(stream, group, names, row):
                    columns = [self._column(table, name) for name in names]
                    yield Batch(columns, partial(self._error, row))
                    row += len(table)

    def spans(self, names: Sequence[str], size: int) -> list[Span]:
        edges, held = [0], 0
        for group in range(self._metadata.num_row_groups):
            if held >= size:
                edges.append(group)
                held = 0
            held += self._bytes(group, names)
        return list(zip(edges, [*edges[1:], self._metadata.num_row_groups], strict=True))

    def expansion(self, names: Sequence[str]) -> float:
        total = sum(self._bytes(group, names) for group in range(self._metadata.num_row_groups))
        return total / max(self.file.size, 1)

    def _tables(self, stream: Any, group: int, names: Sequence[str], row: int) -> Iterator[Any]:
        n_rows = self._metadata.row_group(group).num_rows
        if not n_rows:
            return
        chunks = self._chunks(group, names)
        if any(chunk.total_uncompressed_size > (n_rows + 1) * MAX_DOCUMENT for chunk in chunks):
            raise self._error(row, 0, TOO_LONG)
        # The footer does not tell how large repeated values become, so they stay in their
        # dictionary until they are measured.
        repeated = [chunk.path_in_schema for chunk in chunks if _is_mostly_dictionary(chunk)]
        parquet = pq.ParquetFile(
            stream,
            metadata=self._metadata,
            read_dictionary=[name for name in repeated if name in names],
            buffer_size=2**20,
            pre_buffer=False,
        )
        step = min(BATCH_ROWS, BATCH_BYTES * n_rows // max(self._bytes(group, names), 1) + 1)
        stored = [name for name in dict.fromkeys(names) if name not in self._constants]
        for batch in parquet.iter_batches(step, [group], stored, use_threads=False):
            table = _flat(pa.Table.from_batches([batch])) if stored else batch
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

    def _column(self, table: pa.Table, name: str) -> pa.Array:
        if name in self._constants:
            return pa.repeat(self._constants[name], len(table))
        return table[name].chunk(0)

    def _error(self, first: int, row: int, problem: str) -> ValueError:
        return ValueError(f"{self.file.name}, row {first + row}: {problem}.")


def _flat(table: pa.Table) -> pa.Table:
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table


def _is_mostly_dictionary(chunk: Any) -> bool:
    if chunk.physical_type != "BYTE_ARRAY" or not chunk.has_dictionary_page:
        return False
    return 4 * (chunk.data_page_offset - chunk.dictionary_page_offset) > chunk.total_compressed_size


def _longest_in_dictionary(values: pa.Array) -> int:
    if not pa.types.is_dictionary(values.type):
        return 0
    return pc.max(pc.binary_length(values.dictionary)).as_py() or 0
