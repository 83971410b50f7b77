"""The values of a JSON file, decoded one at a time."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from dskclust.io._stream import MAX_DOCUMENT, TOO_LONG

MAX_DEPTH = 100
_TOO_DEEP = f"the record is nested deeper than the limit of {MAX_DEPTH} levels"
# Numbers stay as written, since they may be ids.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda name: None)
_BETWEEN_OBJECTS = re.compile(rb'\}\s*,\s*(?=\{\s*")')
_WINDOW = 2**18
_SPACE = re.compile(r"[ \t\r\n\ufeff]*")


class Scanner:
    """The items of a top-level array, or else the top-level values, with their line numbers."""

    def __init__(self, chunks: Iterator[str], error: Callable[[int, str], ValueError]) -> None:
        self.in_array = False
        self.first: Any = None
        """The first item, if this is an array."""
        self.consumed = 0
        self._chunks, self._error_at = chunks, error
        self._text, self._at, self._line = "", 0, 1

    def values(self, *, may_be_array: bool = True) -> Iterator[tuple[int, Any]]:
        self.in_array = may_be_array and self._accept("[")
        if not self.in_array:
            while self._peek():
                yield self._line, self._value()
            return
        more = self._peek() != "]"
        while more:
            self._peek()
            line, value = self._line, self._value()
            self.first = value if self.first is None else self.first
            yield line, value
            more = self._accept(",")
        if not self._accept("]"):
            raise self._error("expected ',' or ']' after a record")
        if self._peek():
            raise self._error("found more after the end of the array")

    def _error(self, problem: str) -> ValueError:
        return self._error_at(self._line, problem)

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
                    fix = "If it holds many documents, save them as JSON Lines"
                    raise self._error(f"{TOO_LONG}. {fix}") from None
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


def item_start(stream: Any, position: int, keys: list[str]) -> int:
    """Guess where an item of the top array starts: at an object with the first one's `keys`."""
    stream.seek(position)
    window = stream.read(_WINDOW)
    for gap in _BETWEEN_OBJECTS.finditer(window):
        with suppress(ValueError, RecursionError):
            if list(_DECODER.raw_decode(window[gap.end() :].decode(errors="replace"))[0]) == keys:
                return position + gap.end()
    if len(window) < _WINDOW:
        return position + len(window)
    raise ValueError(f"No record is like the first, after byte {position:,}.")


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        level = [item for item in level if type(item) in (dict, list)]
        if not level:
            return False
        level = [x for item in level for x in (item.values() if type(item) is dict else item)]
    return True
