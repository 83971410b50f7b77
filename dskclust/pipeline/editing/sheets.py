"""The tables of topics as sheets: what people may change in them, and reading that back.

A row's last cell, `check`, holds digests of the topic and of the cells as they were written. So
a sheet shows by itself which topics it is about and which cells were edited, wherever it has been
copied. A sheet without that column can only be compared with the topics of today.
"""

import hashlib
import logging
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from dskclust._describe.spreadsheet import as_cell, one_line
from dskclust._numeric.levels import LEVELS
from dskclust._store import StrPath
from dskclust.io import column_names, read_columns
from dskclust.pipeline.editing.regrouping import leaves_by_id
from dskclust.pipeline.editing.report_edits import MARK, MOVE, RENAMES, ReportEdits, is_from_report
from dskclust.pipeline.editing.topics import Topics, words_of
from dskclust.pipeline.model import TopicModel

logger = logging.getLogger("dskclust")
Row = dict[str, str]

_CHECK = "check"
_DESCRIBING = (
    *("size", "share", "keywords", "stability", "cohesion", "nearest", "examples", "example_ids"),
    "example_spans",
    "found",
    "copies",
    _CHECK,
)
_OURS = (*LEVELS, "name", *_DESCRIBING)


class Cell(NamedTuple):
    """`column` is "name", a higher level, or a column of the user's notes."""

    level: str
    id: int
    column: str


@dataclass(frozen=True)
class Sheet:
    """The rows of a table of one level's topics, by id."""

    path: Path
    level: str
    rows: dict[int, Row]

    @classmethod
    def read(cls, path: StrPath, level: str | None = None) -> "Sheet":
        found = column_names(path)
        columns = [name.strip() for name in found]
        columns = [name.lower() if name.lower() in _OURS else name for name in columns]
        level = level or next((at for at in reversed(LEVELS) if at in columns), "cluster")
        if missing := [name for name in (level, "name") if name not in columns]:
            raise ValueError(f"{path} has no column {missing[0]!r}. Its columns are {found}.")
        rows: dict[int, Row] = {}
        for cells in read_columns(path, found).astype("string").fillna("").to_numpy():
            row = {name: as_typed(cell) for name, cell in zip(columns, cells, strict=True)}
            if any(row.values()):
                row = _with_plain_numbers(row)
                if not row[level].isdecimal():
                    raise ValueError(
                        f"{path} has {row[level]!r} where the id of a {level} belongs."
                    )
                if rows.setdefault(int(row[level]), row) != row:
                    raise ValueError(
                        f"{path} has two rows for {level} {row[level]}. A row's own id must stay "
                        "as it is: to join topics, merge them."
                    )
        return cls(Path(path), level, _without_index(rows, level))

    def check_is_of(self, model: TopicModel) -> None:
        """Refuse a sheet in which any row is about another topic than its id stands for."""
        digests = _topic_digests(model, self.level)
        table = model.topics.description.table(self.level)
        described = zip(table["size"].tolist(), table["keywords"], strict=True)
        today = dict(zip(digests, described, strict=True))
        for number, row in self.rows.items():
            if written := _written(row):
                fits = written[0] == digests.get(number)
            elif row.get("size") or row.get("keywords"):
                may_grow = len(model.origin.marks) > 1
                fits = number in today and _describes(row, *today[number], may_grow)
            else:
                fits = True
            if not fits:
                raise ValueError(
                    f"{self.path} is from other topics: its {self.level} {number} is not this "
                    f"result's. It comes from another fit, or from before a cut, merge, split or "
                    f"move, or that id was changed. Copy your edits to today's {self.level}s.csv."
                )
        model.topics.check(self.rows, self.level)

    def edited_cells(self) -> dict[Cell, str]:
        """The editable cells, except those that their row's check shows to be unchanged."""
        edited: dict[Cell, str] = {}
        for number, row in self.rows.items():
            parts = _parts(row, self.level)
            for part, digest in zip_longest(parts, _written(row)[1:]):
                if _digest_of_cells(part) != digest:
                    edited |= {Cell(self.level, number, c): value for c, value in part.items()}
        return edited

    def edits(self, topics: Topics) -> dict[Cell, str]:
        """The edited cells that differ from those of `topics`."""
        today, edits = editable_cells(topics, self.level), self.edited_cells()
        for number, caption in topics.kept.get(self.level, {}).items():
            # A row with no check and the automatic name is older than a rename, and is no edit.
            row = self.rows.get(number, {})
            if caption.name and row.get("name") == caption.name and not _written(row):
                del edits[Cell(self.level, number, "name")]
        return {
            cell: value
            for cell, value in edits.items()
            if one_line(value) != one_line(today.get(cell.id, {}).get(cell.column, ""))
        }


