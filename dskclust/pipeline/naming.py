"""Names that a person gives in Python: by id, by a function, or in a result's tables."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from dskclust.pipeline.topics import Topics

if TYPE_CHECKING:
    import pandas as pd

Namer = Callable[[list[str], list[str]], str | None]


def renamed(topics: Topics, names: Any, level: str) -> Topics:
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


def _or_none(name: Any) -> Any:
    """A blank or missing name asks for the automatic one."""
    return (name.strip() or None) if isinstance(name, str) else None


def _from_function(topics: Topics, function: Namer, level: str) -> Mapping[int, str]:
    ids, table = topics.ids(level), topics.description.table(level)
    rows = zip(ids, table["keywords"], table["examples"], strict=True)
    names = {i: function(list(keywords), list(examples)) for i, keywords, examples in rows}
    return {number: name for number, name in names.items() if name is not None}
