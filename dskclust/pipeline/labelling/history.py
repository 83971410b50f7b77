"""The documents that a model has counted: those of its fit, and of each update.

A batch is a table of `id`, `subtopic` and `confidence`, with the `checksum` and `length` of each
text. A subtopic keeps its id through every edit and update, so today's topics follow from it.
"""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dskclust._parameters import option
from dskclust.io import Documents, common_type, key_columns, row_checksums, subset_of
from dskclust.pipeline.editing.topics import Topics
from dskclust.pipeline.inputs.sources import Source
from dskclust.pipeline.labelling.batches import Batch, SavedRows
from dskclust.pipeline.labelling.labeller import Reader
from dskclust.pipeline.labelling.labels import Labels
from dskclust.pipeline.labelling.mixes import PASSAGES
from dskclust.pipeline.labelling.saved import (
    LABELS_FILE,
    LEAVES_FILE,
    mark_notes,
    mark_of,
    read_labels,
)
from dskclust.pipeline.model import Origin
from dskclust.pipeline.writing.tables import write_parquet

logger = logging.getLogger("dskclust")
HISTORY_FOLDER = "history"
EARLIER_FOLDER = "earlier"
"""Format 3 moved the labels that an update replaced to this folder."""
_ROWS_AT_ONCE = 1_000_000
"""The new documents that one pass over the history looks for. They take about 200 MB."""
_HIDDEN = ("checksum", "length", PASSAGES)
_LEAST_AGREEMENT = 0.75


