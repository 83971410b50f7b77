"""The steps of a fit, from the documents to their named topics and their labels."""

from dataclasses import replace
from typing import Any

import numpy as np

from dskclust._describe import Census, Summary, add_censuses, census_of, copy_keys, scaled_to
from dskclust._methods import Assignment, Fit, Method
from dskclust._methods.known import Known
from dskclust._methods.model import renumbered
from dskclust._methods.stretches import fit_passages
from dskclust._methods.topics.finishing import numbered_by_size
from dskclust._numeric import tree
from dskclust._numeric.levels import Levels, by_size
from dskclust._numeric.matrix import Block, Floats, Ints
from dskclust._runtime import Slot, Stage
from dskclust._runtime.blocks import RowBlocks
from dskclust.io import Block as DocumentBlock
from dskclust.io import draw_documents
from dskclust.pipeline.editing.topics import Topics
from dskclust.pipeline.inputs.categories import Categories
from dskclust.pipeline.inputs.features import TextFeaturizer
from dskclust.pipeline.inputs.featurizing import TextOptions, fit_featurizer
from dskclust.pipeline.inputs.sources import Source
from dskclust.pipeline.labelling.history import History
from dskclust.pipeline.labelling.labeller import Labeller, StagedLabels, by_document, label
from dskclust.pipeline.labelling.labels import Labels
from dskclust.pipeline.labelling.passages import document_numbers, suggest_passages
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
    if text.embedder is not None and units.documents is not None:
        text.embedder.prepare(units.documents)
    teacher = Refit(like) if like else categories and Teaching.of(units, categories)
    sample = _sample_of(units, method, text, teacher.labelled_share if teacher else 0)
    featurizer, features = fit_featurizer(sample, units, method, text)
    method = featurizer.adapt(method)

    known = teacher.known(sample, featurizer) if teacher else None
    found = _find_topics(method, sample, features.rows, known)
    all_rows = features.rows if sample is units else features.all_rows
    pins = teacher.pins(found, units, featurizer, all_rows) if teacher else Pins()

    found = replace(found, parts=pins.apply_blocks(sample, features.with_coverage(found.parts)))
    if text.passages and sample is units and method.learns_from is not None:
        found, pins = _numbered_by_shares(units, found, pins)
    labels = label(sample, found.parts)
    summary = summarize_source(sample, featurizer, features, found.model, labels, text.keep_text)
    if sample is not units:
        assert isinstance(featurizer, TextFeaturizer)
        found, pins, labels, summary = _label_all(units, all_rows, featurizer, found, pins, summary)
        featurizer = featurizer.scaled_to(sum(block.length for block in units.blocks))
    summary = with_text_policy(summary, featurizer, text.keep_text)

    topics = Topics(summary, found.model.levels if found.model.has_tree else _tree(summary))
    topics, matches = teacher.named(topics, known, found) if teacher and known else (topics, None)
    labels = by_document(units, labels, topics.levels)

    suggest_passages(units)
    origin = Origin(source.name, source.columns, text.keep_text, cuts_passages=text.passages)
    origin = origin.after(source, summary)
    source.release()
    return Snapshot(
        TopicModel(featurizer, method, found.model, topics, origin, pins),
        Labels(labels, topics),
        History().with_batch(origin.marks[-1], source, labels),
        documents=source.documents,
        index=source.index,
        given_method=given_method,
        matches=matches,
    )


def _sample_of(units: Source, method: Method, text: TextOptions, labelled: float) -> Source:
    """What to learn from: all of the `units`, unless the method would leave out most anyway."""
    documents = units.documents
    if documents is None or method.learns_from is None or documents.vector_column is not None:
        return units
    # A vectorizer of the user's own has limits that are meant for the whole collection.
    if text.settings is not None:
        return units
    n_documents = (units.cut_from or documents).blocks().n_rows
    per_row = min(documents.blocks().n_rows / n_documents, _PASSAGES_PER_ROW)
    drawn = draw_documents(documents, round(method.learns_from * per_row), labelled)
    return units if drawn is None else replace(units, documents=drawn)


