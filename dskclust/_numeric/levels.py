"""The three named levels of a tree: themes hold clusters, and clusters hold subtopics."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from dskclust._numeric import tree
from dskclust._numeric.matrix import NOISE, Floats, Ints

LEVELS = ("theme", "cluster", "subtopic")


@dataclass(frozen=True, eq=False)
class Levels:
    """A subtopic is a leaf of `linkage`. `clusters` and `themes` give each leaf's ids.

    Every cluster and theme is a subtree. After a merge, ids may have gaps. `agreement` is leaves
    by leaves: how much of each leaf a repeated fit put with each other one, if that is known.
    """

    linkage: Floats
    clusters: Ints
    themes: Ints
    agreement: sp.csr_array | None = None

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
        return np.append(self.groups(level), NOISE).astype(np.int32)[leaves]

    def stability(self, level: str) -> Floats:
        """From 0 to 1 for each id at a level, or NaN where it is unknown."""
        groups = self.groups(level)
        if self.agreement is None:
            return np.full(groups.max(initial=-1) + 1, np.nan)
        pairs = self.agreement.tocoo()
        inside = groups[pairs.row] == groups[pairs.col]
        kept, total = (
            np.bincount(groups[pairs.row], weights, groups.max() + 1)
            for weights in (pairs.data * inside, pairs.data)
        )
        return np.divide(kept, total, out=np.full(len(total), np.nan), where=total > 0)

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
