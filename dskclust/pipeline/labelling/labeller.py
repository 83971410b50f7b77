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

from dskclust._methods import Assignment
from dskclust._methods.model import Assigner
from dskclust._numeric.matrix import NOISE, Ints
from dskclust._runtime import Slot, Stage
from dskclust.io import common_type, ids_of, key_columns, row_checksums
from dskclust.pipeline.inputs.features import TextFeaturizer
from dskclust.pipeline.inputs.sources import Source
from dskclust.pipeline.labelling.pins import Pins

Reader = Callable[[], Iterator[pa.Table]]
"""Gives tables of `id`, `subtopic` and `confidence`. The subtopic implies the other levels.

Those of a fit or an update have the `checksum` and `length` of each text too.
"""


@dataclass(frozen=True)
class Labeller:
    """All that a worker needs to label a block of documents from their text or vectors.

    With `assign_all`, a text that is not blank but has no known word gets the leaf `fallback`.
    """

    featurizer: TextFeaturizer
    assigner: Assigner
    assign_all: bool = False
    fallback: int = NOISE
    pins: Pins = field(default_factory=Pins)

    def assign(self, documents: pa.Table) -> Assignment:
        leaves, confidence = self.featurizer.assign(documents, self.assigner, self.assign_all)
        if self.assign_all:
            has_text = pc.match_substring_regex(documents["text"], r"[^\s\pZ]").to_numpy()
            leaves = np.where(has_text & (leaves == NOISE), np.int32(self.fallback), leaves)
        return self.pins.apply(documents, Assignment(leaves, confidence))

    def label(self, documents: pa.Table) -> Reader:
        """Label a few documents in this thread, with no graph and no files."""
        return partial(_with_ids, [_labels_table(documents, self.assign(documents))])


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
        saved = list(chain.from_iterable(stage.compute(*tasks)))
    else:
        keys: list[Any] = [None] * len(assigned)
        if documents is not None:
            names = [*key_columns(documents.dimension), "length"]
            keys = [block.lazy(names) for block in documents.blocks().slots]
        saved = stage.map(label_block, keys, assigned, range(len(assigned)), home=home)
    if not saved:
        raise ValueError(f"{source.name} holds no documents.")
    slots = [home.child(key) for key, _ in saved]
    return StagedLabels(slots, common_type(id_type for _, id_type in saved))


def label_blocks(
    blocks: Iterator[pa.Table], task: int, home: Slot, labeller: Labeller
) -> list[tuple[int | str, pa.DataType]]:
    return [
        label_block(documents, labeller.assign(documents), f"{task}-{number}", home)
        for number, documents in enumerate(blocks)
    ]


def label_block(
    documents: pa.Table | None, assignment: Assignment, key: int | str, home: Slot
) -> tuple[int | str, pa.DataType]:
    """Save the labels under `key`. Return that, and the type of the ids, which files differ in."""
    labels = _labels_table(documents, assignment)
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


def _with_ids(tables: Iterable[pa.Table], id_type: Any = None) -> Iterator[pa.Table]:
    """Put the ids first in each table. Where there are none, number the rows."""
    row = 0
    for table in tables:
        ids = ids_of(table, row)
        row += len(table)
        others = [name for name in table.column_names if name != "id"]
        yield table.select(others).add_column(0, "id", ids.cast(id_type or ids.type))
