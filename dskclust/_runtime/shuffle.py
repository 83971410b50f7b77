"""Regroup rows through staged files, with work that is linear in the blocks.

A source writes one file, with a piece for each range of destinations. With many destinations
the pieces would be tiny, so rows then reach their range first and are split again.
"""

import math
import pickle
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from dask.delayed import Delayed
from numpy.typing import NDArray

from dskclust._numeric.matrix import Block, Ints
from dskclust._runtime import packing
from dskclust._runtime.blocks import RowBlocks
from dskclust._runtime.calls import lazy, reader
from dskclust._runtime.slot import Slot, read_ranges
from dskclust._runtime.stage import Stage

Table = tuple[Any, ...]
"""Columns of equal length: CSR, NumPy or Arrow arrays, or None. A named tuple keeps its type."""

_MAX_FAN = 250
_ENOUGH_FILES = 512
_OFFSET = np.dtype("<i8")


class Delivered(NamedTuple):
    """For each destination, its lazy `Table` in the order of the sources, and its length."""

    parts: list[Delayed]
    lengths: list[int]


class _Span(NamedTuple):
    """A range of destinations, and the lazy ``(destinations, table)`` of rows bound for it."""

    start: int
    stop: int
    sources: Sequence[Delayed]


def deliver(
    stage: Stage, sources: Sequence[Delayed], n_destinations: int, *, share: float = 1
) -> Delivered:
    """Move every row to the destination that it is given. The files are written now.

    Each source gives ``(destinations, table)``, with a number for each row; -1 drops the row.
    Make the sources with `lazy` or `RowBlocks.map`, and few tasks do all the work. If only a
    `share` of the rows are not dropped, say so, and several sources write one file.
    """
    if (step := min(int(1 / share), len(sources) // _ENOUGH_FILES)) > 1:
        kept = [lazy(_without_dropped, source) for source in sources]
        sources = [lazy(_together, *kept[i : i + step]) for i in range(0, len(kept), step)]
    n_levels = max(1, math.ceil(math.log(n_destinations, _MAX_FAN) - 1e-9))
    fan = math.ceil(n_destinations ** (1 / n_levels) - 1e-9)
    spans, most_rows = [_Span(0, n_destinations, sources)], 0
    for level in range(n_levels):
        stem = stage.slot(f"level{level}")
        edges = [_edges(span, fan) for span in spans]
        counts = _split(stage, stem, spans, edges)
        if level:
            stem.workspace.remove_files(stage.slot(f"level{level - 1}-").name)
        most_rows = most_rows or 2 * int(counts[0].sum(axis=1).max())
        first, spans, lengths = 0, [], []
        for bounds, table in zip(edges, counts, strict=True):
            for piece, (start, stop) in enumerate(pairwise(bounds)):
                if level == n_levels - 1:
                    parts = [lazy(load_delivered, stem, range(first, first + len(table)), piece)]
                    lengths.append(int(table[:, piece].sum()))
                else:
                    groups = _groups(table[:, piece], most_rows, first)
                    parts = [lazy(gather_rows, stem, files, piece) for files in groups]
                spans.append(_Span(start, stop, parts))
            first += len(table)
    return Delivered([span.sources[0] for span in spans], lengths)


def _edges(span: _Span, fan: int) -> list[int]:
    n_pieces = min(fan, span.stop - span.start)
    return [span.start + (span.stop - span.start) * i // n_pieces for i in range(n_pieces + 1)]


def _split(stage: Stage, stem: Slot, spans: list[_Span], edges: list[list[int]]) -> list[Ints]:
    """Write the files. For each span, return the rows in each file and piece."""
    sources = [source for span in spans for source in span.sources]
    owners = [i for i, span in enumerate(spans) for _ in span.sources]
    counts = stage.map(route_rows, sources, range(len(sources)), owners, stem=stem, edges=edges)
    ends = np.cumsum([0, *(len(span.sources) for span in spans)])
    return [np.stack(counts[start:stop]) for start, stop in pairwise(ends)]


def _groups(counts: Ints, most_rows: int, first: int) -> list[range]:
    """Cut files into runs of about `most_rows` rows, however unevenly the rows are spread."""
    run = (np.cumsum(counts) - counts) // max(most_rows, 1)
    starts = [0, *(np.flatnonzero(np.diff(run)) + 1).tolist(), len(counts)]
    return [range(first + start, first + stop) for start, stop in pairwise(starts)]


def route_rows(
    source: tuple[Ints, Table], number: int, span: int, stem: Slot, edges: list[list[int]]
) -> Ints:
    """Write the pieces after a table of their offsets, and return their lengths."""
    destinations, table = source
    pieces_of_rows = np.searchsorted(edges[span], destinations, "right").astype(np.uint8)
    order = np.argsort(pieces_of_rows, kind="stable")
    ends = np.cumsum(np.bincount(pieces_of_rows, minlength=len(edges[span])))
    if len(ends) > len(edges[span]):
        raise ValueError(f"A row's destination is beyond the last, {edges[span][-1] - 1}.")
    order, ends = order[ends[0] :], ends - ends[0]
    destinations, table = destinations[order], take(table, order)
    pieces = [
        packing.dumps((destinations[a:b], _cut(table, a, b)), stem.workspace.compress)
        for a, b in pairwise(ends.tolist())
    ]
    offsets = np.cumsum([len(ends) * _OFFSET.itemsize, *map(len, pieces)], dtype=_OFFSET)
    with stem.child(number).writing() as file:
        for chunk in (offsets.tobytes(), *pieces):
            file.write(chunk)
    return np.diff(ends).astype(np.int32)


@reader
def gather_rows(stem: Slot, numbers: range, piece: int) -> tuple[Ints, Table]:
    files, at = [stem.child(number) for number in numbers], piece * _OFFSET.itemsize
    with stem.reading():
        heads = read_ranges(files, [at] * len(files), [at + 2 * _OFFSET.itemsize] * len(files))
        starts, stops = np.frombuffer(b"".join(heads), _OFFSET).reshape(-1, 2).T.tolist()
        return _together(*(pickle.loads(chunk) for chunk in read_ranges(files, starts, stops)))


@reader
def _without_dropped(source: tuple[Ints, Table]) -> tuple[Ints, Table]:
    rows = np.flatnonzero(source[0] >= 0)
    return source[0][rows], _cut(take(source[1], rows), 0, len(rows))


@reader
def _together(*pieces: tuple[Ints, Table]) -> tuple[Ints, Table]:
    destinations, tables = zip(*pieces, strict=True)
    columns = [_joined(column) for column in zip(*tables, strict=True)]
    return np.concatenate(destinations), _like(tables[0], columns)


@reader
def load_delivered(stem: Slot, numbers: range, piece: int) -> Table:
    return gather_rows(stem, numbers, piece)[1]


def take(table: Any, rows: Any) -> Any:
    """Some rows of a `Table`."""

    def taken(column: Any) -> Any:
        return column.take(rows) if _is_arrow(column) else column[rows]

    return _like(table, [None if column is None else taken(column) for column in table])


class _SparseRows(NamedTuple):
    """Part of a CSR array. A real one is slow to make for each small piece, as SciPy checks it."""

    data: NDArray[Any]
    indices: Ints
    lengths: Ints
    n_columns: int


def _cut(table: Table, start: int, stop: int) -> Table:
    def piece(column: Any) -> Any:
        if sp.issparse(column):
            ends = column.indptr[start : stop + 1]
            entries = slice(ends[0], ends[-1])
            arrays = column.data[entries], column.indices[entries], ends[1:] - ends[:-1]
            return _SparseRows(*arrays, column.shape[1])
        # A slice of an Arrow array would be pickled with all of its parent.
        return column.take(np.arange(start, stop)) if _is_arrow(column) else column[start:stop]

    return _like(table, [None if column is None else piece(column) for column in table])


def _joined(pieces: Sequence[Any]) -> Any:
    if isinstance(pieces[0], _SparseRows):
        data, indices, lengths = (np.concatenate([each[i] for each in pieces]) for i in range(3))
        ends = np.concatenate([[0], np.cumsum(lengths)]).astype(indices.dtype)
        return sp.csr_array((data, indices, ends), shape=(len(lengths), pieces[0].n_columns))
    if _is_arrow(pieces[0]):
        import pyarrow as pa

        return pa.concat_arrays(pieces)
    return None if pieces[0] is None else np.concatenate(pieces)


def _is_arrow(column: Any) -> bool:
    return hasattr(column, "__arrow_c_array__")


def _like(table: Table, columns: list[Any]) -> Table:
    return getattr(type(table), "_make", tuple)(columns)


class Routed(NamedTuple):
    """Rows with a uniformly spread 64-bit key each, and a tag that travels with them."""

    rows: Block
    keys: NDArray[np.uint64]
    tags: NDArray[Any]


def shuffle(
    title: str, blocks: RowBlocks, route: Callable[..., Routed], n_partitions: int, *args: Any
) -> list[Delayed]:
    """Split the range of keys evenly into partitions, and `deliver` every row to its own.

    ``route(block, offset, *args)`` gives the rows of a block that are to move; `offset` is the
    number of the block's first row. Each task returned reads one partition as a `Routed`, in
    order of key, which may have no rows.
    """
    sources = [
        lazy(_by_key, lazy(route, part, offset, *args), n_partitions)
        for part, offset in zip(blocks.parts, blocks.offsets, strict=True)
    ]
    delivered = deliver(Stage("shuffle", title), sources, n_partitions)
    return [lazy(sort_by_key, part) for part in delivered.parts]


@reader
def _by_key(routed: Routed, n_partitions: int) -> tuple[Ints, Routed]:
    partitions = ((routed.keys >> np.uint64(32)) * np.uint64(n_partitions)) >> np.uint64(32)
    return partitions.astype(np.int64), routed


@reader
def sort_by_key(routed: Routed) -> Table:
    return take(routed, np.argsort(routed.keys, kind="stable"))
