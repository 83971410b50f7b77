"""Regroup rows by key through staged files, with a number of tasks linear in the blocks."""

import math
import pickle
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from dask.delayed import Delayed, delayed
from numpy.typing import NDArray

from dskclust._numeric.matrix import Block, stack
from dskclust._runtime.blocks import RowBlocks
from dskclust._runtime.graph import reader, writer
from dskclust._runtime.stage import Stage
from dskclust._runtime.workspace import Slot

_MAX_FAN = 64
_OFFSET = np.dtype("<i8")


class Routed(NamedTuple):
    """Rows with a uniformly spread 64-bit key each, and a tag that travels with them."""

    rows: Block
    keys: NDArray[np.uint64]
    tags: NDArray[Any]

    def take(self, rows: Any) -> "Routed":
        return Routed(self.rows[rows], self.keys[rows], self.tags[rows])


def shuffle(
    title: str, blocks: RowBlocks, route: Callable[..., Routed], n_partitions: int, *args: Any
) -> list[Delayed]:
    """Split the range of keys evenly into partitions, and move every row to its own.

    ``route(block, offset, *args)`` gives the rows of a block that are to move; `offset` is the
    number of the block's first row. The files are written now. Each task returned reads one
    partition as a `Routed`, in order of key, which may have no rows.
    """
    levels = max(1, math.ceil(math.log(n_partitions, _MAX_FAN)))
    fan = math.ceil(n_partitions ** (1 / levels))
    routed = [
        delayed(route)(part, offset, *args)
        for part, offset in zip(blocks.parts, blocks.offsets, strict=True)
    ]
    # Each entry is a range of partitions, and the tasks that give the rows bound for it.
    spans = [(0, n_partitions, routed)]
    while True:
        stage, tasks, following = Stage(title), [], []
        last = all(stop - start <= fan for start, stop, _ in spans)
        for start, stop, sources in spans:
            edges = np.unique(np.linspace(start, stop, fan + 1).round().astype(int))
            files = [stage.slot(f"{start}-{i}") for i in range(len(sources))]
            for source, file in zip(sources, files, strict=True):
                tasks.append(delayed(split_by_key)(source, file, edges, n_partitions))
            step = len(files) if last else fan
            groups = [_Files(files[i : i + step]) for i in range(0, len(files), step)]
            for piece, (low, high) in enumerate(pairwise(edges.tolist())):
                following.append((low, high, [delayed(gather_rows)(g, piece) for g in groups]))
        stage.compute(tasks)
        spans = following
        if last:
            return [sources[0] for _, _, sources in spans]


class _Files:
    """A list of slots that Dask does not search for tasks."""

    def __init__(self, slots: Sequence[Slot]) -> None:
        self.slots = slots


@writer
def split_by_key(routed: Routed, file: Slot, edges: NDArray[Any], n_partitions: int) -> None:
    """Write one piece for each range of partitions, after a table of the pieces' offsets."""
    partition = ((routed.keys >> np.uint64(32)) * np.uint64(n_partitions)) >> np.uint64(32)
    pieces = [
        pickle.dumps(routed.take(np.flatnonzero((partition >= low) & (partition < high))), 5)
        for low, high in pairwise(edges.tolist())
    ]
    offsets = np.cumsum([len(edges) * _OFFSET.itemsize, *map(len, pieces)], dtype=_OFFSET)
    with file.writing() as stream:
        for chunk in (offsets.tobytes(), *pieces):
            stream.write(chunk)


@reader
def gather_rows(files: _Files, piece: int) -> Routed:
    rows, keys, tags = zip(*(_read_piece(file, piece) for file in files.slots), strict=True)
    routed = Routed(stack(rows), np.concatenate(keys), np.concatenate(tags))
    return routed.take(np.argsort(routed.keys, kind="stable"))


def _read_piece(file: Slot, piece: int) -> Routed:
    with file.open() as stream:
        stream.seek(piece * _OFFSET.itemsize)
        if len(offsets := stream.read(2 * _OFFSET.itemsize)) < 2 * _OFFSET.itemsize:
            raise EOFError
        start, stop = np.frombuffer(offsets, _OFFSET).tolist()
        stream.seek(start)
        return pickle.loads(stream.read(stop - start))
