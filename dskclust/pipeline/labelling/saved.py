"""Reading the labels in an output folder.

A file's footer holds a *mark*, which stands for the fit or update that made the labels. It ties
them to the leaves of one model. Format 1 had none.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from dskclust.pipeline.labelling.mixes import PASSAGES

LABELS_FILE = "labels.parquet"
LEAVES_FILE = "leaves.parquet"
"""Format 1 had no `subtopic` among the labels, and kept each row's leaf in this file."""
PASSAGES_FILE, SHARES_FILE = "passages.parquet", "shares.parquet"
MIXES_FILE = "passage-subtopics.parquet"
"""Each document's passages before they are joined, from which an edit makes those two anew."""

_ROWS_AT_ONCE = 65_536
_MARK = "dskclust.mark"


def mark_notes(mark: str | None, n_rows: int) -> dict[str, str]:
    """The metadata for a footer. The number of rows shows whether any were removed later."""
    return {} if mark is None else {_MARK: f"{mark}/{n_rows}"}


def mark_of(file: Path) -> str | None:
    """The mark of a file of labels; None if they have none, or were changed since."""
    try:
        footer = pq.read_metadata(file)
    except (FileNotFoundError, pa.ArrowInvalid):
        return None
    mark, _, n_rows = (footer.metadata or {}).get(_MARK.encode(), b"").decode().partition("/")
    return mark if n_rows == str(footer.num_rows) else None


def read_labels(folder: Path, mark: str) -> Iterator[pa.Table]:
    found = mark_of(folder / LABELS_FILE)
    if not (folder / LABELS_FILE).exists() or found not in (mark, None):
        raise ValueError(f"{folder} held these labels, and was moved or replaced. Load it again.")
    if found is None:
        yield from _of_format_1(folder)
        return
    yield from _tables(folder, LABELS_FILE, ["id", "subtopic", "confidence"])


def read_mixes(folder: Path, mark: str) -> Iterator[pa.Table]:
    """The labels of a model that cuts documents into passages."""
    if mark_of(folder / MIXES_FILE) != mark:
        raise ValueError(f"{folder / MIXES_FILE} was moved or replaced. Load its folder again.")
    yield from _tables(folder, MIXES_FILE, ["id", "subtopic", "confidence", PASSAGES])


def rows_at_once(file: pq.ParquetFile, most: int) -> int:
    """A row with passages may be of any size, and the writer has bounded each row group."""
    if PASSAGES not in file.schema_arrow.names:
        return most
    return min(most, file.metadata.row_group(0).num_rows)


def _of_format_1(folder: Path) -> Iterator[pa.Table]:
    """The two files match by position alone. If a leaf has two clusters, one file was sorted."""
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
        for batch in file.iter_batches(rows_at_once(file, _ROWS_AT_ONCE), columns=columns):
            yield pa.Table.from_batches([batch]).replace_schema_metadata()


def _changed(folder: Path) -> ValueError:
    return ValueError(f"{folder / LABELS_FILE} was changed after the fit. Restore it.")
