"""Documents as staged Arrow tables of bounded size."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dask.delayed import Delayed

from dskclust._runtime import Slot, lazy
from dskclust._runtime.graph import reader
from dskclust.io._arrow import as_numpy, byte_lengths, common_type, numbers
from dskclust.io._columns import OTHER_TIME, Columns
from dskclust.io._digest import Digest, checksums
from dskclust.io._names import listing
from dskclust.io._times import MONTH_FIRST, Evidence, date_order

logger = logging.getLogger("dskclust")

MAX_ROWS = 100_000
_MANY_BLANKS = 0.05
_CONTENT, _KEYS = ("text", "vector"), ("id", "time", OTHER_TIME, "group", "length")
_READING = pa.ipc.IpcReadOptions(use_threads=False)


class Block:
    """A staged table. Its ids, times and groups can be loaded without its text.

    It has `text` (large_string, valid UTF-8, no nulls), `id` unless ids are row numbers, and, if
    they were asked for, `vector`, `time` (timestamp[s]) and `group` (string), the last two with
    nulls. `length`, the bytes of each text, is given only to those who name it.

    Examples
    --------
    >>> from dskclust.io import as_documents
    >>> block = as_documents([{"id": "a", "text": "red fox"}]).blocks().slots[0]
    >>> block.load(["id", "time"]).to_pylist()
    [{'id': 'a'}]
    """

    def __init__(self, slot: Slot, length: int, form: "_Form") -> None:
        self.slot, self._length, self._form = slot, length, form

    def load(self, columns: Sequence[str] | None = None) -> pa.Table:
        """Load, in one chunk, all columns, or those among `columns` that the block has."""
        known = self._form.names
        names = known if columns is None else [n for n in (*known, "length") if n in columns]
        found = {"": pa.nulls(self._length)}
        for slot, held in ((self.slot, _CONTENT), (self.slot.child("keys"), _KEYS)):
            if any(name in held for name in names):
                table = load_packed(slot)
                found.update(zip(table.column_names, table.columns, strict=True))
        if "id" in found:
            found["id"] = found["id"].cast(self._form.id_type)
        if "time" in found and self._form.date_order == MONTH_FIRST:
            found["time"] = found[OTHER_TIME]
        return pa.table(found).select(names)

    def lazy(self, columns: Sequence[str] | None = None) -> Delayed:
        """A task that calls `load`."""
        return lazy(load_documents, self, None if columns is None else " ".join(columns))

    def lazy_sixteenth(self) -> Delayed:
        """A task that loads about a sixteenth of the texts, chosen by their content alone."""
        return lazy(load_packed, self.slot.child("sixteenth"))


@dataclass(frozen=True)
class _Form:
    """What all blocks have in common, which is known only once all are saved."""

    names: list[str]
    id_type: pa.DataType
    date_order: str | None


@reader
def load_documents(block: Block, columns: str | None) -> pa.Table:
    return block.load(None if columns is None else columns.split())


@reader
def load_packed(slot: Slot) -> pa.Table:
    return pa.ipc.open_stream(slot.load(), options=_READING).read_all()


@dataclass(frozen=True)
class DocumentBlocks:
    """Documents in input order, as staged tables (see `Block`), none of them empty.

    Examples
    --------
    >>> from dskclust.io import as_documents
    >>> blocks = as_documents(["red fox", None]).blocks()
    >>> blocks.n_rows, blocks.slots[0].load()["text"].to_pylist()
    (2, ['red fox', ''])
    """

    slots: list[Block]
    lengths: list[int]
    digest: Digest = field(default_factory=Digest)
    date_order: str | None = None
    """Either "day-first" or "month-first", if the dates showed it or the user said so."""

    @property
    def n_rows(self) -> int:
        return sum(self.lengths)

    @property
    def offsets(self) -> list[int]:
        """The number of each block's first row."""
        return np.cumsum([0, *self.lengths])[:-1].tolist()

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
    return numbers(np.arange(offset, offset + len(table), dtype=np.int64))


@dataclass(frozen=True)
class BlockSize:
    """The bytes that a block should hold at first, and at most."""

    target: int
    most: int

    @classmethod
    def of(cls, total: float, most: int) -> "BlockSize":
        """Small inputs get several blocks too, to keep a few cores busy."""
        return cls(min(most, max(int(total / 5.8), 128_000)), most)

    def evened(self, size: float) -> "BlockSize":
        """Lower the target such that `size` bytes leave no small block at the end."""
        if size <= self.target:
            return self
        even = math.ceil(1.02 * size / math.ceil(size / self.target))
        return BlockSize(min(self.target, even), self.most)


