"""Writing a stream of Arrow tables as one Excel sheet.

XlsxWriter makes the workbook, but takes microseconds of Python for each cell. So the rows are
put in as XML that Arrow builds a column at a time. Each cell has its type, so no text can turn
into a formula, number or link.
"""

import io
import logging
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from datetime import date
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from dskclust.io import as_numpy, numbers, strings

logger = logging.getLogger("dskclust")

_SHEET = "xl/worksheets/sheet1.xml"
_SHEET_COLUMNS = 16_384
_CELL_LENGTH = 32_767
_EXACT_IN_A_CELL = 10**15
"""Excel keeps 15 digits, so it would change a longer id."""
_TEXT = pa.large_string()
# What XML cannot hold or would change, and text that looks like Excel's escape for that.
_UNWRITABLE, _ESCAPE = "[\x00-\x08\x0b-\x1f\ufffe\uffff]", "x[0-9A-Fa-f]{4}"
# Excel takes 1900 for a leap year, so its days count from here only after that February.
_DAY_ZERO = date(1899, 12, 30)
_FIRST_DAY, _UNIX_DAY = ((day - _DAY_ZERO).days for day in (date(1900, 3, 1), date(1970, 1, 1)))
_STYLES = ({"bold": True}, {"num_format": "yyyy-mm-dd"}, {"num_format": "yyyy-mm-dd hh:mm:ss"})
_BOLD, _DAY, _MOMENT = (f' s="{number + 1}"' for number in range(len(_STYLES)))


def write_workbook(tables: Iterator[pa.Table], path: Path) -> None:
    first = next(tables)
    if first.num_columns > _SHEET_COLUMNS:
        raise ValueError(f"A sheet holds {_SHEET_COLUMNS:,} columns. Write .csv or .parquet.")
    # Rows wait in a file, which must lie beside the draft: it holds the user's text.
    with tempfile.TemporaryFile(dir=path.parent) as file:
        rows = _Rows(file, first.column_names)
        for table in filter(len, chain([first], tables)):
            rows.append(table)
        corner = f"{xl_col_to_name(first.num_columns - 1)}{rows.n_rows}"
        _fill(_empty_workbook(first, corner), file, corner, path)
    if rows.n_cut:
        logger.warning(
            f"A cell holds {_CELL_LENGTH:,} characters, so {rows.n_cut:,} longer texts end "
            "in '…'. Write .csv or .parquet to have them whole."
        )


def _empty_workbook(first: pa.Table, corner: str) -> io.BytesIO:
    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet("Topics")
        for column, name in enumerate(first.column_names):
            lengths = (len(str(value)) for value in [name, *first[column][:100].to_pylist()])
            sheet.set_column(column, column, min(max(lengths) + 3, 60))
        # A style gets its number only if it is used. These cells are then replaced.
        for row, style in enumerate(_STYLES):
            sheet.write_blank(row, 0, None, book.add_format(style))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(f"A1:{corner}")
    return content


def _fill(workbook: io.BytesIO, rows: IO[bytes], corner: str, path: Path) -> None:
    # Some programs refuse the form for large archives, so it is used only near the limit.
    is_large = rows.tell() > 0.9 * zipfile.ZIP64_LIMIT
    rows.seek(0)
    with (
        zipfile.ZipFile(workbook) as empty,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as full,
    ):
        for name in empty.namelist():
            if name != _SHEET:
                full.writestr(name, empty.read(name))
        head, _, tail = re.split("</?sheetData>", empty.read(_SHEET).decode())
        head = re.sub("<dimension [^>]*>", f'<dimension ref="A1:{corner}"/>', head)
        with full.open(_SHEET, "w", force_zip64=is_large) as sheet:
            sheet.write(f"{head}<sheetData>".encode())
            shutil.copyfileobj(rows, sheet)
            sheet.write(f"</sheetData>{tail}".encode())


