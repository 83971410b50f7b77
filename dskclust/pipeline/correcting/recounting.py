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
from dskclust.pipeline.labelling.history import Batch, History
from dskclust.pipeline.labelling.labeller import Reader, StagedLabels, leaves_of
from dskclust.pipeline.labelling.lookup import COUNTED, REPEATED, Rows, look_up
from dskclust.pipeline.model import TopicModel
from dskclust.pipeline.snapshot import Snapshot


def recounted(
    before: Snapshot,
    model: TopicModel,
    documents: Documents,
    labels: StagedLabels,
    counts: RowBlocks,
) -> tuple[Summary, History]:
    """Move the counts of the documents whose leaves changed. A leaf's terms keep their shares."""
    summary, n_leaves = model.topics.summary, model.topics.levels.n_leaves
    rows = look_up(before.model, before.history, documents, is_staged=True)
    # A row that the history lacks was counted under its latest label.
    latest = np.concatenate(list(before.require_labels().ids_at("subtopic")))
    old = np.where(rows["state"] == COUNTED, rows["subtopic"], latest)
    blocks, parts = documents.blocks(), []
    keys = Stage("copy_keys", "count the topics").map(copy_keys, counts.parts)
    for block, start, new, own in zip(blocks.slots, blocks.offsets, labels(), keys, strict=True):
        span, dated = slice(start, start + len(new)), block.load(["time", "group"])
        new = new.append_column("old", pa.array(old[span])).append_column("key", pa.array(own))
        for name in dated.column_names:
            new = new.append_column(name, dated[name])
        has_moved = (leaves_of(new) != old[span]) & (rows["state"][span] != REPEATED)
        parts.append(new.take(np.flatnonzero(has_moved)))
    moved, history = pa.concat_tables(parts), _relabelled(before.history, rows, labels)
    counted = moved["old"].to_numpy()
    repeats = summary.repeats and _with_moved(summary.repeats, moved)
    # An update need not have had the fit's times or groups, which then lack its documents.
    moved = moved.select(["subtopic", *_counted_columns(moved, summary)])
    whole = Census(summary.sizes, summary.n_noise, summary.timeline, summary.groups)
    gone, come = census_of(counted, n_leaves, moved), census_of(leaves_of(moved), n_leaves, moved)
    census = add_censuses(whole, come, _negated(gone))
    census = replace(
        census, sizes=census.sizes.clip(0), n_noise=max(census.n_noise, 0), repeats=repeats
    )
    summary = scaled_to(summary, census, np.arange(n_leaves, dtype=np.int32))
    return _without_excerpts(summary, pa.concat_tables(parts)), history


def _with_moved(repeats: Repeats, moved: pa.Table) -> Repeats:
    keys, n_leaves = moved["key"].to_numpy(), len(repeats.totals)
    gone = Repeats.of(keys, moved["old"].to_numpy(), n_leaves)
    return repeats - gone + Repeats.of(keys, leaves_of(moved), n_leaves)


def _counted_columns(moved: pa.Table, summary: Summary) -> list[str]:
    counts = {"time": summary.timeline, "group": summary.groups}
    return [name for name, own in counts.items() if own and name in moved.column_names]


def _relabelled(history: History, rows: Rows, labels: Reader) -> History:
    """The history with new `labels` for the documents that the `rows` stand for."""
    counted = np.flatnonzero(rows["state"] == COUNTED)
    counted = counted[np.argsort(rows["place"][counted])]
    new = pa.concat_tables(table.select(["subtopic", "confidence"]) for table in labels())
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


def _without_excerpts(summary: Summary, moved: pa.Table) -> Summary:
    """A document that has left a leaf must not stay on as its example."""
    left = set(zip(map(str, moved["id"].to_pylist()), moved["old"].to_pylist(), strict=True))
    pairs = zip(summary.excerpts.documents["id"], summary.excerpts.leaves.tolist(), strict=True)
    kept = np.flatnonzero([pair not in left for pair in pairs])
    return replace(summary, excerpts=summary.excerpts.take(kept))
