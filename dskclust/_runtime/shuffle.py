"""Move rows to the destinations that they are given, through staged files.

A source writes one file, with a piece for each destination. With many destinations the pieces
would be tiny, so rows then go to a range of destinations first, and are split again from there.
"""

import math
import pickle
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from dask.delayed import Delayed

from dskclust._numeric.matrix import Ints
from dskclust._runtime import packing
from dskclust._runtime.calls import lazy
from dskclust._runtime.slot import Slot, read_ranges
from dskclust._runtime.stage import Stage

Table = tuple[Any, ...]
"""Columns of equal length: CSR, NumPy or Arrow arrays, or None. A named tuple keeps its type."""

_MOST_IN_ONE_ROUND = 250
_OFFSET = np.dtype("<i8")


class Delivered(NamedTuple):
    """For each destination, its lazy `Table` in the order of the sources, and its length."""

    parts: list[Delayed]
    lengths: list[int]


def deliver(stage: Stage, sources: Sequence[Delayed], n_destinations: int) -> Delivered:
    """Move every row to the destination that it is given. The files are written now.

    Each source gives ``(destinations, table)``, with a number for each row; -1 drops the row.
    """
    # The sources of rows for each range of destinations.
    routes = {range(n_destinations): sources}
    if n_destinations > _MOST_IN_ONE_ROUND:
        routes = _sent_to_ranges(stage, sources, n_destinations)
    stem = stage.slot("pieces")
    jobs = [(source, span) for span, own in routes.items() for source in own]
    tasks = [
        lazy(write_pieces, source, stem.child(number), range(span.start, span.stop + 1))
        for number, (source, span) in enumerate(jobs)
    ]
    counts = stage.gather(tasks)
    if len(routes) > 1:
        stem.workspace.remove_files(stage.slot("ranges").name)

    delivered, first = Delivered([], []), 0
    for span, own in routes.items():
        files = range(first, first + len(own))
        delivered.parts.extend(lazy(read_table, stem, files, piece) for piece in range(len(span)))
        delivered.lengths.extend(np.sum(counts[files.start : files.stop], axis=0).tolist())
        first = files.stop
    return delivered


def _sent_to_ranges(
    stage: Stage, sources: Sequence[Delayed], n_destinations: int
) -> dict[range, Sequence[Delayed]]:
    """The first of two rounds. Return new sources, each with rows for one range only."""
    stem = stage.slot("ranges")
    edges = [*range(0, n_destinations, math.isqrt(n_destinations)), n_destinations]
    files = [stem.child(number) for number in range(len(sources))]
    counts = np.stack(stage.map(write_pieces, sources, files, edges=edges))
    most_rows = max(2 * int(counts.sum(axis=1).max()), 1)
    routes: dict[range, Sequence[Delayed]] = {}
    for piece, (start, stop) in enumerate(pairwise(edges)):
        # A new source reads adjacent files up to about `most_rows`, however uneven the ranges are.
        reader = (np.cumsum(counts[:, piece]) - counts[:, piece]) // most_rows
        cuts = [0, *(np.flatnonzero(np.diff(reader)) + 1).tolist(), len(sources)]
        routes[range(start, stop)] = [
            lazy(read_pieces, stem, range(*ends), piece) for ends in pairwise(cuts)
        ]
    return routes


def write_pieces(source: tuple[Ints, Table], slot: Slot, edges: Sequence[int]) -> Ints:
    """Save the rows bound for between each two `edges` as a piece. Return the pieces' lengths.

    The file starts with the pieces' offsets, so that a reader can fetch its own piece alone.
    """
    destinations, table = source
    if destinations.max(initial=-1) >= edges[-1]:
        raise ValueError(f"A row's destination is beyond the last, {edges[-1] - 1}.")
    # NumPy sorts 16-bit numbers in linear time. Dropped rows get 0, and so come first.
    piece_of_row = np.searchsorted(edges, destinations, "right").astype(np.uint16)
    order = np.argsort(piece_of_row, kind="stable")
    ends = np.cumsum(np.bincount(piece_of_row, minlength=len(edges)))
    pieces = [
        packing.dumps((destinations[rows], take(table, rows)))
        for rows in np.split(order, ends[:-1])[1:]
    ]
    offsets = np.cumsum([len(edges) * _OFFSET.itemsize, *map(len, pieces)], dtype=_OFFSET)
    with slot.writing() as file:
        for chunk in (offsets.tobytes(), *pieces):
            file.write(chunk)
    return np.diff(ends).astype(np.int32)


def read_pieces(stem: Slot, numbers: range, piece: int) -> tuple[Ints, Table]:
    """One piece from each of the files with these `numbers`, joined."""
    files, at = [stem.child(number) for number in numbers], piece * _OFFSET.itemsize
    with stem.reading():
        heads = read_ranges(files, [at] * len(files), [at + 2 * _OFFSET.itemsize] * len(files))
        starts, stops = np.frombuffer(b"".join(heads), _OFFSET).reshape(-1, 2).T.tolist()
        pieces = [pickle.loads(chunk) for chunk in read_ranges(files, starts, stops)]
    destinations, tables = zip(*pieces, strict=True)
    columns = [_joined(column) for column in zip(*tables, strict=True)]
    return np.concatenate(destinations), _like(tables[0], columns)


def read_table(stem: Slot, numbers: range, piece: int) -> Table:
    return read_pieces(stem, numbers, piece)[1]


def take(table: Any, rows: Any) -> Any:
    """Some rows of a `Table`."""

    def taken(column: Any) -> Any:
        return column.take(rows) if _is_arrow(column) else column[rows]

    return _like(table, [None if column is None else taken(column) for column in table])


def _joined(pieces: Sequence[Any]) -> Any:
    if sp.issparse(pieces[0]):
        return sp.vstack(pieces, format="csr")
    if _is_arrow(pieces[0]):
        import pyarrow as pa

        return pa.concat_arrays(pieces)
    return None if pieces[0] is None else np.concatenate(pieces)


def _is_arrow(column: Any) -> bool:
    return hasattr(column, "__arrow_c_array__")


def _like(table: Table, columns: list[Any]) -> Table:
    return getattr(type(table), "_make", tuple)(columns)


def spread(keys: Any, n_destinations: int) -> Ints:
    """Destinations that split the range of 64-bit keys evenly."""
    high_bits = keys >> np.uint64(32)
    return ((high_bits * np.uint64(n_destinations)) >> np.uint64(32)).astype(np.int64)
