"""The fields of one message of mail, which the standard library parses."""

import re
from contextlib import suppress
from email import policy
from email.parser import BytesParser
from email.utils import getaddresses, parsedate_to_datetime
from functools import cached_property, lru_cache
from html.parser import HTMLParser
from typing import Any

FIELDS = ("text", "date", "sender", "recipients", "subject", "body", "message_id")
# The parser analyses a header anew at each look, which takes most of its time.
_POLICY = policy.default.clone(header_factory=lru_cache(maxsize=256)(policy.default.header_factory))


class Mail:
    """A message. `encoding` serves for a body that is not in the charset that it declares."""

    def __init__(self, content: bytes, encoding: str | None) -> None:
        self._content, self._encoding = content, encoding
        self.is_damaged = False

    def field(self, name: str) -> str | None:
        """One of the `FIELDS`, or None if it is missing or cannot be read."""
        if name == "text":
            return "\n\n".join(filter(None, map(self.field, ("subject", "body"))))
        try:
            return getattr(self, f"_{name}")() or None
        except Exception:
            # On malformed mail, the parser raises errors of many kinds.
            self.is_damaged = True
            return None

    @cached_property
    def _message(self) -> Any:
        return BytesParser(policy=_POLICY).parsebytes(self._content)

    def _raw(self, header: str) -> list[str]:
        """A header's values as written. Parsing them in full is slow, and too strict."""
        return [value for name, value in self._message.raw_items() if name.lower() == header]

    def _subject(self) -> str:
        written = "".join(self._raw("subject")[:1]).encode("ascii", "surrogateescape")
        subject = self._decoded(written, self._message.get_content_charset())
        if "=?" in subject:
            subject = _POLICY.header_fetch_parse("subject", subject)
        return " ".join(subject.split())

    def _message_id(self) -> str:
        return "".join(self._raw("message-id")[:1]).strip().strip("<>")

    def _date(self) -> str | None:
        with suppress(ValueError, IndexError):
            return parsedate_to_datetime(self._raw("date")[0]).isoformat()
        return None

    def _sender(self) -> str:
        return "".join(self._addresses("from")[:1])

    def _recipients(self) -> str:
        return "\n".join(self._addresses("to"))

    def _addresses(self, header: str) -> list[str]:
        # The archives of mailing lists write "ann at example.org (Ann)".
        values = [re.sub(r"^(\S+) at (?=\S+\.\S)", r"\1@", value) for value in self._raw(header)]
        return [address.lower() for _, address in getaddresses(values) if address]

    def _body(self) -> str:
        message = self._message
        if message.get_content_maintype() == "multipart" and not message.is_multipart():
            raise ValueError("The boundary between the parts is missing.")
        for kind in ("plain", "html"):
            if (part := message.get_body((kind,))) is None:
                continue
            text = self._decoded(part.get_payload(decode=True), part.get_content_charset())
            if text := (_without_markup(text) if kind == "html" else text).strip():
                return re.sub(r"\r\n?", "\n", text)
        return ""

    def _decoded(self, content: bytes, charset: str | None) -> str:
        is_wide = (charset or "").startswith(("utf-16", "utf-32"))
        if content.count(b"\0") > len(content) / 10 and not is_wide:
            raise ValueError("This is not text.")
        for encoding in filter(None, (charset, "utf-8", self._encoding)):
            with suppress(LookupError, UnicodeError):
                return content.decode(encoding)
        with suppress(LookupError):
            if charset and "ascii" not in charset:
                return content.decode(charset, "replace")
        return content.decode("cp1252", "replace")


class _VisibleText(HTMLParser):
    _HIDDEN = ("script", "style", "title")
    _INLINE = ("a", "b", "i", "u", "em", "strong", "span", "font", "sub", "sup", "wbr")

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._is_hidden = False

    def handle_starttag(self, tag: str, attrs: Any) -> None:
        self.handle_endtag(tag)
        self._is_hidden = tag in self._HIDDEN

    def handle_endtag(self, tag: str) -> None:
        self._is_hidden = False
        if tag not in self._INLINE:
            self.pieces.append("\n")

    def handle_data(self, data: str) -> None:
        if not self._is_hidden:
            self.pieces.append(re.sub(r"\s+", " ", data))


def _without_markup(html: str) -> str:
    parser = _VisibleText()
    parser.feed(html)
    parser.close()
    return re.sub(r"\n\s*\n", "\n\n", "".join(parser.pieces))
