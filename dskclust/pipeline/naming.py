"""The ways in which a person gives names: by id, by a function, in a spreadsheet, or in a table."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dskclust._describe import as_cell
from dskclust._describe.spreadsheet import one_line
from dskclust._numeric.levels import LEVELS
from dskclust._store import StrPath
from dskclust.io import column_names, read_columns
from dskclust.pipeline.topics import Topics

if TYPE_CHECKING:
    import pandas as pd

Namer = Callable[[list[str], list[str]], str | None]


def renamed(topics: Topics, names: Any, level: str | None) -> Topics:
    if isinstance(names, str | os.PathLike):
        found = {name.strip().lower() for name in column_names(names)}
        level = level or next((name for name in reversed(LEVELS) if name in found), "cluster")
        return topics.renamed(_typed(topics, names, level), level)
    level = level or "cluster"
    if callable(names):
        return topics.renamed(_from_function(topics, names, level), level)
    if not hasattr(names, "items"):
        raise ValueError(f"names must be a dict, a function or a path, not {type(names).__name__}.")
    return topics.renamed(dict(names.items()), level)


def adopted(topics: Topics, shown: Mapping[str, "pd.DataFrame"]) -> Topics:
    """Take over the names that the user set in tables of `topics`, and bring those up to date."""
    named = topics
    tables = {level: table for level, table in shown.items() if "name" in table}
    for level, table in tables.items():
        names = dict(enumerate(topics.description.names(level)))
        rows = zip(table.get(level, table.index).tolist(), table["name"].tolist(), strict=True)
        if changed := {i: _or_none(name) for i, name in rows if name != names.get(i)}:
            named = named.renamed(changed, level)
    if named is not topics:
        for level, table in tables.items():
            names = dict(enumerate(named.description.names(level)))
            table["name"] = [names[number] for number in table.get(level, table.index)]
    return named


def check_typed_names(files: Mapping[str, Path], written: Topics, topics: Topics) -> None:
    """Refuse to replace files of `written` topics in which there are names that `topics` lack."""
    for level, file in files.items():
        typed = {one_line(name) for name in _typed(written, file, level).values() if name}
        if lost := sorted(typed.difference(topics.description.names(level))):
            raise FileExistsError(
                f"{file} has names that the model lacks, such as {lost[0]!r}. Take them in first, "
                "with `dskclust edit --names` or `rename`, or choose another output."
            )


def _or_none(name: Any) -> Any:
    """A blank or missing name asks for the automatic one."""
    return (name.strip() or None) if isinstance(name, str) else None


def _from_function(topics: Topics, function: Namer, level: str) -> Mapping[int, str]:
    ids, table = topics.ids(level), topics.description.table(level)
    rows = zip(ids, table["keywords"], table["examples"], strict=True)
    names = {i: function(list(keywords), list(examples)) for i, keywords, examples in rows}
    return {number: name for number, name in names.items() if name is not None}


def _typed(topics: Topics, path: StrPath, level: str) -> dict[int, str | None]:
    """The names of a file that differ. Only they count as given: the others follow their topics."""
    names: dict[int, str | None] = {}
    for cells in read_columns(path, [level, "name"]).fillna("").astype(str).to_numpy():
        number, name = cells[0].strip().removesuffix(".0"), _or_none(cells[1])
        if not number and name is None:
            continue
        if not number.isdecimal():
            raise ValueError(f"{Path(path).name} has {number!r} where the id of a {level} belongs.")
        if names.setdefault(int(number), name) != name:
            raise ValueError(f"{Path(path).name} gives the {level} {number} two names.")
    topics.check(names, level)
    shown = topics.description.names(level)
    changed = {i: name for i, name in names.items() if name not in (shown[i], as_cell(shown[i]))}
    return {number: name and _unguarded(name) for number, name in changed.items()}


def _unguarded(name: str) -> str:
    """Drop the apostrophe that keeps a spreadsheet from running a name as a formula."""
    return name[1:] if as_cell(name[1:]) == name else name
