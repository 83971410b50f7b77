"""Cutting a stream of documents into blocks, and putting together those of all tasks."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dskclust._runtime import Slot
from dskclust.io._arrow import byte_lengths
from dskclust.io._blocks.block import NAMES, Block, stage_block
from dskclust.io._blocks.digest import Digest, checksums
from dskclust.io._columns.date_format import DateCounts, TimeFormat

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


def in_blocks(tables: Iterable[pa.Table], size: BlockSize) -> Iterator[pa.Table]:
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
                yield pa.concat_tables(parts)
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
        yield pa.concat_tables(parts)


def _row_bytes(table: pa.Table) -> Any:
    vector = 4 * table["vector"].type.list_size if "vector" in table.column_names else 0
    return byte_lengths(table["text"]) + vector


@dataclass
class Intake:
    """What one task has read: each block's digest, and its table unless that was staged.

    It holds no slot, since a copy of one would not keep a temporary work folder alive.
    """

    date_counts: DateCounts = field(default_factory=dict)
    id_types: set[pa.DataType] = field(default_factory=set)
    n_blank: int = 0
    digests: list[Digest] = field(default_factory=list)
    held: dict[int, pa.Table] = field(default_factory=dict)

    def add(self, blocks: Iterable[pa.Table], slot: Slot | None, room: float = 0) -> Self:
        """Hold blocks of up to `room` bytes in all, and stage the others in children of `slot`.

        With no slot, all are held as they are, which copies no text.
        """
        for block in blocks:
            texts, lengths = block["text"], byte_lengths(block["text"]).astype(np.int32)
            table = block.select([name for name in NAMES if name in block.column_names])
            table = table.append_column("length", [lengths])
            table = table.append_column("checksum", [checksums(texts)])
            if slot is None:
                self.held[len(self.digests)] = table
            elif (room := room - block.nbytes) > 0:
                self.held[len(self.digests)] = table.combine_chunks()
            else:
                stage_block(table.combine_chunks(), slot.child(len(self.digests)))
            self.digests.append(Digest.of(table))
            self.n_blank += int(np.sum((lengths == 0) | pc.utf8_is_space(texts).to_numpy()))
            if "id" in table.column_names:
                self.id_types.add(table["id"].type)
        return self

    @property
    def n_rows(self) -> int:
        return sum(digest.n_rows for digest in self.digests)


def blocks_of(
    intakes: Sequence[Intake],
    slots: Sequence[Slot],
    id_type: pa.DataType | None = None,
    times: TimeFormat | None = None,
) -> list[Block]:
    """The blocks of all tasks, each of which has staged those that it does not hold in its slot."""
    return [
        Block(each.held[i] if i in each.held else slots[task].child(i), digest, id_type, times)
        for task, each in enumerate(intakes)
        for i, digest in enumerate(each.digests)
    ]
