"""PDF, Word and HTML files: one document each, converted by MarkItDown."""

import io
import logging
import re
from collections.abc import Sequence
from importlib.util import find_spec

from dskclust.io._files.decoding import MAX_DOCUMENT
from dskclust.io._files.file import File
from dskclust.io.formats.text import WholeFileReader

logger = logging.getLogger("dskclust")
# It remarks on every odd font or colour, without naming the file.
logging.getLogger("pdfminer").addHandler(logging.NullHandler())

_MODULES = ("markitdown", "mammoth", "pdfplumber")
_INLINE_TAGS = ["a", "b", "code", "del", "em", "i", "img", "s", "strike", "strong", "u", "video"]
# Markdown's links, emphasis and escapes would put addresses and marks among the words.
_PLAIN = {"strip": _INLINE_TAGS, "escape_asterisks": False, "escape_underscores": False}
_UNKNOWN_GLYPH = re.compile(r"\(cid:\d+\)")
_HYPHENATION = re.compile(r"(?<=[a-zß-ÿа-я])[-\xad] ?\n(?=[a-zß-ÿа-я])")
_MOST_NAMED = 3


class OfficeReader(WholeFileReader):
    """A file that cannot be converted has an empty text, so that it keeps its row."""

    def __init__(self, file: File, wanted: Sequence[str] = ()) -> None:
        self.file = file
        if not all(map(find_spec, _MODULES)):
            raise ImportError(
                f"{file.name}: reading PDF, Word and HTML files needs an extra: "
                "pip install 'dskclust[office]'."
            )

    def text(self) -> str:
        try:
            with self.file.open() as stream:
                text = _converted(io.BytesIO(stream.read()), self.file)
        except (ConnectionError, ImportError, MemoryError):
            # These are no fault of the file.
            raise
        except Exception as error:
            # The parsers raise errors of any class on a damaged file.
            logger.debug("%s cannot be read: %r", self.file.name, error)
            return ""
        return text if len(text.encode(errors="replace")) <= MAX_DOCUMENT else ""


def _converted(content: io.BytesIO, file: File) -> str:
    # The converters only read the stream. The class `MarkItDown` can also fetch URLs.
    from markitdown import StreamInfo, converters

    info = StreamInfo(charset=file.encoding)
    if file.extension == ".pdf":
        text = converters.PdfConverter().convert(content, info).markdown
        text = _HYPHENATION.sub("", _UNKNOWN_GLYPH.sub("", text)).replace("\f", "\n\n")
    elif file.extension == ".docx":
        text = converters.DocxConverter().convert(content, info, **_PLAIN).markdown
    else:
        text = converters.HtmlConverter().convert(content, info, **_PLAIN).markdown
    lines = "\n".join(line.rstrip() for line in text.splitlines())
    return re.sub(r"\n{3,}", "\n\n", lines).strip()


def warn_of_blank_files(blank: Sequence[File], n_files: int) -> None:
    if not blank:
        return
    more = f" and {len(blank) - _MOST_NAMED:,} more" if len(blank) > _MOST_NAMED else ""
    logger.warning(
        "%s of %s files have no text or cannot be read, and keep their rows: %s. "
        "They may be scans, damaged, or locked with a password.",
        *(f"{len(blank):,}", f"{n_files:,}", ", ".join(f.name for f in blank[:_MOST_NAMED]) + more),
    )
