"""Sharing out a large file that would otherwise be one task's.

A compressed file is first unpacked. A table in tabs or a JSON array is cut where its records seem
to start. A wrong guess makes some part fail with a `ValueError`, and never gives other rows.
"""

import math
from dataclasses import replace
from typing import NamedTuple

from dskclust._runtime import Slot, Stage, active_client, block_bytes, n_threads
from dskclust.io._files import File
from dskclust.io._tables import Opener
from dskclust.io._unpacked import Unpacked

_LEAST_BLOCKS = 4
_THREADS_OF_A_TASK = 3
"""One task unpacks, parses and saves at once, so only more threads than that repay a copy."""
_AWAITED_THREADS = 32
"""What a cluster is taken to get, if its jobs are all still queued."""
_MOST_EXPANSION = 50
"""A file that grows more may be one endless record, which a reader refuses without unpacking it."""


class Measured(NamedTuple):
    """A file with its reader's `expansion` and `least_part`."""

    file: File
    expansion: float
    least_part: float

    @property
    def size(self) -> float:
        return self.file.size * self.expansion


def cut_boldly(files: list[Measured], opener: Opener, *, may_unpack: bool) -> list[Measured] | None:
    """Mark the files that would hold up the other threads. None if there are none."""
    least, total = _LEAST_BLOCKS * block_bytes(), sum(each.size for each in files)
    whole = [i for i, each in enumerate(files) if each.least_part == math.inf and each.size > least]

    def least_parts() -> dict[int, float]:
        found: dict[int, float] = {}
        by_form: dict[tuple[str, str | None], float] = {}
        fair = total / _expected_threads()
        most_packed = _THREADS_OF_A_TASK * fair if may_unpack else math.inf
        for number in whole:
            file = files[number].file
            if files[number].size > (most_packed if file.compression else fair):
                if (form := (file.extension, file.compression)) not in by_form:
                    by_form[form] = opener.reader(replace(file, is_cut_boldly=True)).least_part()
                found[number] = by_form[form]
        return {number: part for number, part in found.items() if part < math.inf}

    # A resumed run may have other threads, and must cut the same blocks.
    chosen = Stage("cut", "read").decide(least_parts) if whole else {}
    marked = list(files)
    for number, least_part in chosen.items():
        file, expansion, _ = files[number]
        marked[number] = Measured(replace(file, is_cut_boldly=True), expansion, least_part)
    return marked if chosen else None


def _expected_threads() -> int:
    client = active_client()
    return _AWAITED_THREADS if client and not client.nthreads() else n_threads()


def needs_unpacking(file: File) -> bool:
    return file.is_cut_boldly and file.compression is not None


def unpacked(files: list[Measured], stage: Stage) -> list[Measured]:
    """The same files, where those that need it have a copy in the slots of `stage`."""
    numbers = [number for number, each in enumerate(files) if needs_unpacking(each.file)]
    slots, result = [stage.slot(number) for number in numbers], list(files)
    sizes = stage.map(unpack_file, [files[number].file for number in numbers], slots)
    for number, slot, size in zip(numbers, slots, sizes, strict=True):
        file = replace(files[number].file, size=size, unpacked=Unpacked(slot, size))
        result[number] = Measured(file, 1.0, files[number].least_part)
    return result


def unpack_file(file: File, slot: Slot) -> int:
    with file.unchanged(), file.open() as stream:
        return Unpacked.of(stream, slot, _MOST_EXPANSION * file.size).size
