"""The steps of an update: learn from the documents that are new, and label all of them."""

import logging
from dataclasses import replace
from functools import partial

from dskclust._describe import merge_summaries
from dskclust._methods import Fit
from dskclust._methods.stretches import stretches_of
from dskclust._parameters import option
from dskclust._runtime.blocks import RowBlocks
from dskclust.pipeline.changes import changes_between
from dskclust.pipeline.inputs.features import Features, Featurizer, TextFeaturizer
from dskclust.pipeline.inputs.sources import Source
from dskclust.pipeline.labelling.labeller import Reader, by_document, label
from dskclust.pipeline.labelling.labels import Labels
from dskclust.pipeline.labelling.passages import assign_rows, document_numbers
from dskclust.pipeline.labelling.pins import Pins
from dskclust.pipeline.labelling.unseen import unseen
from dskclust.pipeline.model import Origin, TopicModel, with_text_policy
from dskclust.pipeline.snapshot import Snapshot
from dskclust.pipeline.summarizing import summarize_source
from dskclust.pipeline.teaching import labelled_clusters

logger = logging.getLogger("dskclust")


def update(before: Snapshot, source: Source) -> Snapshot:
    """Learn from the documents that the history lacks, and label all of the source."""
    model, history, origin = before.model, before.history, before.model.origin
    if model.embedder is not None and source.documents is not None:
        model.embedder.prepare(source.documents)
    history.warn_of_gaps(model.topics.description.n_documents)
    new = unseen(model, history, source)
    if new is not None:
        model, read = _grown(model, new)
        model = replace(model, origin=origin.after(source, model.topics.summary))
        history = history.with_batch(model.origin.marks[-1], source, read)
        _warn_of_missing_columns(origin, source)
    elif source.digest != origin.digest:
        # Nothing was learnt, but the labels are now those of another input.
        model = replace(model, origin=origin.after(source, model.topics.summary))
    labels = Labels(read, model.topics) if new is source else model.assign(source)
    source.release()
    return replace(
        before,
        model=model,
        labels=labels,
        history=history,
        changes=changes_between(before.model.topics, model.topics),
        documents=source.documents,
        index=source.index,
    )


def _grown(model: TopicModel, source: Source) -> tuple[TopicModel, Reader]:
    """The model after it has learnt from all of the source, and the source's labels."""
    units, keep_text = model.units_of(source), model.origin.keep_text
    featurizer, features = model.featurizer.extended(units)
    if _has_no_terms(features, model.featurizer, featurizer):
        found = Fit(model.model, model.model.assign_blocks(features.rows))
    else:
        found = _updated(model, units, features.rows)
    leaves, labelled = found.model, labelled_clusters(model.topics, units)
    pins = model.pins | Pins.of(leaves, units, labelled, featurizer, features.rows)
    labels = label(units, pins.apply_blocks(units, features.with_coverage(found.parts)))
    added = summarize_source(
        units, featurizer, features, leaves, labels, keep_text, draws_map=False
    )
    summary = with_text_policy(merge_summaries(model.topics.summary, added), featurizer, keep_text)
    topics = model.topics.grown(summary, leaves.levels)
    grown = replace(model, featurizer=featurizer, leaves=leaves, topics=topics, pins=pins)
    return grown, by_document(units, labels, topics.levels)


def _updated(model: TopicModel, units: Source, rows: RowBlocks) -> Fit:
    learn = partial(model.method.update, model.model, keep_rows=model.origin.keep_text)
    if units.cut_from is None:
        return learn(rows)
    grown = learn(stretches_of(model.model, rows, document_numbers(units))).model
    return Fit(grown, assign_rows(grown, units, rows))


def _warn_of_missing_columns(origin: Origin, source: Source) -> None:
    for key, table in (("time_column", "trends"), ("group_column", "groups")):
        if (name := origin.columns.get(key)) and not source.columns.get(key):
            names = " or no column ".join(map(repr, [name] if isinstance(name, str) else name))
            logger.warning(
                "%s has no column %s, so the %s lack its documents. If the column has another "
                "name, give %s.",
                *(source.name, names, table, option(key)),
            )


def _has_no_terms(features: Features, before: Featurizer, after: Featurizer) -> bool:
    """Whether no document of an update has a term. Then each gets -1, and nothing is learnt."""
    if not (isinstance(before, TextFeaturizer) and isinstance(after, TextFeaturizer)):
        return False
    uses = (part.vectorizer.document_frequency.sum() for part in (before, after))
    return features.rows is features.counts and len(set(uses)) == 1
