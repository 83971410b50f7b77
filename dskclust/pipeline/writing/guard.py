"""The checks that keep a save from erasing what a person did to the folder that it replaces."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from dskclust._numeric.levels import LEVELS
from dskclust._store import read_header
from dskclust.pipeline.editing.sheets import Sheet
from dskclust.pipeline.editing.topics import Topics
from dskclust.pipeline.model import TopicModel

MODEL_FOLDER = "model"
_SHEETS = {f"{level}s.csv": level for level in LEVELS}


@dataclass(frozen=True)
class Seen:
    """The folders and sheets that a result, or one that it was made from, has read or written.

    `models` is what each folder held when it was last read or written. `sheets` are the digests
    of the files whose edits were taken in.
    """

    models: Mapping[Path, TopicModel] = field(default_factory=dict)
    sheets: frozenset[str] = frozenset()

    def with_folder(self, folder: Path, model: TopicModel) -> "Seen":
        return replace(self, models={**self.models, folder: model})

    def with_sheets(self, sheets: list[Sheet]) -> "Seen":
        files = [sheet.path.expanduser() for sheet in sheets]
        return replace(self, sheets=self.sheets | {_digest(f) for f in files if f.is_file()})


def fingerprints(folder: Path, model: TopicModel) -> dict[str, Any]:
    """Digests of a new folder's model and tables, by which a later save can detect edits."""
    tables = {file.name: _digest(file) for file in sorted(folder.glob("*.csv"))}
    return {"revision": _revision(model), "tables": tables}


def check_nothing_is_lost(folder: Path, model: TopicModel | None, seen: Seen) -> None:
    """Refuse to replace `folder` by `model`, or by a new fit, if that would undo anyone's edit."""
    header, loaded = read_header(folder / MODEL_FOLDER), seen.models.get(folder)
    known = [each for each in (loaded, model) if each is not None]
    if loaded is not None and header.get("revision") not in (None, *map(_revision, known)):
        raise FileExistsError(
            f"{folder} has changed since this result was loaded or saved there, and saving would "
            "undo that change. Load it again and repeat your edit, or choose another output."
        )
    written = header.get("tables")
    for file in sorted(folder.glob("*.csv")):
        if _digest(file) in (*seen.sheets, (written or {}).get(file.name)):
            continue
        # Formats 1 and 3 kept no digests, so only the model loaded from them can show an edit.
        if file.name in _SHEETS and (written or loaded):
            _check_sheet(file, [each.topics for each in known])
        elif written:
            raise FileExistsError(
                f"{file} was changed after dskclust wrote it, and would be replaced. "
                "Move or delete it, or choose another output."
            )


def _check_sheet(file: Path, known: list[Topics]) -> None:
    """A cell is safe to replace if any of the `known` topics has its value."""
    try:
        sheet = Sheet.read(file, _SHEETS[file.name])
    except ValueError as error:
        raise FileExistsError(f"{file} was edited, and would be replaced. {error}") from error
    lost = sheet.edited_cells()
    for topics in known:
        lost = {cell: value for cell, value in sheet.edits(topics).items() if cell in lost}
    if lost:
        cell, value = next(iter(lost.items()))
        raise FileExistsError(
            f"{file} has {'names' if cell.column == 'name' else 'edits'} that the model lacks, "
            f"such as {value!r} for the {cell.column} of {cell.level} {cell.id}. Take them in "
            "first, with `dskclust edit --names` or `rename`. Or move the file, or choose another "
            "output."
        )


def _revision(model: TopicModel) -> str:
    """Changes with every fit, update, edit and correction."""
    topics = model.topics
    groups = topics.levels.clusters.tolist(), topics.levels.themes.tolist()
    state: tuple[Any, ...] = (
        model.origin.marks,
        groups,
        topics.names.to_record(),
        topics.note_records(),
    )
    state += (model.pins.token,) if model.pins else ()
    return hashlib.sha256(ascii(state).encode()).hexdigest()[:16]


def _digest(file: Path) -> str:
    """Git and some ways of copying change the ends of lines, which is no edit."""
    return hashlib.sha256(file.read_bytes().replace(b"\r", b"")).hexdigest()[:16]
