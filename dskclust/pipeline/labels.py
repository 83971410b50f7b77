"""One label for each input row, joined to its id, and streamed so that none need be held."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from dskclust._numeric.levels import Levels
from dskclust._numeric.matrix import NOISE, Ints
from dskclust._store import StrPath, check_target, replacing
from dskclust.io import numbers, strings
from dskclust.pipeline.staged import leaves_of
from dskclust.pipeline.tables import write_parquet, writer_for
from dskclust.pipeline.topics import Topics

if TYPE_CHECKING:
    import pandas as pd

LABELS_FILE = "labels.parquet"
LEAVES_FILE = "leaves.parquet"
"""Format 1 had no `subtopic` among the labels, and kept each row's leaf in this file."""

Reader = Callable[[], Iterator[pa.Table]]
"""Gives tables of `id`, `subtopic` and `confidence`. The topics tell all else.

Those of a fit or an update have a `checksum` too, if the documents have ids.
"""

_MARK = "dskclust.mark"
_ENDINGS = (".parquet", ".csv")
# Without Arrow's own schema in the file, the names are read back as plain text.
_write_parquet = partial(
    write_parquet,
    use_dictionary=["cluster", "name", "theme", "subtopic"],
    write_statistics=False,
    write_page_index=False,
    store_schema=False,
)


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
        return cls(partial(_saved, folder, mark), topics)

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

    def take(self, rows: Ints) -> "Labels":
        """The labels of a few rows, by their positions, in the order given."""
        parts, start = [], 0
        for table in self._read():
            own = np.sort(rows[(rows >= start) & (rows < start + len(table))])
            parts.append(table.take(numbers(own - start)))
            start += len(table)
        order = numbers(np.argsort(np.argsort(rows)))
        return Labels.held(pa.concat_tables(parts).take(order), self._topics)

    def to_pandas(self) -> "pd.DataFrame":
        """All rows, in memory."""
        return pa.concat_tables(self.batches()).to_pandas(integer_object_nulls=True)

    def sizes(self) -> "pd.Series":
        """The number of documents in each cluster, from -1 up."""
        return as_series(self.count())

    def count(self) -> dict[int, int]:
        """The same as `sizes`, as a dictionary."""
        ids = [NOISE, *self._topics.ids("cluster")]
        counts = np.zeros(ids[-1] + 2, np.int64)
        for clusters in self.ids_at("cluster"):
            counts += np.bincount(clusters + 1, minlength=len(counts))
        return {number: int(counts[number + 1]) for number in ids}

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
        # A pickle outlives the staged files.
        return Labels.held, (pa.concat_tables(self._read()), self._topics)

    def __repr__(self) -> str:
        return "<Labels: read them with to_pandas(), batches() or save(path)>"

    def _compact(self) -> Iterator[pa.Table]:
        return map(self._widener(), self._read())

    def _widener(self) -> Callable[[pa.Table], pa.Table]:
        """Names are left as a dictionary, which Parquet writes with no work for each row."""
        names = strings(self._topics.description.names("cluster"))
        return partial(_with_topics, replace(self._topics.levels, repeats=None), names)

    def _save_parquet(self, path: Path, mark: str | None) -> None:
        _write_parquet(self._compact(), path, partial(mark_notes, mark), compression="zstd")


def mark_notes(mark: str | None, n_rows: int) -> dict[str, str]:
    return {} if mark is None else {_MARK: f"{mark}/{n_rows}"}


def _with_topics(levels: Levels, names: pa.Array, table: pa.Table) -> pa.Table:
    leaves = leaves_of(table)
    clusters = levels.labels(leaves)
    return pa.table(
        {
            "id": table["id"],
            "cluster": numbers(clusters),
            "confidence": table["confidence"],
            "name": named(clusters, names),
            "theme": numbers(levels.labels(leaves, "theme")),
            "subtopic": table["subtopic"],
        }
    )


def named(ids: Ints, names: pa.Array) -> pa.Array:
    """The name of each id, and null for -1."""
    return pa.DictionaryArray.from_arrays(numbers(np.maximum(ids, 0), ids != NOISE), names)


def as_series(sizes: dict[int, int]) -> "pd.Series":
    import pandas as pd

    return pd.Series(sizes, name="size").rename_axis("cluster")


def check_labels_target(path: StrPath, overwrite: bool) -> Path:
    writer_for(path, _ENDINGS)
    return check_target(path, overwrite)


def mark_of(file: Path) -> str | None:
    """The mark of a file of labels; None if they have none, or were changed since."""
    try:
        footer = pq.read_metadata(file)
    except (FileNotFoundError, pa.ArrowInvalid):
        return None
    mark, _, n_rows = (footer.metadata or {}).get(_MARK.encode(), b"").decode().partition("/")
    return mark if n_rows == str(footer.num_rows) else None


def _saved(folder: Path, mark: str) -> Iterator[pa.Table]:
    found = mark_of(folder / LABELS_FILE)
    if not (folder / LABELS_FILE).exists() or found not in (mark, None):
        raise ValueError(f"{folder} held these labels, and was moved or replaced. Load it again.")
    if found is None:
        yield from _of_format_1(folder)
        return
    yield from _tables(folder, LABELS_FILE, ["id", "subtopic", "confidence"])


def _of_format_1(folder: Path) -> Iterator[pa.Table]:
    """The two files match only by position. A leaf in two clusters shows that one was sorted."""
    files = [folder / LABELS_FILE, folder / LEAVES_FILE]
    if not files[1].exists() or len({pq.read_metadata(file).num_rows for file in files}) > 1:
        raise _changed(folder)
    labels = _tables(folder, LABELS_FILE, ["id", "cluster", "confidence"])
    pairs: set[tuple[int, int]] = set()
    for rows, more in zip(labels, _tables(folder, LEAVES_FILE, ["leaf"]), strict=True):
        pairs.update(zip(more["leaf"].to_pylist(), rows["cluster"].to_pylist(), strict=True))
        if len(dict(pairs)) < len(pairs):
            raise _changed(folder)
        yield rows.set_column(1, "subtopic", more["leaf"])


def _tables(folder: Path, name: str, columns: list[str]) -> Iterable[pa.Table]:
    with pq.ParquetFile(folder / name) as file:
        if not set(columns) <= set(file.schema_arrow.names):
            raise _changed(folder)
        for batch in file.iter_batches(columns=columns):
            yield pa.Table.from_batches([batch]).replace_schema_metadata()


def _changed(folder: Path) -> ValueError:
    return ValueError(f"{folder / LABELS_FILE} was changed after the fit. Restore it.")
