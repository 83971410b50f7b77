"""Picking the drawn rows out of the user's files, and staging them in pieces, by shard."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dskclust._numeric.matrix import Ints
from dskclust._runtime import Slot, Stage
from dskclust._runtime.slot import read_ranges
from dskclust.io import Documents, RowPart
from dskclust.pipeline.editing.topics import Topics
from dskclust.pipeline.sampling.cutoffs import Lots, is_drawn
from dskclust.pipeline.sampling.request import Request
from dskclust.pipeline.writing.export import topic_names, with_columns, with_topics
from dskclust.pipeline.writing.tables import row_groups

Pieces = NDArray[np.void]
"""A record for each run of rows of one shard: its bytes in the staged file of a part."""

_PIECE = np.dtype([("shard", "i4"), ("part", "i4"), ("start", "i8"), ("stop", "i8")])


@dataclass(frozen=True, eq=False)
class Draw:
    """All that a worker needs to tell the drawn rows. `edges` bound the blocks' rows."""

    candidates: Sequence[Slot]
    edges: Ints
    cutoffs: Lots
    topics: Topics
    request: Request

    def beside(self, part: RowPart, start: int) -> Iterator[tuple[pa.Table, pa.Table]]:
        """The drawn rows of a part that begins at row `start`, each table with its records."""
        load = lru_cache(maxsize=1)(lambda block: self.candidates[block].load())
        for own in filter(len, part.read()):
            stop = start + len(own)
            first, last = np.searchsorted(self.edges, [start, stop - 1], "right") - 1
            records = pa.concat_tables(map(load, range(first, last + 1)))
            records = records.slice(start - self.edges[first], len(own))
            if len(drawn := np.flatnonzero(is_drawn(records, self.cutoffs))):
                yield own.take(drawn), records.take(drawn)
            start = stop


def stage_pieces(documents: Documents, draw: Draw) -> tuple[Slot, Pieces, Ints]:
    """Return the slot whose children hold the pieces, those, and each leaf's held-out rows."""
    parts = documents.row_parts()
    starts = np.cumsum([0, *(part.n_rows for part in parts[:-1])]).tolist()
    stage = Stage("pick", "pick the rows")
    home = stage.slot("pieces")
    pieces, n_held_out = stage.map_reduce(
        save_pieces, np.add, parts, starts, range(len(parts)), home=home, draw=draw
    )
    return home, np.concatenate(pieces), n_held_out


def save_pieces(
    part: RowPart, start: int, number: int, home: Slot, draw: Draw
) -> tuple[Pieces, Ints]:
    """Write the drawn rows of a part to one file, so that many shards need no more files."""
    request, names = draw.request, topic_names(draw.topics)
    pieces, n_held_out = [], np.zeros(len(draw.cutoffs), np.int64)

    def tables() -> Iterator[pa.Table]:
        """The rows as they are written, behind a first column that gives their shard."""
        for own, records in draw.beside(part, start):
            table = with_topics(own, records, names, draw.topics)
            if request.holdout is not None:
                is_held_out = records["is_held_out"].to_numpy()
                np.add.at(n_held_out, records["subtopic"].to_numpy()[is_held_out], 1)
                splits = pa.array(np.where(is_held_out, "holdout", "train"))
                table = with_columns(table, {"split": splits})
            shards = records[request.shard_by] if request.shard_by else pa.repeat(0, len(table))
            yield table.add_column(0, "", shards)

    with home.child(number).writing() as file:
        for table in row_groups(tables()):
            shards, rows = table.column(0).to_pandas(), table.remove_column(0).combine_chunks()
            for shard, places in shards.groupby(shards).indices.items():
                begin, packed = file.tell(), pa.BufferOutputStream()
                # Arrow makes many small writes, which are slow on a Python file.
                with pa.ipc.new_stream(packed, rows.schema) as writer:
                    writer.write_table(rows.take(places))
                file.write(packed.getvalue())
                pieces.append((shard, number, begin, file.tell()))
    return np.array(pieces, _PIECE), n_held_out


def read_pieces(home: Slot, pieces: Pieces) -> Iterator[pa.Table]:
    for _, part, start, stop in pieces.tolist():
        with home.reading():
            (data,) = read_ranges([home.child(part)], [start], [stop])
        yield pa.ipc.open_stream(data).read_all()
