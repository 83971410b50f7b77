"""What an earlier result adds to the steps of a fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from dask.delayed import Delayed

from dskclust._methods import Fit
from dskclust._methods.known import Earlier, Known
from dskclust._numeric.communities import largest_members, renumber
from dskclust._numeric.matrix import NOISE, Ints, mapped
from dskclust._runtime import Stage, lazy
from dskclust._runtime.blocks import RowBlocks
from dskclust.pipeline.editing.topics import Topics
from dskclust.pipeline.inputs.features import Featurizer
from dskclust.pipeline.inputs.sources import Source
from dskclust.pipeline.labelling.passages import assign_rows
from dskclust.pipeline.labelling.pins import Pins
from dskclust.pipeline.model import TopicModel
from dskclust.pipeline.refitting.carrying import carried_topics
from dskclust.pipeline.refitting.matches import Matches, add_overlaps, count_overlaps, matches_of
from dskclust.pipeline.teaching import labelled_clusters


@dataclass(frozen=True)
class Refit:
    """The known groups are the clusters of the `old` model, numbered without gaps."""

    old: TopicModel
    labelled_share: float = 0

    @cached_property
    def ids(self) -> Ints:
        """The old cluster of each group."""
        return np.unique(self.old.topics.levels.clusters)

    @cached_property
    def groups(self) -> Ints:
        """The group of each old cluster."""
        return np.searchsorted(self.ids, np.arange(self.ids[-1] + 1)).astype(np.int32)

    def known(self, sample: Source, featurizer: Featurizer) -> Known:
        old, topics = self.old, self.old.topics
        assigned = assign_rows(old.leaves, sample, old.features_of(sample).rows)
        stage = Stage("earlier", "apply the earlier model")
        earlier = [slot.lazy() for slot in stage.store(old.pins.apply_blocks(sample, assigned))[0]]
        group_of_leaf = self.groups[topics.levels.clusters]
        required = np.isin(self.ids, list(topics.names.listed))
        required[group_of_leaf[old.pins.leaves]] = True
        return Known(
            n_groups=len(self.ids),
            labels=self._labels(sample),
            themes=renumber(np.array([*map(topics.parents("cluster", "theme").get, self.ids)])),
            only=old.leaves.assigns_all,
            earlier=Earlier(earlier, group_of_leaf, topics.summary.n_rows, required),
        )

    def pins(
        self, found: Fit, source: Source, featurizer: Featurizer, rows: RowBlocks | None
    ) -> Pins:
        """A pinned document that is not in this input gets the largest leaf of its cluster."""
        if (labels := self._labels(source)) is None:
            return Pins()
        clusters, levels = np.full(len(self.ids), NOISE, np.int32), found.model.levels
        clusters[found.known_groups] = np.arange(len(found.known_groups))
        shared, old = Stage("earlier").share(clusters, "clusters"), self.old.pins
        labels = [lazy(mapped, part, shared) for part in labels]
        # A cluster's leaves are in order of size.
        largest = largest_members(levels.clusters, -np.arange(levels.n_leaves))
        wanted = clusters[self.groups[self.old.topics.levels.clusters[old.leaves]]]
        absent = Pins(old.keys, largest[wanted].astype(np.int32))
        return absent | Pins.of(found.model, source, labels, featurizer, rows)

    def named(self, new: Topics, known: Known, found: Fit) -> tuple[Topics, Matches]:
        """The `new` topics under their old ids and names, and what became of each old one."""
        assert known.earlier is not None
        old = self.old.topics
        shape = old.levels.n_leaves, new.levels.n_leaves
        stage, both = Stage("overlaps", "match the topics"), (known.earlier.assigned, found.parts)
        overlaps = stage.reduce(count_overlaps, add_overlaps, *both, shape=shape)
        continued = self.ids[found.known_groups]
        topics = carried_topics(old, new.summary, new.levels, continued, overlaps.documents)
        return topics, matches_of(old, topics, overlaps)

    def _labels(self, source: Source) -> Sequence[Delayed] | None:
        """The groups of the rows that are labelled now, or were corrected or labelled before."""
        old = self.old
        before = old.pins.clusters_of(source, old.model) if old.pins else None
        sources = filter(None, [before, labelled_clusters(old.topics, source)])
        groups = Stage("earlier").share(self.groups, "groups")
        return [lazy(latest_groups, groups, *parts) for parts in zip(*sources, strict=True)] or None


def latest_groups(groups: Ints, *clusters: Ints) -> Ints:
    return mapped(np.where(clusters[-1] != NOISE, clusters[-1], clusters[0]), groups)
