"""Cutting a stream of documents into blocks, and saving those in the work folder."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from dskclust._runtime import Slot
from dskclust.io._arrow import byte_lengths
from dskclust.io._blocks.block import (
    CONTENT,
    KEYS,
    Block,
    BlockFormat,
    DocumentBlocks,
    HeldBlock,
    Tally,
)
from dskclust.io._blocks.digest import Digest
from dskclust.io._columns.canonical import Columns

MAX_ROWS = 100_000


@dataclass(frozen=True)
class BlockSize:
    """A block holds about `target` bytes, which may grow to `most`, and at most `rows` rows."""

    target: int
    most: int
    rows: int

    @classmethod
    def of(cls, total: float, most: int, rows: int = MAX_ROWS) -> "BlockSize":
        """Small inputs get several blocks too, to keep a few cores busy."""
        return cls(min(most, max(int(total / 5.8), 128_000)), most, rows)

    def evened(self, size: float) -> "BlockSize":
        """Lower the target such that `size` bytes leave no small block at the end."""
        if size <= self.target:
            return self
        even = math.ceil(1.02 * size / math.ceil(size / self.target))
        return BlockSize(min(self.target, even), self.most, self.rows)


def in_blocks(tables: Iterable[pa.Table], size: BlockSize) -> Iterator[HeldBlock]:
    """Cut a stream of canonical tables into blocks."""
    parts: list[pa.Table] = []
    target, held, n_rows, total = size.target, 0, 0, 0
    for table in tables:
        ends = np.concatenate([[0], np.cumsum(_row_bytes(table))])
        start = 0
        while start < len(table):
            stop = int(np.searchsorted(ends, ends[start] + target - held, "right")) - 1
            stop = min(stop, start + size.rows - n_rows)
            if parts and (stop <= start or table.schema != parts[0].schema):
                yield HeldBlock(parts)
                total += held
                # Text that compresses well is far larger than was estimated.
                target = max(target, BlockSize.of(total, size.most).target)
                parts, held, n_rows = [], 0, 0
                continue
            stop = max(stop, start + 1)
            parts.append(table.slice(start, stop - start))
            held += int(ends[stop] - ends[start])
            n_rows += stop - start
            start = stop
    if parts:
        yield HeldBlock(parts)


def _row_bytes(table: pa.Table) -> Any:
    vector = 4 * table["vector"].type.list_size if "vector" in table.column_names else 0
    return byte_lengths(table["text"].chunk(0)) + vector


class StagedBlock(Block):
    """A block in three files: the texts and vectors, the other columns, and a sample of texts."""

    def __init__(self, slot: Slot, digest: Digest, form: BlockFormat) -> None:
        super().__init__(digest.n_rows, form)
        self.slot, self._digest = slot, digest

    def digest(self) -> Digest:
        return self._digest

    def sixteenth(self) -> pa.Table:
        return _unpacked(self.slot.child("sixteenth"))

    def stored(self, names: Sequence[str]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for slot, held in ((self.slot, CONTENT), (self.slot.child("keys"), KEYS)):
            if any(name in held for name in names):
                table = _unpacked(slot)
                found.update(zip(table.column_names, table.columns, strict=True))
        return found

    def is_current(self) -> bool:
        return self.slot.exists()


@dataclass
class Saved:
    """The blocks that one task saved. A block's digest also gives its number of rows."""

    tally: Tally = field(default_factory=Tally)
    digests: list[Digest] = field(default_factory=list)

    def save(self, blocks: Iterable[HeldBlock], slot: Slot) -> "Saved":
        for block in blocks:
            own = slot.child(len(self.digests))
            own.save(_packed(pa.table(block.stored(CONTENT))))
            own.child("keys").save(_packed(pa.table(block.stored(KEYS))))
            own.child("sixteenth").save(_packed(block.sixteenth()))
            self.tally.count(block)
            self.digests.append(block.digest())
        return self

    def blocks(self, slot: Slot, form: BlockFormat) -> list[Block]:
        return [StagedBlock(slot.child(i), digest, form) for i, digest in enumerate(self.digests)]


def collect_blocks(
    slots: Sequence[Slot], saved: Sequence[Saved], columns: Columns, source: str
) -> DocumentBlocks:
    """Put together what the tasks saved."""
    form = BlockFormat.settle([part.tally for part in saved], columns, source)
    blocks = [b for slot, part in zip(slots, saved, strict=True) for b in part.blocks(slot, form)]
    return DocumentBlocks(blocks, [block.length for block in blocks], form.date_order)


def _packed(table: pa.Table) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    # Zstandard's first level leaves about two fifths of the text, and is as quick as LZ4.
    options = pa.ipc.IpcWriteOptions(compression=pa.Codec("zstd", 1), use_threads=False)
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table)
    return sink.getvalue()


def _unpacked(slot: Slot) -> pa.Table:
    options = pa.ipc.IpcReadOptions(use_threads=False)
    return pa.ipc.open_stream(slot.load(), options=options).read_all()
