"""Arrow's IPC files and streams, which Feather and Hugging Face's saved folders also are."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pyarrow as pa

from dskclust.io._arrow import flat
from dskclust.io._columns.canonical import Batch
from dskclust.io._files.decoding import Span
from dskclust.io._files.file import File
from dskclust.io.formats.reader import BATCH_BYTES, BATCH_ROWS, GroupedReader, flat_schema

_FILE_MARK, _OLD_FEATHER_MARK = b"ARROW1", b"FEA1"


class ArrowReader(GroupedReader):
    """Holds one record batch at a time. Fields of structs have dotted names."""

    def __init__(self, file: File, wanted: Sequence[str] = ()) -> None:
        self.file = file
        with file.open() as stream:
            start = stream.read(len(_FILE_MARK))
        # Either layout may have any of the endings. Only a file has an index of its batches.
        self._is_stream = start != _FILE_MARK
        if start.startswith(_OLD_FEATHER_MARK):
            raise ValueError(f"{file.name} is in Feather's version 1. Save it as version 2.")
        if file.compression and not self._is_stream:
            raise ValueError(f"{file.name}: decompress this Arrow file first.")
        with file.open() as stream:
            opened = self._open(stream)
            self._stored = opened.schema
            self.n_groups = 0 if self._is_stream else opened.num_record_batches
        self.names = flat_schema(self._stored).names
        levels = json.loads((self._stored.metadata or {}).get(b"pandas", "{}")).get("index_columns")
        if levels and len(levels) == 1 and levels[0] in self.names:
            self.index = levels[0]

    def schema(self) -> pa.Schema:
        return flat_schema(self._stored)

    def expansion(self, names: Sequence[str]) -> float:
        if not self.n_groups:
            return super().expansion(names)
        _, first = next(self._tables(names, (0, 1)))
        return first.get_total_buffer_size() * self.n_groups / self.file.size

    def batches(self, names: Sequence[str], span: Span) -> Iterator[Batch]:
        for number, table in self._tables(names, span):
            # `nbytes` fails on string views in pyarrow 19.
            size = max(table.get_total_buffer_size(), 1)
            step = min(BATCH_ROWS, BATCH_BYTES * len(table) // size + 1)
            for start in range(0, len(table), step):
                # A copy, since a slice would keep its whole record batch in memory.
                columns = [
                    pa.concat_arrays(table[name].slice(start, step).chunks) for name in names
                ]
                yield Batch(columns, partial(self._row, number, start))

    def _tables(self, names: Sequence[str], span: Span) -> Iterator[tuple[int, pa.Table]]:
        """Give the named columns of each record batch, after its number."""
        fields = [
            i
            for i, field in enumerate(self._stored)
            if any(f"{name}.".startswith(f"{field.name}.") for name in names)
        ]
        with self.file.open() as stream:
            opened = self._open(stream, fields)
            numbers = range(*span or (0, self.n_groups))
            batches = opened if self._is_stream else map(opened.get_batch, numbers)
            for number, batch in enumerate(batches, numbers.start):
                # Arrow trusts the offsets in a file, and damaged ones would crash the process.
                batch.validate(full=True)
                yield number, flat(pa.Table.from_batches([batch])).select(names)

    def _open(self, stream: Any, fields: list[int] | None = None) -> Any:
        options = pa.ipc.IpcReadOptions(use_threads=False, included_fields=fields)
        open_ipc = pa.ipc.open_stream if self._is_stream else pa.ipc.open_file
        return open_ipc(stream, options=options)

    def _row(self, number: int, above: int, row: int) -> str:
        return f"{self.file.name}, record batch {number + 1}, row {above + row + 1}"
