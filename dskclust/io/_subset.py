"""Some rows of a collection, as documents of their own."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dskclust._runtime import Slot, Stage, block_bytes
from dskclust.io._blocks import Block, DocumentBlocks, Form
from dskclust.io._documents import Documents
from dskclust.io._draw import _Drawn
from dskclust.io._staging import MAX_ROWS, BlockSize, Saved, in_blocks


def subset_of(documents: Documents, flags: Sequence[NDArray[np.bool_]]) -> Documents:
    """The documents that are flagged in each block. They must have ids, and be one or more."""
    whole, stage = documents.blocks(), Stage("subset", "set the new documents apart")
    used = [number for number, own in enumerate(flags) if own.any()]
    columns = [whole.slots[i] for i in used], [np.packbits(flags[i]) for i in used]
    slots, size = stage.slots(len(used)), BlockSize(block_bytes(), block_bytes(), MAX_ROWS)
    saved = stage.map(save_flagged, *columns, slots, size=size)
    blocks = [b for part, slot in zip(saved, slots, strict=True) for b in part.blocks(slot, Form())]
    lengths = [block.length for block in blocks]
    return _Drawn(documents, DocumentBlocks(blocks, lengths, whole.date_order))


def save_flagged(block: Block, bits: NDArray[np.uint8], slot: Slot, size: BlockSize) -> Saved:
    table = block.load().take(np.flatnonzero(np.unpackbits(bits)))
    return Saved().save(in_blocks([table], size), slot)
