"""The file that a reader saves from the report: a row for each rename, move and mark.

A row has a `change`, the `id` of its topic or document, and its value `from` before and `to` after.
Clusters are given by id, so that no rename alters what a row means. `check` is a digest of the
report's topics. The page writes the file in `report/assets/scripts/editing/saving.js`.
"""

import hashlib
from dataclasses import dataclass
from typing import Any, NamedTuple

from dskclust._numeric.levels import LEVELS
from dskclust._store import StrPath
from dskclust.io import column_names, read_columns
from dskclust.pipeline.model import TopicModel

RENAMES = {f"rename {level}": level for level in LEVELS}
MOVE, MARK = "move subtopic", "mark document"
_COLUMNS = ["change", "id", "from", "to", "text", "check"]


class Edit(NamedTuple):
    """A row of the file. `text` is the start of a marked document."""

    change: str
    id: str
    before: str
    after: str
    text: str
    check: str


@dataclass(frozen=True)
class ReportEdits:
    path: StrPath
    rows: list[Edit]

    @classmethod
    def read(cls, path: StrPath) -> "ReportEdits":
        table = read_columns(path, _COLUMNS).astype("string").fillna("").to_numpy()
        rows = [Edit(*map(_unescaped, cells)) for cells in table if any(cells)]
        for row in rows:
            if row.change not in (*RENAMES, MOVE, MARK):
                raise ValueError(
                    f"{path} has the unknown change {row.change!r}. Save it again from the report."
                )
            numbers = {MOVE: [row.id, row.before, row.after], MARK: [row.after]}
            if odd := [cell for cell in numbers.get(row.change, [row.id]) if not cell.isdecimal()]:
                raise ValueError(f"{path} has {odd[0]!r} where the id of a topic belongs.")
        return cls(path, rows)

    def of_kind(self, *changes: str) -> list[Edit]:
        return [row for row in self.rows if row.change in changes]

    def check_is_of(self, model: TopicModel) -> None:
        """Refuse other topics than the report's. The file's own moves may have been made."""
        moved_from = {int(row.id): int(row.before) for row in self.of_kind(MOVE)}
        if {row.check for row in self.rows} - {topics_check(model, moved_from)}:
            raise ValueError(
                f"{self.path} is from other topics. It comes from the report of another fit, or "
                "from before a cut, merge, split, move or update. Give the folder of that report, "
                "or repeat your changes in today's."
            )
        model.topics.check([int(row.after) for row in self.of_kind(MOVE, MARK)], "cluster")
        model.topics.check(moved_from, "subtopic")


def is_from_report(path: StrPath) -> bool:
    """A table of topics may have notes under any heading, but it also has a `name`."""
    columns = set(column_names(path))
    return columns.issuperset(_COLUMNS) and "name" not in columns


def page_settings(model: TopicModel) -> dict[str, Any]:
    """What the page must know to write a file that this model takes."""
    try:
        model.check_can_be_corrected()
    except ValueError:
        return {"check": topics_check(model), "can_mark": False}
    return {"check": topics_check(model), "can_mark": True}


def topics_check(model: TopicModel, moved_from: dict[int, int] | None = None) -> str:
    """A digest of the fit and its grouping, with the subtopics of `moved_from` put back."""
    today = enumerate(model.topics.levels.clusters.tolist())
    clusters = [(moved_from or {}).get(leaf, cluster) for leaf, cluster in today]
    themes = sorted(model.topics.parents("cluster", "theme").items())
    digest = hashlib.sha256(ascii((model.origin.marks[0], clusters, themes)).encode())
    # The letter keeps a spreadsheet from reading it as a number.
    return f"k{digest.hexdigest()[:12]}"


def _unescaped(cell: str) -> str:
    """Drop the apostrophes that the page adds against formulas."""
    return cell.removeprefix("'").replace(";'", ";")