def read_sheet(path: StrPath, level: str | None) -> Sheet | ReportEdits:
    return ReportEdits.read(path) if is_from_report(path) else Sheet.read(path, level)


def with_edits(model: TopicModel, sheets: Iterable[Sheet | ReportEdits]) -> Topics:
    """Take in the names, moves and notes of some sheets, which must not contradict each other."""
    topics, edits = model.topics, dict[Cell, str]()
    for sheet in sheets:
        sheet.check_is_of(model)
        cells = sheet.edits(topics) if isinstance(sheet, Sheet) else _cells_from_report(sheet)
        for cell, value in cells.items():
            if edits.setdefault(cell, value) != value:
                raise ValueError(
                    f"Two sheets differ in the {cell.column} of {cell.level} {cell.id}: "
                    f"{edits[cell]!r} and {value!r}. Make them agree."
                )
    for level in LEVELS:
        own = {cell: value for cell, value in edits.items() if cell.level == level}
        if names := {c.id: value or None for c, value in own.items() if c.column == "name"}:
            topics = topics.renamed(names, level)
        for cell, value in own.items():
            if cell.column not in _OURS:
                topics = topics.noted(level, cell.id, cell.column, value)
    return _moved(topics, {cell: value for cell, value in edits.items() if cell.column in LEVELS})


def sheet_columns(model: TopicModel, level: str) -> dict[str, Any]:
    """The columns of a level's CSV file."""
    cells, checks = editable_cells(model.topics, level), []
    for number, topic in _topic_digests(model, level).items():
        # Saving as CSV changes some texts, and the check is of what will be read back.
        row = {column: as_typed(as_cell(value)) for column, value in cells[number].items()}
        # The letter keeps a spreadsheet from reading it as a number or a date.
        checks.append("-".join([f"k{topic}", *map(_digest_of_cells, _parts(row, level))]))
    table = model.topics.description.table(level)
    return table | model.topics.note_columns(level) | {_CHECK: checks}


def editable_cells(topics: Topics, level: str) -> dict[int, Row]:
    """Each topic's name, the ids of the topics above it, and its notes."""
    names, notes = topics.description.names(level), topics.shown_notes(level)
    cells = {i: {"name": names[i], **notes[i]} for i in topics.ids(level)}
    for above in LEVELS[: LEVELS.index(level)]:
        for number, parent in topics.parents(level, above).items():
            cells[number][above] = str(parent)
    return cells


def _cells_from_report(edits: ReportEdits) -> dict[Cell, str]:
    if edits.of_kind(MARK):
        logger.info("%s also marks documents. `correct` takes those in.", edits.path)
    places = {change: (level, "name") for change, level in RENAMES.items()}
    places[MOVE] = "subtopic", "cluster"
    cells = {}
    for row in edits.of_kind(*places):
        level, column = places[row.change]
        cells[Cell(level, int(row.id), column)] = row.after
    return cells


