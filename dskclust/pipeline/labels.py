"""One label for each input row, joined to its id, and streamed so that none need be held."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from dask.delayed import Delayed, delayed

from dskclust._describe import write_csv
from dskclust._methods import Assignment
from dskclust._numeric.matrix import NOISE, Ints
from dskclust._runtime import Slot, Stage
from dskclust._store import check_target, replacing
from dskclust._store.atomic import StrPath
from dskclust.io import ids_of
from dskclust.pipeline.inputs import Features

LABELS_FILE = "labels.parquet"
LEAVES_FILE = "leaves.parquet"


@dataclass(frozen=True, eq=False, repr=False)
class Labels:
    """The id, cluster and confidence of each document, in input order. Many are kept on disk.

    Examples
    --------
    >>> import dskclust as dc
    >>> result = dc.cluster(["red fox", "red fox den", "red fox cub", "blue whale"], n_clusters=2)
    >>> result.assign(["a whale", ""]).to_pandas()[["id", "cluster"]]
       id  cluster
    0   0        1
    1   1       -1
    """

    _read: Callable[[], Iterator[pa.Table]]
    _leaf_clusters: Ints
    _folder: Path | None = None

    @classmethod
    def join(
        cls,
        features: Features,
        assignments: Sequence[Delayed],
        leaf_clusters: Ints,
        fallback: int = NOISE,
    ) -> "Labels":
        """A text that is not blank but has no leaf gets the leaf `fallback`."""
        documents = features.documents
        tables = (
            [slot.lazy() for slot in documents.slots] if documents else [None] * len(assignments)
        )
        rows = zip(tables, assignments, features.counts.offsets, strict=True)
        slots, _ = Stage("label").store([delayed(join_ids)(*row, fallback) for row in rows])
        return cls(partial(_staged, slots), leaf_clusters)

    @classmethod
    def saved(cls, folder: Path, leaf_clusters: Ints) -> "Labels":
        return cls(partial(_saved, folder, _stamp(folder), leaf_clusters), leaf_clusters, folder)

    @classmethod
    def held(cls, table: pa.Table, leaf_clusters: Ints) -> "Labels":
        return cls(partial(iter, [table]), leaf_clusters)

    def are_in(self, folder: Path) -> bool:
        return folder == self._folder

    def regrouped(self, leaf_clusters: Ints) -> "Labels":
        return replace(self, _leaf_clusters=leaf_clusters)

    def batches(self) -> Iterator[pa.Table]:
        """Tables of `id`, `cluster` and `confidence`, a block of documents at a time."""
        return map(self._public, self._read())

    def to_pandas(self) -> pd.DataFrame:
        """All rows, in memory."""
        return pa.concat_tables(self.batches()).to_pandas(integer_object_nulls=True)

    def sizes(self) -> pd.Series:
        """The number of documents in each cluster, from -1 up."""
        counts = np.zeros(self._leaf_clusters.max(initial=NOISE) + 2, np.int64)
        for table in self.batches():
            counts += np.bincount(table["cluster"].to_numpy() + 1, minlength=len(counts))
        return pd.Series(counts, pd.Index(np.arange(len(counts)) - 1, name="cluster"), name="size")

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write a Parquet or CSV file, by the ending of `path`."""
        as_csv = check_labels_target(path, overwrite).suffix.lower() == ".csv"
        with replacing(path, overwrite) as draft:
            (_write_csv if as_csv else _write_parquet)(self.batches(), draft)

    def write_into(self, folder: Path) -> None:
        _write_parquet(self.batches(), folder / LABELS_FILE)
        _write_parquet((table.select(["leaf"]) for table in self._read()), folder / LEAVES_FILE)

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickle outlives the staged files.
        return Labels.held, (pa.concat_tables(self._read()), self._leaf_clusters)

    def __repr__(self) -> str:
        return "<Labels: read them with to_pandas(), batches() or save(path)>"

    def _public(self, table: pa.Table) -> pa.Table:
        clusters = clusters_of(table["leaf"].to_numpy(), self._leaf_clusters)
        return pa.table({"id": table["id"], "cluster": clusters, "confidence": table["confidence"]})


def check_labels_target(path: StrPath, overwrite: bool) -> Path:
    if Path(path).suffix.lower() not in (".parquet", ".pq", ".csv"):
        raise ValueError(f"Labels are written as .parquet or .csv, not as {Path(path).name}.")
    return check_target(path, overwrite)


def join_ids(
    table: pa.Table | None, assignment: Assignment, offset: int, fallback: int
) -> pa.Table:
    leaves, confidence = assignment
    if table is None:
        ids = pa.array(offset + np.arange(len(leaves)))
    else:
        ids = ids_of(table, offset)
        if fallback != NOISE:
            filled = pc.match_substring_regex(table["text"], r"[^\s\pZ]").to_numpy()
            leaves = np.where(filled & (leaves == NOISE), np.int32(fallback), leaves)
    return pa.table({"id": ids, "leaf": leaves, "confidence": confidence})


def _staged(slots: Sequence[Slot]) -> Iterator[pa.Table]:
    return (slot.load() for slot in slots)


def _stamp(folder: Path) -> tuple[int, int] | None:
    if not (folder / LEAVES_FILE).exists():
        return None
    status = (folder / LEAVES_FILE).stat()
    return status.st_ino, status.st_mtime_ns


def _saved(folder: Path, stamp: tuple[int, int] | None, leaf_clusters: Ints) -> Iterator[pa.Table]:
    if _stamp(folder) != stamp:
        raise ValueError(f"{folder} held these labels, and was moved or replaced. Load it again.")
    edited = ValueError(f"{folder / LABELS_FILE} was changed after the fit. Restore it.")
    with (
        pq.ParquetFile(folder / LABELS_FILE) as labels,
        pq.ParquetFile(folder / LEAVES_FILE) as leaves,
    ):
        has_columns = {"id", "cluster", "confidence"} <= set(labels.schema_arrow.names)
        if labels.metadata.num_rows != leaves.metadata.num_rows or not has_columns:
            raise edited
        for rows, more in zip(labels.iter_batches(), leaves.iter_batches(), strict=True):
            # The two files match only by position, which sorting one of them would break.
            if not np.array_equal(
                rows["cluster"], clusters_of(more["leaf"].to_numpy(), leaf_clusters)
            ):
                raise edited
            yield pa.table(
                {"id": rows["id"], "leaf": more["leaf"], "confidence": rows["confidence"]}
            )


def _write_parquet(tables: Iterator[pa.Table], path: Path) -> None:
    first = next(tables)
    with pq.ParquetWriter(path, first.schema, use_dictionary=False) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def _write_csv(tables: Iterator[pa.Table], path: Path) -> None:
    with path.open("wb") as file:
        for number, table in enumerate(tables):
            write_csv(table.to_pandas(integer_object_nulls=True), file, header=not number)


def clusters_of(leaves: Ints, leaf_clusters: Ints) -> Ints:
    return np.append(leaf_clusters, -1).astype(np.int32)[leaves]
