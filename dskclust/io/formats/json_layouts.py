"""The records in JSON that is not a plain sequence of them, and the fields of a record."""

import json
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

from dskclust.io._columns.conversations import as_json, is_chat_with_model, is_conversation
from dskclust.io._columns.names import BODIES, INDEX, has_names, plain

Object = dict[str, Any]
Path = tuple[str, ...]

_WORD_POSITIONS = "_inverted_index"
"""OpenAlex gives an abstract as {word: [position, ...]}, in a field whose name ends so."""
_MOST_FIELDS = 200
_TURNS = ("messages", "conversation", "conversations", "chat_messages", "contents", "turns")
"""An object with a chat in such a field is one record, and not a table of its messages."""


def is_row(value: Any) -> bool:
    return isinstance(value, list) and not is_conversation(value)


def named(names: list[str], row: Any) -> Any:
    fits = isinstance(row, list) and len(row) <= len(names)
    return dict(zip(names, row, strict=False)) if fits else row


def unwrapped(value: Any, wanted: set[str]) -> list[Any]:
    """Find the records in a file of one object: {"data": [...]}, or any table from pandas."""
    if not isinstance(value, dict):
        return [value]
    if {"data"} < value.keys() <= {"columns", "index", "name", "data"}:
        names = value.get("columns") or [value.get("name") or "text"]
        if isinstance(value["data"], list) and isinstance(names, list):
            rows = value["data"] if "columns" in value else [[item] for item in value["data"]]
            return _indexed(value.get("index"), [named(list(map(str, names)), r) for r in rows])
    if value.keys() == {"schema", "data"} and field(value, ("schema", "pandas_version")):
        key = as_text(field(value, ("schema", "primaryKey")))
        return _indexed([row.pop(key, None) for row in value["data"]], value["data"])
    return _keyed(value, wanted) or _listed(value, wanted) or [value]


def _indexed(labels: Any, records: list[Any]) -> list[Any]:
    """Keep the labels of the rows as a column, unless they only count from 0."""
    labels = [as_text(label) for label in labels or ()]
    is_usable = len(labels) == len(records) and all(isinstance(row, dict) for row in records)
    if not is_usable or not any(labels) or labels == [str(i) for i in range(len(labels))]:
        return records
    return [{INDEX: label, **record} for label, record in zip(labels, records, strict=True)]


def _keyed(value: Object, wanted: set[str]) -> list[Any]:
    """Read {column: {row: value}}, {row: {column: value}} and {row: text}."""

    def are_names(keys: Any) -> bool:
        return has_names(list(keys), list(wanted))

    def are_numbers(keys: Any) -> bool:
        return all(key.isdigit() for key in keys)

    items = list(value.values())
    if all(isinstance(item, str | None) for item in items) and not are_names(value):
        is_prose = len(value) > 1 and sum(" " in (item or " ") for item in items) > 0.8 * len(value)
        is_series = are_numbers(value) or (is_prose and not wanted - {"text", INDEX})
        return _indexed(list(value), [{"text": item} for item in items]) if is_series else []
    if not items or not all(isinstance(item, dict) for item in items):
        return []
    inner = items[0].keys()
    if all(item.keys() == inner for item in items) and not are_names(inner):
        is_longer = len(inner) > len(value) and not are_numbers(value)
        if are_names(value) or is_longer or (are_numbers(inner) and len(inner) >= len(value)):
            rows = [{name: column[row] for name, column in value.items()} for row in inner]
            return _indexed(list(inner), rows)
    is_table = len(items) > 1 and all(not inner.isdisjoint(item) for item in items)
    return _indexed(list(value), items) if is_table or are_numbers(value) else []


def _listed(value: Object, wanted: set[str]) -> list[Any]:
    """Read {"data": [record, ...]}, at any depth, and {column: [value, ...]}."""
    fields = dict(leaves(value))
    lists = {path: item for path, item in fields.items() if isinstance(item, list) and item}
    tables = [path for path, items in lists.items() if all(isinstance(i, dict) for i in items)]
    if tables:
        holder = max(tables, key=lambda path: len(lists[path]))
        wants_messages = (wanted - set(map(plain, value))) & set(map(plain, lists[holder][0]))
        if plain(holder[-1]) in _TURNS and is_chat_with_model(lists[holder]) and not wants_messages:
            return []
        others = {plain(".".join(path)): item for path, item in fields.items() if path != holder}
        # A post with its replies is one record, but {"message": "OK", "data": [...]} is not.
        prose = {name for name, item in others.items() if len(str(item).split()) > 3}
        asked = (wanted & others.keys()) - {"id", *map(plain, lists[holder][0])}
        named = asked or (wanted or {"comment", *BODIES}) & prose
        bulk = 2 * len(as_text(lists[holder]) or "") > len(as_text(value) or "")
        return lists[holder] if bulk and not named else []
    if list(lists) == [(key,) for key in value] and len(set(map(len, lists.values()))) == 1:
        return [dict(zip(value, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    return []


def leaves(record: Object) -> Iterator[tuple[Path, Any]]:
    for key, value in record.items():
        if isinstance(value, dict) and not key.endswith(_WORD_POSITIONS):
            yield from (((key, *path), leaf) for path, leaf in leaves(value))
        else:
            yield (key,), value


def columns(paths: Collection[Path]) -> dict[str, Path]:
    """Name the fields. An object with very many keys is one column, as those keys are data."""
    inner = {path[:end] for path in paths for end in range(2, len(path) + 1)}
    n_keys = Counter(path[:-1] for path in inner)
    found = {}
    for leaf in paths:
        starts = (leaf[:end] for end in range(1, len(leaf)))
        path = next((start for start in starts if n_keys[start] > _MOST_FIELDS), leaf)
        found[".".join(path)] = path
    for name, path in list(found.items()):
        found.setdefault(name.removesuffix(_WORD_POSITIONS), path)
    return found


def text_at(record: Object, path: Path) -> str | None:
    value = field(record, path)
    if isinstance(value, str):
        return value
    if isinstance(value, dict) and path[-1].endswith(_WORD_POSITIONS):
        words = [(at, word) for word in value for at in (as_text(value[word]) or "").split()]
        # Positions are text here, and the shorter number is the smaller.
        return " ".join(word for _, word in sorted(words, key=lambda w: (len(w[0]), w[0])))
    return as_json(value) if is_conversation(value) else as_text(value)


def field(value: Any, path: Path) -> Any:
    for key in path:
        if not isinstance(value, dict):
            return None
        if key in value:
            value = value[key]
        else:
            value = next((item for name, item in value.items() if plain(name) == plain(key)), None)
    return value


def as_text(value: Any) -> str | None:
    """Give the items of a list, such as paragraphs or a vector's numbers, one to a line."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, int | float):
        return json.dumps(value)
    items = value.values() if isinstance(value, dict) else value
    return "\n".join([item if type(item) is str else as_text(item) or "" for item in items])
