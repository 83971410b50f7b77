"""Labelling all of a large collection, while topics are learned and described from a sample.

A block is counted, assigned and added to the census in one call.
"""

from collections.abc import Callable
from dataclasses import replace

import pyarrow as pa

from dskclust._describe import Census, Summary, add_censuses, census_of, scaled_to
from dskclust._methods import Fit, Method, Model
from dskclust._methods.model import Assigner
from dskclust._runtime import Slot, Stage
from dskclust.io import Block, DocumentBlocks, draw_documents
from dskclust.pipeline.features import TextFeaturizer, TextOptions
from dskclust.pipeline.labels import Reader
from dskclust.pipeline.sources import Source
from dskclust.pipeline.staged import StagedLabels, block_labels, leaves_of


def sample_of(source: Source, method: Method, text: TextOptions) -> Source | None:
    """The documents to learn from, if the method would leave out most of them anyway.

    A vectorizer of the user's own has limits that are meant for the whole collection.
    """
    documents = source.documents
    if documents is None or method.learns_from is None or documents.vector_column is not None:
        return None
    if text.settings is not None or text.embedder is not None:
        return None
    drawn = draw_documents(documents, method.learns_from)
    return None if drawn is None else replace(source, documents=drawn)


def label_all(
    documents: DocumentBlocks,
    featurizer: TextFeaturizer,
    learn: Callable[[], Fit],
    describe: Callable[[Fit], tuple[Summary, Reader]],
) -> tuple[Model, Summary, StagedLabels]:
    """`learn` and `describe` work on the sample. The topics are numbered by their true sizes."""
    from dskclust._methods.topics.finishing import numbered_by_size

    stage = Stage("label_all", "label all documents")
    slots = stage.slots(len(documents.slots))
    columns, common = (documents.slots, slots), {"featurizer": stage.share(featurizer, "terms")}
    fit = learn()
    common["assigner"] = stage.share(fit.model.for_workers(), "assigner")
    summary, _ = describe(fit)
    n_leaves = fit.model.levels.n_leaves
    census = stage.reduce(label_and_count, add_censuses, *columns, n_leaves=n_leaves, **common)
    model, ids = numbered_by_size(fit.model, census.sizes)
    labels = StagedLabels(slots, documents.lengths, renumbering=ids)
    return model, scaled_to(summary, census, ids), labels


def labels_of(block: Block, slot: Slot, featurizer: TextFeaturizer, assigner: Assigner) -> pa.Table:
    if slot.exists():
        return slot.load()
    documents = block.load(["text", "id", "checksum"])
    slot.save(labels := block_labels(documents, featurizer.assign(documents, assigner, False)))
    return labels


def label_and_count(
    block: Block, slot: Slot, featurizer: TextFeaturizer, assigner: Assigner, n_leaves: int
) -> Census:
    leaves = leaves_of(labels_of(block, slot, featurizer, assigner))
    return census_of(leaves, n_leaves, block.load(["time", "group"]))
