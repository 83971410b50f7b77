"""Names that a person gives in Python: by id, by a function, or in a result's tables."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import pandas as pd

from dskclust.pipeline.editing.topics import Topics

Namer = Callable[[list[str], list[str]], str | None]
TypedNames = tuple[tuple[str, int, str | None], ...]
"""The level, id and new name of some topics."""


class ShownTables:
    """The tables of topics that a result has handed out, in which the user may type names."""

    def __init__(self) -> None:
        self._tables: dict[str, pd.DataFrame] = {}
        self._names: dict[str, dict[int, str]] = {}

    def get(self, level: str, topics: Callable[[], Topics]) -> pd.DataFrame:
        """Always the same table for a level. `topics` gives them under the typed names."""
        if level not in self._tables:
            current = topics()
            table = getattr(current.description, f"{level}s").assign(**current.note_columns(level))
            self._tables[level], self._names[level] = table, _names_in(table, level)
        else:
            # If a typed name is refused, the table must still be at hand for correcting it.
            with suppress(ValueError):
                self._show_names(level, topics().description.names(level))
        return self._tables[level]

    def typed_names(self) -> TypedNames:
        """The names that differ from those that the result put in the tables."""
        return tuple(
            (level, number, _or_none(name))
            for level, table in self._tables.items()
            for number, name in _names_in(table, level).items()
            if not isinstance(name, str) or name != self._names[level].get(number)
        )

    def _show_names(self, level: str, current: list[str]) -> None:
        """A topic that is also a theme or a subtopic shows its typed name in those tables too."""
        table, shown = self._tables[level], self._names[level]
        for row, (number, name) in enumerate(_names_in(table, level).items()):
            if _or_none(name) == shown[number] != current[number]:
                table.iloc[row, table.columns.get_loc("name")] = shown[number] = current[number]


def renamed(topics: Topics, names: Any, level: str) -> Topics:
    if callable(names):
        return topics.renamed(_from_function(topics, names, level), level)
    if not hasattr(names, "items"):
        raise ValueError(f"names must be a dict, a function or a path, not {type(names).__name__}.")
    return topics.renamed(dict(names.items()), level)


def with_typed_names(topics: Topics, typed: TypedNames) -> Topics:
    for level in dict.fromkeys(at for at, _, _ in typed):
        topics = topics.renamed({number: name for at, number, name in typed if at == level}, level)
    return topics


def _names_in(table: pd.DataFrame, level: str) -> dict[int, Any]:
    if "name" not in table:
        return {}
    return dict(zip(table.get(level, table.index).tolist(), table["name"].tolist(), strict=True))


def _or_none(name: Any) -> Any:
    """A blank or missing name asks for the automatic one."""
    return (name.strip() or None) if isinstance(name, str) else None


def _from_function(topics: Topics, function: Namer, level: str) -> Mapping[int, str]:
    ids, table = topics.ids(level), topics.description.table(level)
    rows = zip(ids, table["keywords"], table["examples"], strict=True)
    names = {i: function(list(keywords), list(examples)) for i, keywords, examples in rows}
    return {number: name for number, name in names.items() if name is not None}
