"""RACHET as Deb, Fuad and Angryk describe it: local trees, merged on six numbers a node."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
from dask.delayed import delayed

from dskclust._methods.papers.rachet_merge import merge_dendrograms
from dskclust._methods.papers.rachet_tasks import cluster_site, site_documents
from dskclust._numeric.matrix import NOISE, Block, Floats, Ints, stack
from dskclust._parameters import check_choice
from dskclust._runtime import Stage
from dskclust._runtime import shuffle as shuffling
from dskclust._runtime.blocks import RowBlocks

_USUAL_SITE = 5_000
# A site holds the distances between all its documents: 2.5 GB at this size.
_LARGEST_SITE = 25_000


@dataclass(frozen=True)
class ClassicTree:
    """The merged tree. `bytes_sent` counts the dendrograms alone: the merge sees nothing else.

    `leaf_centroids` are the truncated means of each leaf's unit-length rows, for `predict`.
    """

    linkage_matrix: Floats
    leaf_labels: Ints
    bytes_sent: int
    leaf_centroids: sp.csr_array


def fit_classic(
    blocks: RowBlocks, *, linkage: str, n_partitions: int | str, shuffle: bool, seed: int
) -> ClassicTree:
    """Cluster each site and merge the trees. Without `shuffle`, the blocks are the sites."""
    check_choice('linkage, with variant="classic",', linkage, ("average", "complete", "single"))
    sites = _random_sites(blocks, n_partitions, seed) if shuffle else _given_sites(blocks)
    # Either kind of site starts with its rows, and ends with their numbers.
    tasks = [delayed(cluster_site)(site[0], site[-1], linkage) for site in sites]
    trees = [tree for tree in Stage("cluster each site").compute(*tasks) if tree is not None]
    if not trees:
        raise ValueError("Every row of X is empty: there is nothing to cluster.")
    leaf_labels, first_leaf = np.full(blocks.n_rows, NOISE, dtype=np.int32), 0
    for tree in trees:
        leaf_labels[tree.row_numbers] = first_leaf + tree.leaves
        first_leaf += tree.dendrogram.n_leaves
    return ClassicTree(
        merge_dendrograms([tree.dendrogram for tree in trees]),
        leaf_labels,
        sum(tree.dendrogram.nbytes for tree in trees),
        stack([tree.centroids for tree in trees]),
    )


def _given_sites(blocks: RowBlocks) -> list[Any]:
    _check_site_size(max(blocks.lengths), "Use smaller blocks, or shuffle=True.")
    pairs = zip(blocks.parts, blocks.offsets, strict=True)
    return [delayed(site_documents)(part, offset) for part, offset in pairs]


def _random_sites(blocks: RowBlocks, n_partitions: int | str, seed: int) -> list[Any]:
    count = math.ceil(blocks.n_rows / _USUAL_SITE) if n_partitions == "auto" else int(n_partitions)
    least = math.ceil(blocks.n_rows / _LARGEST_SITE)
    _check_site_size(math.ceil(blocks.n_rows / count), f"Set n_partitions to {least} or more.")
    count = min(count, blocks.n_rows)
    return shuffling.shuffle("spread documents over sites", blocks, route_at_random, count, seed)


def route_at_random(block: Block, offset: int, seed: int) -> shuffling.Routed:
    rows, row_numbers = site_documents(block, offset)
    # Row i takes number i of one random stream, however the rows are split into blocks.
    keys = np.random.PCG64(seed).advance(offset).random_raw(block.shape[0])
    return shuffling.Routed(rows, keys[row_numbers - offset], row_numbers)


def _check_site_size(n_rows: int, fix: str) -> None:
    if n_rows > _LARGEST_SITE:
        raise ValueError(
            f'variant="classic" takes at most {_LARGEST_SITE:,} documents a site, '
            f"not {n_rows:,}. {fix}"
        )
