"""The steps of a fit and of an update: make features, find topics, label, and describe."""

import logging
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from dskclust._describe import (
    Census,
    Summary,
    Tally,
    add_censuses,
    add_tallies,
    census_of,
    copy_keys,
    merge_summaries,
    scaled_to,
    tally_block,
)
from dskclust._describe.summarize import summarize
from dskclust._methods import Fit, Method, Model
from dskclust._methods.model import renumbered
from dskclust._methods.stretches import assign_passages, stretches_of
from dskclust._numeric import tree
from dskclust._numeric.levels import Levels, by_size
from dskclust._numeric.matrix import Block, Floats
from dskclust._parameters import option
from dskclust._runtime import Slot, Stage
from dskclust._runtime.blocks import RowBlocks
from dskclust.io import Block as DocumentBlock
from dskclust.io import draw_documents
from dskclust.pipeline.changes import changes_between
from dskclust.pipeline.inputs.categories import Categories
from dskclust.pipeline.inputs.features import Features, Featurizer, TextFeaturizer
from dskclust.pipeline.inputs.featurizing import TextOptions, fit_featurizer
from dskclust.pipeline.inputs.sources import Source
from dskclust.pipeline.labelling.history import History
from dskclust.pipeline.labelling.labeller import (
    Labeller,
    Reader,
    StagedLabels,
    label,
    label_by_passages,
    leaves_of,
)
from dskclust.pipeline.labelling.labels import Labels
from dskclust.pipeline.labelling.passages import (
    document_numbers,
    numbered_by,
    numbered_by_shares,
    suggest_passages,
)
from dskclust.pipeline.labelling.pins import Pins
from dskclust.pipeline.model import Origin, TopicModel, with_text_policy
from dskclust.pipeline.refitting.refit import Refit
from dskclust.pipeline.snapshot import Snapshot
from dskclust.pipeline.teaching import Teaching, pins_of_batch

logger = logging.getLogger("dskclust")
_PASSAGES_PER_ROW = 4
"""The method learns from stretches of several passages, so it can use a larger sample of those."""


def fit(
    source: Source,
    method: Method,
    text: TextOptions,
    given_method: Any,
    categories: Categories | None = None,
    like: TopicModel | None = None,
) -> Snapshot:
    """Find and describe the topics, from a sample if the source is large, and label all of it."""
    # To the method, a passage is a document.
    units = source.in_passages() if text.passages else source
    teaching = Teaching.of(units, categories) if like is None else Refit(old=like)
    teaching = replace(teaching, on_passages=text.passages)
    sample = _sample_of(source, units, method, text, teaching.labelled_share)
    teaching = teaching.learning_from(sample)
    featurizer, features = fit_featurizer(sample, method, text)
    method = featurizer.adapt(method)
    found = teaching.fit(method, sample, featurizer, features.rows)
    leaves = found.model
    pins = teaching.pins(found, units, featurizer, features.rows if sample is units else None)
    assigned = pins.apply_blocks(sample.documents, features.with_coverage(found.parts))
    if text.passages and sample is units and method.learns_from is not None:
        assert units.documents is not None
        leaves, pins, assigned = numbered_by_shares(units.documents, leaves, pins, assigned)
    labels = label(sample, assigned)
    summary = summarize_source(sample, featurizer, features, leaves, labels, text.keep_text)
    if sample is not units:
        assert isinstance(featurizer, TextFeaturizer)
        assert units.documents is not None
        cuts = leaves if text.passages else None
        labeller = Labeller(featurizer, leaves.for_workers(), pins=pins, cuts=cuts)
        leaves, pins, summary, labels = _extend_to_all(units, labeller, leaves, summary)
        featurizer = featurizer.scaled_to(units.documents.blocks().n_rows)
    summary = with_text_policy(summary, featurizer, text.keep_text)
    topics, matches = teaching.topics(summary, leaves, found, sample, features.rows)
    if not leaves.has_tree:
        topics = replace(topics, levels=_levels_over(summary))
    if text.passages:
        labels = label_by_passages(source, units, labels, topics.levels)
    else:
        suggest_passages(source.documents)
    origin = Origin(source.name, source.columns, text.keep_text, cuts_passages=text.passages)
    origin = origin.after(source, summary)
    source.release()
    return Snapshot(
        TopicModel(featurizer, method, leaves, topics, origin, pins),
        Labels(labels, topics),
        History().with_batch(origin.marks[-1], source, labels),
        documents=source.documents,
        index=source.index,
        given_method=given_method,
        matches=matches,
    )


