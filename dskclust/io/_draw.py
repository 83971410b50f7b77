"""A share of the documents, chosen by their texts alone, as documents of their own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dskclust._runtime import Slot, Stage, block_bytes
from dskclust.io._blocks import Block, DocumentBlocks, Form, ids_of
from dskclust.io._documents import Documents
from dskclust.io._staging import MAX_ROWS, BlockSize, Saved, in_blocks

_LARGEST_SHARE = 1 / 3
"""Above this, to draw and to treat the drawn documents twice costs more than it saves."""
_WATCHED = 4_000
"""The number of distinct texts is estimated from about so many."""


def draw_documents(documents: Documents, n_distinct: int) -> Documents | None:
    """About `n_distinct` texts, each with all its copies; None unless that leaves out most.

    Blank texts are not drawn. Ids, times and groups are those that the documents have in the whole.
    """
    whole = documents.blocks()
    share = n_distinct / whole.n_rows
    while share <= _LARGEST_SHARE:
        drawn, n_found = _drawn(whole, share, min(1, _WATCHED / n_distinct))
        if 2 * n_found >= n_distinct:
            return _Drawn(documents, drawn)
        share *= n_distinct / max(n_found, 1)
    return None


class _Drawn(Documents):
    def __init__(self, whole: Documents, blocks: DocumentBlocks) -> None:
        size = whole.size * blocks.n_rows // whole.blocks().n_rows
        super().__init__(whole._source, replace(whole._columns, id="id"), size)
        self._blocks = blocks


def _drawn(whole: DocumentBlocks, share: float, watched: float) -> tuple[DocumentBlocks, float]:
    """Also an estimate of their distinct texts, from the part of them that is `watched`."""
    stage, offsets = Stage("draw", "draw a sample"), whole.offsets
    # A task takes as many blocks as will give one.
    step = int(1 / share)
    groups = [slice(start, start + step) for start in range(0, len(offsets), step)]
    columns = [whole.slots[group] for group in groups], [offsets[group] for group in groups]
    slots, size = stage.slots(len(groups)), BlockSize(block_bytes(), block_bytes(), MAX_ROWS)
    found = stage.map(draw, *columns, slots, share=share, watched=watched, size=size)
    saved, seen = zip(*found, strict=True)
    blocks = [b for part, slot in zip(saved, slots, strict=True) for b in part.blocks(slot, Form())]
    drawn = DocumentBlocks(blocks, [block.length for block in blocks], whole.date_order)
    return drawn, len(set().union(*seen)) / watched


def draw(
    blocks: Sequence[Block],
    offsets: Sequence[int],
    slot: Slot,
    share: float,
    watched: float,
    size: BlockSize,
) -> tuple[Saved, set[int]]:
    """What was saved, and the checksums that were watched."""
    seen: set[int] = set()

    def tables() -> Iterator[pa.Table]:
        for block, offset in zip(blocks, offsets, strict=True):
            table = _share_of(block, offset, share)
            checksums = table["checksum"].chunk(0).to_numpy()
            seen.update(checksums[_places(checksums) < share * watched].tolist())
            yield table

    return Saved().save(in_blocks(tables(), size), slot), seen


def _share_of(block: Block, offset: int, share: float) -> pa.Table:
    keys = block.load(["id", "time", "group", "length", "checksum"])
    checksums, lengths = (keys[name].chunk(0).to_numpy() for name in ("checksum", "length"))
    rows = np.flatnonzero((_places(checksums) < share) & (lengths > 0))
    if share <= 1 / 16:
        among = np.searchsorted(np.flatnonzero(checksums % 16 == 0), rows)
        texts = block.sixteenth()["text"].chunk(0).take(among)
    else:
        texts = block.load(["text"])["text"].chunk(0).take(rows)
    others = {name: keys[name].chunk(0) for name in keys.column_names if name != "length"}
    others["id"] = ids_of(keys, offset)
    return pa.table({"text": texts} | {n: column.take(rows) for n, column in others.items()})


def _places(checksums: NDArray[np.uint32]) -> NDArray[np.float64]:
    """Evenly spread from 0 to 1, with the texts of a block's `sixteenth` first."""
    return (checksums % 16 + checksums // 16 / 2**28) / 16
