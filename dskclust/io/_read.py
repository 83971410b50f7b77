"""Documents from files, shared out among tasks."""

import hashlib
import logging
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import dask
import pyarrow as pa
from dask.delayed import Delayed
from dask.utils import parse_bytes

from dskclust._parameters import option
from dskclust._runtime import Slot, Stage, active_client, block_bytes, lazy
from dskclust.io._arrow import common_type, decoded
from dskclust.io._blocks import DocumentBlocks, HeldBlock, Tally, held_blocks
from dskclust.io._columns import Batch, Columns, canonical
from dskclust.io._documents import Documents
from dskclust.io._files import File
from dskclust.io._guess import Request, choose_columns
from dskclust.io._names import listed
from dskclust.io._staging import BlockSize, Saved, collect_blocks, in_blocks
from dskclust.io._stream import first_encoding
from dskclust.io._tables import FileTable, Opener
from dskclust.io._times import Evidence
from dskclust.io.formats import reader_type
from dskclust.io.formats.json import JsonReader
from dskclust.io.formats.nested import with_nested_values
from dskclust.io.formats.reader import WHOLE, Part

logger = logging.getLogger("dskclust")

Parts = list[tuple[File, Part]]

_FILES_CHECKED_AT_ONCE = 16
_FILES_IN_A_TASK = 5000
_BLOCKS_IN_A_TASK = 2


def read_documents(
    source: Any,
    *,
    text_column: str | Sequence[str] | None = None,
    id_column: str | None = None,
    vector_column: str | None = None,
    time_column: str | None = None,
    group_column: str | None = None,
    time_format: str | None = None,
    encoding: str | None = None,
) -> Documents:
    """Open Parquet, CSV, JSON, xlsx, RIS or text files as a lazy collection of documents.

    Parameters
    ----------
    source : str, path or list of them
        Files, folders, globs or fsspec URLs. A text file that is named alone has one document to
        a line; otherwise each text file is a document.
    text_column : str or list of str, optional
        The column of text, or several to join. By default, the one with the most prose, after
        a title if there is one. Nested fields have dotted names.
    id_column : str, optional
        By default a column named id or another obvious key, else the names of text files, else
        row numbers from 0.
    vector_column : str, optional
        A column of embeddings, as lists of numbers.
    time_column : str, optional
        A column of dates, times, years or Unix times.
    group_column : str, optional
        A column that tells each document's group, or "file" or "folder" for the name of that.
    time_format : str, optional
        "day-first", "month-first", "year-first" or a `strptime` pattern, for ambiguous dates.
    encoding : str, optional
        By default it is detected. Name it if the letters come out wrong.

    Returns
    -------
    Documents

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "tickets.csv").write_text("ID;Body\\n007;Printer on fire")
    ...     read_documents(folder).head()
        id             text
    0  007  Printer on fire
    """
    request = Request(text_column, id_column, vector_column, time_column, group_column, time_format)
    return open_files(source, request, encoding)


def open_files(source: Any, request: Request, encoding: str | None) -> Documents:
    table = FileTable(source, request.wanted, encoding)
    _report_encoding(table.files[0])
    columns = choose_columns(table, request)
    # Some of the files may lack a title that was not asked for, or the repeats of a column.
    own = [name for name in columns.text if name.rpartition(".")[0] not in columns.text]
    text = own if request.text_column is not None else own[-1:]
    required = [*text, *(name for name in columns.names if name not in columns.text)]
    opener = replace(table.opener, required=required)
    return _FileDocuments(table, opener, columns)


def _report_encoding(file: File) -> None:
    """Only Unicode can be recognised for certain, so any other encoding is named as a guess."""
    if file.encoding or file.kind in ("parquet", "excel"):
        return
    if (encoding := first_encoding(file)) and not encoding.lower().startswith("utf"):
        logger.warning(
            "%s is not valid UTF-8, and is read as %s. If letters come out wrong, name its %s.",
            *(file.name, encoding, option("encoding")),
        )


def column_names(source: Any, *, encoding: str | None = None) -> list[str]:
    """List the columns of the first file of `source`. See `read_columns` for an example."""
    return list(FileTable(source, [], encoding).names)


