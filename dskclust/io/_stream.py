"""A file's text, in chunks or lines, with bounded memory."""

import codecs
import io
from collections.abc import Iterator
from itertools import chain
from typing import Any

from dskclust.io._files import File

MAX_DOCUMENT = 32_000_000
"""The most bytes in a document, and characters in the record that holds it."""
TOO_LONG = f"the record is longer than the limit of {MAX_DOCUMENT // 10**6} MB"
Span = tuple[int, int] | None
"""A range of a file's bytes or row groups, or None for all of it."""

_CHUNK = 2**18
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_NOT_IN = "this is not {} text. Mend the file, or name its encoding"


def broken(file: File, line: int, problem: str, span: Span = None) -> ValueError:
    """The error for a problem at `line`, which counts from the start of `span`."""
    if span and span[0]:
        line += sum(chunk.count(b"\n") for chunk in _byte_chunks(file, (0, span[0])))
    return ValueError(f"{file.name}, line {line}: {problem}.")


def text_chunks(file: File, span: Span = None) -> Iterator[str]:
    """Decode the lines that start within `span`."""
    decoder, encoding, line, stray_line = None, file.encoding, 1, 0
    for number, chunk in enumerate(chain(_byte_chunks(file, span), [b""])):
        # Plain ASCII says nothing about the encoding, however long it lasts.
        if encoding is None and not chunk.isascii():
            encoding = _encoding_of(chunk)
            if encoding == "cp1252":
                stray_line = line + chunk.decode(errors="replace").split("\ufffd")[0].count("\n")
        # Any bytes pass for Windows-1252, so one stray byte would garble a whole UTF-8 file.
        if stray_line and _is_mostly_utf8(chunk):
            raise broken(file, stray_line, _NOT_IN.format("utf-8"), span)
        if decoder is None and encoding:
            decoder = codecs.getincrementaldecoder(encoding)()
        try:
            text = decoder.decode(chunk, not chunk) if decoder else chunk.decode()
        except UnicodeError as error:
            line += chunk.count(b"\n", 0, getattr(error, "start", 0))
            raise broken(file, line, _NOT_IN.format(encoding), span) from None
        if not number and text.count("\0") > len(text) // 10:
            problem = "this is not text, or it is UTF-16 with no byte-order mark: name its encoding"
            raise broken(file, line, problem, span)
        line += text.count("\n")
        yield text if number else text.removeprefix("\ufeff")


def lines(file: File, span: Span = None) -> Iterator[str]:
    """Split the text at LF, CRLF or CR, keeping the ends."""
    held: list[str] = []
    count = 0
    for chunk in text_chunks(file, span):
        held.append(chunk)
        if "\n" in chunk or "\r" in chunk:
            # The last line waits for the next chunk, which may hold the rest of it.
            *whole, last = io.StringIO("".join(held), newline="").readlines()
            held = [last]
            count += len(whole)
            yield from whole
        elif sum(map(len, held)) > MAX_DOCUMENT:
            raise broken(file, count + 1 + held[0].endswith(("\n", "\r")), TOO_LONG, span)
    yield from io.StringIO("".join(held), newline="")


def line_spans(file: File, size: int) -> list[Span]:
    """Cut a file of one record to a line into ranges of about `size` bytes, if it allows."""
    if file.compression or file.size < 2 * size:
        return [None]
    with file.open() as stream:
        head = stream.read(_CHUNK)
    # In UTF-16 a newline byte need not be a newline.
    if b"\0" in head or b"\n" not in head or "://" in file.path:
        return [None]
    count = file.size // size
    return [(file.size * i // count, file.size * (i + 1) // count) for i in range(count)]


def _encoding_of(sample: bytes) -> str:
    from charset_normalizer import from_bytes

    # The library's own ranking would take valid UTF-8 for Windows-1252 in short texts.
    fits = [match.encoding for match in from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1.2)]
    return min(fits, key=_ENCODINGS.index, default="utf_8").replace("_", "-")


def _is_mostly_utf8(chunk: bytes) -> bool:
    valid = chunk.decode(errors="ignore")
    n_accents = len(valid) - len(valid.encode("ascii", "ignore"))
    return n_accents >= max(1, len(chunk) - len(valid.encode()))


def _byte_chunks(file: File, span: Span) -> Iterator[bytes]:
    with file.open() as stream:
        left = float("inf")
        if span:
            start, stop = (_line_start(stream, position) for position in span)
            stream.seek(start)
            left = stop - start
        while chunk := stream.read(int(min(_CHUNK, left))):
            # Ending on a whole character lets a chunk serve as a sample of the encoding.
            for _ in range(1000):
                if chunk[-1] < 0x80 or len(chunk) >= left:
                    break
                chunk += stream.read(int(min(2, left - len(chunk))))
            left -= len(chunk)
            yield chunk


def _line_start(stream: Any, position: int) -> int:
    """Find the first line that starts at or after `position`."""
    if not position:
        return 0
    stream.seek(position - 1)
    # A line that outlasts this search is refused by the task that reads its start.
    for _ in range(4 * MAX_DOCUMENT // _CHUNK + 2):
        chunk = stream.read(_CHUNK)
        if b"\n" in chunk or not chunk:
            return stream.tell() - len(chunk) + chunk.find(b"\n") + 1
    return stream.tell()