class _Rows:
    """Writes rows of XML. A cell is built without its start, ``<c r="A1"``, or is null."""

    def __init__(self, file: IO[bytes], names: list[str]) -> None:
        self._file = file
        self.n_rows = self.n_cut = 0
        self._write([_joined(_BOLD, self._texts(strings([name]))) for name in names])

    def append(self, table: pa.Table) -> None:
        self._write([self._cells(column.combine_chunks()) for column in table.columns])

    def _write(self, columns: list[pa.Array]) -> None:
        rows = numbers(self.n_rows + 1 + np.arange(len(columns[0]))).cast(_TEXT)
        cells = [
            _joined(f'<c r="{xl_col_to_name(i)}', rows, '"', column, "</c>")
            for i, column in enumerate(columns)
        ]
        xml = _joined('<row r="', rows, '">', *cells, "</row>", null_handling="replace")
        self._file.write(xml.buffers()[2][: pc.sum(pc.binary_length(xml)).as_py()])
        self.n_rows += len(rows)

    def _cells(self, values: pa.Array) -> pa.Array:
        kind = values.type
        if kind in (pa.string(), _TEXT):
            return self._texts(values.cast(_TEXT))
        if pa.types.is_boolean(kind):
            return _joined(' t="b"', _numbers(values.cast(pa.int8())))
        if pa.types.is_integer(kind) or pa.types.is_floating(kind):
            sizes = np.abs(as_numpy(values).astype(np.float64))
            is_odd = sizes >= (_EXACT_IN_A_CELL if pa.types.is_integer(kind) else np.inf)
            cells = _numbers(values.take(numbers(np.arange(len(values)), ~np.isnan(sizes))))
        elif pa.types.is_date(kind) or (pa.types.is_timestamp(kind) and kind.tz is None):
            moments = values.cast(pa.timestamp("ms"), safe=False).cast(pa.int64())
            days = as_numpy(moments) / 86_400_000 + _UNIX_DAY
            style, is_odd = _DAY if pa.types.is_date(kind) else _MOMENT, days < _FIRST_DAY
            is_known = as_numpy(values.is_valid().cast(pa.uint8())) > 0
            cells = _joined(style, _numbers(numbers(days, is_known)))
        else:
            return self._texts(_spelt(values))
        if not is_odd.any():
            return cells
        odd = values.take(numbers(np.arange(len(values)), is_odd))
        return pc.coalesce(self._texts(_spelt(odd)), cells)

    def _texts(self, texts: pa.Array) -> pa.Array:
        is_odd = pc.match_substring_regex(texts, f"{_UNWRITABLE}|_{_ESCAPE}")
        is_long = numbers(as_numpy(pc.binary_length(texts)) // _CELL_LENGTH).cast(pa.bool_())
        if len(odd := texts.filter(is_odd := pc.or_(is_odd, is_long))):
            mended = strings([self._mended(text) for text in odd.to_pylist()])
            texts = pc.replace_with_mask(texts, is_odd, mended)
        for sign, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;")):
            texts = pc.replace_substring_regex(texts, sign, entity)
        return _joined(' t="inlineStr"><is><t xml:space="preserve">', texts, "</t></is>")

    def _mended(self, text: str) -> str:
        # Excel counts in UTF-16, where an emoji takes two units.
        if len(units := text.encode("utf-16-le")) > 2 * _CELL_LENGTH:
            text = units[: 2 * _CELL_LENGTH - 2].decode("utf-16-le", "ignore") + "…"
            self.n_cut += 1
        odd = f"{_UNWRITABLE}|_(?={_ESCAPE}(?:_|{_UNWRITABLE}))"
        return re.sub(odd, lambda found: f"_x{ord(found[0]):04X}_", text)


def _numbers(values: pa.Array) -> pa.Array:
    """Arrow gives the shortest digits that give a number back: 0.93, not 0.9300000071525574."""
    return _joined("><v>", values.cast(_TEXT), "</v>")


def _spelt(values: pa.Array) -> pa.Array:
    def spelt(value: Any) -> str:
        return " | ".join(map(str, value)) if isinstance(value, list) else str(value)

    return strings([None if value is None else spelt(value) for value in values.to_pylist()])


def _joined(*parts: str | pa.Array, **options: Any) -> pa.Array:
    """Row by row. By default a null in any part gives a null."""
    arrays = (strings([part])[0] if isinstance(part, str) else part for part in (*parts, ""))
    return pc.binary_join_element_wise(*arrays, **options)
