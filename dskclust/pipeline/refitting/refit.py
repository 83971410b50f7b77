"""What an earlier result adds to the steps of a fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from dask.delayed import Delayed

from dskclust._describe import Summary
from dskclust._methods import Fit, Method, Model
from dskclust._methods.known import Earlier, Known
from dskclust._methods.stretches import assign_passages
from dskclust._numeric.communities import largest_members, renumber
from dskclust._numeric.matrix import NOISE, Ints, mapped
from dskclust._runtime import Stage, lazy
from dskclust._runtime.blocks import RowBlocks
from dskclust.io import Documents
from dskclust.pipeline.editing.topics import Topics
from dskclust.pipeline.inputs.features import Featurizer
from dskclust.pipeline.inputs.sources import Source
from dskclust.pipeline.labelling.passages import document_numbers
from dskclust.pipeline.labelling.pins import Pins
from dskclust.pipeline.model import TopicModel
from dskclust.pipeline.refitting.carrying import carried_topics
from dskclust.pipeline.refitting.matches import Matches, Overlaps, matches_of
from dskclust.pipeline.teaching import Teaching, labelled_clusters, pinned


@dataclass(frozen=True, kw_only=True)
class Refit(Teaching):
    """The known groups are the clusters of the `old` model, numbered without gaps.

    `earlier` is that model's lazy `Assignment` of each block of the documents to learn from.
    """

    old: TopicModel
    earlier: Sequence[Delayed] = ()

    @cached_property
    def ids(self) -> Ints:
        """The old cluster of each group."""
        return np.unique(self.old.topics.levels.clusters)

    @cached_property
    def groups(self) -> Ints:
        """The group of each old cluster."""
        return np.searchsorted(self.ids, np.arange(self.ids[-1] + 1)).astype(np.int32)

    def learning_from(self, sample: Source) -> Self:
        assert sample.documents is not None
        old, features = self.old, self.old.features_of(sample.documents)
        assigned = features.with_coverage(self._assigned(old.leaves, sample, features.rows))
        stage = Stage("earlier", "apply the earlier model")
        slots, _ = stage.store(old.pins.apply_blocks(sample.documents, assigned))
        return replace(self, earlier=[slot.lazy() for slot in slots])

    def fit(self, method: Method, source: Source, featurizer: Featurizer, rows: RowBlocks) -> Fit:
        assert source.documents is not None
        topics = self.old.topics
        group_of_leaf = self.groups[topics.levels.clusters]
        required = np.isin(self.ids, list(topics.names.listed))
        required[group_of_leaf[self.old.pins.leaves]] = True
        known = Known(
            n_groups=len(self.ids),
            labels=self._labelled(source.documents),
            themes=renumber(np.array([*map(topics.parents("cluster", "theme").get, self.ids)])),
            only=self.old.leaves.assigns_all,
            earlier=Earlier(self.earlier, group_of_leaf, topics.summary.n_rows, required),
        )
        return self._found(method, source, rows, known)

    def pins(
        self, found: Fit, source: Source, featurizer: Featurizer, rows: RowBlocks | None
    ) -> Pins:
        """A pinned document that is not in this input gets the largest leaf of its cluster."""
        assert source.documents is not None
        if (labels := self._labelled(source.documents)) is None:
            return Pins()
        clusters = np.full(len(self.ids), NOISE, np.int32)
        clusters[found.known_groups] = np.arange(len(found.known_groups))
        shared, old = Stage("earlier").share(clusters, "clusters"), self.old.pins
        labels = [lazy(mapped, part, shared) for part in labels]
        # A cluster's leaves are in order of size.
        largest = largest_members(
            found.model.levels.clusters, -np.arange(found.model.levels.n_leaves)
        )
        wanted = clusters[self.groups[self.old.topics.levels.clusters[old.leaves]]]
        absent = Pins(old.keys, largest[wanted].astype(np.int32))
        return absent | pinned(found.model, source.documents, featurizer, rows, labels)

    def topics(
        self, summary: Summary, leaves: Model, found: Fit, sample: Source, rows: RowBlocks
    ) -> tuple[Topics, Matches | None]:
        old = self.old.topics
        shape = old.levels.n_leaves, leaves.levels.n_leaves
        overlaps = Overlaps.of(self.earlier, self._assigned(leaves, sample, rows), shape)
        topics = carried_topics(old, summary, leaves.levels, self.ids[found.known_groups], overlaps)
        return topics, matches_of(old, topics, overlaps)

    def _assigned(self, leaves: Model, source: Source, rows: RowBlocks) -> Sequence[Delayed]:
        if not self.on_passages:
            return leaves.assign_blocks(rows)
        assert source.documents is not None
        return assign_passages(leaves, rows, document_numbers(source.documents))

    def _labelled(self, documents: Documents) -> Sequence[Delayed] | None:
        """The groups of the rows that are labelled now, or were corrected or labelled before."""
        old = self.old
        sources: list[Sequence[Delayed]] = []
        if old.pins:
            sources.append(old.pins.clusters_of(documents, old.model))
        if documents.label_column is not None:
            sources.append(labelled_clusters(old.topics, documents))
        groups = Stage("earlier").share(self.groups, "groups")
        return [lazy(latest_groups, groups, *parts) for parts in zip(*sources, strict=True)] or None


def latest_groups(groups: Ints, *clusters: Ints) -> Ints:
    return mapped(np.where(clusters[-1] != NOISE, clusters[-1], clusters[0]), groups)
