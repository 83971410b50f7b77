"""The tables that describe a clustering, drawn from its summary."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, zip_longest
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from dskclust._describe.keywords import KeywordFinder, short_name
from dskclust._describe.layout import place_points
from dskclust._describe.rows import (
    best_columns,
    grouping,
    highest,
    norms,
    product_bands,
    with_data,
    with_norms,
)
from dskclust._describe.summary import N_EXAMPLES, Summary, shortened
from dskclust._numeric import tree
from dskclust._numeric.matrix import Block, Floats, Ints

_N_NEAREST = 3
_ENTRIES_AT_ONCE = 1_000_000
_COLUMNS = ["name", "keywords", "cohesion", "nearest", "examples", "example_ids"]


def describe(summary: Summary, linkage: Floats, leaf_clusters: Ints) -> "Description":
    """Describe the clusters that `leaf_clusters` makes of the leaves, and the tree over them."""
    linkage = np.asarray(linkage, dtype=np.float64).reshape(-1, 4)
    return Description(summary, linkage, np.asarray(leaf_clusters, dtype=np.int32))


@dataclass(frozen=True, eq=False, repr=False)
class Description:
    """Tables about the clusters, each computed when first read.

    In them, ``cohesion`` estimates the mean cosine between a document and its group's centre,
    and ``nearest`` lists the most similar clusters that lie outside the group.
    """

    summary: Summary
    linkage: Floats
    leaf_clusters: Ints

    @property
    def n_documents(self) -> int:
        """All documents, those in no cluster included."""
        return int(self.summary.sizes.sum()) + self.n_noise

    @property
    def n_noise(self) -> int:
        return int(self.summary.n_noise)

    @property
    def n_clusters(self) -> int:
        return int(self.leaf_clusters.max(initial=-1)) + 1

    @cached_property
    def clusters(self) -> pd.DataFrame:
        """A row for each cluster, in order of id."""
        table = self._described(self._cluster_members, np.arange(self.n_clusters), "cluster")
        table.insert(0, "cluster", np.arange(self.n_clusters))
        return table

    @cached_property
    def tree(self) -> pd.DataFrame:
        """A row for each node, numbered as in the linkage. Above the cut, ``cluster`` is -1."""
        n_leaves = len(self.leaf_clusters)
        members = sp.eye_array(n_leaves, dtype=np.float32, format="csr")
        members = tree.node_sums(self.linkage, members) if n_leaves else members
        clusters = self.leaf_clusters.tolist()
        for left, right in tree.children(self.linkage).tolist():
            clusters.append(clusters[left] if clusters[left] == clusters[right] else -1)
        # A cluster's last node is its top, and is described already.
        tops = {cluster: node for node, cluster in enumerate(clusters) if cluster >= 0}
        known = self.clusters.drop(columns="cluster").iloc[list(tops)].set_axis(list(tops.values()))
        others = np.setdiff1d(np.arange(len(clusters)), known.index)
        parts = [known, self._described(members[others], others, "node")]
        table = pd.concat(parts if len(others) else parts[:1]).sort_index().reset_index(drop=True)
        table.insert(0, "node", np.arange(len(table)))
        table.insert(1, "parent", tree.parents(self.linkage)[: len(table)])
        table.insert(3, "height", np.concatenate([np.zeros(n_leaves), self.linkage[:, 2]]))
        table.insert(4, "cluster", np.array(clusters, dtype=np.int64))
        return table

    @cached_property
    def map(self) -> pd.DataFrame:
        """A sample of the documents, in the unit square, with similar clusters side by side."""
        points = self.summary.points
        x, y = place_points(self.summary, self.linkage, self.leaf_clusters).T
        clusters = self.leaf_clusters[points.leaves]
        return pd.DataFrame(
            {"x": x, "y": y, "cluster": clusters, "id": points.ids, "text": points.texts}
        )

    def __repr__(self) -> str:
        return f"<Description of {self.n_clusters:,} clusters, {self.n_documents:,} documents>"

    @cached_property
    def _cluster_members(self) -> Block:
        return grouping(self.leaf_clusters, self.n_clusters)

    @cached_property
    def _cluster_directions(self) -> Block:
        return with_norms(shortened(self._cluster_members @ self.summary.centers, 64))

    @cached_property
    def _keywords(self) -> KeywordFinder:
        return KeywordFinder(self.summary)

    def _described(self, members: Block, numbers: Ints, noun: str) -> pd.DataFrame:
        """The columns that clusters and nodes share; `members` is groups x leaves."""
        sizes = members.astype(np.int64) @ self.summary.sizes
        columns: dict[str, list[Any]] = {name: [] for name in _COLUMNS}
        for rows in self._batches(members):
            part = members[rows]
            centers = part @ self.summary.centers
            columns["keywords"] += self._keywords(part)
            cohesion = norms(centers) / np.maximum(sizes[rows], 1)
            columns["cohesion"] += cohesion.round(3).tolist()
            columns["nearest"] += self._nearest(part, centers)
            examples, texts = self._examples(part), self.summary.examples.texts
            snippets = ([texts[i] for i in row] for row in examples)
            columns["examples"] += [row if any(row) else [] for row in snippets]
            columns["example_ids"] += [[self.summary.examples.ids[i] for i in r] for r in examples]
        fallbacks = (f"{noun} {number}" for number in numbers)
        columns["name"] = list(map(short_name, columns["keywords"], fallbacks))
        return pd.DataFrame({"size": sizes, **columns}, index=numbers)

    def _batches(self, members: Block) -> list[slice]:
        """Runs of groups whose sums fit a bounded memory, however lopsided the tree is."""
        lengths = np.diff(self.summary.counts.indptr) + np.diff(self.summary.centers.indptr)
        entries = np.minimum(members @ lengths, 2 * self.summary.counts.shape[1])
        starts = np.unique(np.cumsum(entries) // _ENTRIES_AT_ONCE, return_index=True)[1]
        return [slice(*pair) for pair in pairwise([*starts.tolist(), len(entries)])]

    def _nearest(self, members: Block, centers: Block) -> list[list[int]]:
        overlaps = members @ self._cluster_members.T
        nearest = []
        for rows, band in product_bands(shortened(centers, 40), self._cluster_directions):
            band[overlaps[rows].nonzero()] = 0
            nearest += highest(band, _N_NEAREST)[0].tolist()
        return [[cluster for cluster in row if cluster >= 0] for row in nearest]

    def _examples(self, members: Block) -> list[list[int]]:
        """Take in turn from each group's largest leaves, so that examples span the group."""
        weighted = with_data(members, self.summary.sizes[members.indices])
        chosen = []
        for leaves in best_columns(weighted, N_EXAMPLES):
            turns = zip_longest(*(self._leaf_examples[leaf] for leaf in leaves))
            chosen.append([i for turn in turns for i in turn if i is not None][:N_EXAMPLES])
        return chosen

    @cached_property
    def _leaf_examples(self) -> list[range]:
        edges = np.searchsorted(self.summary.examples.leaves, range(len(self.leaf_clusters) + 1))
        return [range(*pair) for pair in pairwise(edges.tolist())]
