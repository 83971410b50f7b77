"""Documents as Arrow tables of bounded size, which stay in memory or lie in the work folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from dask.delayed import Delayed

from dskclust._runtime import Slot, active_client, lazy
from dskclust.io._blocks.digest import Digest
from dskclust.io._columns.date_format import TimeFormat

NAMES = ("text", "id", "vector", "time", "group", "label", "weight", "start", "end", "is_first")
_ALL_NAMES = (*NAMES, "length", "checksum")
_CONTENT = ("text", "vector")
KEYS = tuple(name for name in _ALL_NAMES if name not in _CONTENT)
"""The small columns, which are staged apart from the content."""


class Block:
    """A table of documents. Its ids, times and groups can be loaded without its text.

    It has `text` (large_string, valid UTF-8, no nulls), `id` unless ids are row numbers, and, if
    they were asked for, `vector`, `time` (timestamp[s]), `group` and `label` (strings), the last
    three with nulls. Each text's `length` in bytes and `checksum` are given only if named.
    A block of passages also has `weight`, `start`, `end` and `is_first`.

    `place` is the table itself, or the slot that `stage_block` has saved it in. The `id_type` and
    the `time_format` are known only once all blocks are read, and so are applied on loading.

    Examples
    --------
    >>> from dskclust.io import as_documents
    >>> block = as_documents([{"id": "a", "text": "red fox"}]).blocks().slots[0]
    >>> block.load(["id", "time"]).to_pylist()
    [{'id': 'a'}]
    """

    def __init__(
        self,
        place: pa.Table | Slot,
        digest: Digest,
        id_type: pa.DataType | None,
        time_format: TimeFormat | None,
    ) -> None:
        self.place, self.digest, self.length = place, digest, digest.n_rows
        self._id_type, self._time_format = id_type, time_format

    def load(self, columns: Sequence[str] | None = None) -> pa.Table:
        """Load, in one chunk, all columns, or those among `columns` that the block has."""
        names = NAMES if columns is None else [n for n in _ALL_NAMES if n in columns]
        # A column of nulls takes no memory, and keeps the length if no other is wanted.
        found = {"": pa.nulls(self.length)}
        for table in self._tables(names):
            found.update(zip(table.column_names, table.columns, strict=True))
        if "id" in names and "id" in found and self._id_type is not None:
            found["id"] = found["id"].cast(self._id_type)
        if "time" in names and self._time_format is not None:
            found["time"] = self._time_format.times(found["time"])
        return pa.table(found).select([name for name in names if name in found]).combine_chunks()

    def lazy(self, columns: Sequence[str] | None = None) -> Delayed:
        """A task that calls `load`."""
        return lazy(Block.load, self, columns)

    def sixteenth(self) -> pa.Table:
        """Load about a sixteenth of the texts: those whose `checksum` 16 divides."""
        if isinstance(self.place, Slot):
            return _unpacked(self.place.child("sixteenth"))
        return _sixteenth(self.place)

    def _tables(self, names: Sequence[str]) -> list[pa.Table]:
        if not isinstance(self.place, Slot):
            return [self.place]
        files = (self.place, _CONTENT), (self.place.child("keys"), KEYS)
        return [_unpacked(slot) for slot, held in files if not set(held).isdisjoint(names)]


def stage_block(table: pa.Table, slot: Slot) -> None:
    """Save three files: the texts and vectors, the other columns, and a sample of the texts."""
    content = [name for name in _CONTENT if name in table.column_names]
    slot.save(_packed(table.select(content)))
    slot.child("keys").save(_packed(table.drop_columns(content)))
    slot.child("sixteenth").save(_packed(_sixteenth(table)))


def _sixteenth(table: pa.Table) -> pa.Table:
    return table.select(["text"]).take(np.flatnonzero(table["checksum"].to_numpy() % 16 == 0))


def _packed(table: pa.Table) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    # Zstandard's first level leaves about two fifths of the text, and is as quick as LZ4.
    options = pa.ipc.IpcWriteOptions(compression=pa.Codec("zstd", 1), use_threads=False)
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table.combine_chunks())
    return sink.getvalue()


def _unpacked(slot: Slot) -> pa.Table:
    options = pa.ipc.IpcReadOptions(use_threads=False)
    return pa.ipc.open_stream(slot.load(), options=options).read_all()


@dataclass(frozen=True)
class DocumentBlocks:
    """Documents in input order, in blocks, none of them empty.

    Examples
    --------
    >>> from dskclust.io import as_documents
    >>> blocks = as_documents(["red fox", None]).blocks()
    >>> blocks.n_rows, blocks.slots[0].load()["text"].to_pylist()
    (2, ['red fox', ''])
    """

    slots: list[Block]
    lengths: list[int]
    date_order: str | None = None
    """Which of the day, month and year comes first, if the dates showed it or the user said so."""

    @cached_property
    def digest(self) -> Digest:
        return sum((block.digest for block in self.slots), Digest())

    @property
    def n_rows(self) -> int:
        return sum(self.lengths)

    @property
    def offsets(self) -> list[int]:
        """The number of each block's first row."""
        return np.cumsum([0, *self.lengths])[:-1].tolist()

    def is_current(self) -> bool:
        """Whether the active scheduler's tasks can load the blocks."""
        if self.holds_text and active_client():
            return False
        return next((b.place.exists() for b in self.slots if isinstance(b.place, Slot)), True)

    @property
    def holds_text(self) -> bool:
        return not all(isinstance(block.place, Slot) for block in self.slots)

    def ids(self, i: int) -> pa.Array:
        """Load the ids of block `i`."""
        return ids_of(self.slots[i].load(["id"]), sum(self.lengths[:i]))


def ids_of(table: pa.Table, offset: int) -> pa.Array:
    """Give a block's ids: its own, else row numbers that start at `offset`.

    Examples
    --------
    >>> ids_of(pa.table({"text": ["red fox", "grey wolf"]}), 10).to_pylist()
    [10, 11]
    """
    if "id" in table.column_names:
        return pa.concat_arrays(table["id"].chunks)
    return pa.array(np.arange(offset, offset + len(table), dtype=np.int64))
