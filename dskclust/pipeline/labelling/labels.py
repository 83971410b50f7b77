"""One label for each input row, joined to its id, and streamed so that none need be held."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from dskclust._numeric.matrix import NOISE, Ints
from dskclust._parameters import option
from dskclust._store import StrPath, check_target, replacing
from dskclust.io import strings
from dskclust.pipeline.editing.topics import Topics
from dskclust.pipeline.labelling.labeller import Reader, leaves_of
from dskclust.pipeline.labelling.mixes import PASSAGES, Mixes, with_main_topics
from dskclust.pipeline.labelling.saved import (
    LABELS_FILE,
    MIXES_FILE,
    PASSAGES_FILE,
    SHARES_FILE,
    mark_notes,
    read_labels,
    read_marked,
)
from dskclust.pipeline.writing.tables import write_parquet, writer_for

_ENDINGS = (".parquet", ".csv")


@dataclass(frozen=True, eq=False, repr=False)
class Labels:
    """The id and topics of each document, in input order, as `Result.assign` returns them.

    The labels of a large input stay on disk until you read them.

    Examples
    --------
    >>> import dskclust as dc
    >>> result = dc.cluster(["red fox", "red fox den", "red fox cub", "blue whale"], n_clusters=2)
    >>> result.assign(["a whale", ""]).to_pandas()[["id", "cluster"]]
       id  cluster
    0   0        1
    1   1       -1
    """

    _read: Reader
    _topics: Topics

    @classmethod
    def saved(cls, folder: Path, mark: str, topics: Topics, has_passages: bool = False) -> "Labels":
        if has_passages:
            return cls(partial(read_marked, folder / MIXES_FILE, mark), topics)
        return cls(partial(read_labels, folder, mark), topics)

    @classmethod
    def held(cls, table: pa.Table, topics: Topics) -> "Labels":
        return cls(partial(iter, [table]), topics)

    def under(self, topics: Topics) -> "Labels":
        """The same leaves, grouped or named otherwise."""
        return replace(self, _topics=topics)

    def batches(self) -> Iterator[pa.Table]:
        """Yield the labels in parts, as Arrow tables with the columns of `labels.parquet`."""
        return map(_with_plain_names, self._compact())

    def ids_at(self, level: str) -> Iterator[Ints]:
        """Only the ids of the documents' topics at one level, a block at a time."""
        return (self._topics.levels.labels(leaves_of(table), level) for table in self._current())

    def to_pandas(self) -> pd.DataFrame:
        """Read all the labels into one DataFrame."""
        return _in_memory(self.batches())

    @property
    def passages(self) -> pd.DataFrame:
        """Each stretch of a document on one cluster, with its `start` and `end` in characters."""
        return _in_memory(self._stretches())

    @property
    def shares(self) -> pd.DataFrame:
        """Each `cluster` of each document, with its `share` of the text, the largest first."""
        return _in_memory(self._shares())

    @property
    def has_passages(self) -> bool:
        """Whether the model was fitted with `passages`, which `passages` and `shares` need."""
        return PASSAGES in next(self._read()).column_names

    def sizes(self) -> pd.Series:
        """The number of documents in each cluster, starting with -1."""
        ids = [NOISE, *self._topics.ids("cluster")]
        counts = np.zeros(ids[-1] + 2, np.int64)
        for clusters in self.ids_at("cluster"):
            counts += np.bincount(clusters + 1, minlength=len(counts))
        return pd.Series(counts[np.add(ids, 1)], pd.Index(ids, name="cluster"), name="size")

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write a Parquet or CSV file, by the ending of `path`.

        Passages and shares go beside it: `new.csv` has `new.passages.csv` and `new.shares.csv`.
        """
        write = writer_for(path, _ENDINGS)
        if self.has_passages:
            check_labels_target(path, overwrite, has_passages=True)
            for file, tables in zip(
                files_beside(path), (self._stretches(), self._shares()), strict=True
            ):
                with replacing(file, overwrite) as draft:
                    write(tables, draft)
        with replacing(path, overwrite) as draft:
            if write is write_parquet:
                self._save_parquet(draft, None)
            else:
                write(self._compact(), draft)

    def write(self, folder: Path, mark: str) -> None:
        """Write an output's labels. `mark` ties them to its model's leaves."""
        self._save_parquet(folder / LABELS_FILE, mark)
        if self.has_passages:
            write_parquet(self._stretches(), folder / PASSAGES_FILE)
            write_parquet(self._shares(), folder / SHARES_FILE)
            kept = (t.select(["id", "subtopic", "confidence", PASSAGES]) for t in self._current())
            write_parquet(kept, folder / MIXES_FILE, partial(mark_notes, mark))

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickle may outlive the staged files, so it holds the labels themselves.
        return Labels.held, (pa.concat_tables(self._read()), self._topics)

    def __repr__(self) -> str:
        return "<Labels: read them with to_pandas(), batches() or save(path)>"

    def _compact(self) -> Iterator[pa.Table]:
        """As `batches`, but with the names dictionary-encoded, which is quicker to write."""
        for table in self._current():
            topics = self._topic_columns(leaves_of(table), table["confidence"])
            yield pa.table({"id": table["id"], **topics})

    def _current(self) -> Iterator[pa.Table]:
        """A merge or a split may change which cluster holds most of a document's passages."""
        return (with_main_topics(table, self._topics.levels) for table in self._read())

    def _stretches(self) -> Iterator[pa.Table]:
        for ids, mixes in self._mixes():
            found = mixes.stretches(self._topics.levels)
            places = {"id": ids.take(found.rows), "start": found.starts, "end": found.ends}
            topics = self._topic_columns(found.leaves, found.confidence)
            yield _with_plain_names(pa.table(places | topics))

    def _shares(self) -> Iterator[pa.Table]:
        for ids, mixes in self._mixes():
            rows, clusters, shares = mixes.shares(self._topics.levels)
            names = named(clusters, self._names).cast(pa.string())
            yield pa.table(
                {"id": ids.take(rows), "cluster": clusters, "share": shares, "name": names}
            )

    def _mixes(self) -> Iterator[tuple[pa.ChunkedArray, Mixes]]:
        if not self.has_passages:
            raise ValueError(
                f"These documents were labelled whole. For their passages and shares, fit with "
                f"{option('passages')}."
            )
        return ((table["id"], Mixes.of(table)) for table in self._read())

    def _topic_columns(self, leaves: Ints, confidence: Any) -> dict[str, Any]:
        levels = self._topics.levels
        clusters = levels.labels(leaves)
        return {
            "cluster": clusters,
            "confidence": confidence,
            "name": named(clusters, self._names),
            "theme": levels.labels(leaves, "theme"),
            "subtopic": leaves,
        }

    @cached_property
    def _names(self) -> pa.Array:
        return strings(self._topics.description.names("cluster"))

    def _save_parquet(self, path: Path, mark: str | None) -> None:
        write_parquet(
            self._compact(),
            path,
            partial(mark_notes, mark),
            use_dictionary=["cluster", "name", "theme", "subtopic"],
            # Without Arrow's own schema in the file, the names are read back as plain text.
            store_schema=False,
        )


def named(ids: Ints, names: pa.Array) -> pa.Array:
    """The name of each id, and null for -1."""
    return pa.DictionaryArray.from_arrays(pa.array(ids, mask=ids == NOISE), names)


def check_labels_target(path: StrPath, overwrite: bool, has_passages: bool = False) -> Path:
    writer_for(path, _ENDINGS)
    for file in files_beside(path) if has_passages else ():
        check_target(file, overwrite)
    return check_target(path, overwrite)


def files_beside(path: StrPath) -> list[Path]:
    """Where the passages and the shares go, for a file of labels."""
    file = Path(path)
    return [file.with_suffix(f".{name}{file.suffix}") for name in ("passages", "shares")]


def _with_plain_names(table: pa.Table) -> pa.Table:
    names = table["name"].cast(pa.string())
    return table.set_column(table.column_names.index("name"), "name", names)


def _in_memory(tables: Iterator[pa.Table]) -> pd.DataFrame:
    return pa.concat_tables(tables).to_pandas(integer_object_nulls=True)
