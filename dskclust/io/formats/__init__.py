"""One reader for each format, and the choice among them.

To add a format, write a subclass of `Reader` in a file of its own, list it in `_READERS`, and list
its endings in `_files.file._EXTENSIONS`.
"""

import re
from collections.abc import Sequence
from json import JSONDecodeError, JSONDecoder

from dskclust._parameters import option
from dskclust.io._columns.names import plain
from dskclust.io._files.decoding import first_lines
from dskclust.io._files.file import File
from dskclust.io.formats.arrow import ArrowReader
from dskclust.io.formats.csv import CsvReader, is_table
from dskclust.io.formats.excel import ExcelReader
from dskclust.io.formats.json import JsonReader
from dskclust.io.formats.mailbox import MailReader, is_mail
from dskclust.io.formats.office import OfficeReader
from dskclust.io.formats.parquet import ParquetReader
from dskclust.io.formats.reader import Reader
from dskclust.io.formats.tagged import TaggedReader, dialect_of
from dskclust.io.formats.text import LINE, LinesReader, WholeFileReader, structure_of

_READERS: dict[str | None, type[Reader]] = {
    "parquet": ParquetReader,
    "arrow": ArrowReader,
    "office": OfficeReader,
    "csv": CsvReader,
    "json": JsonReader,
    "excel": ExcelReader,
    "tagged": TaggedReader,
}


def reader_type(file: File, for_text: type[Reader]) -> type[Reader]:
    """Choose by the file's ending."""
    if file.kind is None:
        raise ValueError(
            f"{file.name}: cannot read {file.extension} files. "
            "Use .parquet, .arrow, .csv, .tsv, .jsonl, .json, .xlsx, .ris, .nbib, .eml, .mbox, "
            ".pdf, .docx, .html or .txt."
        )
    if file.kind == "office" and for_text is LinesReader:
        return LinesReader
    if for_text is not LinesReader and is_mail(file):
        return MailReader
    return _READERS.get(file.kind, for_text)


def text_reader_type(file: File, wanted: Sequence[str], *, alone: bool) -> type[Reader]:
    """Choose by content, as an ending such as .txt says little about it."""
    if list(wanted) != [LINE] and is_mail(file):
        # `reader_type` knows mail file by file. Other text files beside it are documents.
        return WholeFileReader
    top = first_lines(file)
    if dialect_of(top):
        return TaggedReader
    if not alone:
        if file.extension in ("", ".txt") and _is_json(top):
            return JsonReader
        is_export = file.extension == ".txt" and "\t" in "".join(top[:1])
        is_export = is_export and len({line.count("\t") for line in top[1:20]}) == 1
        return CsvReader if is_export and is_table(file, top, wanted) else WholeFileReader
    if list(wanted) == [LINE] and not is_table(file, top, wanted):
        return LinesReader
    if _is_json(top):
        return JsonReader
    structure = structure_of(top)
    if set(map(plain, wanted)) - {"text"} or (not structure and is_table(file, top, wanted)):
        return CsvReader
    if structure:
        raise ValueError(
            f"{file.name} looks like {structure}, not one document to a line. Export it as CSV, "
            f"JSON or RIS, or to read its lines all the same, give {option('text_column', LINE)}."
        )
    return LinesReader


def _is_json(top: Sequence[str]) -> bool:
    text = "".join(top).strip()
    if not re.match(r'(?:\[\s*)?\{\s*"|\[\s*["\[]', text):
        return False
    try:
        JSONDecoder().raw_decode(text)
    except JSONDecodeError as error:
        # The sample may end within the first value.
        return error.pos >= len(text)
    except RecursionError:
        pass
    return True
