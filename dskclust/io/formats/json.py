"""JSON Lines, JSON arrays, and tables that are saved as one JSON object."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, pairwise
from typing import Any

import pyarrow as pa
import pyarrow.json as arrow_json

from dskclust.io._arrow import TEXT, flat
from dskclust.io._columns import Batch
from dskclust.io._files import File
from dskclust.io._names import BODIES, INDEX, REMARKS, has_names, plain, words_of
from dskclust.io._stream import Span, has_byte_lines, line_chunks, text_chunks
from dskclust.io.formats.reader import BATCH_BYTES, Reader, Record, batched
from dskclust.io.formats.scanner import Scanner, item_start

Object = dict[str, Any]
Path = tuple[str, ...]

_FEW_RECORDS, _MANY_RECORDS = 200, 20_000
_LEAST_OF_ARRAY = 2**19


class JsonReader(Reader):
    """The columns are the fields of the first records, with dotted names if nested."""

    has_header = False

    def __init__(self, file: File, wanted: Sequence[str] = ()) -> None:
        self.file = file
        self._wanted = set(map(plain, wanted))
        self._paths: dict[str, Path] = {}
        scanner, lines = self._scan(lambda: True)
        self.index = INDEX if INDEX in self._paths else None
        self._first_keys = list(scanner.first) if isinstance(scanner.first, dict) else []
        self._by_line = not scanner.in_array and lines[1:2] == [2] and lines[-1] == len(lines)

    def look_for(self, names: Sequence[str]) -> None:
        def is_found() -> bool:
            if names:
                return set(map(plain, names)) <= set(map(plain, self._paths))
            return any((BODIES | REMARKS).intersection(words_of(name)) for name in self._paths)

        if not is_found():
            self._scan(is_found)

    def _scan(self, is_enough: Callable[[], bool]) -> tuple[Scanner, list[int]]:
        """Note the fields of the first records. Give the scanner, and the line of each record."""
        scanner, lines = Scanner(text_chunks(self.file), self.error), []
        for count, (line, record) in enumerate(self._objects(scanner), 1):
            self._paths.update((".".join(path), path) for path in _leaves(record))
            lines.append(line)
            if count >= _MANY_RECORDS or scanner.consumed > 8 * BATCH_BYTES:
                break
            if (count % _FEW_RECORDS == 0 or scanner.consumed > BATCH_BYTES) and is_enough():
                break
        self.names = list(self._paths)
        return scanner, lines

    def schema(self) -> pa.Schema:
        for _, record in self._objects(Scanner(text_chunks(self.file), self.error)):
            self._paths.update((".".join(path), path) for path in _leaves(record))
        return pa.schema([(name, TEXT) for name in self._paths])

    def least_part(self) -> float:
        if self._first_keys and self.file.is_cut_boldly and not self.file.encoding:
            return _LEAST_OF_ARRAY if has_byte_lines(self.file, b"}") else math.inf
        return 1 if self._by_line and has_byte_lines(self.file) else math.inf

    def record_start(self, stream: Any, position: int) -> int:
        if self._by_line or position in (0, self.file.size):
            return super().record_start(stream, position) if self._by_line else position
        return item_start(stream, position, self._first_keys)

    def batches(self, names: Sequence[str], span: Span) -> Iterator[Batch]:
        paths = [self._paths.get(name) or tuple(name.split(".")) for name in names]
        if not self._by_line:
            objects = self._objects(Scanner(text_chunks(self.file), self.error))
            objects = self._items(span) if span else objects
            yield from batched(_picked(objects, paths), partial(self.place, span=span))
            return
        n_lines = 0
        for text in line_chunks(self.file, span):
            yield from self._lines(text, paths, n_lines, span)
            n_lines += text.count("\n")

    def _items(self, span: tuple[int, int]) -> Iterator[tuple[int, Object]]:
        """Read part of an array as an array. It is none if the part ends within an item."""
        if span[0] == span[1]:
            return
        is_last = span[1] == self.file.size
        # A part ends after a comma, so it is closed with one more item, which is left out.
        text = chain(
            ["[" if span[0] else ""], text_chunks(self.file, span), ["" if is_last else "0]"]
        )
        values = Scanner(text, partial(self.error, span=span)).values()
        for line, value in values if is_last else (item for item, _ in pairwise(values)):
            yield line, _object(value, partial(self.error, line, span=span))

    def _lines(self, text: str, paths: list[Path], above: int, span: Span) -> Iterator[Batch]:
        def error(line: int, problem: str) -> ValueError:
            return self.error(above + line, problem, span)

        if columns := _at_once(text, paths):
            yield Batch(columns, lambda row: self.place(above + row + 1, span))
        else:
            values = Scanner(iter([text]), error).values(may_be_array=False)
            objects = ((line, _object(value, partial(error, line))) for line, value in values)
            yield from batched(_picked(objects, paths), lambda line: self.place(above + line, span))

    def _objects(self, scanner: Scanner) -> Iterator[tuple[int, Object]]:
        values = scanner.values()
        top = list(islice(values, 2))
        if len(top) == 1 and not scanner.in_array:
            top = [(top[0][0], value) for value in _unwrapped(top[0][1], self._wanted)]
        elif top and scanner.in_array and isinstance(first := top[0][1], list):
            # Rows as lists: below a header, or else with numbered columns, as pandas has them.
            is_named = has_names(first, list(self._wanted)) and not "".join(self._wanted).isdigit()
            names = list(map(str, first if is_named else range(len(first))))
            rows = chain(top[is_named:], values)
            top, values = [], ((line, _named(names, row)) for line, row in rows)
        for line, value in chain(top, values):
            yield line, _object(value, partial(self.error, line))


def _object(value: Any, error: Any) -> Object:
    if isinstance(value, list | bool):
        raise error("a record must be an object or a string")
    return value if isinstance(value, dict) else {"text": value}


def _named(names: list[str], row: Any) -> Any:
    is_row = isinstance(row, list) and len(row) <= len(names)
    return dict(zip(names, row, strict=False)) if is_row else row


def _picked(objects: Iterator[tuple[int, Object]], paths: list[Path]) -> Iterator[Record]:
    for line, record in objects:
        yield line, [_as_text(_field(record, path)) for path in paths]


def _at_once(text: str, paths: list[Path]) -> list[pa.Array] | None:
    """Let Arrow read lines of objects, where it gives the same: for strings and whole numbers."""
    data = text.encode()
    n_lines = data.count(b"\n", 0, -1) + 1
    if data.count(b"\n{") + data.startswith(b"{") != n_lines:
        return None
    try:
        first = json.loads(data[: data.find(b"\n") + 1 or None])
        fields = _fields({path: _field(first, path) for path in paths})
        parsing = arrow_json.ParseOptions(
            explicit_schema=pa.schema(fields), unexpected_field_behavior="ignore"
        )
        reading = arrow_json.ReadOptions(use_threads=False, block_size=len(data) + 1)
        table = flat(arrow_json.read_json(pa.py_buffer(data), reading, parsing))
        table.validate(full=True)
        columns = [table[".".join(path)].combine_chunks().cast(TEXT) for path in paths]
    except (ValueError, KeyError, RecursionError, pa.ArrowException):
        return None
    # A field that seems to be missing may be there in another letter case.
    keys = [
        f'"{key}"'.encode()
        for path, column in zip(paths, columns, strict=True)
        for key in path
        if column.null_count
    ]
    is_exact = all(data.lower().count(key.lower()) == data.count(key) for key in keys)
    return columns if is_exact and len(table) == n_lines else None


def _fields(examples: dict[Path, Any]) -> list[pa.Field]:
    fields = []
    for key in dict.fromkeys(path[0] for path in examples):
        below = {path[1:]: value for path, value in examples.items() if path[0] == key}
        if () in below:
            fields.append(pa.field(key, pa.int64() if type(below[()]) is int else pa.string()))
        else:
            fields.append(pa.field(key, pa.struct(_fields(below))))
    return fields


def _unwrapped(value: Any, wanted: set[str]) -> list[Any]:
    """Find the records in a file of one object: {"data": [...]}, or any table from pandas."""
    if not isinstance(value, dict):
        return [value]
    if {"data"} < value.keys() <= {"columns", "index", "name", "data"}:
        names = value.get("columns") or [value.get("name") or "text"]
        if isinstance(value["data"], list) and isinstance(names, list):
            rows = value["data"] if "columns" in value else [[item] for item in value["data"]]
            return _indexed(value.get("index"), [_named(list(map(str, names)), r) for r in rows])
    if value.keys() == {"schema", "data"} and _field(value, ("schema", "pandas_version")):
        key = _as_text(_field(value, ("schema", "primaryKey")))
        return _indexed([row.pop(key, None) for row in value["data"]], value["data"])
    return _keyed(value, wanted) or _listed(value, wanted) or [value]


def _indexed(labels: Any, records: list[Any]) -> list[Any]:
    """Keep the labels of the rows as a column, unless they only count from 0."""
    labels = [_as_text(label) for label in labels or ()]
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
    fields = {path: _field(value, path) for path in _leaves(value)}
    lists = {path: item for path, item in fields.items() if isinstance(item, list) and item}
    tables = [path for path, items in lists.items() if all(isinstance(i, dict) for i in items)]
    if tables:
        holder = max(tables, key=lambda path: len(lists[path]))
        others = {plain(".".join(path)): item for path, item in fields.items() if path != holder}
        # A post with its replies is one record, but {"message": "OK", "data": [...]} is not.
        prose = {name for name, item in others.items() if len(str(item).split()) > 3}
        asked = (wanted & others.keys()) - {"id", *map(plain, lists[holder][0])}
        named = asked or (wanted or {"comment", *BODIES}) & prose
        bulk = 2 * len(_as_text(lists[holder]) or "") > len(_as_text(value) or "")
        return lists[holder] if bulk and not named else []
    if list(lists) == [(key,) for key in value] and len(set(map(len, lists.values()))) == 1:
        return [dict(zip(value, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    return []


def _leaves(record: Object) -> Iterator[Path]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from ((key, *path) for path in _leaves(value))
        else:
            yield (key,)


def _field(value: Any, path: Path) -> Any:
    for key in path:
        if not isinstance(value, dict):
            return None
        if key in value:
            value = value[key]
        else:
            value = next((item for name, item in value.items() if plain(name) == plain(key)), None)
    return value


def _as_text(value: Any) -> str | None:
    """Give the items of a list, such as paragraphs or a vector's numbers, one to a line."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return json.dumps(value)
    items = value.values() if isinstance(value, dict) else value
    return "\n".join([item if type(item) is str else _as_text(item) or "" for item in items])
