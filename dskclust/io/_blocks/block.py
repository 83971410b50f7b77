"""Documents as Arrow tables of bounded size."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dask.delayed import Delayed
from numpy.typing import NDArray

from dskclust._runtime import active_client, lazy
from dskclust._runtime.graph import reader
from dskclust.io._arrow import byte_lengths, common_type
from dskclust.io._blocks.digest import Digest, checksums
from dskclust.io._columns.canonical import Columns
from dskclust.io._columns.date_format import DateCounts, TimeFormat, summed
from dskclust.io._columns.names import listing

logger = logging.getLogger("dskclust")

_MANY_BLANKS = 0.05
_OF_PASSAGES = ("weight", "start", "end", "is_first")
_NAMES = ("text", "id", "vector", "time", "group", "label", *_OF_PASSAGES)
_ALL_NAMES = (*_NAMES, "length", "checksum")
CONTENT = ("text", "vector")
KEYS = tuple(name for name in _ALL_NAMES if name not in CONTENT)
"""The small columns, which are staged apart from the content."""


@dataclass
class Tally:
    """Counts of one task's rows, blank texts and kinds of date, and the types of its ids."""

    date_counts: DateCounts = field(default_factory=dict)
    id_types: set[pa.DataType] = field(default_factory=set)
    n_rows: int = 0
    n_blank: int = 0

    def count(self, block: "HeldBlock") -> None:
        self.n_rows += block.length
        for part in block.parts:
            text = part["text"].chunk(0)
            n_spaces = pc.utf8_is_space(text).true_count
            self.n_blank += int(np.count_nonzero(byte_lengths(text) == 0) + n_spaces)
            if "id" in part.column_names:
                self.id_types.add(part["id"].type)


@dataclass(frozen=True)
class BlockFormat:
    """The type of ids and the format of dates, which are known only once all blocks are read."""

    id_type: pa.DataType | None = None
    time_format: TimeFormat | None = None

    @property
    def date_order(self) -> str | None:
        return self.time_format.order if self.time_format else None

    @classmethod
    def settle(cls, tallies: Sequence[Tally], columns: Columns, source: str) -> "BlockFormat":
        """Find one type for all ids and one way to read dates, and warn of many blank texts."""
        n_rows, n_blank = sum(t.n_rows for t in tallies), sum(t.n_blank for t in tallies)
        if not n_rows:
            raise ValueError(f"{source} holds no documents.")
        time_format = None
        if columns.time is not None:
            date_counts = summed(tally.date_counts for tally in tallies)
            time_format = TimeFormat.settle(date_counts, columns.time_format)
            time_format.announce(date_counts, columns.time)
        if n_blank > _MANY_BLANKS * n_rows and columns.vector is None:
            logger.warning(
                "%s of %s documents have no text: %s is blank or missing in %s.",
                *(f"{n_blank:,}", f"{n_rows:,}", listing(columns.text), source),
            )
        id_type = common_type(kind for tally in tallies for kind in tally.id_types)
        return cls(id_type, time_format)


class Block:
    """A table of documents. Its ids, times and groups can be loaded without its text.

    It has `text` (large_string, valid UTF-8, no nulls), `id` unless ids are row numbers, and, if
    they were asked for, `vector`, `time` (timestamp[s]), `group` and `label` (strings), the last
    three with nulls. Each text's `length` in bytes and `checksum` are given only if named.
    A block of passages also has `weight`, `start`, `end` and `is_first`.

    Examples
    --------
    >>> from dskclust.io import as_documents
    >>> block = as_documents([{"id": "a", "text": "red fox"}]).blocks().slots[0]
    >>> block.load(["id", "time"]).to_pylist()
    [{'id': 'a'}]
    """

    def __init__(self, length: int, form: BlockFormat) -> None:
        self.length, self.form = length, form

    def load(self, columns: Sequence[str] | None = None) -> pa.Table:
        """Load, in one chunk, all columns, or those among `columns` that the block has."""
        names = _NAMES if columns is None else [n for n in _ALL_NAMES if n in columns]
        # A column of nulls takes no memory, and keeps the length if no other is wanted.
        found = {"": pa.nulls(self.length)} | self.stored(names)
        if "id" in found and self.form.id_type is not None:
            found["id"] = found["id"].cast(self.form.id_type)
        if "time" in found and self.form.time_format is not None:
            found["time"] = self.form.time_format.times(pa.table(found)["time"])
        return pa.table(found).select([name for name in names if name in found])

    def lazy(self, columns: Sequence[str] | None = None) -> Delayed:
        """A task that calls `load`."""
        return lazy(load_documents, self, None if columns is None else " ".join(columns))

    def lazy_sixteenth(self) -> Delayed:
        """A task that calls `sixteenth`."""
        return lazy(load_sixteenth, self)

    def sixteenth(self) -> pa.Table:
        """Load about a sixteenth of the texts: those whose `checksum` 16 divides."""
        raise NotImplementedError

    def digest(self) -> Digest:
        raise NotImplementedError

    def stored(self, names: Sequence[str]) -> dict[str, Any]:
        """Those of the columns that the block has, and perhaps more, as they were read."""
        raise NotImplementedError

    def is_current(self) -> bool:
        """Whether the active scheduler's tasks can load the block."""
        raise NotImplementedError


@reader
def load_documents(block: Block, columns: str | None) -> pa.Table:
    return block.load(None if columns is None else columns.split())


@reader
def load_sixteenth(block: Block) -> pa.Table:
    return block.sixteenth()


class HeldBlock(Block):
    """Slices of canonical tables in this process, which are joined when they are loaded."""

    def __init__(self, parts: list[pa.Table]) -> None:
        super().__init__(sum(map(len, parts)), BlockFormat())
        self.parts = parts
        self._checksums: NDArray[np.uint32] | None = None

    def sixteenth(self) -> pa.Table:
        edges = np.cumsum([len(part) for part in self.parts])[:-1]
        chosen = np.split(self._text_checksums() % 16 == 0, edges)
        texts = [
            part["text"].chunk(0).take(np.flatnonzero(flags))
            for part, flags in zip(self.parts, chosen, strict=True)
        ]
        return pa.table({"text": pa.concat_arrays(texts)})

    def digest(self) -> Digest:
        return Digest.of(pa.concat_tables(self.parts), self._text_checksums())

    def stored(self, names: Sequence[str]) -> dict[str, Any]:
        table = pa.concat_tables(self.parts)
        # This copies even one part, which would otherwise keep all of its parent alive.
        found = {n: pa.concat_arrays(table[n].chunks) for n in names if n in table.column_names}
        if "length" in names:
            found["length"] = pc.binary_length(table["text"]).combine_chunks().cast(pa.int32())
        if "checksum" in names:
            found["checksum"] = pa.array(self._text_checksums())
        return found

    def is_current(self) -> bool:
        return active_client() is None

    def _text_checksums(self) -> NDArray[np.uint32]:
        if self._checksums is None:
            self._checksums = checksums(pa.concat_tables(self.parts)["text"])
        return self._checksums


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
        return sum((block.digest() for block in self.slots), Digest())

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


def held_blocks(
    blocks: Sequence[HeldBlock], tallies: Sequence[Tally], columns: Columns, source: str
) -> DocumentBlocks:
    """Put together blocks that stay in this process."""
    form = BlockFormat.settle(tallies, columns, source)
    for block in blocks:
        block.form = form
    return DocumentBlocks(list(blocks), [block.length for block in blocks], form.date_order)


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
