"""Documents from files, which are divided among tasks."""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import Any, NamedTuple

import dask
import pyarrow as pa
from dask.delayed import Delayed
from dask.utils import parse_bytes

from dskclust._runtime import Slot, Stage, active_client, block_bytes, lazy
from dskclust.io._blocks.block import DocumentBlocks, HeldBlock, Tally, held_blocks
from dskclust.io._blocks.staging import BlockSize, Saved, collect_blocks, in_blocks
from dskclust.io._columns.canonical import Batch, Columns, canonical
from dskclust.io._columns.date_format import DateCounts
from dskclust.io._documents import Documents, RowPart
from dskclust.io._files.file import File
from dskclust.io._sources.file_table import FileTable, Opener
from dskclust.io._sources.own_columns import OwnColumns
from dskclust.io.formats.office import warn_of_blank_files
from dskclust.io.formats.reader import WHOLE, Part

Parts = list[tuple[File, Part]]

_FILES_CHECKED_AT_ONCE = 16
_FILES_IN_A_TASK = 5000
_BLOCKS_IN_A_TASK = 2


class _TaskInput:
    """The parts of files that one task reads, and about how many bytes they give.

    It is a plain class, since Dask would search a dataclass or a tuple for tasks.
    """

    def __init__(
        self,
        opener: Opener,
        columns: Columns,
        block_size: BlockSize,
        parts: Parts,
        size: float,
    ) -> None:
        self._opener, self._columns, self.parts = opener, columns, parts
        self._block_size, self.size = block_size.evened(size), size

    def blocks(self, date_counts: DateCounts) -> Iterator[HeldBlock]:
        batches = self._opener.batches(self.parts, self._columns.names)
        tables = (canonical(batch, self._columns, date_counts) for batch in batches)
        return in_blocks(tables, self._block_size)


class _Measure(NamedTuple):
    """A file's size in bytes, with its reader's `expansion` and `min_part_size`."""

    size: int
    expansion: float
    min_part_size: float

    @classmethod
    def pooled(cls, measures: list["_Measure"]) -> "_Measure":
        size = sum(each.size for each in measures)
        expansion = sum(each.size * each.expansion for each in measures) / size
        return cls(size, expansion, min(each.min_part_size for each in measures))


_UNMEASURED = _Measure(0, 2.0, math.inf)


