"""The documents that a model has counted: those of its fit, and of each update.

A batch whose documents have ids is kept as a table of `id`, `subtopic`, `confidence` and the
`checksum` of the text. A subtopic keeps its id through every edit and update, so the tables never
need to be written again. Format 3 kept only labels, so its batches have no checksums.
"""

import logging
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from dskclust._parameters import option
from dskclust.io import Documents, key_columns, row_checksums, subset_of
from dskclust.pipeline.inputs.sources import Source
from dskclust.pipeline.labelling.labeller import Reader
from dskclust.pipeline.labelling.labels import Labels
from dskclust.pipeline.labelling.saved import mark_notes, mark_of
from dskclust.pipeline.writing.tables import write_parquet

logger = logging.getLogger("dskclust")
HISTORY_FOLDER = "history"
_ROWS_AT_ONCE = 1_000_000
"""The new documents that one pass over the history looks for. They take about 200 MB."""
_COLUMNS = ["id", "subtopic", "confidence", "checksum"]
_LEAST_AGREEMENT = 0.75


@dataclass(frozen=True)
class _SavedBatch:
    """A batch in any of some `places`. Saving moves the labels of format 3 into the history."""

    places: tuple[Path, ...]
    mark: str

    def file(self) -> Path:
        for place in self.places:
            if mark_of(place) == self.mark:
                return place
        raise ValueError(f"{self.places[-1]} was moved or replaced. Load its folder again.")

    def __call__(self) -> Iterator[pa.Table]:
        with pq.ParquetFile(self.file()) as file:
            columns = [name for name in _COLUMNS if name in file.schema_arrow.names]
            for batch in file.iter_batches(_ROWS_AT_ONCE // 4, columns=columns):
                yield pa.Table.from_batches([batch]).replace_schema_metadata()


@dataclass(frozen=True)
class History:
    """The tables of the batches, by their marks in `Origin.marks`."""

    batches: Mapping[str, Reader] = field(default_factory=dict)

    @classmethod
    def saved(cls, folder: Path, marks: list[str], labels: Iterable[Path] = ()) -> "History":
        """Files of `labels` stand in for batches that the folder's history lacks."""
        others, batches = {mark_of(file): file for file in labels}, {}
        for mark, file in _files(folder, marks).items():
            if mark in others or mark_of(file) == mark:
                batches[mark] = _SavedBatch((file, others.get(mark, file)), mark)
        return cls(batches)

    def __or__(self, other: "History") -> "History":
        return History({**self.batches, **other.batches})

    def with_batch(self, mark: str, source: Source, read: Reader) -> "History":
        return History({**self.batches, mark: read}) if source.has_ids else self

    def write(self, folder: Path, marks: list[str]) -> None:
        files = _files(folder, marks)
        for mark, read in self.batches.items():
            files[mark].parent.mkdir(exist_ok=True)
            if isinstance(read, _SavedBatch) and read.file().parent.name == HISTORY_FOLDER:
                shutil.copyfile(read.file(), files[mark])
            else:
                options = {"use_dictionary": ["subtopic"], "write_statistics": False}
                write_parquet(read(), files[mark], partial(mark_notes, mark), **options)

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
        if not self.batches:
            logger.warning(
                "The model has no record of the ids and texts that it has counted. Any of "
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
        held = {mark: partial(iter, list(read())) for mark, read in self.batches.items()}
        return History, (held,)

    def _check_is_no_repeat(self, source: Source, contents: Mapping[str, str | None]) -> None:
        """Refuse a batch with the same texts as an earlier one, unless ids can tell them apart."""
        own = {source.content, source.digest} - {None}
        for mark, content in contents.items():
            if content in own and not (source.has_ids and mark in self.batches):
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
        exact = [read for read in self.batches.values() if "checksum" in next(read()).column_names]
        others = [read for read in self.batches.values() if read not in exact]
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


def row_keys(table: pa.Table) -> list[str]:
    """What tells each row's document from others: its checksum and id."""
    return _keys(table, "checksum").to_pylist()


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
