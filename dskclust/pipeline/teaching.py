"""What categories and a label column add to the steps of a fit or an update."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from dask.delayed import Delayed

from dskclust._describe import Names
from dskclust._methods import Fit, Method, Model
from dskclust._methods.topics.teaching.categories import MOST_LABELLED
from dskclust._runtime import Stage, lazy
from dskclust._runtime.blocks import RowBlocks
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
from dskclust.pipeline.labelling.pins import Pins

logger = logging.getLogger("dskclust")


@dataclass(frozen=True)
class Teaching:
    """Without `categories`, each step is that of a plain fit."""

    categories: Categories | None = None
    n_labelled: int = 0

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

    def fit(self, method: Method, source: Source, featurizer: Featurizer, rows: RowBlocks) -> Fit:
        if self.categories is None:
            return method.fit(rows)
        assert isinstance(featurizer, TextFeaturizer)
        found = method.fit_known(rows, self.categories.known(featurizer, self._labels(source)))
        if names := [self.categories.names[number] for number in found.without_evidence]:
            logger.warning(
                "Found no evidence for these categories: %s. A description in the documents' own "
                "words, or a few labelled rows, would help.",
                ", ".join(map(repr, names)),
            )
        return found

    def pins(
        self, model: Model, source: Source, featurizer: Featurizer, rows: RowBlocks | None
    ) -> Pins:
        """For all labelled documents. Their `rows` are made here if only a sample has them."""
        if (labels := self._labels(source)) is None:
            return Pins()
        assert source.documents is not None
        if rows is None:
            blocks, shared = source.documents.blocks(), Stage("pins").share(featurizer)
            parts = [lazy(TextFeaturizer.rows_of, shared, b.lazy(["text"])) for b in blocks.slots]
            rows = RowBlocks(parts, blocks.lengths, model.n_features, is_sparse=True)
        return Pins.of(model, source.documents, rows, labels)

    def names(self) -> Names:
        if self.categories is None:
            return Names()
        names = Names(listed=frozenset(self.categories.names))
        return names.renamed("cluster", self.categories.names).renamed(
            "theme", self.categories.themes
        )

    def _labels(self, source: Source) -> Sequence[Delayed] | None:
        if self.categories is None or source.documents is None or not self.n_labelled:
            return None
        return clusters_of(source.documents, self.categories.names)


def pins_of_batch(topics: Topics, model: Model, source: Source, rows: RowBlocks) -> Pins:
    """The labelled rows of an update keep their labels, which name clusters of `topics`."""
    documents = source.documents
    if documents is None or documents.label_column is None:
        return Pins()
    every = topics.description.names("cluster")
    names = {number: every[number] for number in topics.ids("cluster")}
    check_labels(count_labels(documents), names, documents.label_column)
    return Pins.of(model, documents, rows, clusters_of(documents, names))
