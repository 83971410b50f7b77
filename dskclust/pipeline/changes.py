"""What an update did to each cluster."""

import csv
from pathlib import Path
from typing import Any, NamedTuple

from dskclust._describe.sizes import rounded
from dskclust.pipeline.editing.topics import Topics

CHANGES_FILE = "changes.csv"


class Change(NamedTuple):
    """What an update did to a cluster. `old_name` is blank unless it changed the name."""

    added: float
    is_new: bool
    old_name: str


Changes = dict[int, Change]


def changes_between(old: Topics, new: Topics) -> Changes:
    old_sizes, old_names = old.sizes("cluster"), old.description.names("cluster")
    names, changes = new.description.names("cluster"), {}
    for number, size in new.sizes("cluster").items():
        is_new = number not in old_sizes
        is_renamed = not is_new and old_names[number] != names[number]
        added = rounded(size - old_sizes.get(number, 0)).item()
        changes[number] = Change(added, is_new, old_names[number] if is_renamed else "")
    return changes


def changes_table(changes: Changes, topics: Topics) -> dict[str, Any]:
    """The columns of `changes.csv`."""
    table = topics.description.table("cluster")
    rows = [changes.get(number, Change(0, False, "")) for number in table["cluster"].tolist()]
    own = {name: table[name] for name in ("cluster", "size", "name")}
    return own | {name: [getattr(row, name) for row in rows] for name in Change._fields}


def read_changes(folder: Path) -> Changes | None:
    """None if the file is missing, or a person has saved it in another form."""
    try:
        with (folder / CHANGES_FILE).open(encoding="utf-8-sig", newline="") as file:
            return {
                int(row["cluster"]): Change(
                    _size(row["added"]), row["is_new"].lower() == "true", row.get("old_name", "")
                )
                for row in csv.DictReader(file)
            }
    except (FileNotFoundError, KeyError, ValueError):
        return None


def _size(cell: str) -> float:
    """Only sums of shares have a decimal point."""
    return float(cell) if "." in cell else int(cell)
