"""Files of mail: one message to a file, as in .eml and Maildir, or many in an mbox.

The standard library's `mailbox` needs a local, uncompressed file, and indexes all of it first.
"""

import hashlib
import logging
import math
import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import Any

from dskclust.io._files.decoding import MAX_DOCUMENT, Span, line_start
from dskclust.io._files.file import File
from dskclust.io.formats.mail import FIELDS, Mail
from dskclust.io.formats.reader import Reader, Record

logger = logging.getLogger("dskclust")

_CHUNK = 2**16
_BOM = b"\xef\xbb\xbf"
_ENVELOPE = re.compile(rb"From (?:.* \d\d?:\d\d.*|\S*)\s*")
_HEADER = re.compile(rb">?[\w-]+:")


def is_mail(file: File) -> bool:
    """Tell by the name, or else by the first lines, as mailboxes often have no ending."""
    return file.extension in (".eml", ".mbox", ".mbx") or file.in_maildir or _is_mailbox(file)


def _is_mailbox(file: File) -> bool:
    if file.extension not in ("", ".txt", ".mbox", ".mbx") or file.in_maildir:
        return False
    with file.open() as stream:
        top = stream.read(2048).removeprefix(_BOM).lstrip().splitlines()
    return len(top) > 1 and _starts_message(top[0], top[1])


def _starts_message(line: bytes, following: bytes) -> bool:
    """Not every writer escapes a line of a body that starts with "From "."""
    return line.startswith(b"From ") and all((_ENVELOPE.fullmatch(line), _HEADER.match(following)))


class MailReader(Reader):
    """A row for each message. The id is an .eml file's name, and else the Message-ID."""

    def __init__(self, file: File, wanted: Sequence[str] = ()) -> None:
        self.file = file
        self._is_mailbox = _is_mailbox(file)
        is_named_so = file.extension in (".mbox", ".mbx")
        if is_named_so and file.size and not self._is_mailbox:
            raise self.error(1, "a mailbox must start with a line such as 'From ann@example.org'")
        self.names = [] if is_named_so and not file.size else ["id", *FIELDS]

    def min_part_size(self) -> float:
        return 1 if self._is_mailbox and not self.file.compression else math.inf

    def record_start(self, stream: Any, position: int) -> int:
        start = line_start(stream, position)
        if not start:
            return 0
        stream.seek(start)
        for line, following in pairwise(chain(_lines(stream), [b""])):
            if _starts_message(line, following):
                break
            start += len(line)
        return start

    def records(self, names: Sequence[str], span: Span) -> Iterator[Record]:
        unread = []
        for line, content in self._messages(span):
            mail = Mail(content, self.file.encoding)
            yield line, [self._id(mail, content) if n == "id" else mail.field(n) for n in names]
            if mail.is_damaged:
                unread.append(line)
        if unread:
            logger.warning(
                "%d message(s) cannot be read in full, such as that at %s. They keep their rows.",
                *(len(unread), self.place(unread[0], span)),
            )

    def _id(self, mail: Mail, content: bytes) -> str:
        if self.file.extension == ".eml":
            return self.file.relative
        return mail.field("message_id") or hashlib.sha256(content.strip()).hexdigest()[:16]

    def _messages(self, span: Span) -> Iterator[tuple[int, bytes]]:
        """Each message with its first line. Of a huge one only the start, where the body is."""
        with self.file.open() as stream:
            if span:
                stream.seek(span[0])
            lines = _lines(stream, span[1] - span[0] if span else math.inf)
            lines = chain([next(lines, b"").removeprefix(_BOM)], lines, [b""])
            first, held = 0 if self._is_mailbox else 1, bytearray()
            for number, (line, following) in enumerate(pairwise(lines), 1):
                if self._is_mailbox and _starts_message(line, following):
                    if first:
                        yield first, bytes(held)
                    first, held = number, bytearray()
                elif len(held) + len(line) <= MAX_DOCUMENT:
                    is_escaped = self._is_mailbox and line.startswith(b">From ")
                    held += line[1:] if is_escaped else line
            if first:
                yield first, bytes(held).lstrip()


def _lines(stream: Any, left: float = math.inf) -> Iterator[bytes]:
    """The lines in the next `left` bytes. Not every decompressor has `readline`."""
    rest = b""
    while left and (chunk := stream.read(int(min(_CHUNK, left)))):
        left -= len(chunk)
        *lines, rest = (rest + chunk).splitlines(keepends=True)
        yield from lines
        if len(rest) > MAX_DOCUMENT // 8:
            yield rest
            rest = b""
    yield rest