def read_columns(source: Any, columns: Sequence[str], *, encoding: str | None = None) -> Any:
    """Read some columns of a table, such as ids and labels, into a pandas DataFrame.

    `source` is as for `read_documents`. Values from CSV, JSON and xlsx are text, as written.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "truth.csv").write_text("id,label\\n007,NA")
    ...     column_names(folder), read_columns(folder, ["id", "label"]).values.tolist()
    (['id', 'label'], [['007', 'NA']])
    """
    names = list(dict.fromkeys(listed(columns)))
    files = FileTable(source, names, encoding)
    opener = replace(files.opener, required=names)
    batches = [b.columns for b in opener.batches([(file, WHOLE) for file in files.files], names)]
    if not batches:
        raise ValueError(f"{files.source} holds no rows.")
    table = {}
    for name, parts in zip(names, zip(*batches, strict=True), strict=True):
        arrays = list(map(decoded, parts))
        kind = common_type(array.type for array in arrays)
        table[name] = pa.chunked_array([array.cast(kind) for array in arrays])
    # As floats, long ids next to a null would lose their last digits.
    return pa.table(table).to_pandas(integer_object_nulls=True)


class _Share:
    """What one task reads, and about how many bytes that gives. Dask does not look inside."""

    def __init__(
        self,
        opener: Opener,
        columns: Columns,
        block_size: BlockSize,
        parts: Parts,
        size: float,
    ) -> None:
        self._opener, self._columns, self._parts = opener, columns, parts
        self._block_size, self.size = block_size.evened(size), size

    def blocks(self, evidence: Evidence) -> Iterator[HeldBlock]:
        batches = self._opener.batches(self._parts, self._columns.names)
        tables = (canonical(batch, self._columns, evidence) for batch in batches)
        return in_blocks(tables, self._block_size)


class _Measure(NamedTuple):
    """What the reader of a file of some `size` tells of it."""

    size: int
    expansion: float
    least_part: float

    @classmethod
    def pooled(cls, measures: list["_Measure"]) -> "_Measure":
        size = sum(each.size for each in measures)
        expansion = sum(each.size * each.expansion for each in measures) / size
        return cls(size, expansion, min(each.least_part for each in measures))


_UNMEASURED = _Measure(0, 2.0, math.inf)


