"""Searching and reading within documents, for a model that cuts them into passages."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from dskclust._describe.rows import ranks_by
from dskclust._numeric.matrix import Floats, Ints
from dskclust.io import passage_table, strings
from dskclust.pipeline.editing.topics import Topics
from dskclust.pipeline.labelling.counted import LabelledInput
from dskclust.pipeline.labelling.labels import Labels
from dskclust.pipeline.labelling.mixes import Mixes, document_rows
from dskclust.text.passages import cut_passages


def with_best_passages(documents: pa.Table, score: Callable[[pa.Table], Floats]) -> pa.Table:
    """Add each document's best `passage`, with its `start` and its `score`."""
    passages = passage_table(documents, cut_passages)
    scores = score(passages)
    best = np.flatnonzero(ranks_by(document_rows(passages), -scores) == 0)
    return (
        documents.append_column("passage", passages["text"].take(best))
        .append_column("start", passages["start"].take(best))
        .append_column("score", pa.array(scores[best]))
    )


def labels_at(found: pa.Table, starts: Ints, topics: Topics) -> pa.Table:
    """From the labels of documents, those of the passage that holds each one's `starts`."""
    mixes = Mixes.of(found)
    is_later = mixes.starts > starts[mixes.rows]
    is_held = ranks_by(mixes.rows, is_later, -mixes.starts) == 0
    return _labels(found["id"], _where(mixes, is_held), topics)


def stretches_on(
    source: LabelledInput, level: str, number: int
) -> Iterator[tuple[pa.Array, pa.Table]]:
    """The texts and the labels of the stretches on one topic, a block of documents at a time."""
    topics = source.model.topics
    levels = topics.levels
    if level == "subtopic":
        # A stretch of a whole cluster would hide the subtopics that have less of its text.
        levels = replace(levels, clusters=levels.groups(level))
    for _, table, found in source.stream(drop_repeats=True):
        stretches = Mixes.of(found).stretches(levels)
        own = _where(stretches, topics.levels.labels(stretches.leaves, level) == number)
        texts = table["text"].to_pylist()
        spans = zip(own.rows.tolist(), own.starts.tolist(), own.ends.tolist(), strict=True)
        pieces = strings([(texts[row] or "")[start:end] for row, start, end in spans])
        yield pieces, _labels(found["id"], own, topics)


def _where(mixes: Mixes, is_kept: np.ndarray) -> Mixes:
    return Mixes(*(column[is_kept] for column in mixes))


def _labels(ids: pa.ChunkedArray, mixes: Mixes, topics: Topics) -> pa.Table:
    """A row for each passage: its document's id, its `start` and `end`, and its topic."""
    leaves = {"id": ids.take(mixes.rows), "subtopic": mixes.leaves, "confidence": mixes.confidence}
    labels = pa.concat_tables(Labels.held(pa.table(leaves), topics).batches())
    labels = labels.add_column(1, "start", pa.array(mixes.starts))
    return labels.add_column(2, "end", pa.array(mixes.ends))
