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
from dask.delayed import Delayed, delayed

from dskclust._runtime import Slot
from dskclust._runtime.graph import reader
from dskclust.io._arrow import as_numpy, byte_lengths, common_type, numbers
from dskclust.io._columns import OTHER_TIME, Columns
from dskclust.io._digest import Digest
from dskclust.io._names import listing
from dskclust.io._times import Evidence, is_month_first

logger = logging.getLogger("dskclust")

MAX_ROWS = 100_000
_MANY_BLANKS = 0.05


class Block:
    """A staged table, of which each column can be loaded alone.

    It has `text` (large_string, valid UTF-8, no nulls), `id` unless ids are row numbers, and, if
    they were asked for, `vector`, `time` (timestamp[s]) and `group` (string), the last two with
    nulls.
    """

    def __init__(self, slot: Slot, id_type: pa.DataType, month_first: bool) -> None:
        self.slot, self._id_type, self._month_first = slot, id_type, month_first

    def load(self, columns: Sequence[str] | None = None) -> pa.Table:
        """Load, in one chunk, all columns, or those among `columns` that the block has."""
        with self.slot.open() as file:
            try:
                *names, _ = pa.ipc.open_file(file).schema.names
                kept = [n for n in names if n != OTHER_TIME and (columns is None or n in columns)]
                stored = [OTHER_TIME if n == "time" and self._month_first else n for n in kept]
                fields = [*map(names.index, stored), len(names)]
                options = pa.ipc.IpcReadOptions(included_fields=fields, use_threads=False)
                table = pa.ipc.open_file(file, options=options).read_all()
            except pa.ArrowInvalid as error:
                raise EOFError from error
        table = table.rename_columns([*kept, ""]).select(kept)
        if "id" in kept:
            table = table.set_column(kept.index("id"), "id", table["id"].cast(self._id_type))
        return table

    def lazy(self, columns: Sequence[str] | None = None) -> Delayed:
        """A task that calls `load`."""
        return _load_task(self, None if columns is None else " ".join(columns))


@reader
def load_documents(block: Block, columns: str | None) -> pa.Table:
    return block.load(None if columns is None else columns.split())


_load_task = delayed(load_documents)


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
        # Zstandard's first level leaves a third of the text, and is as quick as LZ4.
        options = pa.ipc.IpcWriteOptions(compression=pa.Codec("zstd", 1), use_threads=False)
        # A last column with no data lets a stage learn the length, and load nothing else.
        table = block.append_column("", pa.nulls(len(block)))
        with slot.writing() as file, pa.ipc.new_file(file, table.schema, options=options) as writer:
            writer.write_table(table)
        text = block["text"].chunk(0)
        n_spaces = as_numpy(pc.utf8_is_space(text).cast(pa.int8())).sum()
        self.n_blank += int(np.count_nonzero(byte_lengths(text) == 0) + n_spaces)
        self.lengths.append(len(block))
        self.digest += Digest.of(block)
        if "id" in block.column_names:
            self.id_types.add(block["id"].type)


def collect_blocks(
    slots: Sequence[Slot], saved: Sequence[Saved], columns: Columns, source: str
) -> DocumentBlocks:
    """Put together what the tasks saved, with one type for all ids and one way to read dates."""
    lengths = [length for part in saved for length in part.lengths]
    if not lengths:
        raise ValueError(f"{source} holds no documents.")
    id_type = common_type(kind for part in saved for kind in part.id_types)
    month_first = is_month_first((part.evidence for part in saved), columns.time_format)
    n_blank = sum(part.n_blank for part in saved)
    if n_blank > _MANY_BLANKS * sum(lengths) and columns.vector is None:
        logger.warning(
            "%s of %s documents have no text: %s is blank or missing in %s.",
            *(f"{n_blank:,}", f"{sum(lengths):,}", listing(columns.text), source),
        )
    blocks = [
        Block(slot.child(i), id_type, month_first)
        for slot, part in zip(slots, saved, strict=True)
        for i in range(len(part.lengths))
    ]
    return DocumentBlocks(blocks, lengths, sum((part.digest for part in saved), Digest()))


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
