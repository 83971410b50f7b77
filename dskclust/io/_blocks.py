"""Documents as staged Arrow tables of bounded size."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dask.delayed import delayed

from dskclust._runtime import Slot, Stage

MAX_ROWS = 100_000
Saved = list[tuple[int, pa.DataType | None]]
"""The length and the type of the ids of each block that one task saved."""


@dataclass(frozen=True)
class DocumentBlocks:
    """Documents in input order, as staged tables, none of them empty.

    Each ``slot.load()`` gives a `pyarrow.Table` in one chunk. It has `text` (large_string, valid
    UTF-8, no nulls), `id` unless ids are row numbers, and `vector` if one was asked for.

    Examples
    --------
    >>> from dskclust.io import as_documents
    >>> blocks = as_documents(["red fox", None]).blocks()
    >>> blocks.slots[0].load()["text"].to_pylist()
    ['red fox', '']
    """

    slots: list[Slot]
    lengths: list[int]

    @property
    def n_rows(self) -> int:
        return sum(self.lengths)

    @property
    def offsets(self) -> list[int]:
        """The number of each block's first row."""
        return np.cumsum([0, *self.lengths])[:-1].tolist()

    def ids(self, i: int) -> pa.Array:
        """Load the ids of block `i`."""
        return ids_of(self.slots[i].load(), sum(self.lengths[:i]))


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


def block_target(total: int, most: int) -> int:
    """The bytes in a block: small inputs get several blocks too, to keep a few cores busy."""
    return min(most, max(int(total / 5.8), 128_000))


def even_target(size: float, target: int) -> int:
    """Lower `target` such that `size` bytes leave no small block at the end."""
    if size <= target:
        return target
    return min(target, math.ceil(1.02 * size / math.ceil(size / target)))


def save_blocks(tables: Iterable[pa.Table], slot: Slot, target: int, most: int) -> Saved:
    """Cut a stream of canonical tables into blocks, and save each as soon as it is full."""
    saved: Saved = []
    for parts in _regrouped(tables, target, most):
        # Joining copies, even one part: a slice would be pickled with all of its parent.
        block = pa.table(
            {
                name: pa.concat_arrays([chunk for part in parts for chunk in part[name].chunks])
                for name in parts[0].column_names
            }
        )
        slot.child(len(saved)).save(block)
        saved.append((len(block), block["id"].type if "id" in block.column_names else None))
    return saved


def collect_blocks(slots: Sequence[Slot], saved: Sequence[Saved], source: str) -> DocumentBlocks:
    """Put together what the tasks saved, with one type for all ids."""
    pairs = zip(slots, saved, strict=True)
    children = [slot.child(j) for slot, blocks in pairs for j in range(len(blocks))]
    if not children:
        raise ValueError(f"{source} holds no documents.")
    lengths, types = zip(*(block for blocks in saved for block in blocks), strict=True)
    if len(set(types)) > 1:
        task, kind = delayed(convert_ids), common_type(types)
        children, _ = Stage("read").store([task(slot.lazy(), kind) for slot in children])
    return DocumentBlocks(children, list(lengths))


def common_type(types: Iterable[pa.DataType]) -> pa.DataType:
    """A type that holds values of all `types` exactly."""
    kinds = set(types) - {pa.null()}
    if len(kinds) == 1:
        return kinds.pop()
    if all(pa.types.is_integer(kind) and kind != pa.uint64() for kind in kinds):
        return pa.int64()
    return pa.large_string()


def convert_ids(table: pa.Table, kind: pa.DataType) -> pa.Table:
    return table.set_column(1, "id", table["id"].cast(kind))


def _regrouped(tables: Iterable[pa.Table], target: int, most: int) -> Iterator[list[pa.Table]]:
    parts: list[pa.Table] = []
    size = n_rows = total = 0
    for table in tables:
        sizes = pc.binary_length(table["text"]).to_numpy()
        if "vector" in table.column_names:
            sizes = sizes + 4 * table["vector"].type.list_size
        ends = np.concatenate([[0], np.cumsum(sizes)])
        start = 0
        while start < len(table):
            stop = int(np.searchsorted(ends, ends[start] + target - size, "right")) - 1
            stop = min(stop, start + MAX_ROWS - n_rows)
            if parts and (stop <= start or table.schema != parts[0].schema):
                yield parts
                total += size
                # Text that compresses well is far larger than was estimated.
                target = max(target, block_target(total, most))
                parts, size, n_rows = [], 0, 0
                continue
            stop = max(stop, start + 1)
            parts.append(table.slice(start, stop - start))
            size += int(ends[stop] - ends[start])
            n_rows += stop - start
            start = stop
    if parts:
        yield parts
