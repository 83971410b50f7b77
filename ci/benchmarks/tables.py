"""Writing measured tables into the docs."""

import re
from pathlib import Path

import pandas as pd

DOCS = Path(__file__).resolve().parents[2] / "docs"


def write_table(page, marker, dataframe):
    """Print a table, and put it between ``<!-- marker -->`` and ``<!-- /marker -->`` in a page.

    `page` is a path, taken from docs/, or None only to print. The index is shown only if it
    has a name. Floats get three decimals: pass strings for any other format.
    """
    table = markdown(dataframe)
    print(f"\n{table}\n", flush=True)
    if page is None:
        return
    path = DOCS / page
    start, end = f"<!-- {marker} -->", f"<!-- /{marker} -->"
    text, found = re.subn(
        f"{re.escape(start)}.*?{re.escape(end)}",
        lambda _: f"{start}\n\n{table}\n\n{end}",
        path.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )
    if found != 1:
        raise ValueError(f"{path} must hold {start} and {end} once, not {found} times.")
    path.write_text(text, encoding="utf-8")


def markdown(dataframe):
    if any(dataframe.index.names):
        dataframe = dataframe.reset_index()
    rule = ["--:" if pd.api.types.is_numeric_dtype(kind) else "---" for kind in dataframe.dtypes]
    rows = [dataframe.columns, rule, *dataframe.itertuples(index=False)]
    return "\n".join(f"| {' | '.join(map(_cell, row))} |" for row in rows)


def _cell(value):
    if pd.isna(value):
        return ""
    if pd.api.types.is_float(value):
        return f"{value:.3f}"
    return f"{value:,}" if pd.api.types.is_integer(value) else str(value).replace("|", r"\|")
