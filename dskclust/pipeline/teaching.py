"""What categories and a label column add to the steps of a fit."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from dask.delayed import Delayed

from dskclust._describe import Names
from dskclust._methods import Fit
from dskclust._methods.known import Known
from dskclust._methods.topics.teaching.categories import MOST_LABELLED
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
    """A sample must hold the `labelled_share` of the labelled rows, which is 0 if none are."""

    categories: Categories
    labelled_share: float = 0

    @classmethod
    def of(cls, source: Source, categories: Categories) -> Self:
        """Check the labels against the list, or make the list from them."""
        documents = source.documents
        if documents is None or documents.label_column is None:
            return cls(categories)
        labels, column = count_labels(documents), documents.label_column
        categories = replace(categories, listed=categories.listed or categories_in(labels, column))
        check_labels(labels, categories.names, column)
        return cls(categories, min(MOST_LABELLED / labels.total(), 1) if labels else 0)

    def known(self, sample: Source, featurizer: Featurizer) -> Known:
        assert isinstance(featurizer, TextFeaturizer)
        return self.categories.known(featurizer, self._labels(sample))

    def pins(
        self, found: Fit, source: Source, featurizer: Featurizer, rows: RowBlocks | None
    ) -> Pins:
        return Pins.of(found.model, source, self._labels(source), featurizer, rows)

    def named(self, topics: Topics, known: Known, found: Fit) -> tuple[Topics, None]:
        """As `Refit.named`, but there are no earlier topics to match."""
        given = self.categories.names
        if len(found.without_evidence):
            logger.warning(
                "Found no evidence for these categories: %s. A description in the documents' own "
                "words, or a few labelled rows, would help.",
                ", ".join(repr(given[number]) for number in found.without_evidence),
            )
        names = Names(listed=frozenset(given)).renamed("cluster", given)
        return replace(topics, names=names.renamed("theme", self.categories.themes)), None

    def _labels(self, source: Source) -> Sequence[Delayed] | None:
        if source.documents is None or not self.labelled_share:
            return None
        return clusters_of(source.documents, self.categories.names)


def labelled_clusters(topics: Topics, source: Source) -> Sequence[Delayed] | None:
    """For each block, lazily: the cluster of `topics` that each row's label names, or -1."""
    documents = source.documents
    if documents is None or documents.label_column is None:
        return None
    every = topics.description.names("cluster")
    names = {number: every[number] for number in topics.ids("cluster")}
    check_labels(count_labels(documents), names, documents.label_column)
    return clusters_of(documents, names)
