"""Reading a sheet of corrections, and finding the documents that it means."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import pandas as pd

from dskclust._describe.spreadsheet import as_text
from dskclust._names import name_key, unknown_names
from dskclust.io import Documents, column_names, read_columns
from dskclust.pipeline.editing.report_edits import MARK, ReportEdits, is_from_report
from dskclust.pipeline.editing.topics import Topics
from dskclust.pipeline.model import TopicModel

CORRECTION = "correction"
_COMPARED = 20_000
"""The characters of a text that are compared. A workbook cuts a text that is much longer."""
_LISTED = 5


class Correction(NamedTuple):
    """`id` is None if the sheet has no ids. `text` is a `_text_key`, or blank if there is none."""

    id: str | None
    text: str
    cluster: int
    is_excerpt: bool = False

    def fits(self, text: str) -> bool:
        return self.text in text if self.is_excerpt else self.text in ("", text)


class Match(NamedTuple):
    """A document that a correction may mean. `texts` are keys of its own cells and of its text."""

    row: int
    id: str
    texts: tuple[str, str]


def read_corrections(sheet: Any, documents: Documents, model: TopicModel) -> list[Correction]:
    """The filled rows of a DataFrame or a file. An export of an input without ids has none."""
    is_frame = isinstance(sheet, pd.DataFrame)
    if not is_frame and is_from_report(sheet):
        return _marks(ReportEdits.read(sheet), model)
    names = {name_key(name): name for name in (sheet.columns if is_frame else column_names(sheet))}

    def first_of(*choices: list[str]) -> list[str]:
        present = (each for each in choices if all(name_key(name) in names for name in each))
        return [names[name_key(name)] for name in next(present, [])]

    ids = first_of([documents.id_column or "id"], ["id"])
    texts = first_of(_text_columns(documents), ["text"])
    if CORRECTION not in names or not (ids or texts):
        raise ValueError(f"Corrections need the columns 'id' and {CORRECTION!r}, as from review.")
    wanted = list(dict.fromkeys([names[CORRECTION], *ids, *texts]))
    table = (sheet[wanted] if is_frame else read_columns(sheet, wanted)).astype(object)
    table = table.where(table.notna(), None).map(as_text)
    rows = [row for row in table.to_dict("records") if row[wanted[0]].strip()]
    if not rows:
        raise ValueError(
            f"The column {CORRECTION!r} is empty. Write a cluster's name in some rows."
        )
    clusters = _clusters_named({row[wanted[0]] for row in rows}, model.topics)
    return [
        Correction(
            row[ids[0]] if ids else None,
            _text_key(row[name] for name in texts),
            clusters[row[wanted[0]]],
        )
        for row in rows
    ]


def corrected_rows(
    corrections: list[Correction], documents: Documents, ids: Iterator[str]
) -> dict[int, int]:
    """The cluster of each corrected row, by its number. `ids` are those of all the documents."""
    by_text = corrections[0].id is None
    keys = [each.text if each.id is None else _id_key(each.id) for each in corrections]
    matches = _matches(set(keys), by_text, documents, ids)
    pairs = list(zip(corrections, keys, strict=True))
    if unknown := [each.id or key[:40] for each, key in pairs if not matches[key]]:
        raise ValueError(
            f"{documents.name} lacks {len(unknown):,} of the corrected documents, such as "
            f"{', '.join(map(repr, unknown[:_LISTED]))}. Give the input that the sheet was made "
            "from, and keep long ids as text, since a spreadsheet rounds them."
        )
    clusters: dict[int, int] = {}
    for each, key in pairs:
        for match in matches[key] if by_text else _meant(each, matches[key]):
            if clusters.setdefault(match.row, each.cluster) != each.cluster:
                raise ValueError(f"The document {match.id!r} has two corrections. Keep one.")
    return clusters


def _marks(edits: ReportEdits, model: TopicModel) -> list[Correction]:
    edits.check_is_of(model)
    if not (marks := edits.of_kind(MARK)):
        raise ValueError(f"{edits.path} marks no document. Give it to `dskclust edit --names`.")
    return [
        Correction(row.id, _text_key([row.text]), int(row.after), is_excerpt=True) for row in marks
    ]


def _matches(
    keys: set[str], by_text: bool, documents: Documents, ids: Iterator[str]
) -> dict[str, list[Match]]:
    """The documents that have each of the `keys`, which are of texts or else of ids."""
    matches, start = defaultdict(list), 0
    for own, table in documents.rows():
        # An export shows the user's own cells, and the sheet of a review the document's text.
        cells = [own[name] for name in _text_columns(documents) if name in own.column_names]
        for row, name in enumerate(islice(ids, len(table))):
            if by_text or _id_key(name) in keys:
                written = _text_key(as_text(column[row].as_py()) for column in cells)
                texts = written, _text_key([table["text"][row].as_py()])
                for key in keys.intersection(texts if by_text else [_id_key(name)]):
                    matches[key].append(Match(start + row, name, texts))
        start += len(table)
    return matches


def _meant(correction: Correction, matches: list[Match]) -> list[Match]:
    """Among documents with like ids, the text decides, and then the exact id."""
    matches = [match for match in matches if any(map(correction.fits, match.texts))]
    if not matches:
        raise ValueError(
            f"The sheet's text for the id {correction.id!r} is not that document's. Was it made "
            "from another input, or was one column sorted alone?"
        )
    matches = [match for match in matches if match.id == correction.id] or matches
    if len({match.texts for match in matches}) > 1:
        raise ValueError(
            f"Several documents have the id {correction.id!r}. Add a column 'text' to tell which."
        )
    return matches


def _clusters_named(typed: set[str], topics: Topics) -> dict[str, int]:
    names, ids = topics.description.names("cluster"), topics.ids("cluster")
    by_key, clusters, unknown = defaultdict(list), {}, []
    for number in ids:
        by_key[name_key(names[number])].append(number)
    for name in sorted(typed):
        # In a CSV file, a name that looks like a formula has an apostrophe before it.
        found = by_key.get(name_key(name)) or by_key.get(name_key(name.removeprefix("'")), [])
        found = [number for number in found if names[number] == name] or found
        if len(found) > 1:
            raise ValueError(f"The clusters {found} are all named {name!r}. Rename them first.")
        if found:
            clusters[name] = found[0]
        else:
            unknown.append(name)
    if unknown:
        listed = unknown_names(unknown, (names[number] for number in ids))
        raise ValueError(f"No cluster is named {listed}. See clusters.csv.")
    return clusters


def _text_columns(documents: Documents) -> list[str]:
    names = documents.text_column
    return [names] if isinstance(names, str) else list(names)


def _id_key(name: str) -> str:
    """What a spreadsheet leaves of an id: it may turn 007 into 7 or 7.0."""
    return name.strip().lstrip("'0").removesuffix(".0")


def _text_key(parts: Iterable[str]) -> str:
    """Only letters and digits, since spreadsheets change line breaks and escape other signs."""
    return re.sub(r"_x[0-9A-F]{4}_|[\W_]", "", "".join(parts))[:_COMPARED]
