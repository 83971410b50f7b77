"""The values in JSON text, each with the number of its line. ijson parses them as a stream."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import ijson

from dskclust.io._files.decoding import MAX_DOCUMENT, TOO_LONG

MAX_DEPTH = 100
TOO_DEEP = f"the record is nested deeper than the limit of {MAX_DEPTH} levels"
_TOO_LONG = f"{TOO_LONG}. If it holds many documents, save them as JSON Lines"
_STRING_OR_CONSTANT = re.compile(r'("(?:[^"\\]++|\\.)*+")|NaN|-?Infinity')
_ESCAPE_OR_HALF_PAIR = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.I)

Error = Callable[[int, str], ValueError]
Number = Callable[[Any], Any]


class ValueStream:
    """The items of a top-level array, or else the top-level values.

    `number` converts each number. `consumed` counts the bytes that were parsed.
    """

    def __init__(self, chunks: Iterable[str], error: Error, number: Number) -> None:
        self.in_array, self.consumed = False, 0
        self._error, self._number = error, number
        self._line, self._record_line, self._record_start = 1, 1, 0
        self._events = self._parse(chunks)

    def values(self, *, may_be_array: bool = True) -> Iterator[tuple[int, Any]]:
        for count, (event, value) in enumerate(self._events):
            if event == "start_array" and may_be_array and not count:
                self.in_array = True
            elif event != "end_array":
                self._record_line, self._record_start = self._line, self.consumed
                yield self._line, self._built(event, value, MAX_DEPTH)
            elif next(self._events, None):
                raise self._error(self._line, "found more after the end of the array")

    def _built(self, event: str, value: Any, depth: int) -> Any:
        if event not in ("start_map", "start_array"):
            return self._number(value) if event == "number" else value
        if not depth:
            raise self._error(self._record_line, TOO_DEEP)
        if event == "start_map":
            keys = iter(self._events.__next__, ("end_map", None))
            return {key: self._built(*next(self._events), depth - 1) for _, key in keys}
        items = iter(self._events.__next__, ("end_array", None))
        return [self._built(*item, depth - 1) for item in items]

    def _parse(self, chunks: Iterable[str]) -> Iterator[tuple[str, Any]]:
        events = ijson.sendable_list()
        parser = ijson.basic_parse_coro(events, multiple_values=True)
        try:
            for text in self._between_tokens(chunks):
                for line in _standard(text).encode().splitlines(keepends=True):
                    parser.send(line)
                    yield from events
                    events.clear()
                    self._line += line.endswith((b"\n", b"\r"))
                    self.consumed += len(line)
                if self.consumed - self._record_start > MAX_DOCUMENT + len(text):
                    raise self._error(self._record_line, _TOO_LONG)
            # ijson takes input with no value at all for incomplete.
            parser.send(b" null")
            parser.close()
        except (ijson.JSONError, ArithmeticError, UnicodeError, SystemError) as error:
            problem = str(error).partition("\n")[0].rstrip(".")
            raise self._error(self._line, f"not valid JSON: {problem}") from None
        yield from events[:-1]

    def _between_tokens(self, chunks: Iterable[str]) -> Iterator[str]:
        """Give the text in pieces that end outside strings and constants."""
        text, n_left = "", 0
        for chunk in chunks:
            text += chunk
            # Looking at a long string only when it has doubled keeps the time linear.
            if len(text) < min(2 * n_left, MAX_DOCUMENT):
                continue
            unescaped = text.replace("\\\\", "__").replace('\\"', "__")
            is_open = unescaped.count('"') % 2
            end = unescaped.rfind('"') if is_open else max(map(text.rfind, '",[\n')) + 1
            yield text[:end]
            text = text[end:]
            if (n_left := len(text)) > MAX_DOCUMENT:
                raise self._error(self._line, _TOO_LONG)
        yield text


def _standard(text: str) -> str:
    """Mend what ijson refuses: Python's NaN, half an emoji, and the BOM of a joined file."""
    if "NaN" in text or "Infinity" in text:
        text = _STRING_OR_CONSTANT.sub(lambda found: found[1] or "null", text)
    if "\ufeff" in text:
        text = re.sub(r'(?m)(^|\})\ufeff(?=\{\s*")', r"\1", text)
    if "\\ud" in text or "\\uD" in text:
        text = _ESCAPE_OR_HALF_PAIR.sub(lambda found: found[1] or "\ufffd", text)
    return text


def line_values(lines: Iterable[str], error: Error, number: Number) -> Iterator[tuple[int, Any]]:
    """The values in JSON Lines. A line needs no streaming, and the standard parser is quicker."""
    decoder = json.JSONDecoder(parse_int=number, parse_float=number, parse_constant=lambda _: None)
    for line, content in enumerate(lines, 1):
        try:
            values = [decoder.decode(content)] if not content.isspace() else []
        except (ValueError, RecursionError):
            # Files that were joined may have two records in a line.
            values = _joined_values(content.rstrip(), line, error, number)
        for value in values:
            yield line, value


def _joined_values(content: str, line: int, error: Error, number: Number) -> list[Any]:
    stream = ValueStream([content], lambda _, problem: error(line, problem), number)
    return [value for _, value in stream.values(may_be_array=False)]