def _moved(topics: Topics, edits: Mapping[Cell, str]) -> Topics:
    """A changed `theme` moves a cluster, and a changed `cluster` a subtopic."""
    targets = {cell: _id_of(topics, cell, value) for cell, value in edits.items()}
    for level, above in (("subtopic", "cluster"), ("cluster", "theme")):
        moves = {c.id: to for c, to in targets.items() if (c.level, c.column) == (level, above)}
        if moves:
            topics = topics.moved(moves, level)
    themes = topics.parents("subtopic", "theme")
    for (level, number, column), to in targets.items():
        if (level, column) == ("subtopic", "theme") and themes[number] != to:
            raise ValueError(
                f"The theme of subtopic {number} was changed, but a subtopic is in the theme of "
                "its cluster. Change its cluster, or that cluster's theme in clusters.csv."
            )
    return topics


def _id_of(topics: Topics, cell: Cell, value: str) -> int:
    ids, names = topics.ids(cell.column), topics.description.names(cell.column)
    known = {names[i].casefold(): i for i in ids} | {str(i): i for i in ids}
    if value.casefold() not in known:
        raise ValueError(
            f"The {cell.column} of {cell.level} {cell.id} was changed to {value!r}, and there is "
            f"no such {cell.column}. Give an id or a name from {cell.column}s.csv."
        )
    return known[value.casefold()]


def _parts(row: Row, level: str) -> list[Row]:
    """The cells that each digest after the topic's covers: the name, theme, cluster and notes."""
    notes = [column for column in row if column not in _OURS]
    parts = (["name"], ["theme"], ["cluster"], notes)
    return [{c: row[c] for c in part if c in row and c != level} for part in parts]


def _written(row: Row) -> list[str]:
    """The digests in a row's check, if it has one."""
    check = row.get(_CHECK, "")
    return check[1:].split("-") if re.fullmatch(r"k\w+(-\w+){4}", check) else []


def _topic_digests(model: TopicModel, level: str) -> dict[int, str]:
    """A digest of each topic's fit and leaves. An update or a rename does not change it."""
    fit, leaves = model.origin.marks[0], leaves_by_id(model.topics.levels, level)
    return {number: _digest((fit, own)) for number, own in leaves.items()}


def _digest_of_cells(cells: Row) -> str:
    filled = sorted((column, one_line(value)) for column, value in cells.items() if value)
    return _digest(filled) if filled else "0"


def _digest(value: Any) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:6]


def _describes(row: Row, size: float, keywords: list[str], may_grow: bool) -> bool:
    """Whether a row has a topic's size, or one that it may have grown from, and its keywords."""
    listed = re.sub(r"\D", "", row.get("size", ""))
    # A spreadsheet may round a sum of shares, or write it with a comma, so that tells nothing.
    is_comparable = listed and isinstance(size, int)
    if is_comparable and int(listed) != size and not (may_grow and int(listed) < size):
        return False
    words = words_of(row.get("keywords", ""))
    return 2 * len(words & words_of(" ".join(keywords))) >= len(words)


def as_typed(cell: str) -> str:
    """Drop the apostrophes that keep a spreadsheet from running text as a formula."""
    text = cell.strip()
    plain = text.removeprefix("'").replace(";'", ";")
    return plain if as_cell(plain) == text else text


def _with_plain_numbers(row: Row) -> Row:
    """With a blank cell in its column, pandas saves 3 as 3.0."""
    return row | {name: row[name].removesuffix(".0") for name in (*LEVELS, "size") if name in row}


def _without_index(rows: dict[int, Row], level: str) -> dict[int, Row]:
    """Drop the index that pandas saves with a table, which is no note."""
    first = next(iter(rows.values()), {})
    unnamed = [name for name in first if name.startswith("Unnamed: ") or name == f"{level}.1"]
    index = {name for name in unnamed if all(row[name].isdecimal() for row in rows.values())}
    return {i: {c: value for c, value in row.items() if c not in index} for i, row in rows.items()}
