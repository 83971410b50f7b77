"""The steps of a correction: pin the documents, teach the model, label and describe again."""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd

from dskclust._numeric.matrix import NOISE, Ints
from dskclust._runtime import Stage, lazy
from dskclust.io import Documents
from dskclust.pipeline.correcting.latest import check_is_latest, label_ids
from dskclust.pipeline.correcting.recounting import recounted
from dskclust.pipeline.correcting.sheet import Correction, corrected_rows
from dskclust.pipeline.inputs.sources import Source
from dskclust.pipeline.labelling.history import History
from dskclust.pipeline.labelling.labeller import label
from dskclust.pipeline.labelling.labels import Labels
from dskclust.pipeline.labelling.pins import Pins
from dskclust.pipeline.model import with_text_policy
from dskclust.pipeline.snapshot import Snapshot
from dskclust.pipeline.summarizing import summarize_source

logger = logging.getLogger("dskclust")


def correct(before: Snapshot, documents: Documents, corrections: list[Correction]) -> Snapshot:
    """`documents` must be the input of the latest fit or update."""
    check_is_latest(before, documents)
    corrected = corrected_rows(corrections, documents, label_ids(before.require_labels()))
    model, source = before.model, Source(documents.name, documents)
    features, origin = model.features_of(source), model.origin
    shared = Stage("corrections").share(pd.Series(corrected))
    spans = zip(features.rows.offsets, features.rows.lengths, strict=True)
    wanted = [lazy(wanted_clusters, shared, *span) for span in spans]
    pins = model.pins | Pins.of(model.model, source, wanted, model.featurizer, features.rows)
    if pins.token == model.pins.token:
        logger.info("The model has these corrections already, so nothing moved.")
        return before
    taught = model.method.teach(model.model, features.rows, pins.clusters_of(source, model.model))
    assigned = features.with_coverage(taught.assign_blocks(features.rows))
    read = label(source, pins.apply_blocks(source, assigned))
    model = replace(model, leaves=taught, pins=pins)
    # Format 1 did not mark its updates, which only the number of documents shows.
    if len(origin.marks) == 1 and features.rows.n_rows == model.topics.description.n_documents:
        summary = summarize_source(
            source, model.featurizer, features, taught, read, origin.keep_text
        )
        history = History().with_batch(origin.marks[0], source, read)
    else:
        summary, history = recounted(before, documents, read, features.counts)
    summary = with_text_policy(summary, model.featurizer, origin.keep_text)
    topics = model.topics.grown(summary, model.topics.levels)
    labels = Labels(read, topics)
    _report_moves(before.require_labels(), labels, list(corrected))
    source.release()
    model = replace(model, topics=topics)
    return replace(before, model=model, labels=labels, history=history, changes=None)


def wanted_clusters(corrected: pd.Series, start: int, n_rows: int) -> Ints:
    """The corrected cluster of each row of a block, or -1."""
    return corrected.reindex(range(start, start + n_rows), fill_value=NOISE).to_numpy(np.int32)


def _report_moves(old: Labels, new: Labels, rows: list[int]) -> None:
    before, after = (np.concatenate(list(each.ids_at("cluster"))) for each in (old, new))
    has_moved = before != after
    n_changed = has_moved[rows].sum()
    logger.info(
        "Corrected: %s, of which %s changed cluster. Other documents that moved: %s.",
        *(f"{n:,}" for n in (len(rows), n_changed, has_moved.sum() - n_changed)),
    )
