"""The documents that a model has counted: those of its fit, and of each update.

A batch is a table of `id`, `subtopic` and `confidence`, with the `checksum` and `length` of each
text. A subtopic keeps its id through every edit and update, so today's topics follow from it.
"""

import logging
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from dskclust.io import common_type
from dskclust.pipeline.editing.topics import Topics
from dskclust.pipeline.inputs.sources import Source
from dskclust.pipeline.labelling.labeller import Reader
from dskclust.pipeline.labelling.labels import Labels
from dskclust.pipeline.labelling.saved import (
    EXTRA_COLUMNS,
    LABELS_FILE,
    LEAVES_FILE,
    mark_notes,
    mark_of,
    read_labels,
    read_marked,
)
from dskclust.pipeline.model import Origin
from dskclust.pipeline.writing.tables import write_parquet

logger = logging.getLogger("dskclust")
HISTORY_FOLDER = "history"
EARLIER_FOLDER = "earlier"
"""Format 3 moved the labels that an update replaced to this folder."""
_IDS = "dskclust.ids"


@dataclass(frozen=True, eq=False)
class Batch:
    """The documents that one fit or update counted. Unless it `has_ids`, they are row numbers."""

    read: Reader
    has_ids: bool

    @cached_property
    def schema(self) -> pa.Schema:
        return next(self.read()).schema

    @cached_property
    def n_rows(self) -> int:
        return sum(map(len, self.read()))

    @property
    def has_checksums(self) -> bool:
        """Matrices have none, and nor do the batches of formats 1 and 3."""
        return "checksum" in self.schema.names

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickle may outlive the staged files, so it holds the tables themselves.
        return Batch, (partial(iter, list(self.read())), self.has_ids)


@dataclass(frozen=True)
class History:
    """The batches, by their marks in `Origin.marks`, and in that order."""

    batches: Mapping[str, Batch] = field(default_factory=dict)

    @classmethod
    def saved(cls, folder: Path, origin: Origin) -> "History":
        """The files of labels of formats 1 and 3 stand in for batches that the history lacks."""
        labels, batches = _saved_labels(folder, origin.marks), {}
        for mark, file in _files(folder, origin.marks).items():
            read = partial(read_marked, file, mark, labels.get(mark))
            if mark_of(file) == mark:
                has_ids = pq.read_metadata(file).metadata.get(_IDS.encode()) != b"rows"
                batches[mark] = Batch(read, has_ids)
            elif mark in labels:
                batches[mark] = Batch(read, bool(origin.columns.get("id_column")) or _has_ids(read))
        return cls(batches)

    def completed_by(self, other: "History", marks: list[str]) -> "History":
        both = {**other.batches, **self.batches}
        return History({mark: both[mark] for mark in marks if mark in both})

    def with_batch(self, mark: str, source: Source, read: Reader) -> "History":
        return History({**self.batches, mark: Batch(read, source.has_ids)})

    def first_rows(self) -> dict[Batch, int]:
        """The number of each batch's first row, counted through all batches."""
        batches = self.batches.values()
        return dict(zip(batches, accumulate((b.n_rows for b in batches), initial=0), strict=False))

    def tables(self, topics: Topics, marks: list[str]) -> Iterator[pa.Table]:
        """The columns of the labels for every document, and the number of its `batch`."""
        for mark in self.batches:
            for table in self._shown(mark, topics, marks):
                yield table.select([n for n in table.column_names if n not in EXTRA_COLUMNS])

    def write(self, folder: Path, topics: Topics, marks: list[str]) -> None:
        for mark, batch in self.batches.items():
            file = _files(folder, marks)[mark]
            file.parent.mkdir(exist_ok=True)
            write_parquet(
                self._shown(mark, topics, marks),
                file,
                partial(_footer, mark, batch),
                use_dictionary=["cluster", "name", "theme", "subtopic", "batch"],
                write_statistics=False,
            )

    def _shown(self, mark: str, topics: Topics, marks: list[str]) -> Iterator[pa.Table]:
        """A batch under today's topics. All batches get one type of id, to be read as one table."""
        batch, number = self.batches[mark], marks.index(mark) + 1
        id_type = common_type(each.schema.field("id").type for each in self.batches.values())
        row = self.first_rows()[batch]
        for table in batch.read():
            ids = table["id"] if batch.has_ids else pa.array(np.arange(row, row + len(table)))
            row += len(table)
            (shown,) = Labels.held(table.set_column(0, "id", ids.cast(id_type)), topics).batches()
            shown = shown.append_column("batch", pa.array(np.full(len(table), number, np.int32)))
            for name in EXTRA_COLUMNS:
                if name in table.column_names:
                    shown = shown.append_column(name, table[name])
            yield shown

    def warn_of_gaps(self, n_counted: int) -> None:
        """A model that was copied alone, or updated by an earlier version, lacks some batches."""
        if (n_missing := n_counted - sum(batch.n_rows for batch in self.batches.values())) > 0:
            logger.warning(
                "The history lacks %s of the %s documents that the model has counted. An update "
                "cannot tell if they come again, and an export labels them anew.",
                *(f"{n_missing:,}", f"{n_counted:,}"),
            )


def _saved_labels(folder: Path, marks: list[str]) -> dict[str | None, Reader]:
    """Readers of the folder's files of labels, by their marks."""
    files = list(folder.glob(f"{EARLIER_FOLDER}/*.parquet"))
    # Beside a history, these labels may be of an update that counted only some of them.
    if not (folder / HISTORY_FOLDER).exists():
        files.append(folder / LABELS_FILE)
    found: dict[str | None, Reader] = {
        mark: partial(read_marked, file, mark) for file in files if (mark := mark_of(file))
    }
    if len(marks) == 1 and all((folder / name).exists() for name in (LEAVES_FILE, LABELS_FILE)):
        found[marks[0]] = partial(read_labels, folder, marks[0])
    return found


def _footer(mark: str, batch: Batch, n_rows: int) -> dict[str, str]:
    return mark_notes(mark, n_rows) | {_IDS: "own" if batch.has_ids else "rows"}


def _files(folder: Path, marks: list[str]) -> dict[str, Path]:
    return {m: folder / HISTORY_FOLDER / f"batch-{n}.parquet" for n, m in enumerate(marks, 1)}


def _has_ids(labels: Reader) -> bool:
    """A file of labels does not say whether its ids are row numbers."""
    # Labels that were changed are refused when they are used: the model works without them.
    with suppress(ValueError):
        ids = next(labels())["id"].to_numpy()
        return not np.array_equal(ids, np.arange(len(ids)))
    return False
