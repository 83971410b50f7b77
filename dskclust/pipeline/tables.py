"""Writing a stream of Arrow tables as one Parquet, CSV or Excel file."""

import logging
import math
from collections.abc import Callable, Iterator
from datetime import date, datetime
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from dskclust._describe import write_csv
from dskclust._store import StrPath

logger = logging.getLogger("dskclust")
Writer = Callable[[Iterator[pa.Table], Path], None]

SHEET_ROWS = 1_048_575
"""Below the header."""
_SHEET_COLUMNS = 16_384
_CELL_LENGTH = 32_767
_EXACT_IN_A_CELL = 10**15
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
    path: Path,
    notes: Callable[[int], dict[str, str]] | None = None,
    **options: Any,
) -> None:
    """`notes` gives the footer's metadata from the number of rows. `options` are the writer's."""
    first, n_rows = next(tables), 0
    with pq.ParquetWriter(path, first.schema, **options) as writer:
        for table in _row_groups(chain([first], tables)):
            writer.write_table(table)
            n_rows += len(table)
        if notes:
            writer.add_key_value_metadata(notes(n_rows))


def _row_groups(tables: Iterator[pa.Table]) -> Iterator[pa.Table]:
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
    import xlsxwriter

    first = next(tables)
    if first.num_columns > _SHEET_COLUMNS:
        raise ValueError(f"A sheet holds {_SHEET_COLUMNS:,} columns. Write .csv or .parquet.")
    # Rows wait in a file, which must lie beside the draft: it holds the user's text.
    options = {"constant_memory": True, "use_zip64": True, "tmpdir": path.parent}
    with xlsxwriter.Workbook(path, options) as book:
        sheet = _Sheet(book, first)
        for table in chain([first], tables):
            sheet.append(table)
        sheet.finish()


class _Sheet:
    """Each cell is written by its type, so no text can turn into a formula, number or link."""

    def __init__(self, book: Any, first: pa.Table) -> None:
        self._sheet, self._width = book.add_worksheet("Topics"), first.num_columns
        self._n_rows = self._n_cut = 0
        self._day = book.add_format({"num_format": "yyyy-mm-dd"})
        self._moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        bold = book.add_format({"bold": True})
        for column, name in enumerate(first.column_names):
            lengths = (len(str(value)) for value in [name, *first[column][:100].to_pylist()])
            self._sheet.set_column(column, column, min(max(lengths) + 3, 60))
            self._write_text(0, column, name, bold)
        self._sheet.freeze_panes(1, 0)

    def append(self, table: pa.Table) -> None:
        for values in zip(*map(_values, table.columns), strict=True):
            self._n_rows += 1
            for column, value in enumerate(values):
                if value is not None and value == value:
                    self._write(self._n_rows, column, value)

    def finish(self) -> None:
        self._sheet.autofilter(0, 0, self._n_rows, self._width - 1)
        if self._n_cut:
            logger.warning(
                f"A cell holds {_CELL_LENGTH:,} characters, so {self._n_cut:,} longer texts end "
                "in '…'. Write .csv or .parquet to have them whole."
            )

    def _write(self, row: int, column: int, value: Any) -> None:
        if isinstance(value, str):
            self._write_text(row, column, value)
        elif isinstance(value, bool):
            self._sheet.write_boolean(row, column, value)
        elif _is_exact(value):
            self._sheet.write_number(row, column, value)
        elif isinstance(value, date) and value.year >= 1900 and not getattr(value, "tzinfo", None):
            form = self._moment if isinstance(value, datetime) else self._day
            self._sheet.write_datetime(row, column, value, form)
        else:
            text = " | ".join(map(str, value)) if isinstance(value, list) else str(value)
            self._write_text(row, column, text)

    def _write_text(self, row: int, column: int, text: str, form: Any = None) -> None:
        # Excel counts in UTF-16, where an emoji takes two units.
        if (
            2 * len(text) > _CELL_LENGTH
            and len(units := text.encode("utf-16-le")) > 2 * _CELL_LENGTH
        ):
            text = units[: 2 * _CELL_LENGTH - 2].decode("utf-16-le", "ignore") + "…"
            self._n_cut += 1
        # XlsxWriter would take this for rich text, and copy it into the sheet as XML.
        if text.startswith("<r>") and text.endswith("</r>"):
            text += " "
        self._sheet.write_string(row, column, text, form)


def _values(column: pa.ChunkedArray) -> list[Any]:
    if column.type == pa.float32():
        # The shortest digits that give the number back: 0.93, not 0.9300000071525574.
        column = column.cast(pa.string()).cast(pa.float64())
    return column.to_pylist()


def _is_exact(value: Any) -> bool:
    """Excel keeps 15 digits, so it would change a longer id."""
    if isinstance(value, int):
        return abs(value) < _EXACT_IN_A_CELL
    return isinstance(value, float) and math.isfinite(value)