def update(before: Snapshot, source: Source) -> Snapshot:
    """Learn from the documents that the history lacks, and label all of the source."""
    model, history, origin = before.model, before.history, before.model.origin
    if model.embedder is not None and source.documents is not None:
        model.embedder.prepare(source.documents)
    history.warn_of_gaps(model.topics.description.n_documents)
    contents = dict(zip(origin.marks, origin.contents, strict=True))
    unseen = history.unseen(source, contents, partial(model.assign, source))
    if unseen is not None:
        model, read = _grown(model, unseen)
        model = replace(model, origin=origin.after(source, model.topics.summary))
        history = history.with_batch(model.origin.marks[-1], source, read)
        _warn_of_missing_columns(origin, source)
    elif source.digest != origin.digest:
        # Nothing was learnt, but the labels are now those of another input.
        model = replace(model, origin=origin.after(source, model.topics.summary))
    labels = Labels(read, model.topics) if unseen is source else model.assign(source)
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
    cuts = model.origin.cuts_passages
    units = source.in_passages() if cuts else source
    featurizer, features = model.featurizer.extended(units)
    if _has_no_terms(features, model.featurizer, featurizer):
        found = Fit(model.model, model.model.assign_blocks(features.rows))
    else:
        found = _updated(model, units, features.rows)
    pins = model.pins | pins_of_batch(model.topics, found.model, units, features.rows)
    labels = label(units, pins.apply_blocks(units.documents, features.with_coverage(found.parts)))
    keep_text = model.origin.keep_text
    added = summarize_source(units, featurizer, features, found.model, labels, keep_text)
    summary = with_text_policy(merge_summaries(model.topics.summary, added), featurizer, keep_text)
    topics = model.topics.grown(summary, found.model.levels)
    if cuts:
        labels = label_by_passages(source, units, labels, topics.levels)
    return replace(
        model, featurizer=featurizer, leaves=found.model, topics=topics, pins=pins
    ), labels


def _updated(model: TopicModel, units: Source, rows: RowBlocks) -> Fit:
    learn = partial(model.method.update, model.model, keep_rows=model.origin.keep_text)
    if not model.origin.cuts_passages:
        return learn(rows)
    assert units.documents is not None
    grown = learn(stretches_of(model.model, rows, document_numbers(units.documents))).model
    return Fit(grown, assign_passages(grown, rows, document_numbers(units.documents)))


def _sample_of(
    whole: Source, source: Source, method: Method, text: TextOptions, labelled: float
) -> Source:
    """What to learn from: all of `source`, unless the method would leave out most of it anyway.

    `source` is the `whole` input, or its passages.
    """
    documents = source.documents
    if documents is None or method.learns_from is None or documents.vector_column is not None:
        return source
    # A vectorizer of the user's own has limits that are meant for the whole collection.
    if text.settings is not None or text.embedder is not None:
        return source
    assert whole.documents is not None
    per_row = min(documents.blocks().n_rows / whole.documents.blocks().n_rows, _PASSAGES_PER_ROW)
    drawn = draw_documents(documents, round(method.learns_from * per_row), labelled)
    return source if drawn is None else replace(source, documents=drawn)


def _extend_to_all(
    source: Source, labeller: Labeller, leaves: Model, summary: Summary
) -> tuple[Model, Pins, Summary, StagedLabels]:
    """Label the source with a sample's topics, and renumber those by their true sizes."""
    assert source.documents is not None
    stage, blocks = Stage("assign_all", "label all documents"), source.documents.blocks().slots
    slots, pins = stage.slots(len(blocks)), labeller.pins
    common = {"labeller": labeller, "n_leaves": leaves.levels.n_leaves}
    keys = stage.slots(len(blocks), "keys")
    census = stage.reduce(assign_and_count, add_censuses, blocks, slots, keys, **common)
    leaves, new_ids = numbered_by(census, leaves)
    labels = label(source, renumbered([slot.lazy() for slot in slots], new_ids))
    return leaves, pins.renumbered(new_ids), scaled_to(summary, census, new_ids), labels


def assign_and_count(
    block: DocumentBlock, slot: Slot, keys: Slot, labeller: Labeller, n_leaves: int
) -> Census:
    # This is the longest stage of a large fit, so a resumed run keeps the blocks that were done.
    if not slot.exists():
        watched = replace(labeller, on_rows=lambda rows: keys.save(copy_keys(rows)))
        slot.save(watched.assign(block.load(["text", "is_first"])))
    table = block.load(["time", "group", "weight"])
    return census_of(slot.load().leaves, n_leaves, table, keys.load())


def summarize_source(
    source: Source,
    featurizer: Featurizer,
    features: Features,
    leaves: Model,
    labels: StagedLabels,
    keep_text: bool,
) -> Summary:
    counts = features.counts
    documents = None if source.documents is None else source.documents.blocks()
    tables: list[Any] = [None] * len(labels.slots)
    if documents is not None:
        tables = [block.lazy(["length", "time", "group", "weight"]) for block in documents.slots]
    columns = counts.parts, [slot.lazy() for slot in labels.slots], tables, counts.offsets
    stage = Stage("tally", "count the topics")
    tally = stage.reduce(tally_labels, add_tallies, *columns, n_leaves=leaves.levels.n_leaves)
    words = featurizer.words
    return summarize(tally, counts, documents=documents, words=words, keep_text=keep_text)


def tally_labels(
    counts: Block, labels: pa.Table, documents: pa.Table | None, offset: int, n_leaves: int
) -> Tally:
    assignment = leaves_of(labels), labels["confidence"].to_numpy()
    return tally_block(counts, assignment, offset, n_leaves, documents)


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


def _levels_over(summary: Summary) -> Levels:
    """A tree and ids in order of size, for the clusters of a method that gives neither."""
    sizes = summary.sizes
    linkage: Floats = np.empty((0, 4))
    if len(sizes):
        weights = np.maximum(sizes, 1)
        means = summary.centers.multiply(1 / weights[:, None]).tocsr()
        linkage = tree.agglomerate(means, weights, "ward")
    return Levels.above(linkage, by_size(np.arange(len(sizes)), sizes), sizes)
