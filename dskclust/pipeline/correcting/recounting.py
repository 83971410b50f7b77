"""Correcting the summary of several batches, of which only the latest is at hand."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from dskclust._describe import (
    Census,
    Repeats,
    Summary,
    add_censuses,
    census_of,
    copy_keys,
    scaled_to,
)
from dskclust._numeric.matrix import Ints
from dskclust._runtime import Stage
from dskclust._runtime.blocks import RowBlocks
from dskclust.io import Documents
from dskclust.pipeline.correcting.latest import rows_at
from dskclust.pipeline.labelling.history import Batch, History
from dskclust.pipeline.labelling.labeller import Reader, StagedLabels, leaves_of
from dskclust.pipeline.labelling.lookup import COUNTED, REPEATED, Rows, look_up
from dskclust.pipeline.snapshot import Snapshot


def recounted(
    before: Snapshot, documents: Documents, labels: StagedLabels, counts: RowBlocks
) -> tuple[Summary, History]:
    """The summary and the history, once the latest input has the new `labels`."""
    summary = before.model.topics.summary
    rows = look_up(before.model, before.history, documents, is_staged=True)
    # A row that the history lacks was counted under its latest label.
    latest = np.concatenate(list(before.require_labels().ids_at("subtopic")))
    old = np.where(rows["state"] == COUNTED, rows["subtopic"], latest)
    new = pa.concat_tables(table.select(["subtopic", "confidence"]) for table in labels())
    moved = np.flatnonzero((leaves_of(new) != old) & (rows["state"] != REPEATED))
    # An update need not have had the fit's times or groups, which then lack its documents.
    names = [name for name, own in (("time", summary.timeline), ("group", summary.groups)) if own]
    dated = rows_at((block.load(["length", *names]) for block in documents.blocks().slots), moved)
    keys = np.concatenate(Stage("copy_keys", "count the topics").map(copy_keys, counts.parts))
    summary = _with_moves(summary, old[moved], leaves_of(new)[moved], dated, keys[moved])
    summary = _without_excerpts(summary, rows_at(labels(), moved)["id"], old[moved])
    return summary, _relabelled(before.history, rows, new)


def _with_moves(summary: Summary, old: Ints, new: Ints, dated: pa.Table, keys: Ints) -> Summary:
    """Count some documents in `new` leaves, not in `old`. A leaf's terms keep their shares."""
    n_leaves, repeats = len(summary.sizes), summary.repeats
    whole = Census(summary.sizes, summary.n_noise, summary.timeline, summary.groups)
    gone, come = census_of(old, n_leaves, dated), census_of(new, n_leaves, dated)
    census = add_censuses(whole, come, _negated(gone))
    if repeats:
        repeats = repeats - Repeats.of(keys, old, n_leaves) + Repeats.of(keys, new, n_leaves)
    census = replace(
        census, sizes=census.sizes.clip(0), n_noise=max(census.n_noise, 0), repeats=repeats
    )
    return scaled_to(summary, census, np.arange(n_leaves, dtype=np.int32))


def _relabelled(history: History, rows: Rows, new: pa.Table) -> History:
    """The history with the `new` labels for the documents that the `rows` stand for."""
    counted = np.flatnonzero(rows["state"] == COUNTED)
    counted = counted[np.argsort(rows["place"][counted])]
    new, places, firsts = new.take(counted), np.array(rows["place"][counted]), history.first_rows()
    return History(
        {
            mark: Batch(partial(_replaced, batch.read, places - firsts[batch], new), batch.has_ids)
            for mark, batch in history.batches.items()
        }
    )


def _replaced(read: Reader, places: Ints, new: pa.Table) -> Iterator[pa.Table]:
    """Put the rows of `new` at the sorted `places`, some of which lie in other batches."""
    start = 0
    for table in read():
        first, last = np.searchsorted(places, [start, start + len(table)])
        for name in new.column_names:
            values = table[name].to_numpy().copy()
            values[places[first:last] - start] = new[name][first:last].to_numpy()
            table = table.set_column(table.column_names.index(name), name, pa.array(values))
        start += len(table)
        yield table


def _negated(census: Census) -> Census:
    def negated(counted: Any) -> Any:
        return counted and replace(counted, counts=-counted.counts)

    return Census(-census.sizes, -census.n_noise, negated(census.timeline), negated(census.groups))


def _without_excerpts(summary: Summary, ids: pa.ChunkedArray, old: Ints) -> Summary:
    """A document that has left a leaf must not stay on as its example."""
    left = set(zip(map(str, ids.to_pylist()), old.tolist(), strict=True))
    pairs = zip(summary.excerpts.documents["id"], summary.excerpts.leaves.tolist(), strict=True)
    kept = np.flatnonzero([pair not in left for pair in pairs])
    return replace(summary, excerpts=summary.excerpts.take(kept))
