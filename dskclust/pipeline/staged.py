"""Labels in the work dir, in a file for each block of documents."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from dskclust._methods import Assignment
from dskclust._numeric.matrix import Ints, mapped
from dskclust._runtime import Slot
from dskclust.io import as_numpy, ids_of, numbers
from dskclust.io._digest import row_checksums


@dataclass(frozen=True)
class StagedLabels:
    """Calling this gives tables of `id`, `subtopic` and `confidence`.

    Each slot holds a `block_labels`. If the leaves were numbered anew since they were saved, leaf
    i has become ``renumbering[i]``.
    """

    slots: Sequence[Slot]
    lengths: Sequence[int]
    id_type: pa.DataType | None = None
    renumbering: Ints | None = None

    def __call__(self) -> Iterator[pa.Table]:
        for table in with_ids((slot.load() for slot in self.slots), self.id_type):
            if self.renumbering is None:
                yield table
            else:
                leaves = mapped(leaves_of(table), self.renumbering)
                yield table.set_column(1, "subtopic", numbers(leaves))


def block_labels(documents: pa.Table | None, assignment: Assignment) -> pa.Table:
    """Ids that are row numbers are left to `with_ids`, as a task may not know its first row."""
    columns = {"subtopic": numbers(assignment.leaves), "confidence": numbers(assignment.confidence)}
    if documents is not None and "id" in documents.column_names:
        columns["id"] = ids_of(documents, 0)
        if "checksum" in documents.column_names:
            columns["checksum"] = numbers(row_checksums(documents))
    return pa.table(columns)


def with_ids(tables: Iterable[pa.Table], id_type: Any = None, row: int = 0) -> Iterator[pa.Table]:
    """Give each of some adjacent `block_labels` its ids. The first starts at `row`."""
    for table in tables:
        ids = ids_of(table, row)
        row += len(table)
        others = [name for name in table.column_names if name != "id"]
        yield table.select(others).add_column(0, "id", ids.cast(id_type or ids.type))


def leaves_of(table: pa.Table) -> Ints:
    return as_numpy(table["subtopic"].combine_chunks())
