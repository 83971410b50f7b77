"""The passes that give documents their labels. Each is one task for each block, or fewer."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dskclust._describe import Tally, add_tallies, tally_block
from dskclust._methods import Assignment, Fit, Model
from dskclust._numeric.matrix import NOISE, Block
from dskclust._runtime import Slot, Stage, lazy
from dskclust._runtime.blocks import RowBlocks
from dskclust.io import Documents, as_numpy, common_type, ids_of, numbers
from dskclust.pipeline.features import Features, TextFeaturizer
from dskclust.pipeline.labels import Reader

_LOADED_AHEAD = 8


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
        rows = self.featurizer.rows_of(documents)
        leaves, confidence = self.assigner.assign(rows, self.assign_all)
        if self.assign_all:
            filled = pc.match_substring_regex(documents["text"].combine_chunks(), r"[^\s\pZ]")
            lost = (as_numpy(filled.cast(pa.int8())) > 0) & (leaves == NOISE)
            leaves = np.where(lost, np.int32(self.fallback), leaves)
        return _table(documents, Assignment(leaves, confidence))


def label_fitted(features: Features, fit: Fit) -> tuple[Reader, Tally]:
    """Stage the labels of the input of a fit, and tally it for the description meanwhile."""
    stage, counts, documents = Stage("label", "label"), features.counts, features.documents
    slots = stage.slots(len(fit.parts))
    tables: list[Any] = [None] * len(slots)
    if documents is not None:
        tables = [block.lazy(["id", "length", "time", "group"]) for block in documents.slots]
    columns = counts.parts, fit.parts, tables, counts.offsets, slots
    tally = stage.reduce(label_and_tally, add_tallies, *columns, n_leaves=fit.model.levels.n_leaves)
    return partial(_staged, slots), tally


def label_documents(documents: Documents, labeller: Labeller) -> Reader:
    """Read, count and assign in one task, and stage only the labels."""
    if (table := documents.only_table) is not None:
        return partial(_numbered, [labeller(table)])
    stage = Stage("predict", "label")
    slot = stage.slot("labels")
    found = stage.compute(*documents.map(label_blocks, slot, stage.share(labeller)))
    slots = [slot.child(f"{i}-{j}") for i, types in enumerate(found) for j in range(len(types))]
    if not slots:
        raise ValueError(f"{documents.name} holds no documents.")
    return partial(_staged, slots, common_type(kind for types in found for kind in types))


def label_features(features: Features, model: Model, assign_all: bool) -> Reader:
    """For documents whose features take stages of their own."""
    assert features.documents is not None
    ids = [block.lazy(["id"]) for block in features.documents.slots]
    assigned = model.assign_blocks(features.rows, assign_all)
    parts = [lazy(_table, *pair) for pair in zip(ids, assigned, strict=True)]
    return partial(_staged, Stage("predict", "label").store(parts)[0])


def label_rows(rows: RowBlocks, model: Model, assign_all: bool) -> Reader:
    if rows.n_features != model.n_features:
        raise ValueError(f"X has {rows.n_features} features, but the model has {model.n_features}.")
    parts = [lazy(_table, None, part) for part in model.assign_blocks(rows, assign_all)]
    return partial(_staged, Stage("predict", "label").store(parts)[0])


def label_and_tally(
    counts: Block,
    assignment: Assignment,
    documents: pa.Table | None,
    offset: int,
    slot: Slot,
    *,
    n_leaves: int,
) -> Tally:
    slot.save(_table(documents, assignment))
    return tally_block(counts, assignment, offset, n_leaves, documents)


def label_blocks(
    blocks: Iterator[pa.Table], number: int, slot: Slot, labeller: Labeller
) -> list[pa.DataType]:
    """Return the type of each block's ids."""
    types: list[pa.DataType] = []
    for documents in blocks:
        slot.child(f"{number}-{len(types)}").save(labeller(documents))
        types.append(documents["id"].type if "id" in documents.column_names else pa.int64())
    return types


def _table(documents: pa.Table | None, assignment: Assignment) -> pa.Table:
    """Ids that are row numbers are left to `_numbered`, as a task may not know its first row."""
    columns = {"subtopic": numbers(assignment.leaves), "confidence": numbers(assignment.confidence)}
    if documents is not None and "id" in documents.column_names:
        columns["id"] = ids_of(documents, 0)
    return pa.table(columns)


def _numbered(tables: Iterable[pa.Table], id_type: Any = None) -> Iterator[pa.Table]:
    offset = 0
    for table in tables:
        ids = ids_of(table, offset)
        offset += len(table)
        yield table.select(["subtopic", "confidence"]).add_column(
            0, "id", ids.cast(id_type or ids.type)
        )


def _staged(slots: Sequence[Slot], id_type: Any = None) -> Iterator[pa.Table]:
    return _numbered(_loaded(slots), id_type)


def _loaded(slots: Sequence[Slot]) -> Iterator[pa.Table]:
    """Load a few ahead: from a remote work dir, each file takes longer to ask for than to use."""
    waiting: deque[Future[pa.Table]] = deque()
    with ThreadPoolExecutor(_LOADED_AHEAD) as pool:
        for slot in slots:
            waiting.append(pool.submit(slot.load))
            if len(waiting) == _LOADED_AHEAD:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
