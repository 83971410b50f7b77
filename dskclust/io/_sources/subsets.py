"""Some rows of a collection, as documents of their own: a sample, or those that are flagged."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dskclust._runtime import Slot, Stage, block_bytes
from dskclust.io._blocks.block import KEYS, Block, DocumentBlocks, ids_of
from dskclust.io._blocks.staging import BlockSize, Intake, blocks_of, in_blocks
from dskclust.io._documents import Documents

_LARGEST_SHARE = 1 / 3
"""A larger sample saves less time than it costs to draw it and to process its documents twice."""
_COUNTED = 4_000
"""The number of distinct texts in a sample is estimated from about this many checksums."""
_SECTION = 10_000
"""Passages are drawn with their neighbours, in sections of about this many characters."""


def draw_documents(documents: Documents, n_distinct: int, labelled: float = 0) -> Documents | None:
    """Sample about `n_distinct` texts with their duplicates, or None if that is too large a share.

    Only the texts decide the choice. Blank ones are left out. Ids, times and groups are kept.
    Of the rows that have a label, at least the share `labelled` is drawn. Passages are drawn in
    sections, each of which stays in one block.
    """
    whole, size = documents.blocks(), _block_size(documents)
    share, counted = n_distinct / whole.n_rows, min(1, _COUNTED / n_distinct)
    while share <= _LARGEST_SHARE:
        stage = Stage("draw", "draw a sample")
        # Each task takes enough blocks for their sample to fill one.
        step, offsets = int(1 / share), whole.offsets
        groups = [slice(start, start + step) for start in range(0, len(offsets), step)]
        columns = [whole.slots[group] for group in groups], [offsets[group] for group in groups]
        slots = stage.slots(len(groups))
        found = stage.map(
            draw, *columns, slots, share=share, labelled=labelled, counted=counted, size=size
        )
        intakes, seen = zip(*found, strict=True)
        n_found = len(set().union(*seen)) / counted
        if 2 * n_found >= n_distinct:
            return Derived(documents, intakes, slots)
        share *= n_distinct / max(n_found, 1)
    return None


class Derived(Documents):
    """Documents that tasks have made from the `whole`, and staged in their `slots`."""

    def __init__(self, whole: Documents, intakes: Sequence[Intake], slots: Sequence[Slot]) -> None:
        found, origin = blocks_of(intakes, slots), whole.blocks()
        blocks = DocumentBlocks(found, [block.length for block in found], origin.date_order)
        size = whole.size * min(blocks.n_rows, origin.n_rows) // origin.n_rows
        super().__init__(whole._source, replace(whole._columns, id="id"), size)
        self._blocks = blocks

    def leave_room(self, n_bytes: int) -> None:
        """The blocks stay as they are, since they cannot be read again."""


def _block_size(documents: Documents) -> BlockSize:
    return BlockSize(block_bytes(), block_bytes(), documents._most_rows)


def draw(
    blocks: Sequence[Block],
    offsets: Sequence[int],
    slot: Slot,
    share: float,
    labelled: float,
    counted: float,
    size: BlockSize,
) -> tuple[Intake, set[int]]:
    """Save the sample of some blocks, and give the checksums that are to be counted."""
    seen: set[int] = set()
    are_passages = "is_first" in blocks[0].load(["is_first"]).column_names
    # A document's own checksum has drawn it, and is thus below the share already.
    limit = counted if are_passages else share * counted

    def tables() -> Iterator[pa.Table]:
        for block, offset in zip(blocks, offsets, strict=True):
            table = _share_of(block, offset, share, labelled)
            checksums = table["checksum"].chunk(0).to_numpy()
            seen.update(checksums[_uniform(checksums) < limit].tolist())
            yield table

    if are_passages:
        parts = [table for table in tables() if len(table)]
        return Intake().add([pa.concat_tables(parts)] if parts else [], slot), seen
    return Intake().add(in_blocks(tables(), size), slot), seen


def _share_of(block: Block, offset: int, share: float, labelled: float) -> pa.Table:
    keys = block.load(KEYS)
    checksums, lengths = (keys[name].chunk(0).to_numpy() for name in ("checksum", "length"))
    if are_passages := "is_first" in keys.column_names:
        keys, checksums = _in_sections(keys)
    shares = np.full(len(keys), share)
    if labelled > share:
        shares[keys["label"].is_valid().to_numpy()] = labelled
    rows = np.flatnonzero((_uniform(checksums) < shares) & (lengths > 0))
    if shares.max() <= 1 / 16 and not are_passages:
        among = np.searchsorted(np.flatnonzero(checksums % 16 == 0), rows)
        texts = block.sixteenth()["text"].chunk(0).take(among)
    else:
        texts = block.load(["text"])["text"].chunk(0).take(rows)
    others = {name: keys[name].chunk(0) for name in keys.column_names if name != "length"}
    others["id"] = ids_of(keys, offset)
    return pa.table({"text": texts} | {n: column.take(rows) for n, column in others.items()})


def _in_sections(keys: pa.Table) -> tuple[pa.Table, NDArray[np.uint32]]:
    """Mark each section's first passage, and give every passage its section's checksum."""
    sections = keys["start"].to_numpy() // _SECTION
    is_first = keys["is_first"].to_numpy() | (np.diff(sections, prepend=0) != 0)
    sums = np.add.reduceat(keys["checksum"].to_numpy(), np.flatnonzero(is_first), dtype=np.uint32)
    marked = keys.set_column(keys.column_names.index("is_first"), "is_first", pa.array(is_first))
    return marked, sums[np.cumsum(is_first) - 1]


def _uniform(checksums: NDArray[np.uint32]) -> NDArray[np.float64]:
    """Map checksums evenly to [0, 1), with those that 16 divides below 1/16."""
    return (checksums % 16 + checksums // 16 / 2**28) / 16


def subset_of(documents: Documents, flags: Sequence[NDArray[np.bool_]]) -> Documents:
    """The documents that are flagged in each block. They must have ids, and be one or more."""
    whole, stage = documents.blocks(), Stage("subset", "set the new documents apart")
    used = [number for number, own in enumerate(flags) if own.any()]
    columns = [whole.slots[i] for i in used], [np.packbits(flags[i]) for i in used]
    slots = stage.slots(len(used))
    intakes = stage.map(save_flagged, *columns, slots, size=_block_size(documents))
    return Derived(documents, intakes, slots)


def save_flagged(block: Block, bits: NDArray[np.uint8], slot: Slot, size: BlockSize) -> Intake:
    table = block.load().take(np.flatnonzero(np.unpackbits(bits)))
    return Intake().add(in_blocks([table], size), slot)
