"""JSON Lines, JSON arrays, and tables that are saved as one JSON object."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

import pyarrow as pa
import pyarrow.json as arrow_json

from dskclust.io._arrow import TEXT, flat
from dskclust.io._columns import Batch
from dskclust.io._files import File
from dskclust.io._names import BODIES, INDEX, REMARKS, has_names, plain, words_of
from dskclust.io._stream import Span, has_byte_lines, line_chunks, text_chunks
from dskclust.io.formats import json_layouts as layouts
from dskclust.io.formats.json_layouts import Object, Path, field
from dskclust.io.formats.json_values import TOO_DEEP, ValueStream, line_values
from dskclust.io.formats.reader import BATCH_BYTES, Reader, batched

Objects = Iterator[tuple[int, Object]]
"""Records, each with the number of its line."""
Number = Callable[[Any], Any]

_FEW_RECORDS, _MANY_RECORDS = 200, 20_000


class JsonReader(Reader):
    """The columns are the fields of the first records, with dotted names if nested.

    Numbers stay text, since they may be ids.
    """

    has_header = False

    def __init__(self, file: File, wanted: Sequence[str] = ()) -> None:
        self.file = file
        self._wanted = set(map(plain, wanted))
        self._leaves: dict[Path, bool] = {}
        """Whether each field ever holds a list, or an object whose keys are data."""
        self._knows_all_fields = False
        stream, lines = self._scan(lambda: True)
        self.index = INDEX if INDEX in self.names else None
        self._by_line = not stream.in_array and lines[1:2] == [2] and lines[-1] == len(lines)

    def look_for(self, names: Sequence[str]) -> None:
        def is_found() -> bool:
            if names:
                return set(map(plain, names)) <= set(map(plain, self.names))
            return any((BODIES | REMARKS).intersection(words_of(name)) for name in self.names)

        if not is_found():
            self._scan(is_found)

    def _scan(self, is_enough: Callable[[], bool]) -> tuple[ValueStream, list[int]]:
        """Note the fields of the first records. Give their stream, and the line of each."""
        stream, lines, checked = ValueStream(text_chunks(self.file), self.error, str), [], 0
        for count, (line, record) in enumerate(self._streamed(stream), 1):
            self._note_fields(record)
            lines.append(line)
            if count >= _MANY_RECORDS or stream.consumed > 8 * BATCH_BYTES:
                break
            if count % _FEW_RECORDS == 0 or (count > 1 and stream.consumed > checked + BATCH_BYTES):
                checked = stream.consumed
                self._name_columns()
                if is_enough():
                    break
        self._name_columns()
        return stream, lines

    def _note_fields(self, record: Object) -> None:
        for path, value in layouts.leaves(record):
            self._leaves[path] = self._leaves.get(path) or isinstance(value, list | dict)

    def _name_columns(self) -> None:
        self._paths = layouts.columns(self._leaves)
        self.names = list(self._paths)

    def schema(self) -> pa.Schema:
        if not self._knows_all_fields:
            for _, record in self.objects():
                self._note_fields(record)
            self._name_columns()
            self._knows_all_fields = True
        return super().schema()

    def nested_paths(self) -> list[Path]:
        """The columns that hold lists or objects. This reads the whole file."""
        self.schema()
        return [
            path for path in dict.fromkeys(self._paths.values()) if self._leaves.get(path, True)
        ]

    def least_part(self) -> float:
        return 1 if self._by_line and has_byte_lines(self.file) else math.inf

    def batches(self, names: Sequence[str], span: Span) -> Iterator[Batch]:
        paths = [self._paths.get(name) or tuple(name.split(".")) for name in names]
        if not self._by_line:
            yield from self._batched(self.objects(), paths, span)
            return
        for above, text in self._line_chunks(span):
            if columns := _at_once(text, paths):
                yield Batch(columns, partial(self._place_below, above, span))
            else:
                yield from self._batched(self._lines(text, above, span, str), paths, span)

    def objects(self, number: Number = str) -> Objects:
        """All records, with their numbers converted by `number`."""
        if not self._by_line:
            return self._streamed(ValueStream(text_chunks(self.file), self.error, number))
        chunks = self._line_chunks(None)
        return chain.from_iterable(self._lines(text, n, None, number) for n, text in chunks)

    def _batched(self, objects: Objects, paths: list[Path], span: Span) -> Iterator[Batch]:
        def texts(line: int, record: Object) -> list[str | None]:
            try:
                return [layouts.text_at(record, path) for path in paths]
            except RecursionError:
                raise self.error(line, TOO_DEEP, span) from None

        records = ((line, texts(line, record)) for line, record in objects)
        return batched(records, partial(self.place, span=span))

    def _place_below(self, above: int, span: Span, row: int) -> str:
        return self.place(above + row + 1, span)

    def _line_chunks(self, span: Span) -> Iterator[tuple[int, str]]:
        """Chunks of whole lines, each with the number of lines above it."""
        above = 0
        for text in line_chunks(self.file, span):
            yield above, text
            above += text.count("\n")

    def _lines(self, text: str, above: int, span: Span, number: Number) -> Objects:
        def error(line: int, problem: str) -> ValueError:
            return self.error(above + line, problem, span)

        for line, value in line_values(text, error, number):
            yield above + line, self._object(value, above + line, span)

    def _streamed(self, stream: ValueStream) -> Objects:
        values = stream.values()
        top = list(islice(values, 2))
        if len(top) == 1 and not stream.in_array:
            top = [(top[0][0], value) for value in layouts.unwrapped(top[0][1], self._wanted)]
        elif top and stream.in_array and isinstance(first := top[0][1], list):
            # Rows as lists: below a header, or else with numbered columns, as pandas has them.
            is_named = has_names(first, list(self._wanted)) and not "".join(self._wanted).isdigit()
            names = list(map(str, first if is_named else range(len(first))))
            rows = chain(top[is_named:], values)
            top, values = [], ((line, layouts.named(names, row)) for line, row in rows)
        for line, value in chain(top, values):
            yield line, self._object(value, line)

    def _object(self, value: Any, line: int, span: Span = None) -> Object:
        if isinstance(value, list | bool):
            raise self.error(line, "a record must be an object or a string", span)
        return value if isinstance(value, dict) else {"text": value}


def _at_once(text: str, paths: list[Path]) -> list[pa.Array] | None:
    """Let Arrow read lines of objects, where it gives the same: for strings and whole numbers."""
    data = text.encode()
    n_lines = data.count(b"\n", 0, -1) + 1
    if data.count(b"\n{") + data.startswith(b"{") != n_lines:
        return None
    try:
        first = json.loads(data[: data.find(b"\n") + 1 or None])
        fields = _fields({path: field(first, path) for path in paths})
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
