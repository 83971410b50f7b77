"""CSV files that spreadsheets and pandas both open properly."""

import re
from typing import IO, Any

import numpy as np
import pandas as pd

# Spreadsheets skip leading white space when they look for a formula.
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
# Where lists are parted by semicolons, as in much of Europe, Excel starts a cell after each.
_AFTER_SEMICOLON = re.compile(r';(?=[\s"]*[=+\-@])')
_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def write_csv(table: pd.DataFrame, file: IO[bytes], *, header: bool = True) -> None:
    """Write `table` to an open binary file; with ``header=False``, as a further chunk.

    Lists are joined. Text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    cells = pd.DataFrame({i: _column(table.iloc[:, i]) for i in range(table.shape[1])})
    names = [_as_text(name) for name in table.columns] if header else False
    text = cells.to_csv(index=False, header=names, lineterminator="\r\n")
    # Without the byte order mark, Excel reads UTF-8 as a legacy encoding.
    file.write(text.encode("utf-8-sig" if header else "utf-8", "replace"))


def _column(values: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(values):
        return values
    return values.astype(object).map(_as_text, na_action="ignore")


def _as_text(value: Any) -> str:
    if isinstance(value, list | tuple | np.ndarray):
        items = [str(item) for item in value]
        value = (" | " if any("," in item for item in items) else ", ").join(items)
    text = _AFTER_SEMICOLON.sub(";'", str(value))
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
