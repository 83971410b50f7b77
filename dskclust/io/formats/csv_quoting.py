"""Two things that no CSV parser tells: whether tabs are quoted, and where to cut a large file."""

import re
from typing import Any

from dskclust.io._files.decoding import MAX_DOCUMENT, split_lines

QUOTED = r'"[^"]*+(?:""[^"]*+)*+"'
_AFTER_QUOTED_FIELD = re.compile(r'(?<![^\t\r\n])"[^"]*+(?:""[^"]*+)*+(?:"([^\t\r\n]?)|\Z)')
_WINDOW = 2**16
_ODD_QUOTES = re.compile(rb'"(?<!"")(?:"")*+(?!")')


def are_tabs_quoted(text: str) -> bool | None:
    """Many programs write tabs with no quoting. None if `text` gives no sign either way."""
    if '"' not in text:
        return None
    if any(_AFTER_QUOTED_FIELD.findall(text)):
        return False
    above = text.rfind("\n", 0, text.index('"')) + 1
    rows = [line for line in split_lines(text) if line.strip("\r\n")]
    widths = {line.count("\t") for line in split_lines(text[above:]) if line.strip("\r\n")}
    if widths != {max(row.count("\t") for row in rows)} or widths == {0}:
        return True
    # Each line would pass as a row, so only the form of the quotes can tell.
    if '"' in re.sub(rf"(?<![^\t\r\n]){QUOTED}(?![^\t\r\n])", "", text):
        return False
    return True if text[0] == '"' or re.search(r'[^\t\r\n]""', text) else None


def record_start(stream: Any, position: int, delimiter: str, width: int) -> int:
    """Find the start of a record after `position`, without reading what lies before.

    Only a field of megabytes that looks like rows can mislead this. The part before then ends
    within quotes, which is an error, so no row is ever misread.
    """
    if not position:
        return 0
    mark, size = re.escape(delimiter).encode(), _WINDOW
    field = rb'(?:"(?:[^"]++|"")*+"|(?!"))[^%b\n]*+' % mark
    rest_of_record = re.compile(rb"%b(?:%b%b)*+\n" % (field, mark, field))
    while True:
        stream.seek(position)
        window = stream.read(size)
        is_last = len(window) < size
        known = _outside_quotes(window, delimiter)
        if known is not None:
            if rest := rest_of_record.match(window, known):
                return position + rest.end()
        elif size >= 16 * _WINDOW:
            rows = window.split(b"\n")[1:-1]
            counts = {row.count(delimiter.encode()) + 1 for row in rows if row.strip()}
            if rows and (size > MAX_DOCUMENT or (width > 1 and counts == {width})):
                return position + window.index(b"\n") + 1
        if is_last or size > 4 * MAX_DOCUMENT:
            # With no quote up to the end of the file, none can be open here.
            is_plain = b'"' not in window and b"\n" in window
            return position + (window.index(b"\n") + 1 if is_plain else len(window))
        size *= 4


def _outside_quotes(window: bytes, delimiter: str) -> int | None:
    """Find a position outside all quoted fields.

    An odd run of quotes closes a field if text comes before it, and opens one if text follows.
    """
    edges = f"{delimiter}\r\n".encode()
    for quotes in _ODD_QUOTES.finditer(window):
        start, end = quotes.span()
        if start > 0 and end < len(window):
            if window[start - 1] not in edges:
                return end
            if window[end] not in edges:
                return start
    return None
