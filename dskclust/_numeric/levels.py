"""The three named levels of a tree: themes hold clusters, and clusters hold subtopics."""

from dataclasses import dataclass, replace
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from dskclust._numeric import tree
from dskclust._numeric.matrix import Floats, Ints, as_block, mapped
from dskclust._numeric.rows import column_totals, group_sums

LEVELS = ("theme", "cluster", "subtopic")


class Repeats(NamedTuple):
    """How the leaves' documents fell in repeats of the fit under other seeds.

    Each of `overlaps` is leaves by one repeat's groups, of any level, and counts the documents
    that the two share. `sizes` counts those of each leaf.
    """

    sizes: Floats
    overlaps: list[sp.csr_array]

    def regroup(self, groups: Ints, n_groups: int) -> "Repeats":
        overlaps = [group_sums(overlap, groups, n_groups) for overlap in self.overlaps]
        sizes = np.bincount(groups + 1, self.sizes, n_groups + 1)[1:].astype(np.float64)
        return Repeats(sizes, overlaps)

    def shared_out(self, shares: sp.csr_array) -> "Repeats":
        """For other leaves. `shares` is those by these, and gives the part that each one takes."""
        return Repeats(shares @ self.sizes, [as_block(shares @ each) for each in self.overlaps])

    def beside(self, other: "Repeats") -> "Repeats":
        """Combine the repeats of two fits of different leaves. The shorter list is cycled."""
        count = max(len(self.overlaps), len(other.overlaps))
        pairs = islice(zip(cycle(self.overlaps), cycle(other.overlaps)), count)
        return Repeats(self.sizes + other.sizes, [sp.hstack(pair, format="csr") for pair in pairs])

    def recurrence(self) -> Floats:
        """Each leaf's F1 with its best match in a repeat, on average. NaN for an unseen leaf."""
        best = np.zeros((len(self.overlaps), len(self.sizes)))
        for matches, overlap in zip(best, self.overlaps, strict=True):
            leaves = np.repeat(np.arange(len(self.sizes)), np.diff(overlap.indptr))
            theirs = column_totals(overlap, overlap.data)[overlap.indices]
            np.maximum.at(matches, leaves, 2 * overlap.data / (self.sizes[leaves] + theirs))
        return np.where(self.sizes > 0, best.mean(axis=0).clip(max=1), np.nan)


@dataclass(frozen=True, eq=False)
class Levels:
    """A subtopic is a leaf of `linkage`. `clusters` and `themes` give each leaf's ids.

    Every cluster and theme is a subtree. After a merge, ids may have gaps.
    """

    linkage: Floats
    clusters: Ints
    themes: Ints
    repeats: Repeats | None = None

    @classmethod
    def above(cls, linkage: Floats, clusters: Ints, sizes: Ints | Floats) -> "Levels":
        """Add themes to a method's clusters: as many as the root of their number, if over 8."""
        n_clusters = len(np.unique(clusters))
        if n_clusters <= 8:
            return cls(linkage, clusters, clusters)
        top = tree.cut(tree.collapse(linkage, clusters), n_clusters=round(n_clusters**0.5))
        return cls(linkage, clusters, by_size(top[clusters], sizes))

    @property
    def n_leaves(self) -> int:
        return len(self.clusters)

    def groups(self, level: str) -> Ints:
        """Each leaf's id at one of the `LEVELS`."""
        subtopics = np.arange(self.n_leaves, dtype=np.int32)
        return {"theme": self.themes, "cluster": self.clusters, "subtopic": subtopics}[level]

    def labels(self, leaves: Ints, level: str = "cluster") -> Ints:
        """The ids of documents that lie in `leaves`; -1 stays -1."""
        return mapped(leaves, self.groups(level))

    def stability(self, level: str) -> Floats:
        """From 0 to 1 for each id at a level, or NaN where it is unknown.

        It is computed from the topic's present leaves, so it follows every merge, split and cut.
        """
        groups = self.groups(level)
        n_groups = int(groups.max(initial=-1)) + 1
        if self.repeats is None:
            return np.full(n_groups, np.nan)
        return self.repeats.regroup(groups, n_groups).recurrence()

    def cut(self, sizes: Ints | Floats, n_clusters: int | None, height: float | None) -> "Levels":
        """Take the clusters at another level of the tree, numbered anew by size."""
        clusters = by_size(tree.cut(self.linkage, n_clusters=n_clusters, height=height), sizes)
        # Both are subtrees, so a cluster that is not within a theme holds whole themes.
        lowest = np.full(clusters.max() + 1, self.themes.max())
        np.minimum.at(lowest, clusters, self.themes)
        themes = np.unique(lowest[clusters], return_inverse=True)[1]
        return replace(self, clusters=clusters, themes=by_size(themes, sizes))

    def regrouped(self, clusters: Ints, themes: Ints) -> "Levels":
        """Other nested groups of the same leaves, with the tree bent to make each a subtree."""
        linkage = tree.constrained(self.linkage, [clusters, themes])
        return replace(self, linkage=linkage, clusters=clusters, themes=themes)


def by_size(groups: Ints, leaf_sizes: Ints | Floats, n_fixed: int = 0) -> Ints:
    """Renumber the groups from `n_fixed` up by size, largest first."""
    sizes = np.bincount(groups, leaf_sizes, n_fixed)
    order = np.concatenate(
        [np.arange(n_fixed), n_fixed + np.argsort(-sizes[n_fixed:], stable=True)]
    )
    return np.argsort(order).astype(np.int32)[groups]
