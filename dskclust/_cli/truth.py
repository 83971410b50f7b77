"""Matching a file of labels with a file of true classes, which may cover only some of its rows."""

import warnings
from pathlib import Path

import pandas as pd

from dskclust.io import column_names, read_columns


def coded_rows(
    labels: str,
    truth: str,
    level: str,
    label_column: str,
    id_column: str | None,
    encoding: str | None,
) -> pd.DataFrame:
    """The `id`, `topic`, `name` and `class` of each row of `labels` that has a class in `truth`.

    Rows are matched by id, else in order. `name` is the cluster's, and missing at other levels.
    """
    found = _read_labels(labels, level)
    known = _read_truth(truth, label_column, id_column, encoding, len(found))
    if "id" in known and known["id"].tolist() != found["id"].tolist():
        known = _by_id(known, found["id"], truth, labels)
    if len(known) != len(found):
        raise ValueError(
            f"{labels} has {len(found):,} rows and {truth} has {len(known):,}, with no ids."
        )
    found["class"] = known["class"].to_numpy()
    coded = found[_has_class(found)]
    if coded.empty:
        raise ValueError(
            f"{truth} has no class for any row of {labels}. Check --label-column and --id-column."
        )
    return coded


def _read_labels(labels: str, level: str) -> pd.DataFrame:
    wanted = {"id": "id", "topic": level}
    if level == "cluster" and "name" in column_names(labels):
        wanted["name"] = "name"
    found = read_columns(labels, list(wanted.values())).set_axis(list(wanted), axis=1)
    return found.astype({"id": str, "topic": int}).reindex(columns=["id", "topic", "name"])


def _read_truth(
    truth: str, label_column: str, id_column: str | None, encoding: str | None, n_rows: int
) -> pd.DataFrame:
    if Path(truth).suffix.lower() in (".txt", ".rclass") and not id_column:
        lines = [
            line.strip() for line in Path(truth).read_text(encoding or "utf-8-sig").splitlines()
        ]
        # A blank line is a row with no class, unless it comes after the last row.
        return pd.DataFrame({"class": lines if any(lines[n_rows:]) else lines[:n_rows]})
    names = column_names(truth, encoding=encoding)
    id_column = id_column or next((name for name in names if name.strip().lower() == "id"), None)
    wanted = {"class": label_column} | ({"id": id_column} if id_column else {})
    known = read_columns(truth, list(wanted.values()), encoding=encoding)
    known = known.set_axis(list(wanted), axis=1)
    return known.astype({"id": str}) if id_column else known


def _by_id(known: pd.DataFrame, ids: pd.Series, truth: str, labels: str) -> pd.DataFrame:
    """A row of `known` for each of `ids`, which is empty if there is none."""
    known = known[_has_class(known)].drop_duplicates()
    if not known["id"].is_unique:
        repeated = known["id"][known["id"].duplicated()].iloc[0]
        raise ValueError(f"{truth} gives the id {repeated!r} more than one class.")
    if len(strays := known["id"][~known["id"].isin(ids)]):
        warnings.warn(
            f"{labels} lacks {len(strays):,} of the ids in {truth}, such as {strays.iloc[0]!r}. "
            "They are not scored.",
            stacklevel=2,
        )
    return known.set_index("id").reindex(ids)


def _has_class(rows: pd.DataFrame) -> pd.Series:
    return rows["class"].notna() & (rows["class"].astype(str).str.strip() != "")
