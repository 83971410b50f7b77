"""Assigning the passages of documents, which a model that cuts does in place of the documents."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
from dask.delayed import Delayed

from dskclust._methods import Assignment, Model
from dskclust._numeric.matrix import Block, Ints
from dskclust._runtime import Stage, lazy
from dskclust._runtime.blocks import RowBlocks
from dskclust.io import Documents
from dskclust.pipeline.labelling.mixes import document_rows


@dataclass(frozen=True)
class AmongNeighbors:
    """An `Assigner` of one block of passages, which lie in the `documents` with these numbers."""

    model: Model
    documents: Ints

    def assign(self, block: Block, assign_all: bool = False) -> Assignment:
        return self.model.assign_passages(block, self.documents, assign_all)


def assign_passages(
    model: Model, passages: Documents, rows: RowBlocks, assign_all: bool = False
) -> Sequence[Delayed]:
    """A lazy `Assignment` for each staged block of `passages`, whose features are the `rows`."""
    shared, blocks = Stage("assign").share(model), passages.blocks().slots
    return [
        lazy(assign_passage_block, part, block.lazy(["start"]), shared, assign_all)
        for part, block in zip(rows.parts, blocks, strict=True)
    ]


def assign_passage_block(
    rows: Block, passages: pa.Table, model: Model, assign_all: bool
) -> Assignment:
    return model.assign_passages(rows, document_rows(passages), assign_all)
