"""`label`, through which every fit, update and prediction gives documents their labels."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dask.delayed import Delayed

from dskclust._methods import Assignment, Model
from dskclust._numeric.levels import Levels
from dskclust._numeric.matrix import NOISE, Block, Floats, Ints
from dskclust._runtime import Slot, Stage
from dskclust.io import Documents, common_type, ids_of, key_columns, passage_table, row_checksums
from dskclust.pipeline.inputs.features import TextFeaturizer
from dskclust.pipeline.inputs.sources import Source
from dskclust.pipeline.labelling.mixes import PASSAGES, Mixes, document_rows
from dskclust.pipeline.labelling.pins import Pins
from dskclust.text.passages import cut_passages

Reader = Callable[[], Iterator[pa.Table]]
"""Gives tables of `id`, `subtopic` and `confidence`. The subtopic implies the other levels.

Those of a fit or an update have the `checksum` and `length` of each text too. Those of a model
that cuts have the nested column `passages`, from which `with_main_topics` keeps the others current.
"""


@dataclass(frozen=True)
class Labeller:
    """All that a worker needs to label a block of documents from their text or vectors.

    With `assign_all`, a text that is not blank but has no known word gets the leaf `fallback`.
    A model that `cuts` documents into passages assigns those, in place of the `assigner`.
    """

    featurizer: TextFeaturizer
    assigner: Model
    assign_all: bool = False
    fallback: int = NOISE
    pins: Pins = field(default_factory=Pins)
    cuts: Model | None = None

    def labels(self, documents: pa.Table) -> pa.Table:
        """The labels of one block of whole documents."""
        if self.cuts is None:
            return _labels_table(documents, self.assign(documents))
        passages = passage_table(documents, cut_passages)
        mixes = Mixes.assigned(passages, self.assign(passages))
        return _mixed_table(documents, mixes, self.cuts.levels)

    def assign(self, documents: pa.Table) -> Assignment:
        """If the model cuts, the table must be one of passages."""
        return self.assign_rows(documents, *self.featurizer.rows_and_coverage(documents))

    def assign_rows(self, documents: pa.Table, rows: Block, coverage: Floats | None) -> Assignment:
        if self.cuts is None:
            found = self.assigner.assign(rows, self.assign_all)
        else:
            found = self.cuts.assign_passages(rows, document_rows(documents), self.assign_all)
        leaves, confidence = found if coverage is None else found.doubted(coverage)
        if self.assign_all:
            has_text = pc.match_substring_regex(documents["text"], r"[^\s\pZ]").to_numpy()
            leaves = np.where(has_text & (leaves == NOISE), np.int32(self.fallback), leaves)
        return self.pins.apply(documents, Assignment(leaves, confidence))

    def label(self, documents: pa.Table) -> Reader:
        """Label a few documents in this thread, with no graph and no files."""
        return partial(_with_ids, [self.labels(documents)])


@dataclass(frozen=True)
class StagedLabels:
    """A `Reader` of labels in the work dir, which has a file for each block of documents."""

    slots: Sequence[Slot]
    id_type: pa.DataType

    def __call__(self) -> Iterator[pa.Table]:
        return _with_ids((slot.load() for slot in self.slots), self.id_type)


def label(source: Source, assigned: Labeller | Sequence[Delayed]) -> StagedLabels:
    """Join each row's leaf to its id, and stage the labels.

    `assigned` is a lazy `Assignment` for each staged block of the source. Or it is a `Labeller`,
    which assigns documents as they are read, so that their text need not be staged.
    """
    stage, documents = Stage("label"), source.documents
    home = stage.slot("labels")
    if isinstance(assigned, Labeller):
        assert documents is not None
        tasks = documents.map(label_blocks, home, stage.share(assigned))
        saved = list(chain.from_iterable(stage.gather(tasks)))
    else:
        keys: list[Any] = [None] * len(assigned) if documents is None else _keys_of(documents)
        saved = stage.map(label_block, keys, assigned, range(len(assigned)), home=home)
    if not saved:
        raise ValueError(f"{source.name} holds no documents.")
    return _staged(home, saved)


def by_document(units: Source, labels: StagedLabels, levels: Levels) -> StagedLabels:
    """If the `units` are passages, gather their `labels` into one row for each document."""
    if units.cut_from is None:
        return labels
    stage = Stage("gather", "add up the shares")
    home, keys = stage.slot("labels"), _keys_of(units.cut_from)
    places = [block.lazy(["start", "end", "is_first"]) for block in units.blocks]
    columns = keys, places, [slot.lazy() for slot in labels.slots], range(len(keys))
    return _staged(home, stage.map(gather_block, *columns, home=home, levels=levels))


def gather_block(
    documents: pa.Table, passages: pa.Table, labels: pa.Table, key: int, home: Slot, levels: Levels
) -> tuple[int | str, pa.DataType]:
    mixes = Mixes.assigned(passages, Assignment(leaves_of(labels), labels["confidence"].to_numpy()))
    return _save(_mixed_table(documents, mixes, levels), key, home)


def _keys_of(documents: Documents) -> list[Delayed]:
    names = [*key_columns(documents.dimension), "length"]
    return [block.lazy(names) for block in documents.blocks().slots]


def _staged(home: Slot, saved: list[tuple[int | str, pa.DataType]]) -> StagedLabels:
    slots = [home.child(key) for key, _ in saved]
    return StagedLabels(slots, common_type(id_type for _, id_type in saved))


def label_blocks(
    blocks: Iterator[pa.Table], task: int, home: Slot, labeller: Labeller
) -> list[tuple[int | str, pa.DataType]]:
    return [
        _save(labeller.labels(documents), f"{task}-{number}", home)
        for number, documents in enumerate(blocks)
    ]


def label_block(
    documents: pa.Table | None, assignment: Assignment, key: int | str, home: Slot
) -> tuple[int | str, pa.DataType]:
    return _save(_labels_table(documents, assignment), key, home)


def _save(labels: pa.Table, key: int | str, home: Slot) -> tuple[int | str, pa.DataType]:
    """Save the labels under `key`. Return that, and the type of the ids, which files differ in."""
    home.child(key).save(labels)
    return key, labels["id"].type if "id" in labels.column_names else pa.int64()


def leaves_of(labels: pa.Table) -> Ints:
    return labels["subtopic"].to_numpy()


def _labels_table(documents: pa.Table | None, assignment: Assignment) -> pa.Table:
    """Ids that are row numbers are left to `_with_ids`, as a task may not know its first row."""
    columns = {"subtopic": assignment.leaves, "confidence": assignment.confidence}
    if documents is not None and "id" in documents.column_names:
        columns["id"] = ids_of(documents, 0)
    if documents is not None and "length" in documents.column_names:
        columns |= {"checksum": row_checksums(documents), "length": documents["length"]}
    return pa.table(columns)


def _mixed_table(documents: pa.Table, mixes: Mixes, levels: Levels) -> pa.Table:
    return _labels_table(documents, mixes.main(levels)).append_column(PASSAGES, mixes.nested())


def _with_ids(tables: Iterable[pa.Table], id_type: Any = None) -> Iterator[pa.Table]:
    """Put the ids first in each table. Where there are none, number the rows."""
    row = 0
    for table in tables:
        ids = ids_of(table, row)
        row += len(table)
        others = [name for name in table.column_names if name != "id"]
        yield table.select(others).add_column(0, "id", ids.cast(id_type or ids.type))
