"""Correcting the summary of several batches, of which only the latest is at hand."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from dskclust._describe import Census, Summary, add_censuses, census_of, scaled_to
from dskclust._numeric.matrix import Ints
from dskclust.io import Documents
from dskclust.pipeline.labelling.history import History, row_keys
from dskclust.pipeline.labelling.labeller import Reader, StagedLabels, leaves_of
from dskclust.pipeline.model import TopicModel
from dskclust.pipeline.snapshot import Snapshot


def recounted(
    before: Snapshot, model: TopicModel, documents: Documents, labels: StagedLabels
) -> tuple[Summary, History]:
    """Move the counts of the documents whose leaves changed. A leaf's terms keep their shares."""
    summary, n_leaves = model.topics.summary, model.topics.levels.n_leaves
    old = np.concatenate(list(before.require_labels().ids_at("subtopic")))
    blocks, parts = documents.blocks(), []
    for block, start, new in zip(blocks.slots, blocks.offsets, labels(), strict=True):
        new = new.append_column("old", pa.array(old[start : start + len(new)]))
        dated = block.load(["time", "group"])
        for name in dated.column_names:
            new = new.append_column(name, dated[name])
        parts.append(new.take(np.flatnonzero(leaves_of(new) != new["old"].to_numpy())))
    moved, history = pa.concat_tables(parts), before.history
    counted = moved["old"].to_numpy()
    if "checksum" in moved.column_names:
        moved, counted, history = _as_counted(moved, history)
    # An update need not have had the fit's times or groups, which then lack its documents.
    moved = moved.select(["subtopic", *_counted_columns(moved, summary)])
    whole = Census(summary.sizes, summary.n_noise, summary.timeline, summary.groups)
    gone, come = census_of(counted, n_leaves, moved), census_of(leaves_of(moved), n_leaves, moved)
    census = add_censuses(whole, come, _negated(gone))
    census = replace(census, sizes=census.sizes.clip(0), n_noise=max(census.n_noise, 0))
    summary = scaled_to(summary, census, np.arange(n_leaves, dtype=np.int32))
    return _without_excerpts(summary, pa.concat_tables(parts)), history


def _counted_columns(moved: pa.Table, summary: Summary) -> list[str]:
    counts = {"time": summary.timeline, "group": summary.groups}
    return [name for name, own in counts.items() if own and name in moved.column_names]


def _as_counted(moved: pa.Table, history: History) -> tuple[pa.Table, Ints, History]:
    """Each document once, the leaf that it was counted in, and the history with its new leaf."""
    rows = {key: row for row, key in enumerate(row_keys(moved))}
    counted, leaves = moved["old"].to_numpy().copy(), leaves_of(moved)
    new, batches = {key: int(leaves[row]) for key, row in rows.items()}, dict(history.batches)
    for mark, read in history.batches.items():
        for table in read():
            if "checksum" not in table.column_names:
                break
            for key, leaf in zip(row_keys(table), leaves_of(table).tolist(), strict=True):
                if key in rows:
                    counted[rows[key]], batches[mark] = leaf, partial(_relabelled, read, new)
    once = np.array(list(rows.values()), np.int64)
    return moved.take(once), counted[once], History(batches)


def _relabelled(read: Reader, leaves: dict[str, int]) -> Iterator[pa.Table]:
    for table in read():
        new = list(map(leaves.get, row_keys(table), leaves_of(table).tolist()))
        place = table.column_names.index("subtopic")
        yield table.set_column(place, "subtopic", pa.array(new, pa.int32()))


def _negated(census: Census) -> Census:
    def negated(counted: Any) -> Any:
        return counted and replace(counted, counts=-counted.counts)

    return Census(-census.sizes, -census.n_noise, negated(census.timeline), negated(census.groups))


def _without_excerpts(summary: Summary, moved: pa.Table) -> Summary:
    """A document that has left a leaf must not stay on as its example."""
    left = set(zip(map(str, moved["id"].to_pylist()), moved["old"].to_pylist(), strict=True))
    pairs = zip(summary.excerpts.ids, summary.excerpts.leaves.tolist(), strict=True)
    kept = np.flatnonzero([pair not in left for pair in pairs])
    return replace(summary, excerpts=summary.excerpts.take(kept))