def _find_topics(method: Method, units: Source, rows: RowBlocks, known: Known | None) -> Fit:
    if units.cut_from is not None:
        return fit_passages(method, rows, document_numbers(units), known)
    return method.fit(rows) if known is None else method.fit_known(rows, known)


def _numbered_by_shares(passages: Source, found: Fit, pins: Pins) -> tuple[Fit, Pins]:
    """The method has numbered the topics by their passages, but their sizes count shares."""
    stage, n_leaves = Stage("assign_passages", "label the passages"), found.model.levels.n_leaves
    slots = stage.slots(len(found.parts))
    columns = found.parts, passages.blocks, slots
    census = stage.reduce(save_and_count, add_censuses, *columns, n_leaves=n_leaves)
    found, ids = _numbered(replace(found, parts=[slot.lazy() for slot in slots]), census)
    return found, pins.renumbered(ids)


def save_and_count(found: Assignment, block: DocumentBlock, slot: Slot, n_leaves: int) -> Census:
    slot.save(found)
    return census_of(found.leaves, n_leaves, block.load(["weight"]))


def _label_all(
    units: Source,
    rows: RowBlocks | None,
    featurizer: TextFeaturizer,
    found: Fit,
    pins: Pins,
    summary: Summary,
) -> tuple[Fit, Pins, StagedLabels, Summary]:
    """Label all `units` with a sample's topics, and renumber those by their true sizes."""
    stage, blocks, leaves = Stage("assign_all", "label all documents"), units.blocks, found.model
    cuts = None if units.cut_from is None else leaves
    labeller = Labeller(featurizer, leaves.for_workers(), pins=pins, cuts=cuts)
    slots, keys = stage.slots(len(blocks)), stage.slots(len(blocks), "keys")
    columns = blocks, [None] * len(blocks) if rows is None else rows.parts, slots, keys
    census = stage.reduce(
        assign_and_count, add_censuses, *columns, labeller=labeller, n_leaves=leaves.levels.n_leaves
    )
    found, ids = _numbered(found, census)
    labels = label(units, renumbered([slot.lazy() for slot in slots], ids))
    return found, pins.renumbered(ids), labels, scaled_to(summary, census, ids)


def assign_and_count(
    block: DocumentBlock,
    rows: Block | None,
    slot: Slot,
    keys: Slot,
    labeller: Labeller,
    n_leaves: int,
) -> Census:
    # This is the longest stage of a large fit, so a resumed run keeps the blocks that were done.
    if not slot.exists():
        documents = block.load(["text", "is_first"])
        made = labeller.featurizer.rows_and_coverage(documents) if rows is None else (rows, None)
        keys.save(copy_keys(made[0]))
        slot.save(labeller.assign_rows(documents, *made))
    table = block.load(["time", "group", "weight"])
    return census_of(slot.load().leaves, n_leaves, table, keys.load())


def _numbered(found: Fit, census: Census) -> tuple[Fit, Ints]:
    """Also give each leaf's new id. All stay, even one whose passages were all overruled."""
    leaves, ids = numbered_by_size(found.model, np.maximum(census.sizes, 1e-9))
    return replace(found, model=leaves, parts=renumbered(found.parts, ids)), ids


def _tree(summary: Summary) -> Levels:
    """A tree and ids in order of size, for the clusters of a method that gives neither."""
    sizes = summary.sizes
    linkage: Floats = np.empty((0, 4))
    if len(sizes):
        weights = np.maximum(sizes, 1)
        means = summary.centers.multiply(1 / weights[:, None]).tocsr()
        linkage = tree.agglomerate(means, weights, "ward")
    return Levels.above(linkage, by_size(np.arange(len(sizes)), sizes), sizes)
