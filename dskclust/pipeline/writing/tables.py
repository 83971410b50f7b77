"""Writing a stream of Arrow tables as one Parquet, CSV or Excel file."""

from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from dskclust._describe import write_csv
from dskclust._store import StrPath

Writer = Callable[[Iterator[pa.Table], Path], None]

SHEET_ROWS = 1_048_575
"""Below the header."""
_ROW_GROUP_BYTES = 8_000_000


def writer_for(path: StrPath, endings: tuple[str, ...]) -> Writer:
    """The writer that the ending of `path` asks for, if that is one of `endings`."""
    ending = Path(path).suffix.lower()
    if ending.replace(".pq", ".parquet") not in endings:
        listed = f"{', '.join(endings[:-1])} or {endings[-1]}"
        raise ValueError(f"The output's name must end in {listed}, unlike {Path(path).name}.")
    writers: dict[str, Writer] = {".csv": _write_csv, ".xlsx": _write_xlsx}
    return writers.get(ending, write_parquet)


def write_parquet(
    tables: Iterator[pa.Table],
    path: Path | BinaryIO,
    notes: Callable[[int], dict[str, str]] | None = None,
    **options: Any,
) -> None:
    """`notes` gives the footer's metadata from the number of rows. `options` are the writer's."""
    first, n_rows = next(tables), 0
    with pq.ParquetWriter(path, first.schema, **options) as writer:
        for table in row_groups(chain([first], tables)):
            writer.write_table(table)
            n_rows += len(table)
        if notes:
            writer.add_key_value_metadata(notes(n_rows))


def row_groups(tables: Iterator[pa.Table]) -> Iterator[pa.Table]:
    """Join small tables into ones of a few megabytes."""
    held, size = [], 0
    for table in tables:
        held.append(table)
        if (size := size + table.nbytes) >= _ROW_GROUP_BYTES:
            yield pa.concat_tables(held)
            held, size = [], 0
    if held:
        yield pa.concat_tables(held)


def _write_csv(tables: Iterator[pa.Table], path: Path) -> None:
    with path.open("wb") as file:
        for number, table in enumerate(tables):
            write_csv(table, file, header=not number)


def _write_xlsx(tables: Iterator[pa.Table], path: Path) -> None:
    from dskclust.pipeline.writing.workbook import write_workbook

    write_workbook(tables, path)
