"""The steps of a correction: pin the documents, teach the model, label and describe again."""

import logging
from dataclasses import replace

import numpy as np
from dask.delayed import Delayed

from dskclust._numeric.matrix import NOISE, Ints
from dskclust._runtime import constant, lazy
from dskclust._runtime.blocks import RowBlocks
from dskclust.io import Documents
from dskclust.pipeline.correcting.recounting import recounted
from dskclust.pipeline.inputs.sources import Source
from dskclust.pipeline.labelling.history import History
from dskclust.pipeline.labelling.labeller import label
from dskclust.pipeline.labelling.labels import Labels
from dskclust.pipeline.labelling.pins import Pins
from dskclust.pipeline.model import with_text_policy
from dskclust.pipeline.snapshot import Snapshot
from dskclust.pipeline.summarizing import summarize_source

logger = logging.getLogger("dskclust")


def correct(before: Snapshot, documents: Documents, corrected: dict[int, int]) -> Snapshot:
    """`documents` are the latest input, and `corrected` has the clusters of some of its rows."""
    model, source = before.model, Source(documents.name, documents)
    features, origin = model.features_of(source), model.origin
    wanted = _by_block(corrected, features.rows)
    pins = model.pins | Pins.of(model.model, source, wanted, model.featurizer, features.rows)
    if pins.token == model.pins.token:
        logger.info("The model has these corrections already, so nothing moved.")
        return before
    taught = model.method.teach(model.model, features.rows, pins.clusters_of(source, model.model))
    assigned = features.with_coverage(taught.assign_blocks(features.rows))
    read = label(source, pins.apply_blocks(source, assigned))
    model = replace(model, leaves=taught, pins=pins)
    if len(origin.marks) == 1:
        summary = summarize_source(
            source, model.featurizer, features, taught, read, origin.keep_text
        )
        history = History().with_batch(origin.marks[0], source, read)
    else:
        summary, history = recounted(before, model, documents, read, features.counts)
    summary = with_text_policy(summary, model.featurizer, origin.keep_text)
    topics = model.topics.grown(summary, model.topics.levels)
    labels = Labels(read, topics)
    _report_moves(before.require_labels(), labels, list(corrected))
    source.release()
    model = replace(model, topics=topics)
    return replace(before, model=model, labels=labels, history=history, changes=None)


def _by_block(corrected: dict[int, int], blocks: RowBlocks) -> list[Delayed]:
    pairs = np.array(sorted(corrected.items()))
    parts = np.split(pairs, np.searchsorted(pairs[:, 0], blocks.offsets[1:]))
    columns = zip(parts, blocks.offsets, blocks.lengths, strict=True)
    return [lazy(wanted_clusters, constant(own), start, n) for own, start, n in columns]


def wanted_clusters(pairs: Ints, start: int, n_rows: int) -> Ints:
    clusters = np.full(n_rows, NOISE, np.int32)
    clusters[pairs[:, 0] - start] = pairs[:, 1]
    return clusters


def _report_moves(old: Labels, new: Labels, rows: list[int]) -> None:
    before, after = (np.concatenate(list(each.ids_at("cluster"))) for each in (old, new))
    has_moved = before != after
    n_changed = has_moved[rows].sum()
    logger.info(
        "Corrected: %s, of which %s changed cluster. Other documents that moved: %s.",
        *(f"{n:,}" for n in (len(rows), n_changed, has_moved.sum() - n_changed)),
    )
