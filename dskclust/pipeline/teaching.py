"""What categories and a label column add to the steps of a fit or an update."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from dask.delayed import Delayed

from dskclust._describe import Names, Summary
from dskclust._methods import Fit, Method, Model
from dskclust._methods.known import Known
from dskclust._methods.stretches import fit_passages
from dskclust._methods.topics.teaching.categories import MOST_LABELLED
from dskclust._runtime import Stage, lazy
from dskclust._runtime.blocks import RowBlocks
from dskclust.io import Documents
from dskclust.pipeline.editing.topics import Topics
from dskclust.pipeline.inputs.categories import (
    Categories,
    categories_in,
    check_labels,
    clusters_of,
    count_labels,
)
from dskclust.pipeline.inputs.features import Featurizer, TextFeaturizer
from dskclust.pipeline.inputs.sources import Source
from dskclust.pipeline.labelling.passages import document_numbers
from dskclust.pipeline.labelling.pins import Pins
from dskclust.pipeline.refitting.matches import Matches

logger = logging.getLogger("dskclust")


@dataclass(frozen=True)
class Teaching:
    """Without `categories`, each step is that of a plain fit."""

    categories: Categories | None = None
    n_labelled: int = 0
    on_passages: bool = False

    @classmethod
    def of(cls, source: Source, categories: Categories | None) -> Self:
        """Check the labels against the list, or make the list from them."""
        documents = source.documents
        if categories is None or documents is None or documents.label_column is None:
            return cls(categories)
        labels, column = count_labels(documents), documents.label_column
        categories = replace(categories, listed=categories.listed or categories_in(labels, column))
        check_labels(labels, categories.names, column)
        return cls(categories, labels.total())

    @property
    def labelled_share(self) -> float:
        """The share of the labelled rows that a sample must hold."""
        return min(MOST_LABELLED / self.n_labelled, 1) if self.n_labelled else 0

    def learning_from(self, sample: Source) -> Self:
        """Prepare for the documents that the topics will be found in."""
        return self

    def fit(self, method: Method, source: Source, featurizer: Featurizer, rows: RowBlocks) -> Fit:
        if self.categories is None:
            return self._found(method, source, rows, None)
        assert isinstance(featurizer, TextFeaturizer)
        known = self.categories.known(featurizer, self._labels(source))
        found = self._found(method, source, rows, known)
        if names := [self.categories.names[number] for number in found.without_evidence]:
            logger.warning(
                "Found no evidence for these categories: %s. A description in the documents' own "
                "words, or a few labelled rows, would help.",
                ", ".join(map(repr, names)),
            )
        return found

    def pins(
        self, found: Fit, source: Source, featurizer: Featurizer, rows: RowBlocks | None
    ) -> Pins:
        """For all labelled documents. `rows` are None if only those of a sample were made."""
        if source.documents is None or (labels := self._labels(source)) is None:
            return Pins()
        return pinned(found.model, source.documents, featurizer, rows, labels)

    def topics(
        self, summary: Summary, leaves: Model, found: Fit, sample: Source, rows: RowBlocks
    ) -> tuple[Topics, Matches | None]:
        """The named topics of the final `leaves`, and how they match any earlier ones."""
        names = Names()
        if (categories := self.categories) is not None:
            names = Names(listed=frozenset(categories.names))
            names = names.renamed("cluster", categories.names).renamed("theme", categories.themes)
        return Topics(summary, leaves.levels, names), None

    def _found(self, method: Method, source: Source, rows: RowBlocks, known: Known | None) -> Fit:
        if self.on_passages:
            assert source.documents is not None
            return fit_passages(method, rows, document_numbers(source.documents), known)
        return method.fit(rows) if known is None else method.fit_known(rows, known)

    def _labels(self, source: Source) -> Sequence[Delayed] | None:
        if self.categories is None or source.documents is None or not self.n_labelled:
            return None
        return clusters_of(source.documents, self.categories.names)


def pins_of_batch(topics: Topics, model: Model, source: Source, rows: RowBlocks) -> Pins:
    """The labelled rows of an update keep their labels, which name clusters of `topics`."""
    documents = source.documents
    if documents is None or documents.label_column is None:
        return Pins()
    return Pins.of(model, documents, rows, labelled_clusters(topics, documents))


def labelled_clusters(topics: Topics, documents: Documents) -> Sequence[Delayed]:
    """For each block, lazily: the cluster of `topics` that each row's label names, or -1."""
    assert documents.label_column is not None
    every = topics.description.names("cluster")
    names = {number: every[number] for number in topics.ids("cluster")}
    check_labels(count_labels(documents), names, documents.label_column)
    return clusters_of(documents, names)


def pinned(
    model: Model,
    documents: Documents,
    featurizer: Featurizer,
    rows: RowBlocks | None,
    clusters: Sequence[Delayed],
) -> Pins:
    """As `Pins.of`, but this makes the documents' `rows` if there are none yet."""
    if rows is None:
        blocks, shared = documents.blocks(), Stage("pins").share(featurizer)
        parts = [lazy(TextFeaturizer.rows_of, shared, each.lazy(["text"])) for each in blocks.slots]
        rows = RowBlocks(parts, blocks.lengths, model.n_features, is_sparse=True)
    return Pins.of(model, documents, rows, clusters)
