"""The passes that give documents their labels. Each is one task for each block, or fewer."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dskclust._describe import Tally, add_tallies, tally_block
from dskclust._methods import Assignment, Fit, Model
from dskclust._numeric.matrix import NOISE, Block
from dskclust._runtime import Slot, Stage, lazy
from dskclust._runtime.blocks import RowBlocks
from dskclust.io import Documents, as_numpy, common_type
from dskclust.io._digest import key_columns
from dskclust.pipeline.features import Features, TextFeaturizer
from dskclust.pipeline.labels import Reader
from dskclust.pipeline.staged import StagedLabels, block_labels, with_ids


@dataclass(frozen=True)
class Labeller:
    """All that it takes to label a block of documents.

    With `assign_all`, a text that is not blank but has no known word gets the leaf `fallback`.
    """

    featurizer: TextFeaturizer
    assigner: Any
    assign_all: bool
    fallback: int

    def __call__(self, documents: pa.Table) -> pa.Table:
        leaves, confidence = self.featurizer.assign(documents, self.assigner, self.assign_all)
        if self.assign_all:
            filled = pc.match_substring_regex(documents["text"].combine_chunks(), r"[^\s\pZ]")
            lost = (as_numpy(filled.cast(pa.int8())) > 0) & (leaves == NOISE)
            leaves = np.where(lost, np.int32(self.fallback), leaves)
        return block_labels(documents, Assignment(leaves, confidence))


def label_fitted(features: Features, fit: Fit, dimension: int) -> tuple[Reader, Tally]:
    """Stage the labels of the input of a fit, and tally it for the description meanwhile.

    `dimension` is that of any vectors that the documents bring.
    """
    stage, counts, documents = Stage("label", "label"), features.counts, features.documents
    slots = stage.slots(len(fit.parts))
    tables: list[Any] = [None] * len(slots)
    if documents is not None:
        names = [*key_columns(dimension), "length", "time", "group"]
        tables = [block.lazy(names) for block in documents.slots]
    assigned = fit.parts
    if features.coverage is not None:
        pairs = zip(assigned, features.coverage, strict=True)
        assigned = [lazy(Assignment.doubted, *pair) for pair in pairs]
    columns = counts.parts, assigned, tables, counts.offsets, slots
    tally = stage.reduce(label_and_tally, add_tallies, *columns, n_leaves=fit.model.levels.n_leaves)
    return StagedLabels(slots, counts.lengths), tally


def label_documents(documents: Documents, labeller: Labeller) -> Reader:
    """Read, count and assign in one task, and stage only the labels."""
    if (table := documents.only_table) is not None:
        return partial(with_ids, [labeller(table)])
    stage = Stage("predict", "label")
    slot = stage.slot("labels")
    found = stage.compute(*documents.map(label_blocks, slot, stage.share(labeller)))
    slots = [slot.child(f"{i}-{j}") for i, own in enumerate(found) for j in range(len(own))]
    if not slots:
        raise ValueError(f"{documents.name} holds no documents.")
    lengths, id_types = zip(*chain(*found), strict=True)
    return StagedLabels(slots, lengths, common_type(id_types))


def label_features(features: Features, model: Model, assign_all: bool) -> Reader:
    """For documents whose features take stages of their own."""
    assert features.documents is not None
    ids = [block.lazy(["id"]) for block in features.documents.slots]
    assigned = model.assign_blocks(features.rows, assign_all)
    parts = [lazy(block_labels, *pair) for pair in zip(ids, assigned, strict=True)]
    return StagedLabels(*Stage("predict", "label").store(parts, len))


def label_rows(rows: RowBlocks, model: Model, assign_all: bool) -> Reader:
    if rows.n_features != model.n_features:
        raise ValueError(f"X has {rows.n_features} features, but the model has {model.n_features}.")
    parts = [lazy(block_labels, None, part) for part in model.assign_blocks(rows, assign_all)]
    return StagedLabels(*Stage("predict", "label").store(parts, len))


def label_and_tally(
    counts: Block,
    assignment: Assignment,
    documents: pa.Table | None,
    offset: int,
    slot: Slot,
    *,
    n_leaves: int,
) -> Tally:
    slot.save(block_labels(documents, assignment))
    return tally_block(counts, assignment, offset, n_leaves, documents)


def label_blocks(
    blocks: Iterator[pa.Table], number: int, slot: Slot, labeller: Labeller
) -> list[tuple[int, pa.DataType]]:
    """Return the length of each block, and the type of its ids."""
    found: list[tuple[int, pa.DataType]] = []
    for documents in blocks:
        slot.child(f"{number}-{len(found)}").save(labeller(documents))
        id_type = documents["id"].type if "id" in documents.column_names else pa.int64()
        found.append((len(documents), id_type))
    return found
