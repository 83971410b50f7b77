"""The tasks that run at the sites of classic RACHET."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from dskclust._methods.papers.rachet_site import Dendrogram, local_dendrogram
from dskclust._numeric.matrix import Block, Ints
from dskclust._numeric.rows import group_sums, heaviest, unit_rows
from dskclust._runtime.blocks import register_sizes

_CENTROID_TERMS = 500


@dataclass(frozen=True)
class SiteTree:
    """A site's dendrogram, with what stays out of the merge: its rows' leaves, and centroids."""

    dendrogram: Dendrogram
    row_numbers: Ints
    leaves: Ints
    centroids: sp.csr_array


register_sizes(Dendrogram, SiteTree)


def site_documents(block: Block, offset: int) -> tuple[sp.csr_array, Ints]:
    """The rows that are not empty, at unit length, and their numbers in the whole matrix."""
    rows = sp.csr_array(block)
    if rows.nnz and rows.data.min() < 0:
        raise ValueError(
            'Negative values in data passed to variant="classic", whose distance bounds hold '
            'only for non-negative data. Use variant="adaptive".'
        )
    filled = np.flatnonzero(np.diff(rows.indptr))
    return unit_rows(rows[filled]), offset + filled


def cluster_site(rows: sp.csr_array, row_numbers: Ints, method: str) -> SiteTree | None:
    if not len(row_numbers):
        return None
    dendrogram, leaves = local_dendrogram(rows, method)
    centroids = heaviest(group_sums(rows, leaves, dendrogram.n_leaves), _CENTROID_TERMS)
    centroids.data /= np.repeat(np.bincount(leaves), np.diff(centroids.indptr))
    return SiteTree(dendrogram, row_numbers, leaves, centroids.sorted_indices())
