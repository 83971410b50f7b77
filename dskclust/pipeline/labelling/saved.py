"""Reading the labels in an output folder.

A file's footer holds a *mark*, which stands for the fit or update that made the labels. It ties
them to the leaves of one model. Format 1 had none.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from dskclust.pipeline.labelling.labeller import Reader
from dskclust.pipeline.labelling.mixes import PASSAGES

LABELS_FILE = "labels.parquet"
LEAVES_FILE = "leaves.parquet"
"""Format 1 had no `subtopic` among the labels, and kept each row's leaf in this file."""
PASSAGES_FILE, SHARES_FILE = "passages.parquet", "shares.parquet"
MIXES_FILE = "passage-subtopics.parquet"
"""Each document's passages before they are joined, from which an edit makes those two anew."""

_COLUMNS = ("id", "subtopic", "confidence")
EXTRA_COLUMNS = ("checksum", "length", PASSAGES)
"""Those that only some files have, and that users are not shown."""
_ROWS_AT_ONCE = 250_000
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


def read_marked(file: Path, mark: str, until_saved: Reader | None = None) -> Iterator[pa.Table]:
    """The labels in a file, or those that stand for it until its folder is saved."""
    if mark_of(file) == mark:
        return _tables(file, _COLUMNS)
    if until_saved is None:
        raise ValueError(f"{file} was moved or replaced. Load its folder again.")
    return until_saved()


def read_labels(folder: Path, mark: str) -> Iterator[pa.Table]:
    file = folder / LABELS_FILE
    if file.exists() and mark_of(file) is None:
        return _of_format_1(folder)
    return read_marked(file, mark)


def _of_format_1(folder: Path) -> Iterator[pa.Table]:
    """The two files match by position alone. If a leaf has two clusters, one file was sorted."""
    files = [folder / LABELS_FILE, folder / LEAVES_FILE]
    if not files[1].exists() or len({pq.read_metadata(file).num_rows for file in files}) > 1:
        raise _changed(files[0])
    labels = _tables(files[0], ["id", "cluster", "confidence"])
    pairs: set[tuple[int, int]] = set()
    for rows, more in zip(labels, _tables(files[1], ["leaf"]), strict=True):
        pairs.update(zip(more["leaf"].to_pylist(), rows["cluster"].to_pylist(), strict=True))
        if len(dict(pairs)) < len(pairs):
            raise _changed(files[0])
        yield rows.set_column(1, "subtopic", more["leaf"])


def _tables(path: Path, columns: Sequence[str]) -> Iterator[pa.Table]:
    with pq.ParquetFile(path) as file:
        names, n_rows = file.schema_arrow.names, _ROWS_AT_ONCE
        if not set(columns) <= set(names):
            raise _changed(path)
        if PASSAGES in names:
            # A row with passages may be of any size, and the writer has bounded each row group.
            n_rows = min(n_rows, file.metadata.row_group(0).num_rows)
        columns = [*columns, *(name for name in EXTRA_COLUMNS if name in names)]
        for batch in file.iter_batches(n_rows, columns=columns):
            yield pa.Table.from_batches([batch]).replace_schema_metadata()


def _changed(file: Path) -> ValueError:
    return ValueError(f"{file} was changed after the fit. Restore it.")
