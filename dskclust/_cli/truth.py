"""Matching a file of labels with a file of true classes."""

from pathlib import Path
from typing import Any

import pandas as pd

from dskclust.io import column_names, read_columns


def matched_labels(
    labels: str,
    truth: str,
    level: str,
    label_column: str,
    id_column: str | None,
    encoding: str | None,
) -> tuple[Any, Any]:
    """The true class and the topic of every row of `labels`: by id, else in order."""
    if (Path(labels) / "labels.parquet").is_file():
        labels = str(Path(labels) / "labels.parquet")
    found = read_columns(labels, ["id", level]).set_axis(["id", "cluster"], axis=1)
    known = _read_truth(truth, label_column, id_column, encoding)
    if "id" in known and known["id"].astype(str).tolist() != found["id"].astype(str).tolist():
        known = known.astype({"id": str}).drop_duplicates()
        if not known["id"].is_unique:
            repeated = known["id"][known["id"].duplicated()].iloc[0]
            raise ValueError(f"{truth} gives the id {repeated!r} more than one class.")
        known = known.set_index("id").reindex(found["id"].astype(str))
    if len(known) != len(found):
        raise ValueError(
            f"{labels} has {len(found):,} rows and {truth} has {len(known):,}, with no ids."
        )
    if (missing := (known["class"].isna() | (known["class"] == "")).to_numpy()).any():
        example = found["id"][missing].iloc[0]
        raise ValueError(
            f"{truth} has no class for {missing.sum():,} of the ids, such as {example}."
        )
    return known["class"].to_numpy(), found["cluster"].astype(int).to_numpy()


def _read_truth(truth: str, label_column: str, id_column: str | None, encoding: str | None) -> Any:
    if Path(truth).suffix.lower() in (".txt", ".rclass") and not id_column:
        lines = Path(truth).read_text(encoding or "utf-8-sig").rstrip().splitlines()
        return pd.DataFrame({"class": [line.strip() for line in lines]})
    names = column_names(truth, encoding=encoding)
    id_column = id_column or next((name for name in names if name.strip().lower() == "id"), None)
    wanted = {"class": label_column} | ({"id": id_column} if id_column else {})
    return read_columns(truth, list(wanted.values()), encoding=encoding).set_axis(
        list(wanted), axis=1
    )
