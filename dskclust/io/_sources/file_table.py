"""The files of a source as one table."""

import logging
import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from dskclust._parameters import option
from dskclust.io._arrow import TEXT
from dskclust.io._columns.canonical import Batch
from dskclust.io._columns.choosing import Sample
from dskclust.io._columns.names import BODIES, FILE, FOLDER, find_column, plain
from dskclust.io._files.file import File, without_secrets
from dskclust.io._files.search import find_files
from dskclust.io.formats import reader_type, text_reader_type
from dskclust.io.formats.mailbox import is_mail
from dskclust.io.formats.office import OfficeReader
from dskclust.io.formats.reader import WHOLE, Part, Reader, batched
from dskclust.io.formats.text import LINE, LinesReader, WholeFileReader

logger = logging.getLogger("dskclust")

_SAMPLED_PLACES = 8
_SAMPLED_BYTES = 2**25
_MOST_SIDE_TABLES = 16


@dataclass(frozen=True)
class Opener:
    """Opens and reads the files of one source.

    `wanted` helps to find a header, and a file that has a header must hold all of `required`.
    A file without a header must have the first of them in its first records.
    """

    for_text: type[Reader]
    wanted: Sequence[str]
    required: Sequence[str] = ()

    def reader(self, file: File) -> Reader:
        with file.unchanged():
            return reader_type(file, self.for_text)(file, self.wanted)

    def own_names(self, reader: Reader, names: Sequence[str]) -> list[str | None]:
        """The reader's spelling of each name, or None for a column that it may lack."""
        for name in self.required if reader.has_header else self.required[:1]:
            reader.look_for([name])
            if name not in (FILE, FOLDER) and not (reader.has_header and reader.column(name)):
                find_column(name, reader.names, reader.file.name)
        return [None if name in (FILE, FOLDER) else reader.column(name) for name in names]

    def read(self, reader: Reader, names: Sequence[str], part: Part = WHOLE) -> Iterator[Batch]:
        if not reader.names:
            return
        own, places = self.own_names(reader, names), _places(reader.file)
        stored = list(dict.fromkeys(filter(None, own))) or reader.names[:1]
        with reader.file.unchanged():
            for batch in reader.read(stored, part):
                found, length = dict(zip(stored, batch.columns, strict=True)), len(batch.columns[0])
                columns = [
                    found[mine] if mine else _filled(places.get(name), length)
                    for name, mine in zip(names, own, strict=True)
                ]
                yield Batch(columns, batch.place)

    def batches(self, parts: Iterable[tuple[File, Part]], names: Sequence[str]) -> Iterator[Batch]:
        """Read some columns of some parts of files, in order."""
        for are_whole, run in groupby(parts, lambda part: self.is_one_document(part[0])):
            if are_whole:
                yield from self._whole_files([file for file, part in run if not part[0]], names)
            else:
                for file, part in run:
                    yield from self.read(self.reader(file), names, part)

    def is_one_document(self, file: File) -> bool:
        return (
            file.kind in ("text", "office")
            and self.for_text is WholeFileReader
            and not is_mail(file)
        )

    def _whole_files(self, files: list[File], names: Sequence[str]) -> Iterator[Batch]:
        """Put many files in each batch, as a table for each would cost more than reading it."""

        def values(file: File) -> list[str | None]:
            known = {"id": file.relative, **_places(file)}
            if "text" in map(plain, names):
                reader = OfficeReader if file.kind == "office" else WholeFileReader
                with file.unchanged():
                    known["text"] = reader(file).text()
            return [known.get(plain(name)) for name in names]

        for file in files[:1]:
            self.own_names(WholeFileReader(file), names)
        return batched(enumerate(map(values, files)), lambda i: files[i].name)


def _places(file: File) -> dict[str, str]:
    above = posixpath.basename(posixpath.dirname(file.public_path))
    return {FILE: file.relative, FOLDER: posixpath.dirname(file.relative) or above}


def _filled(value: str | None, length: int) -> pa.Array:
    return pa.nulls(length, TEXT) if value is None else pa.repeat(pa.scalar(value, TEXT), length)