class FileDocuments(Documents):
    def __init__(self, table: FileTable, opener: Opener, columns: Columns) -> None:
        self._files, self._opener = table.files, opener
        self._parts_read: list[tuple[Parts, int]] = []
        # Converting is slow, so its result is always saved, and never read a second time.
        self._converts = any(file.kind == "office" for file in self._files) and all(
            map(opener.is_one_document, self._files)
        )
        # Opening every one of many files here would be slow. The first stand for the rest.
        readers = [
            table.reader(number)
            for number, file in enumerate(table.files[:_FILES_CHECKED_AT_ONCE])
            if not number or file.kind != "excel"
        ]
        measured: dict[str, _Measure] = {}
        by_type: dict[Any, list[_Measure]] = {}
        for reader in filter(lambda reader: reader.names, readers):
            own = list(filter(None, opener.own_names(reader, columns.names)))
            measure = _Measure(reader.file.size + 1, reader.expansion(own), reader.min_part_size())
            measured[reader.file.path] = measure
            by_type.setdefault(_file_type(reader.file), []).append(measure)
        usual = {kind: _Measure.pooled(measures) for kind, measures in by_type.items()}
        self._measures = [
            measured.get(file.path) or usual.get(_file_type(file), _UNMEASURED)
            for file in self._files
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
        is_staged = self._blocks or self._converts
        inputs = [] if is_staged else self._task_inputs(self._files, self._core_columns)
        # One task would be left with all the work on a large file that cannot be cut.
        most = 2 * _BLOCKS_IN_A_TASK * BlockSize.of(self.size, block_bytes()).target
        if not inputs or any(each.size > most for each in inputs) or self._downloads():
            tasks = super().map(function, *args)
            self.release()
            return tasks
        return [lazy(map_files, function, each, i, *args) for i, each in enumerate(inputs)]

    def rows(self) -> Iterator[tuple[pa.Table, pa.Table]]:
        return self._own_columns.rows([(file, WHOLE) for file in self._files])

    def row_parts(self) -> list[RowPart]:
        self.blocks()
        own = self._own_columns
        return [RowPart(n_rows, partial(own.tables, parts)) for parts, n_rows in self._parts_read]

    @cached_property
    def _own_columns(self) -> OwnColumns:
        return OwnColumns(self._opener, self._files, self._core_columns)

    def _batches(self, names: Sequence[str]) -> Iterator[Batch]:
        return self._opener.batches(((file, WHOLE) for file in self._files), names)

    def release(self) -> None:
        if self._blocks and isinstance(self._blocks.slots[0], HeldBlock):
            self._blocks = None

    def _read(self) -> DocumentBlocks:
        return self._held() or self._staged()

    def _room(self) -> int:
        """How many bytes of text may stay in memory, which is quicker than saving them, or 0."""
        most = parse_bytes(dask.config.get("dskclust.held-text", "300MB"))
        return 0 if active_client() or self._converts or self.size >= most else most

    def _held(self) -> DocumentBlocks | None:
        if not (most := self._room()):
            return None
        inputs = self._task_inputs(self._files, self._columns)
        rooms = [most * (each.size + 1) / (self.size + 1) for each in inputs]
        found = Stage("hold", "read", repeated=True).map(hold_files, inputs, rooms)
        if None in found:
            return None
        tallies, parts = zip(*found, strict=True)
        self._note_parts(inputs, tallies)
        return held_blocks(list(chain(*parts)), tallies, self._columns, self._source)

    def _staged(self) -> DocumentBlocks:
        stage, files = Stage("read"), list(self._files)
        # Workers on other hosts reach the work folder, but not the client's downloads.
        for number in self._downloads() if active_client() else []:
            files[number] = files[number].copied(stage.slot(f"file-{number}"))
        inputs = self._task_inputs(files, self._columns)
        slots = stage.slots(len(inputs))
        saved = stage.map(read_files, inputs, slots)
        self._note_parts(inputs, [each.tally for each in saved])
        if not self._converts or not any(each.tally.n_blank for each in saved):
            return collect_blocks(slots, saved, self._columns, self._source)
        for each in saved:
            # The warning that names the files takes the place of the one about blank rows.
            each.tally.n_blank = 0
        blocks = collect_blocks(slots, saved, self._columns, self._source)
        lengths = chain.from_iterable(b.load(["length"])["length"].to_numpy() for b in blocks.slots)
        blank = [file for file, length in zip(files, lengths, strict=True) if not length]
        warn_of_blank_files(blank, len(files))
        return blocks

    def _note_parts(self, inputs: list[_TaskInput], tallies: Sequence[Tally]) -> None:
        """Only reading shows how many rows a part holds, which `row_parts` must tell."""
        pairs = zip(inputs, tallies, strict=True)
        self._parts_read = [(each.parts, tally.n_rows) for each, tally in pairs if tally.n_rows]

    def _downloads(self) -> list[int]:
        return [i for i, file in enumerate(self._files) if (file.archive or file).copy]

    def _task_inputs(self, files: list[File], columns: Columns) -> list[_TaskInput]:
        size = BlockSize.of(self.size, block_bytes(), self._most_rows)
        parts = self._parts(files, size.target)
        return [_TaskInput(self._opener, columns, size, *each) for each in parts]

    def _parts(self, files: list[File], target: int) -> Iterator[tuple[Parts, float]]:
        """Cut large files and gather small ones, into the work of one task each."""
        parts: Parts = []
        held = 0.0
        for file, (_, expansion, min_part_size) in zip(files, self._measures, strict=True):
            size, most_parts = file.size * expansion, round(file.size / min_part_size)
            count = max(min(math.ceil(size / _BLOCKS_IN_A_TASK / target), most_parts), 1)
            for number in range(count):
                is_full = held + size / count > target or len(parts) == _FILES_IN_A_TASK
                if parts and is_full:
                    yield parts, held
                    parts, held = [], 0.0
                parts.append((file, (number, count)))
                held += size / count
        yield parts, held


def _file_type(file: File) -> tuple[str | None, str | None]:
    return file.kind, file.compression


def read_files(task: _TaskInput, slot: Slot) -> Saved:
    saved = Saved()
    return saved.save(task.blocks(saved.tally.date_counts), slot)


def hold_files(task: _TaskInput, room: float) -> tuple[Tally, list[HeldBlock]] | None:
    """Read into memory, or give None if the text turns out to need more than `room` bytes."""
    tally, blocks = Tally(), []
    for block in task.blocks(tally.date_counts):
        if (room := room - sum(part.nbytes for part in block.parts)) < 0:
            return None
        tally.count(block)
        block.digest()
        blocks.append(block)
    return tally, blocks


def map_files(function: Callable[..., Any], task: _TaskInput, number: int, *args: Any) -> Any:
    return function(map(HeldBlock.load, task.blocks({})), number, *args)