@dataclass
class Saved:
    """What one task staged."""

    evidence: Evidence = field(default_factory=dict)
    lengths: list[int] = field(default_factory=list)
    id_types: set[pa.DataType] = field(default_factory=set)
    digest: Digest = field(default_factory=Digest)
    n_blank: int = 0

    def save(self, blocks: Iterable[pa.Table], slot: Slot) -> "Saved":
        """Save each block on a second thread, while this one reads the next."""
        saving: Future[None] | None = None
        with ThreadPoolExecutor(1) as pool:
            for block in blocks:
                if saving:
                    saving.result()
                saving = pool.submit(self._save, block, slot.child(len(self.lengths)))
        if saving:
            saving.result()
        return self

    def _save(self, block: pa.Table, slot: Slot) -> None:
        text = block["text"].chunk(0)
        lengths, sums = byte_lengths(text), checksums(text)
        keys = block.append_column("length", numbers(lengths.astype(np.int32)))
        sixteenth = block.select(["text"]).take(numbers(np.flatnonzero(np.array(sums) % 16 == 0)))
        slot.save(_packed(block, _CONTENT))
        slot.child("keys").save(_packed(keys, _KEYS))
        slot.child("sixteenth").save(_packed(sixteenth, _CONTENT))
        n_spaces = as_numpy(pc.utf8_is_space(text).cast(pa.int8())).sum()
        self.n_blank += int(np.count_nonzero(lengths == 0) + n_spaces)
        self.lengths.append(len(block))
        self.digest += Digest.of(block, sums)
        if "id" in block.column_names:
            self.id_types.add(block["id"].type)


def _packed(block: pa.Table, names: Sequence[str]) -> pa.Buffer:
    table = block.select([name for name in names if name in block.column_names])
    # Zstandard's first level leaves a third of the text, and is about as quick as LZ4.
    options = pa.ipc.IpcWriteOptions(compression=pa.Codec("zstd", 1), use_threads=False)
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table)
    return sink.getvalue()


def collect_blocks(
    slots: Sequence[Slot], saved: Sequence[Saved], columns: Columns, source: str
) -> DocumentBlocks:
    """Put together what the tasks saved, with one type for all ids and one way to read dates."""
    lengths = [length for part in saved for length in part.lengths]
    if not lengths:
        raise ValueError(f"{source} holds no documents.")
    id_type = common_type(kind for part in saved for kind in part.id_types)
    order = date_order((part.evidence for part in saved), columns.time_format)
    keys = ("id", "vector", "time", "group")
    form = _Form(["text", *(k for k in keys if getattr(columns, k) is not None)], id_type, order)
    n_blank = sum(part.n_blank for part in saved)
    if n_blank > _MANY_BLANKS * sum(lengths) and columns.vector is None:
        logger.warning(
            "%s of %s documents have no text: %s is blank or missing in %s.",
            *(f"{n_blank:,}", f"{sum(lengths):,}", listing(columns.text), source),
        )
    blocks = [
        Block(slot.child(i), length, form)
        for slot, part in zip(slots, saved, strict=True)
        for i, length in enumerate(part.lengths)
    ]
    return DocumentBlocks(blocks, lengths, sum((part.digest for part in saved), Digest()), order)


def in_blocks(tables: Iterable[pa.Table], size: BlockSize) -> Iterator[pa.Table]:
    """Cut a stream of canonical tables into blocks, each in one chunk."""
    parts: list[pa.Table] = []
    target, held, n_rows, total = size.target, 0, 0, 0
    for table in tables:
        ends = np.concatenate([[0], np.cumsum(_row_bytes(table))])
        start = 0
        while start < len(table):
            stop = int(np.searchsorted(ends, ends[start] + target - held, "right")) - 1
            stop = min(stop, start + MAX_ROWS - n_rows)
            if parts and (stop <= start or table.schema != parts[0].schema):
                block, parts = _joined(parts), []
                yield block
                total += held
                # Text that compresses well is far larger than was estimated.
                target = max(target, BlockSize.of(total, size.most).target)
                held, n_rows = 0, 0
                continue
            stop = max(stop, start + 1)
            parts.append(table.slice(start, stop - start))
            held += int(ends[stop] - ends[start])
            n_rows += stop - start
            start = stop
    if parts:
        yield _joined(parts)


def _row_bytes(table: pa.Table) -> Any:
    vector = 4 * table["vector"].type.list_size if "vector" in table.column_names else 0
    return byte_lengths(table["text"].chunk(0)) + vector


def _joined(parts: list[pa.Table]) -> pa.Table:
    # This copies even one part, which would otherwise keep all of its parent alive.
    joined = pa.concat_tables(parts)
    return pa.table({name: pa.concat_arrays(joined[name].chunks) for name in joined.column_names})