class FileTable:
    """The files of a source. Its columns are those of the first file that has any."""

    is_files = True

    def __init__(self, source: Any, wanted: Sequence[str], encoding: str | None) -> None:
        try:
            "a".encode("utf-8" if encoding is None else encoding)
        except (LookupError, TypeError):
            names = "a name such as 'utf-8' or 'cp1252'"
            raise ValueError(f"{option('encoding')} must be {names}, not {encoding!r}.") from None
        self.files, alone = find_files(source, encoding)
        texts = [file for file in self.files if file.kind == "text" and file.size]
        kinds = {text_reader_type(file, wanted, alone=alone) for file in texts[:1] + texts[1:][-1:]}
        self.opener = Opener(kinds.pop() if len(kinds) == 1 else WholeFileReader, wanted)
        self._given = source[0] if isinstance(source, list | tuple) and len(source) == 1 else source
        self._readers: dict[int, Reader] = {}
        self._settle_office_files(alone)
        self._leave_out_side_tables()
        first = next((r for r in map(self.reader, range(len(self.files))) if r.names), None)
        if first is None or (alone and not self.files[0].size and self.files[0].kind == "text"):
            raise ValueError(f"{self.source} holds no documents.")
        first.look_for(wanted)
        self.name, self.names, self.index = first.file.name, first.names, first.index
        self.header_is_like_a_row = first.header_is_like_a_row

    @property
    def source(self) -> str:
        """What to call all the files together."""
        if isinstance(self._given, str | os.PathLike):
            given = without_secrets(str(self._given))
            if re.fullmatch(r"[^*\[]*\w/?", given):
                return given
            if Path(given).is_dir():
                return Path(given).resolve().name
        more = f" and {len(self.files) - 1:,} more" if len(self.files) > 1 else ""
        return self.files[0].name + more

    def reader(self, number: int) -> Reader:
        if number not in self._readers:
            self._readers[number] = self.opener.reader(self.files[number])
        return self._readers[number]

    def sample(self, names: Sequence[str], *, spread: bool) -> Sample:
        found = list(self._spread(names)) if spread else []
        if not found:
            readers = map(self.reader, range(len(self.files)))
            found = list(islice((b for r in readers for b in self.opener.read(r, names)), 1))
        if not found:
            raise ValueError(f"{self.source} holds no documents.")
        return {name: [batch.columns[i] for batch in found] for i, name in enumerate(names)}

    def _spread(self, names: Sequence[str]) -> Iterator[Batch]:
        """Read a little at several places, or else a file's start, which may be all of it."""
        n_files = min(len(self.files), _SAMPLED_PLACES)
        for i in range(n_files):
            reader = self.reader(i * (len(self.files) - 1) // max(n_files - 1, 1))
            if not reader.names:
                continue
            n_parts = min(_SAMPLED_PLACES // n_files, reader.file.size // 2**20)
            n_parts = max(int(min(n_parts, reader.file.size / reader.min_part_size())), 1)
            # The cube leaves the whole budget to a single part, and little to each of several.
            budget = _SAMPLED_BYTES / (n_files * n_parts) ** 3
            for number in range(n_parts):
                size = 0
                for batch in self.opener.read(reader, names, (number, n_parts)):
                    yield batch
                    size += sum(column.nbytes for column in batch.columns)
                    if size > budget:
                        break

    def _settle_office_files(self, alone: bool) -> None:
        """They cannot be read along with text files that are tables: the more numerous win."""
        office = [file for file in self.files if file.kind == "office"]
        if not office:
            return
        if alone and list(self.opener.wanted) == [LINE] and "htm" in office[0].extension:
            self.opener = Opener(LinesReader, self.opener.wanted)
        elif 2 * len(office) >= len(self.files):
            self.opener = Opener(WholeFileReader, self.opener.wanted)
        elif self.opener.for_text is not WholeFileReader:
            self.files = [file for file in self.files if file.kind != "office"]
            logger.warning(
                "Reading the tables and leaving out %d other file(s), such as %s.",
                *(len(office), office[0].name),
            )

    def _leave_out_side_tables(self) -> None:
        """An export may keep its messages in folders, and a list of users beside them."""
        beside = [file for file in self.files if "/" not in file.relative]
        below = [file for file in self.files if "/" in file.relative]
        if (
            not below
            or not 0 < len(beside) <= _MOST_SIDE_TABLES
            or below[0].kind in ("text", "office")
        ):
            return
        texts = [name for name in self.opener.reader(below[0]).names if plain(name) in BODIES]
        others = {plain(name) for file in beside for name in self.opener.reader(file).names}
        if texts and others.isdisjoint(BODIES):
            self.files = below
            logger.warning(
                "Reading the files in the folders, and leaving out %d beside them that have no "
                "column %r, such as %s.",
                *(len(beside), texts[0], beside[0].name),
            )
