"""The steps of a fit: make features, find topics, label, and describe."""

from dataclasses import replace
from typing import Any

import numpy as np

from dskclust._describe import (
    Census,
    Summary,
    add_censuses,
    census_of,
    copy_keys,
    scaled_to,
)
from dskclust._methods import Method, Model
from dskclust._methods.model import renumbered
from dskclust._numeric import tree
from dskclust._numeric.levels import Levels, by_size
from dskclust._numeric.matrix import Floats
from dskclust._runtime import Slot, Stage
from dskclust.io import Block as DocumentBlock
from dskclust.io import draw_documents
from dskclust.pipeline.inputs.categories import Categories
from dskclust.pipeline.inputs.features import TextFeaturizer
from dskclust.pipeline.inputs.featurizing import TextOptions, fit_featurizer
from dskclust.pipeline.inputs.sources import Source
from dskclust.pipeline.labelling.history import History
from dskclust.pipeline.labelling.labeller import (
    Labeller,
    StagedLabels,
    label,
    label_by_passages,
)
from dskclust.pipeline.labelling.labels import Labels
from dskclust.pipeline.labelling.passages import (
    numbered_by,
    numbered_by_shares,
    suggest_passages,
)
from dskclust.pipeline.labelling.pins import Pins
from dskclust.pipeline.model import Origin, TopicModel, with_text_policy
from dskclust.pipeline.refitting.refit import Refit
from dskclust.pipeline.snapshot import Snapshot
from dskclust.pipeline.summarizing import summarize_source
from dskclust.pipeline.teaching import Teaching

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


def _levels_over(summary: Summary) -> Levels:
    """A tree and ids in order of size, for the clusters of a method that gives neither."""
    sizes = summary.sizes
    linkage: Floats = np.empty((0, 4))
    if len(sizes):
        weights = np.maximum(sizes, 1)
        means = summary.centers.multiply(1 / weights[:, None]).tocsr()
        linkage = tree.agglomerate(means, weights, "ward")
    return Levels.above(linkage, by_size(np.arange(len(sizes)), sizes), sizes)
