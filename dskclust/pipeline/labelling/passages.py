"""Assigning the passages of documents, which a model that cuts does in place of the documents."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from dask.delayed import Delayed

from dskclust._describe import Census, add_censuses, census_of
from dskclust._methods import Assignment, Model
from dskclust._methods.model import renumbered
from dskclust._methods.topics.finishing import numbered_by_size
from dskclust._numeric.matrix import Block, Ints
from dskclust._parameters import option
from dskclust._runtime import Slot, Stage, lazy
from dskclust.io import Block as DocumentBlock
from dskclust.io import Documents
from dskclust.pipeline.labelling.mixes import document_rows
from dskclust.pipeline.labelling.pins import Pins

logger = logging.getLogger("dskclust")
_LONG_DOCUMENT = 3_000
"""The bytes of about a page."""
_BLOCKS_MEASURED = 6


@dataclass(frozen=True)
class AmongNeighbors:
    """An `Assigner` of one block of passages, which lie in the `documents` with these numbers."""

    model: Model
    documents: Ints

    def assign(self, block: Block, assign_all: bool = False) -> Assignment:
        return self.model.assign_passages(block, self.documents, assign_all)


def document_numbers(passages: Documents) -> list[Delayed]:
    """For each staged block, lazily: the number of each passage's document."""
    return [lazy(document_rows, block.lazy(["is_first"])) for block in passages.blocks().slots]


def numbered_by_shares(
    passages: Documents, leaves: Model, pins: Pins, assigned: Sequence[Delayed]
) -> tuple[Model, Pins, Sequence[Delayed]]:
    """The method has numbered the topics by their passages, but their sizes count shares."""
    stage = Stage("assign_passages", "label the passages")
    slots, blocks = stage.slots(len(assigned)), passages.blocks().slots
    n_leaves = leaves.levels.n_leaves
    census = stage.reduce(save_and_count, add_censuses, assigned, blocks, slots, n_leaves=n_leaves)
    leaves, new_ids = numbered_by(census, leaves)
    return leaves, pins.renumbered(new_ids), renumbered([slot.lazy() for slot in slots], new_ids)


def save_and_count(
    assignment: Assignment, block: DocumentBlock, slot: Slot, n_leaves: int
) -> Census:
    slot.save(assignment)
    return census_of(assignment.leaves, n_leaves, block.load(["weight"]))


def numbered_by(census: Census, leaves: Model) -> tuple[Model, Ints]:
    """Every leaf stays, even one whose passages were all overruled by their neighbours."""
    return numbered_by_size(leaves, np.maximum(census.sizes, 1e-9))


def suggest_passages(documents: Documents | None) -> None:
    """Tell of the option, if the usual document is long."""
    if documents is None or documents.vector_column is not None:
        return
    blocks = documents.blocks().slots
    some = blocks[:: math.ceil(len(blocks) / _BLOCKS_MEASURED)]
    lengths = np.concatenate([block.load(["length"])["length"].to_numpy() for block in some])
    if np.median(lengths) >= _LONG_DOCUMENT:
        logger.info(
            "These documents are long, and each got one topic. To find several in each, with "
            "their shares, give %s.",
            option("passages"),
        )
