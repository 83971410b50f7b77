"""The values in a stream of JSON text, each with the number of its line."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from dskclust.io._files.decoding import MAX_DOCUMENT, TOO_LONG

_MAX_DEPTH = 100
_TOO_DEEP = f"the record is nested deeper than the limit of {_MAX_DEPTH} levels"
_TOO_LONG = f"{TOO_LONG}. If it holds many documents, save them as JSON Lines"
# Files that were joined have a byte-order mark before each part.
_SPACES = " \t\r\n\ufeff"
_SPACE = re.compile(f"[{_SPACES}]+")
_LONGEST_TOKEN = len("-Infinity")


class ValueStream:
    """The items of a top-level array, or else the top-level values.

    The standard library parses each. Numbers stay text unless `typed`, and NaN is None.
    """

    def __init__(
        self, chunks: Iterator[str], error: Callable[[int, str], ValueError], *, typed: bool = False
    ) -> None:
        number = None if typed else str
        self._decode = json.JSONDecoder(
            parse_int=number, parse_float=number, parse_constant=lambda _: None
        ).raw_decode
        self._chunks, self._error, self._text, self._at, self._line = chunks, error, "", 0, 1
        self.in_array, self.n_characters = False, 0

    def values(self, *, may_be_array: bool) -> Iterator[tuple[int, Any]]:
        self.in_array = may_be_array and self._take("[")
        if not self.in_array:
            while self._next_character():
                yield self._line, self._value()
            return
        has_more = self._next_character() != "]"
        while has_more:
            self._next_character()
            yield self._line, self._value()
            has_more = self._take(",")
        if not self._take("]"):
            raise self._error(self._line, "not valid JSON: Expecting ',' or ']'")
        if self._next_character():
            raise self._error(self._line, "found more after the end of the array")

    def _value(self) -> Any:
        while True:
            text, start, problem = self._text, self._at, ""
            try:
                value, end = self._decode(text, start)
            except json.JSONDecodeError as error:
                problem = error.msg.removesuffix(" at")
                end = len(text) if problem.startswith("Unterminated") else error.pos
            except RecursionError:
                raise self._error(self._line, _TOO_DEEP) from None
            if end - start > MAX_DOCUMENT:
                raise self._error(self._line, _TOO_LONG)
            # Near the end of the text, a value or an error may only mean that a token was cut.
            if end < len(text) - _LONGEST_TOKEN or not self._read_more():
                break
        if problem:
            line = self._line + text[start:end].rstrip().count("\n")
            raise self._error(line, f"not valid JSON: {problem}")
        # Counting brackets is quicker than walking the value.
        n_brackets = text.count("{", start, end) + text.count("[", start, end)
        if n_brackets > _MAX_DEPTH and _depth(value) > _MAX_DEPTH:
            raise self._error(self._line, _TOO_DEEP)
        self._move_to(self._at + end - start)
        return value

    def _take(self, mark: str) -> bool:
        if is_next := self._next_character() == mark:
            self._move_to(self._at + 1)
        return is_next

    def _next_character(self) -> str:
        """Skip spaces, and give what follows, or "" at the end."""
        while (character := self._text[self._at : self._at + 1]) in _SPACES:
            if space := _SPACE.match(self._text, self._at):
                self._move_to(space.end())
            elif not self._read_more():
                break
        return character

    def _move_to(self, position: int) -> None:
        self._line += self._text.count("\n", self._at, position)
        self.n_characters += position - self._at
        self._at = position

    def _read_more(self) -> bool:
        """Double the unparsed text, so that parsing a long value again takes linear time in all."""
        rest, more, size = self._text[self._at :], [], 0
        for chunk in self._chunks:
            more.append(chunk)
            if (size := size + len(chunk)) > len(rest):
                break
        self._text, self._at = "".join([rest, *more]), 0
        return size > 0


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [each for each in level if isinstance(each, list | dict)]:
        level = [x for each in level for x in (each.values() if isinstance(each, dict) else each)]
        depth += 1
    return depth