@dataclass(frozen=True)
class History:
    """The batches, by their marks in `Origin.marks`, and in that order."""

    batches: Mapping[str, Batch] = field(default_factory=dict)

    @classmethod
    def saved(cls, folder: Path, origin: Origin) -> "History":
        """The files of labels of formats 1 and 3 stand in for batches that the history lacks."""
        labels, batches = _saved_labels(folder, origin.marks), {}
        for mark, file in _files(folder, origin.marks).items():
            if mark_of(file) == mark:
                batches[mark] = Batch.saved(file, mark)
            elif mark in labels:
                read = SavedRows(file, mark, labels[mark])
                batches[mark] = Batch.of_labels(read, bool(origin.columns.get("id_column")))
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
                yield table.select([n for n in table.column_names if n not in _HIDDEN])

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
            for name in _HIDDEN:
                if name in table.column_names:
                    shown = shown.append_column(name, table[name])
            yield shown

    @property
    def _with_ids(self) -> dict[str, Batch]:
        return {mark: batch for mark, batch in self.batches.items() if batch.has_ids}

    def warn_of_gaps(self, n_counted: int) -> None:
        """A model that was copied alone, or updated by an earlier version, lacks some batches."""
        if (n_missing := n_counted - sum(batch.n_rows for batch in self.batches.values())) > 0:
            logger.warning(
                "The history lacks %s of the %s documents that the model has counted. An update "
                "cannot tell if they come again, and an export labels them anew.",
                *(f"{n_missing:,}", f"{n_counted:,}"),
            )

    def unseen(
        self, source: Source, contents: Mapping[str, str | None], label: Callable[[], Labels]
    ) -> Source | None:
        """The documents of `source` that are yet to be counted, or None if there are none.

        `contents` has the `Source.content` of every earlier batch, by its mark. `label` labels
        the source.
        """
        self._check_is_no_repeat(source, contents)
        if source.documents is None or not source.has_ids:
            return source
        if self.batches and not self._with_ids:
            logger.warning(
                "The documents that the model has counted had no ids. Any of "
                "those that are also in %s count twice.",
                source.name,
            )
        is_new = self._flag_new(source.documents, label)
        n_rows, n_new = sum(map(len, is_new)), sum(map(np.count_nonzero, is_new))
        if n_new == n_rows:
            return source
        logger.info(
            "%s of %s documents were known, and are not counted again.",
            *(f"{n_rows - n_new:,}", f"{n_rows:,}"),
        )
        return Source(source.name, subset_of(source.documents, is_new)) if n_new else None

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickle may outlive the staged files, so it holds the tables themselves.
        held = {
            mark: Batch(partial(iter, list(batch.read())), batch.has_ids)
            for mark, batch in self.batches.items()
        }
        return History, (held,)

    def _check_is_no_repeat(self, source: Source, contents: Mapping[str, str | None]) -> None:
        """Refuse a batch with the same texts as an earlier one, unless ids can tell them apart."""
        own = {source.content, source.digest} - {None}
        for mark, content in contents.items():
            if content in own and not (source.has_ids and mark in self._with_ids):
                raise ValueError(
                    f"The model has counted the documents of {source.name} already, and an update "
                    "would count them twice. To label them, use predict. If they are others with "
                    f"the same texts, give every batch an {option('id_column')}."
                )

    def _flag_new(
        self, documents: Documents, label: Callable[[], Labels]
    ) -> list[NDArray[np.bool_]]:
        """For each block, the rows that are neither in the history nor earlier in the input."""
        blocks, columns = documents.blocks(), key_columns(documents.dimension)
        exact = [batch.read for batch in self._with_ids.values() if batch.has_checksums]
        others = [batch.read for batch in self._with_ids.values() if not batch.has_checksums]
        leaves = np.concatenate(list(label().ids_at("subtopic"))) if others else None

        def keys_in(start: int, stop: int) -> Iterator[pa.Table]:
            for block in blocks.slots[start:stop]:
                table = block.load(columns)
                yield pa.table({"id": table["id"], "checksum": pa.array(row_checksums(table))})

        offsets, flags = blocks.offsets, []
        starts = np.unique(np.array(offsets) // _ROWS_AT_ONCE, return_index=True)[1].tolist()
        for start, stop in pairwise([*starts, len(offsets)]):
            rows = pa.concat_tables(keys_in(start, stop))
            is_new = _are_new(rows, chain(*(read() for read in exact), keys_in(0, start)))
            if leaves is not None:
                own = pa.array(leaves[offsets[start] : offsets[start] + len(rows)])
                earlier = chain(*(read() for read in others))
                is_new &= ~_are_known_by_id(rows.append_column("subtopic", own), earlier)
            flags += np.split(is_new, np.cumsum(blocks.lengths[start : stop - 1], dtype=int))
        return flags


def _saved_labels(folder: Path, marks: list[str]) -> dict[str | None, Reader]:
    """Readers of the folder's files of labels, by their marks."""
    files = list(folder.glob(f"{EARLIER_FOLDER}/*.parquet"))
    # Beside a history, these labels may be of an update that counted only some of them.
    if not (folder / HISTORY_FOLDER).exists():
        files.append(folder / LABELS_FILE)
    found: dict[str | None, Reader] = {
        mark: SavedRows(file, mark) for file in files if (mark := mark_of(file))
    }
    if len(marks) == 1 and all((folder / name).exists() for name in (LEAVES_FILE, LABELS_FILE)):
        found[marks[0]] = partial(read_labels, folder, marks[0])
    return found


def _footer(mark: str, batch: Batch, n_rows: int) -> dict[str, str]:
    return mark_notes(mark, n_rows) | batch.notes


def _files(folder: Path, marks: list[str]) -> dict[str, Path]:
    return {m: folder / HISTORY_FOLDER / f"batch-{n}.parquet" for n, m in enumerate(marks, 1)}


def _are_new(rows: pa.Table, earlier: Iterable[pa.Table]) -> NDArray[np.bool_]:
    """Flag the first row with each id and checksum, unless one of the `earlier` tables has it."""
    keys = _keys(rows, "checksum")
    is_new = np.zeros(len(rows), bool)
    is_new[np.unique(keys.dictionary_encode().indices.to_numpy(), return_index=True)[1]] = True
    for known in _with_checksums(earlier, np.unique(_checksums(rows))):
        is_new &= ~_are_in(keys, known)
    return is_new


def _are_known_by_id(rows: pa.Table, earlier: Iterable[pa.Table]) -> NDArray[np.bool_]:
    """With no checksums, known ids mean known documents if most get the same subtopics again.

    If few do, the ids were reused, as happens when every export numbers its rows from 1.
    """
    ids, labels = _keys(rows), _keys(rows, "subtopic")
    has_id, agrees = np.zeros((2, len(rows)), bool)
    for table in earlier:
        has_id |= _are_in(ids, _keys(table))
        agrees |= _are_in(labels, _keys(table, "subtopic"))
    if agrees.sum() >= _LEAST_AGREEMENT * has_id.sum():
        return has_id
    logger.warning(
        "%s documents have ids that were counted before, but get other topics than those did. "
        "They are taken for new ones.",
        f"{has_id.sum():,}",
    )
    return np.zeros_like(has_id)


def _are_in(keys: pa.Array, known: pa.Array) -> NDArray[np.bool_]:
    return pc.is_in(keys, known).to_numpy(zero_copy_only=False)


def _with_checksums(tables: Iterable[pa.Table], wanted: NDArray[Any]) -> Iterator[pa.Array]:
    """The keys of the rows that have one of the sorted checksums, in runs of bounded length."""
    found: list[pa.Array] = []
    for table in tables:
        own = _checksums(table)
        nearest = wanted[np.searchsorted(wanted, own).clip(max=len(wanted) - 1)]
        if len(rows := np.flatnonzero(nearest == own)):
            found.append(_keys(table.take(rows), "checksum"))
        if sum(map(len, found)) >= _ROWS_AT_ONCE:
            yield pa.concat_arrays(found)
            found = []
    if found:
        yield pa.concat_arrays(found)


def _checksums(table: pa.Table) -> NDArray[Any]:
    return table["checksum"].to_numpy()


def _keys(table: pa.Table, *columns: str) -> pa.Array:
    """Join some columns and the id as text, since the type of an id depends on its file."""
    parts = (table[name].combine_chunks().cast(pa.large_string()) for name in (*columns, "id"))
    return pc.binary_join_element_wise(
        *parts, pa.scalar(" ", pa.large_string()), null_handling="replace"
    )
