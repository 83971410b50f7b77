"""JSON Lines and JSON arrays, decoded one record at a time."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from dskclust.io._columns import TEXT_NAMES, plain
from dskclust.io._files import File
from dskclust.io._reader import BATCH_BYTES, Reader, Record
from dskclust.io._stream import MAX_DOCUMENT, TOO_LONG, Span, broken, line_spans, text_chunks

MAX_DEPTH = 100
_TOO_DEEP = f"the record is nested deeper than the limit of {MAX_DEPTH} levels"
# Numbers stay as written, since they may be ids.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda name: None)
_SPACE = re.compile(r"[ \t\r\n\ufeff]*")


class JsonReader(Reader):
    """The columns are the fields of the first records, with dotted names if nested."""

    def __init__(self, file: File, wanted: Sequence[str] = ()) -> None:
        self.file = file
        self._wanted = set(map(plain, wanted))
        self._paths: dict[str, tuple[str, ...]] = {}
        scanner, places = _Scanner(file, None), []
        for count, (line, record) in enumerate(self._objects(scanner), 1):
            self._paths.update((".".join(path), path) for path in _leaves(record))
            places.append(line)
            # A field that was asked for by name may be absent from the first records.
            sampled = count >= 200 or scanner.consumed > BATCH_BYTES
            found = sampled and self._wanted <= set(map(plain, self._paths))
            if found or count >= 20_000 or scanner.consumed > 8 * BATCH_BYTES:
                break
        self.names = list(self._paths)
        self._by_line = not scanner.in_array and places[:2] == [1, 2]

    def records(self, names: Sequence[str], span: Span) -> Iterator[Record]:
        paths = [self._paths[name] for name in names]
        for line, record in self._objects(_Scanner(self.file, span)):
            yield line, [_as_text(_field(record, path)) for path in paths]

    def spans(self, names: Sequence[str], size: int) -> list[Span]:
        return line_spans(self.file, size) if self._by_line else [None]

    def _objects(self, scanner: "_Scanner") -> Iterator[tuple[int, dict[str, Any]]]:
        values = scanner.values()
        top = list(islice(values, 2))
        if len(top) == 1 and not (scanner.in_array or scanner.span):
            top = [(top[0][0], value) for value in self._unwrapped(top[0][1])]
        for line, value in chain(top, values):
            if isinstance(value, list | bool):
                raise self.error(line, "a record must be an object or a string", scanner.span)
            yield line, value if isinstance(value, dict) else {"text": value}

    def _unwrapped(self, value: Any) -> list[Any]:
        """Find the records in a file of one object: {"data": [...]}, or columns as lists."""
        if not isinstance(value, dict):
            return [value]
        lists = [item for item in value.values() if isinstance(item, list) and item]
        tables = [items for items in lists if all(isinstance(item, dict) for item in items)]
        if tables:
            own = {plain(".".join(path)) for path in _leaves(value)}
            table = max(tables, key=len)
            holder = {plain(key) for key, item in value.items() if item is table}
            named = (self._wanted - {"id"} or TEXT_NAMES) & (own - holder)
            bulk = 2 * len(_as_text(table) or "") > len(_as_text(value) or "")
            return table if bulk and not named else [value]
        if len(lists) == len(value) and len(set(map(len, lists))) == 1:
            return [dict(zip(value, row, strict=True)) for row in zip(*lists, strict=True)]
        return [value]


class _Scanner:
    """The items of a top-level array, or else the top-level values, with their line numbers."""

    def __init__(self, file: File, span: Span) -> None:
        self.file, self.span = file, span
        self.in_array = False
        self.consumed = 0
        self._chunks = text_chunks(file, span)
        self._text, self._at, self._line = "", 0, 1

    def values(self) -> Iterator[tuple[int, Any]]:
        self.in_array = not self.span and self._accept("[")
        if not self.in_array:
            while self._peek():
                yield self._line, self._value()
            return
        more = self._peek() != "]"
        while more:
            self._peek()
            yield self._line, self._value()
            more = self._accept(",")
        if not self._accept("]"):
            raise self._error("expected ',' or ']' after a record")
        if self._peek():
            raise self._error("found more after the end of the array")

    def _error(self, problem: str) -> ValueError:
        return broken(self.file, self._line, problem, self.span)

    def _advance(self, end: int) -> None:
        self._line += self._text.count("\n", self._at, end)
        self.consumed += end - self._at
        self._at = end

    def _extend(self) -> bool:
        """Double the unread text, so that decoding a long record again stays linear."""
        parts = [self._text[self._at :]]
        size = held = len(parts[0])
        for chunk in self._chunks:
            parts.append(chunk)
            size += len(chunk)
            if size > min(2 * held, MAX_DOCUMENT):
                break
        self._text, self._at = "".join(parts), 0
        return size > held

    def _peek(self) -> str:
        """Skip white space and give the next character, or "" at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            assert space is not None
            self._advance(space.end())
            if self._at < len(self._text) or not self._extend():
                return self._text[self._at : self._at + 1]

    def _accept(self, mark: str) -> bool:
        found = self._peek() == mark
        self._at += found
        return found

    def _value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except RecursionError:
                raise self._error(_TOO_DEEP) from None
            except json.JSONDecodeError as error:
                cut_short = error.msg.startswith("Unterm") or error.pos > len(self._text) - 16
                if cut_short and len(self._text) - self._at > MAX_DOCUMENT:
                    raise self._error(TOO_LONG) from None
                if not (cut_short and self._extend()):
                    raise self._error(f"not valid JSON: {error.msg.removesuffix(' at')}") from None
            else:
                # A bare number may go on in the next chunk.
                is_number = self._text[self._at] in "-0123456789"
                if is_number and end > len(self._text) - 3:
                    start = self._at
                    if len(self._text) - start > MAX_DOCUMENT:
                        raise self._error(TOO_LONG)
                    if self._extend():
                        continue
                    end -= start
                if _is_too_deep(value):
                    raise self._error(_TOO_DEEP)
                self._advance(end)
                return value


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        level = [item for item in level if type(item) in (dict, list)]
        if not level:
            return False
        level = [x for item in level for x in (item.values() if type(item) is dict else item)]
    return True


def _leaves(record: dict[str, Any]) -> Iterator[tuple[str, ...]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from ((key, *path) for path in _leaves(value))
        else:
            yield (key,)


def _field(value: Any, path: tuple[str, ...]) -> Any:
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
