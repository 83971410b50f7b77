"""Groups of points with the graph between them, and what the search for subtopics hands on."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from dskclust._methods.topics.collection import Collection
from dskclust._methods.topics.points import Mask
from dskclust._methods.topics.space import Sums, Weighting
from dskclust._numeric.communities import communities, contingency, contract, polished
from dskclust._numeric.matrix import Ints, as_block, csr
from dskclust._numeric.rows import row_totals

_SAMPLED_POINTS, _SAMPLED_PER_CLUSTER = 40_000, 100
"""Clusters are settled on about this many points, which is plenty for their profiles."""


@dataclass(frozen=True)
class Groups:
    graph: sp.csr_array
    sums: Sums

    def __len__(self) -> int:
        return len(self.sums)

    def joined(self, labels: Ints) -> "Groups":
        return Groups(contract(self.graph, labels), self.sums.regroup(labels))

    def n_large(self, labels: Ints, min_size: float) -> int:
        """How many of the groups that `labels` would make have `min_size` documents or more."""
        return int(np.count_nonzero(np.bincount(labels, self.sums.sizes) >= min_size))


@dataclass(frozen=True)
class Run:
    """One search for subtopics: the subtopic of each node, and those subtopics."""

    labels: Ints
    groups: Groups

    def communities(self, rng: np.random.Generator, graph: sp.csr_array, resolution: float) -> Ints:
        """Each node's community. Whole subtopics move first, and then the `graph`'s nodes."""
        labels = communities(self.groups.graph, resolution, rng)[self.labels]
        return polished(graph, labels, resolution, rng)


class Clusters(NamedTuple):
    """Each point's cluster, and its cluster in other runs."""

    labels: Ints
    runs: list[Ints]


@dataclass(frozen=True)
class Subtopics:
    """All that the later steps know of how the subtopics were found.

    The graph's `nodes` are single points if one graph links them all, and whole subtopics if not.
    Their sums are under `weighting`. `labels` give each point's subtopic, and each of `repeats`
    gives it under another seed. `bytes_sent` is what RACHET's merges received.
    """

    collection: Collection
    weighting: Weighting
    nodes: Groups
    node_of_point: Ints
    runs: list[Run]
    labels: Ints
    repeats: list[Ints]
    bytes_sent: int = 0

    @cached_property
    def sample(self) -> Mask:
        """The points among which the clusters settle. One graph is of use only if it is whole."""
        if self.collection.graph is not None:
            return np.ones(len(self.collection), bool)
        wanted = _SAMPLED_PER_CLUSTER * (self.collection.settings.n_clusters or 0)
        return self.collection.sample(max(_SAMPLED_POINTS, wanted), self.labels)

    @cached_property
    def sampled(self) -> Collection:
        """The collection of the `sample` alone."""
        return self.collection.only(self.sample).gathered()

    def graph_between(self, labels: Ints) -> sp.csr_array:
        """The graph between groups of points. A node's edges are shared out as its points are."""
        counts = contingency(self.node_of_point, labels, n_groups=len(self.nodes))
        totals = np.repeat(row_totals(counts), np.diff(counts.indptr))
        shares = csr(counts.data / totals, counts.indices, counts.indptr, counts.shape[1])
        return as_block(shares.T.tocsr() @ (self.nodes.graph @ shares))
