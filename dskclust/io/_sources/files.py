"""Documents from files, which are divided among tasks."""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import dask
import pyarrow as pa
from dask.delayed import Delayed
from dask.utils import parse_bytes

from dskclust._runtime import Slot, Stage, active_client, block_bytes, lazy
from dskclust.io._blocks.block import DocumentBlocks
from dskclust.io._blocks.staging import BlockSize, Intake, in_blocks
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

    def blocks(self, date_counts: DateCounts) -> Iterator[pa.Table]:
        batches = self._opener.batches(self.parts, self._columns.names)
        tables = (canonical(batch, self._columns, date_counts) for batch in batches)
        return in_blocks(tables, self._block_size)


class FileDocuments(Documents):
    def __init__(self, table: FileTable, opener: Opener, columns: Columns) -> None:
        self._files, self._opener = table.files, opener
        self._parts_read: list[tuple[_TaskInput, int]] = []
        # Converting is slow, so its result is always saved, and never read a second time.
        self._converts = any(file.kind == "office" for file in self._files) and all(
            map(opener.is_one_document, self._files)
        )
        self._measures = _measures(table, opener, columns)
        size = sum(f.size * m[0] for f, m in zip(self._files, self._measures, strict=True))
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
        return [RowPart(n, partial(own.tables, task.parts)) for task, n in self._parts_read if n]

    @cached_property
    def _own_columns(self) -> OwnColumns:
        return OwnColumns(self._opener, self._files, self._core_columns)

    def _batches(self, names: Sequence[str]) -> Iterator[Batch]:
        return self._opener.batches(((file, WHOLE) for file in self._files), names)

    def release(self) -> None:
        if self._blocks and self._blocks.holds_text:
            self._blocks = None

    def _read(self) -> DocumentBlocks:
        """Text that fits the room for it stays in memory, which is quicker than staging it."""
        room = parse_bytes(dask.config.get("dskclust.held-text", "300MB"))
        if self.size >= room or active_client() or self._converts:
            room = 0
        stage, files = Stage("read", repeated=room > 0), list(self._files)
        # Workers on other hosts reach the work folder, but not the client's downloads.
        for number in self._downloads() if active_client() else []:
            files[number] = files[number].copied(stage.slot(f"file-{number}"))
        inputs = self._task_inputs(files, self._columns)
        slots = stage.slots(len(inputs))
        rooms = [room * each.size / (self.size + 1) for each in inputs]
        intakes = stage.map(read_files, inputs, slots, rooms)
        self._parts_read = list(zip(inputs, (each.n_rows for each in intakes), strict=True))
        return self._collect(intakes, slots)

    def _warn_of_blanks(self, n_blank: int, blocks: DocumentBlocks) -> None:
        if not self._converts:
            super()._warn_of_blanks(n_blank, blocks)
        elif n_blank:
            lengths = (n for b in blocks.slots for n in b.load(["length"])["length"].to_numpy())
            blank = [file for file, length in zip(self._files, lengths, strict=True) if not length]
            warn_of_blank_files(blank, len(self._files))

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
        for file, (expansion, min_part_size) in zip(files, self._measures, strict=True):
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


def _measures(table: FileTable, opener: Opener, columns: Columns) -> list[tuple[float, float]]:
    """Each file's `expansion` and `min_part_size`.

    Opening many files here would be slow, so the largest of the first stand for later ones.
    """
    own, usual = {}, {}
    first = enumerate(table.files[:_FILES_CHECKED_AT_ONCE])
    for number, file in sorted(first, key=lambda pair: pair[1].size):
        # Opening a workbook reads all of it.
        if (not number or file.kind != "excel") and (reader := table.reader(number)).names:
            names = list(filter(None, opener.own_names(reader, columns.names)))
            own[number] = reader.expansion(names), reader.min_part_size()
            usual[file.kind, file.compression] = own[number]
    return [
        own.get(number) or usual.get((file.kind, file.compression), (2.0, math.inf))
        for number, file in enumerate(table.files)
    ]


def read_files(task: _TaskInput, slot: Slot, room: float) -> Intake:
    intake = Intake()
    return intake.add(task.blocks(intake.date_counts), slot, room)


def map_files(function: Callable[..., Any], task: _TaskInput, number: int, *args: Any) -> Any:
    return function(map(pa.Table.combine_chunks, task.blocks({})), number, *args)