class _FileDocuments(Documents):
    def __init__(self, table: FileTable, opener: Opener, columns: Columns) -> None:
        self._files, self._opener = table.files, opener
        # Opening every one of many files here would be slow. The first stand for the rest.
        readers = [
            table.reader(number)
            for number, file in enumerate(table.files[:_FILES_CHECKED_AT_ONCE])
            if not number or file.kind != "excel"
        ]
        measured: dict[str, _Measure] = {}
        by_form: dict[Any, list[_Measure]] = {}
        for reader in filter(lambda reader: reader.names, readers):
            own = list(filter(None, opener.own_names(reader, columns.names)))
            measure = _Measure(reader.file.size + 1, reader.expansion(own), reader.least_part())
            measured[reader.file.path] = measure
            by_form.setdefault(_form(reader.file), []).append(measure)
        usual = {form: _Measure.pooled(measures) for form, measures in by_form.items()}
        self._measures = [
            measured.get(file.path) or usual.get(_form(file), _UNMEASURED) for file in self._files
        ]
        size = sum(f.size * m.expansion for f, m in zip(self._files, self._measures, strict=True))
        super().__init__(table.source, columns, int(size))

    @property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr((self._columns, self._opener.for_text.__name__)).encode())
        for file in self._files:
            version = file.size, file.stamp, file.archive and file.archive.stamp
            url = file.fs.unstrip_protocol(file.public_path)
            digest.update(repr((url, file.relative, version, file.encoding)).encode())
        return digest.hexdigest()

    def map(self, function: Callable[..., Any], *args: Any) -> list[Delayed]:
        shares = [] if self._blocks else self._shares(self._files, self._essentials)
        # One task would be left with all the work on a large file that cannot be cut.
        most = 2 * _BLOCKS_IN_A_TASK * BlockSize.of(self.size, block_bytes()).target
        if not shares or any(share.size > most for share in shares) or self._downloads():
            tasks = super().map(function, *args)
            self.release()
            return tasks
        return [lazy(map_files, function, share, i, *args) for i, share in enumerate(shares)]

    def rows(self) -> Iterator[tuple[pa.Table, pa.Table]]:
        return with_nested_values(super().rows(), self._json_readers)

    @cached_property
    def _json_readers(self) -> list[JsonReader]:
        """Empty unless all files are JSON. They are kept, as finding all fields takes a pass."""
        if any(reader_type(file, self._opener.for_text) is not JsonReader for file in self._files):
            return []
        return [JsonReader(file, self._opener.wanted) for file in self._files]

    def _batches(self, names: Sequence[str]) -> Iterator[Batch]:
        return self._opener.batches(((file, WHOLE) for file in self._files), names)

    def _schemas(self) -> Iterator[pa.Schema]:
        return (r.schema() for r in self._json_readers or map(self._opener.reader, self._files))

    def release(self) -> None:
        if self._blocks and isinstance(self._blocks.slots[0], HeldBlock):
            self._blocks = None

    def _read(self) -> DocumentBlocks:
        return self._held() or self._staged()

    def _room(self) -> int:
        """The bytes for text in memory, or 0. Staging it would take twice as long as reading it."""
        most = parse_bytes(dask.config.get("dskclust.held-text", "300MB"))
        return 0 if active_client() or self.size >= most else most

    def _held(self) -> DocumentBlocks | None:
        if not (most := self._room()):
            return None
        shares = self._shares(self._files, self._columns)
        rooms = [most * (share.size + 1) / (self.size + 1) for share in shares]
        found = Stage("hold", "read", repeated=True).map(hold_files, shares, rooms)
        if None in found:
            return None
        tallies, parts = zip(*found, strict=True)
        return held_blocks(list(chain(*parts)), tallies, self._columns, self._source)

    def _staged(self) -> DocumentBlocks:
        stage, files = Stage("read"), list(self._files)
        # Workers on other hosts reach the work folder, but not the client's downloads.
        for number in self._downloads() if active_client() else []:
            files[number] = files[number].copied(stage.slot(f"file-{number}"))
        shares = self._shares(files, self._columns)
        slots = stage.slots(len(shares))
        saved = stage.map(read_files, shares, slots)
        return collect_blocks(slots, saved, self._columns, self._source)

    def _downloads(self) -> list[int]:
        return [i for i, file in enumerate(self._files) if (file.archive or file).copy]

    def _shares(self, files: list[File], columns: Columns) -> list[_Share]:
        size = BlockSize.of(self.size, block_bytes(), self._most_rows)
        parts = self._parts(files, size.target)
        return [_Share(self._opener, columns, size, *each) for each in parts]

    def _parts(self, files: list[File], target: int) -> Iterator[tuple[Parts, float]]:
        """Cut large files and gather small ones, into the work of one task each."""
        parts: Parts = []
        held = 0.0
        for file, (_, expansion, least_part) in zip(files, self._measures, strict=True):
            size, most_parts = file.size * expansion, round(file.size / least_part)
            count = max(min(math.ceil(size / _BLOCKS_IN_A_TASK / target), most_parts), 1)
            for number in range(count):
                is_full = held + size / count > target or len(parts) == _FILES_IN_A_TASK
                if parts and is_full:
                    yield parts, held
                    parts, held = [], 0.0
                parts.append((file, (number, count)))
                held += size / count
        yield parts, held


def _form(file: File) -> tuple[str | None, str | None]:
    return file.kind, file.compression


def read_files(share: _Share, slot: Slot) -> Saved:
    saved = Saved()
    return saved.save(share.blocks(saved.tally.evidence), slot)


def hold_files(share: _Share, room: float) -> tuple[Tally, list[HeldBlock]] | None:
    """None if the text overflows `room`: one that compresses well is larger than was estimated."""
    tally, blocks = Tally(), []
    for block in share.blocks(tally.evidence):
        if (room := room - sum(part.nbytes for part in block.parts)) < 0:
            return None
        tally.count(block)
        block.digest()
        blocks.append(block)
    return tally, blocks


def map_files(function: Callable[..., Any], share: _Share, number: int, *args: Any) -> Any:
    return function(map(HeldBlock.load, share.blocks({})), number, *args)
