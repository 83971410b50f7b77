"""Assigning the passages of documents, which a model that cuts does in place of the documents."""

import logging
import math

import numpy as np
from dask.delayed import Delayed

from dskclust._methods import Model
from dskclust._methods.stretches import assign_passages
from dskclust._parameters import option
from dskclust._runtime import lazy
from dskclust._runtime.blocks import RowBlocks
from dskclust.pipeline.inputs.sources import Source
from dskclust.pipeline.labelling.mixes import document_rows

logger = logging.getLogger("dskclust")
_LONG_DOCUMENT = 3_000
"""The bytes of about a page."""
_BLOCKS_MEASURED = 6


def assign_rows(
    leaves: Model, units: Source, rows: RowBlocks, assign_all: bool = False
) -> list[Delayed]:
    """Each block's lazy assignment. The neighbours of a passage have a say in its topic."""
    if units.cut_from is None:
        return leaves.assign_blocks(rows, assign_all)
    return assign_passages(leaves, rows, document_numbers(units), assign_all)


def document_numbers(passages: Source) -> list[Delayed]:
    """For each staged block, lazily: the number of each passage's document."""
    return [lazy(document_rows, block.lazy(["is_first"])) for block in passages.blocks]


def suggest_passages(source: Source) -> None:
    """Tell of the option, if the usual document is long."""
    if source.cut_from or source.documents is None or source.documents.vector_column is not None:
        return
    some = source.blocks[:: math.ceil(len(source.blocks) / _BLOCKS_MEASURED)]
    lengths = np.concatenate([block.load(["length"])["length"].to_numpy() for block in some])
    if np.median(lengths) >= _LONG_DOCUMENT:
        logger.info(
            "These documents are long, and each got one topic. To find several in each, with "
            "their shares, give %s.",
            option("passages"),
        )
