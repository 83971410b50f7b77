"""JSON Lines, JSON arrays, and tables that are saved as one JSON object."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from dskclust.io._columns.conversations import is_conversation
from dskclust.io._columns.names import BODIES, INDEX, REMARKS, has_names, plain, words_of
from dskclust.io._files.decoding import Span, has_byte_lines, text_chunks
from dskclust.io._files.file import File
from dskclust.io.formats import json_layouts as layouts
from dskclust.io.formats.json_layouts import Object, Path
from dskclust.io.formats.json_values import ValueStream
from dskclust.io.formats.reader import BATCH_BYTES, Reader, Record

Objects = Iterator[tuple[int, Object]]
"""Records, each with the number of its line."""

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
        stream, starts = self._scan(lambda: True)
        self.index = INDEX if INDEX in self.names else None
        self._by_line = not stream.in_array and starts[1:2] == [2] and starts[-1] == len(starts)

    def look_for(self, names: Sequence[str]) -> None:
        def is_found() -> bool:
            if names:
                return set(map(plain, names)) <= set(map(plain, self.names))
            return any((BODIES | REMARKS).intersection(words_of(name)) for name in self.names)

        if not is_found():
            self._scan(is_found)

    def _scan(self, is_enough: Callable[[], bool]) -> tuple[ValueStream, list[int]]:
        """Note the fields of the first records. Give their stream, and the line of each."""
        stream, starts, checked = ValueStream(text_chunks(self.file), self.error), [], 0
        for count, (line, record) in enumerate(self._unwrapped(stream), 1):
            self._note_fields(record)
            starts.append(line)
            size = stream.n_characters
            if count >= _MANY_RECORDS or size > 8 * BATCH_BYTES:
                break
            if count % _FEW_RECORDS == 0 or (count > 1 and size > checked + BATCH_BYTES):
                checked = size
                self._name_columns()
                if is_enough():
                    break
        self._name_columns()
        return stream, starts

    def _note_fields(self, record: Object) -> None:
        for path, value in layouts.leaves(record):
            self._leaves[path] = self._leaves.get(path) or isinstance(value, list | dict)

    def _name_columns(self) -> None:
        self._paths = layouts.columns(self._leaves)
        self.names = list(self._paths)

    def schema(self) -> pa.Schema:
        for _, record in self.objects():
            self._note_fields(record)
        self._name_columns()
        return super().schema()

    def nested_paths(self) -> list[Path]:
        """The columns that hold lists or objects. All are known only after `schema`."""
        paths = dict.fromkeys(self._paths.values())
        return [path for path in paths if self._leaves.get(path, True)]

    def min_part_size(self) -> float:
        return 1 if self._by_line and has_byte_lines(self.file) else math.inf

    def records(self, names: Sequence[str], span: Span) -> Iterator[Record]:
        paths = [self._paths.get(name) or tuple(name.split(".")) for name in names]
        for line, record in self.objects(span):
            yield line, [layouts.text_at(record, path) for path in paths]

    def objects(self, span: Span = None, *, typed: bool = False) -> Objects:
        """The records in `span`, whose numbers stay text unless `typed`."""
        chunks = text_chunks(self.file, span)
        stream = ValueStream(chunks, partial(self.error, span=span), typed=typed)
        if not self._by_line:
            return self._unwrapped(stream)
        values = stream.values(may_be_array=False)
        return ((line, self._object(value, line, span)) for line, value in values)

    def _unwrapped(self, stream: ValueStream) -> Objects:
        values = stream.values(may_be_array=True)
        top = list(islice(values, 2))
        if len(top) == 1 and not stream.in_array:
            top = [(top[0][0], value) for value in layouts.unwrapped(top[0][1], self._wanted)]
        elif top and stream.in_array and layouts.is_row(first := top[0][1]):
            # Rows as lists: below a header, or else with numbered columns, as pandas has them.
            is_named = has_names(first, list(self._wanted)) and not "".join(self._wanted).isdigit()
            names = list(map(str, first if is_named else range(len(first))))
            rows = chain(top[is_named:], values)
            top, values = [], ((line, layouts.named(names, row)) for line, row in rows)
        for line, value in chain(top, values):
            yield line, self._object(value, line)

    def _object(self, value: Any, line: int, span: Span = None) -> Object:
        if isinstance(value, list | bool):
            if is_conversation(value):
                return {"messages": value}
            raise self.error(line, "a record must be an object or a string", span)
        return value if isinstance(value, dict) else {"text": value}
