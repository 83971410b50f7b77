"""From labelled documents to the summary that their topics are described by."""

from typing import Any

import pyarrow as pa

from dskclust._describe import Summary, Tally, add_tallies, tally_block
from dskclust._describe.summarize import summarize
from dskclust._methods import Model
from dskclust._numeric.matrix import Block
from dskclust._runtime import Stage
from dskclust.pipeline.inputs.features import Features, Featurizer
from dskclust.pipeline.inputs.sources import Source
from dskclust.pipeline.labelling.labeller import StagedLabels, leaves_of


def summarize_source(
    source: Source,
    featurizer: Featurizer,
    features: Features,
    leaves: Model,
    labels: StagedLabels,
    keep_text: bool,
    draws_map: bool = True,
) -> Summary:
    counts = features.counts
    documents = None if source.documents is None else source.documents.blocks()
    tables: list[Any] = [None] * len(labels.slots)
    if documents is not None:
        tables = [block.lazy(["length", "time", "group", "weight"]) for block in documents.slots]
    columns = counts.parts, [slot.lazy() for slot in labels.slots], tables, counts.offsets
    stage = Stage("tally", "count the topics")
    tally = stage.reduce(tally_labels, add_tallies, *columns, n_leaves=leaves.levels.n_leaves)
    return summarize(
        tally,
        counts,
        documents=documents,
        words=featurizer.words,
        keep_text=keep_text,
        draws_map=draws_map,
    )


def tally_labels(
    counts: Block, labels: pa.Table, documents: pa.Table | None, offset: int, n_leaves: int
) -> Tally:
    assignment = leaves_of(labels), labels["confidence"].to_numpy()
    return tally_block(counts, assignment, offset, n_leaves, documents)
