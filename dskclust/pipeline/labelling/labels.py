"""One label for each input row, joined to its id, and streamed so that none need be held."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from dskclust._numeric.matrix import NOISE, Ints
from dskclust._store import StrPath, check_target, replacing
from dskclust.io import strings
from dskclust.pipeline.editing.topics import Topics
from dskclust.pipeline.labelling.labeller import Reader, leaves_of
from dskclust.pipeline.labelling.saved import LABELS_FILE, mark_notes, read_labels
from dskclust.pipeline.writing.tables import write_parquet, writer_for

_ENDINGS = (".parquet", ".csv")


@dataclass(frozen=True, eq=False, repr=False)
class Labels:
    """The id and topics of each document, in input order. Many are kept on disk.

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
    def saved(cls, folder: Path, mark: str, topics: Topics) -> "Labels":
        return cls(partial(read_labels, folder, mark), topics)

    @classmethod
    def held(cls, table: pa.Table, topics: Topics) -> "Labels":
        return cls(partial(iter, [table]), topics)

    def under(self, topics: Topics) -> "Labels":
        """The same leaves, grouped or named otherwise."""
        return replace(self, _topics=topics)

    def batches(self) -> Iterator[pa.Table]:
        """Tables with the columns of `labels.parquet`, a block of documents at a time."""
        for table in self._compact():
            names = table["name"].cast(pa.string())
            yield table.set_column(table.column_names.index("name"), "name", names)

    def ids_at(self, level: str) -> Iterator[Ints]:
        """Only the ids of the documents' topics at one level, a block at a time."""
        return (self._topics.levels.labels(leaves_of(table), level) for table in self._read())

    def to_pandas(self) -> pd.DataFrame:
        """All rows, in memory."""
        return pa.concat_tables(self.batches()).to_pandas(integer_object_nulls=True)

    def sizes(self) -> pd.Series:
        """The number of documents in each cluster, from -1 up."""
        ids = [NOISE, *self._topics.ids("cluster")]
        counts = np.zeros(ids[-1] + 2, np.int64)
        for clusters in self.ids_at("cluster"):
            counts += np.bincount(clusters + 1, minlength=len(counts))
        return pd.Series(counts[np.add(ids, 1)], pd.Index(ids, name="cluster"), name="size")

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write a Parquet or CSV file, by the ending of `path`."""
        write = writer_for(path, _ENDINGS)
        with replacing(path, overwrite) as draft:
            if write is write_parquet:
                self._save_parquet(draft, None)
            else:
                write(self._compact(), draft)

    def write(self, folder: Path, mark: str) -> None:
        """Write an output's labels. `mark` ties them to its model's leaves."""
        self._save_parquet(folder / LABELS_FILE, mark)

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickle may outlive the staged files, so it holds the labels themselves.
        return Labels.held, (pa.concat_tables(self._read()), self._topics)

    def __repr__(self) -> str:
        return "<Labels: read them with to_pandas(), batches() or save(path)>"

    def _compact(self) -> Iterator[pa.Table]:
        """As `batches`, but with the names dictionary-encoded, which is quicker to write."""
        levels, names = self._topics.levels, strings(self._topics.description.names("cluster"))
        for table in self._read():
            leaves = leaves_of(table)
            clusters = levels.labels(leaves)
            yield pa.table(
                {
                    "id": table["id"],
                    "cluster": clusters,
                    "confidence": table["confidence"],
                    "name": named(clusters, names),
                    "theme": levels.labels(leaves, "theme"),
                    "subtopic": table["subtopic"],
                }
            )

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


def check_labels_target(path: StrPath, overwrite: bool) -> Path:
    writer_for(path, _ENDINGS)
    return check_target(path, overwrite)
