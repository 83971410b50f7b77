"""A file's text, in chunks or lines, with bounded memory."""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import chardet

from dskclust._parameters import option
from dskclust.io._files.file import File

MAX_DOCUMENT = 32_000_000
"""The most bytes in a document, and characters in the record that holds it."""
TOO_LONG: str = f"the record is longer than the limit of {MAX_DOCUMENT // 10**6} MB"
Span = tuple[int, int] | None
"""A range of a file's bytes or row groups, or None for all of it."""

_CHUNK = 2**18


def place(file: File, line: int, span: Span = None) -> str:
    """Name `line`, which counts from the start of `span`, for a message."""
    if span and span[0]:
        line += sum(chunk.count(b"\n") for chunk in _byte_chunks(file, (0, span[0])))
    return f"{file.name}, line {line}"


def broken(file: File, line: int, problem: str, span: Span = None) -> ValueError:
    return ValueError(f"{place(file, line, span)}: {problem}.")


def text_chunks(file: File, span: Span = None) -> Iterator[str]:
    """Decode the bytes of `span`, in the encoding of the first chunk that is not plain ASCII."""
    decoder, encoding, line = None, file.encoding, 1
    if span and span[0]:
        encoding = encoding or first_encoding(file)
    for number, chunk in enumerate(chain(_byte_chunks(file, span), [b""])):
        encoding = encoding or _encoding_of(chunk)
        if encoding and not encoding.lower().startswith("utf") and not file.encoding:
            _refuse_damaged_utf8(file, chunk)
        if decoder is None and encoding:
            decoder = codecs.getincrementaldecoder(encoding)()
        try:
            text = decoder.decode(chunk, not chunk) if decoder else chunk.decode()
        except UnicodeError as error:
            line += chunk.count(b"\n", 0, getattr(error, "start", 0))
            problem = f"this is not {encoding or 'utf-8'} text. Mend the file"
            raise broken(file, line, f"{problem}, or name its {option('encoding')}", span) from None
        if not number and text.count("\0") > len(text) // 10:
            raise broken(file, line, f"this is not text. If it is, name its {option('encoding')}")
        line += text.count("\n")
        yield text if number else text.removeprefix("\ufeff")


def _refuse_damaged_utf8(file: File, chunk: bytes) -> None:
    """One stray byte makes UTF-8 pass for a code page, which would garble all its accents."""
    valid = chunk.decode(errors="ignore")
    n_accents = len(valid) - len(valid.encode("ascii", "ignore"))
    if n_accents >= max(1, len(chunk) - len(valid.encode())):
        # Reading it as UTF-8 raises the error that names the stray byte's line.
        for _ in text_chunks(replace(file, encoding="utf-8")):
            pass


def line_chunks(file: File, span: Span = None) -> Iterator[str]:
    """Give the text in chunks of whole lines, which end in LF, CRLF or CR."""
    held: list[str] = []
    size = 0
    for number, chunk in enumerate(text_chunks(file, span), 1):
        # A CR at the very end may be half of a CRLF.
        end = max(chunk.rfind("\n"), chunk.rfind("\r", 0, -1)) + 1
        if end:
            whole = "".join([*held, chunk[:end]])
            held, size = [], 0
            yield _without_boms(whole)
        held.append(chunk[end:])
        size += len(chunk) - end
        if size > MAX_DOCUMENT:
            above = sum(text.count("\n") for text in islice(text_chunks(file, span), number))
            raise broken(file, above + 1, TOO_LONG, span)
    if size:
        yield _without_boms("".join(held))


def _without_boms(text: str) -> str:
    """Files that were joined have a byte-order mark at the start of each part."""
    # A pattern that starts with the mark is searched for many times faster.
    return re.sub(r"\ufeff(?<![^\r\n]\ufeff)", "", text) if "\ufeff" in text else text


def count_lines(text: str) -> int:
    """Count the ends of lines."""
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)


def split_lines(text: str) -> list[str]:
    """Split at LF, CRLF or CR only, keeping the ends."""
    return io.StringIO(text, newline="").readlines()


def lines(file: File, span: Span = None) -> Iterator[str]:
    return chain.from_iterable(map(split_lines, line_chunks(file, span)))


def first_lines(file: File) -> list[str]:
    """Enough lines to tell a file's form by."""
    top, size = [], 0
    for line in islice(lines(file), 5000):
        top.append(line)
        size += len(line)
        if size > 200_000 and len(top) > 1:
            break
    return top


def has_byte_lines(file: File) -> bool:
    """Tell whether a task can start at any byte, and find the end of a line."""
    head = b"" if file.compression else next(_byte_chunks(file, None), b"")
    # In UTF-16 a newline byte need not be a newline.
    return b"\0" not in head and b"\n" in head


def first_encoding(file: File) -> str | None:
    """The encoding that the start of the file shows, or None for plain ASCII."""
    return _encoding_of(next(_byte_chunks(file, None), b""))


def _encoding_of(sample: bytes) -> str | None:
    """None for plain ASCII, which says nothing about the bytes after it."""
    if sample.isascii() and b"\0" not in sample:
        return None
    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(sample, encoding_era=era, max_bytes=len(sample))["encoding"]
    return None if found == "ascii" else found


def _byte_chunks(file: File, span: Span) -> Iterator[bytes]:
    with file.open() as stream:
        left = float("inf")
        if span:
            stream.seek(span[0])
            left = span[1] - span[0]
        while chunk := stream.read(int(min(_CHUNK, left))):
            # Ending on a whole character lets a chunk serve as a sample of the encoding.
            for _ in range(1000):
                if chunk[-1] < 0x80 or len(chunk) >= left:
                    break
                chunk += stream.read(int(min(2, left - len(chunk))))
            left -= len(chunk)
            yield chunk


def line_start(stream: Any, position: int) -> int:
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
