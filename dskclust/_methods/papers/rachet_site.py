"""What one site does in classic RACHET: cluster its documents, prune the tree, describe it."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._methods.papers.rachet_statistics import SQUARES, absorb, describe
from dskclust._numeric import tree
from dskclust._numeric.matrix import Floats, Ints


@dataclass(frozen=True)
class Dendrogram:
    """All that a site sends: the children of each inner node, and every node's statistics."""

    pairs: NDArray[np.int32]
    statistics: NDArray[np.float32]

    @property
    def n_leaves(self) -> int:
        return len(self.pairs) + 1

    @property
    def nbytes(self) -> int:
        return self.pairs.nbytes + self.statistics.nbytes


def local_dendrogram(rows: sp.csr_array, method: str) -> tuple[Dendrogram, Ints]:
    """Build a pruned tree over unit-length rows, and give each row's leaf. 4 n^2 bytes."""
    whole = tree.agglomerate(rows, np.ones(rows.shape[0]), method)
    similarity, n_pairs = _across_merges(rows, whole)
    n_merged = pruning_level(similarity, n_pairs)
    leaves = tree.cut(whole, n_clusters=rows.shape[0] - n_merged)
    pairs = tree.children(tree.collapse(whole, leaves))
    statistics = list(describe(rows, leaves))
    # The mean similarity across a merge is the dot product of the two centroids.
    for (left, right), product in zip(pairs, (similarity / n_pairs)[n_merged:], strict=True):
        a, b = statistics[left].copy(), statistics[right]
        absorb(a, b, np.sqrt(max(a[SQUARES] + b[SQUARES] - 2 * product, 0.0)))
        statistics.append(a)
    return Dendrogram(pairs.astype(np.int32), np.array(statistics, np.float32)), leaves


def pruning_level(similarity: Floats, n_pairs: Floats) -> int:
    """How many merges maximise the similarity within clusters, beyond that of random pairs."""
    if not len(similarity):
        return 0
    excess = similarity - n_pairs * (similarity.sum() / n_pairs.sum())
    gain = np.concatenate([[0], np.cumsum(excess)])
    # Of levels that tie but for rounding, as when all rows are equal, take the highest.
    return int(np.flatnonzero(gain >= gain.max() - 1e-6 * similarity.sum())[-1])


def _across_merges(rows: sp.csr_array, linkage: Floats) -> tuple[Floats, Floats]:
    """For each merge, the total similarity of the pairs that it joins, and their number."""
    products = tree.gram(rows[tree.leaf_order(linkage)])
    start, size = tree.spans(linkage)
    pairs = tree.children(linkage)
    span = [slice(*ends) for ends in zip(start.tolist(), (start + size).tolist(), strict=True)]
    totals = [products[span[a], span[b]].sum(dtype=np.float64) for a, b in pairs.tolist()]
    return np.array(totals), size[pairs].prod(axis=1).astype(np.float64)
