"""The passages of a collection, as documents of their own."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from dskclust._runtime import Slot, Stage
from dskclust.io._blocks.block import Block, ids_of
from dskclust.io._blocks.staging import Intake
from dskclust.io._documents import Documents
from dskclust.io._sources.subsets import Derived

Cutter = Callable[[pa.Array], Any]
"""Gives, for each passage of some texts: its text's position, its start, its end and its text."""


def passages_of(whole: Documents, cut: Cutter) -> Documents:
    """Block i holds the passages of block i of the `whole`, in order, as `passage_table` does."""
    stage, blocks = Stage("cut", "cut into passages"), whole.blocks()
    slots = stage.slots(len(blocks.slots))
    intakes = stage.map(save_passages, blocks.slots, blocks.offsets, slots, cut=cut)
    return Derived(whole, intakes, slots)


def save_passages(block: Block, offset: int, slot: Slot, cut: Cutter) -> Intake:
    return Intake().add([passage_table(block.load(), cut, offset)], slot)


def passage_table(documents: pa.Table, cut: Cutter, offset: int = 0) -> pa.Table:
    """A row for each passage, with its document's `id`, `time`, `group` and `label`.

    `start` and `end` count characters, and `weight` is the passage's share of its document's text.
    A passage `is_first` unless it continues the row before it.
    `offset` is the number of the first document, for ids that are row numbers.
    """
    rows, starts, ends, texts = cut(documents["text"].combine_chunks())
    totals = np.bincount(rows, ends - starts)[rows]
    own = {
        "text": texts.cast(pa.large_string()),
        "id": ids_of(documents, offset).take(rows),
        "weight": np.divide(ends - starts, totals, out=np.ones(len(rows)), where=totals > 0),
        "start": starts.astype(np.int64),
        "end": ends.astype(np.int64),
        "is_first": starts == 0,
    }
    inherited = [name for name in ("time", "group", "label") if name in documents.column_names]
    return pa.table(own | {name: documents[name].combine_chunks().take(rows) for name in inherited})
