"""RACHET as Deb, Fuad and Angryk describe it: local trees, merged on six numbers a node."""

import math
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp
from dask.delayed import Delayed

from dskclust._methods.method import Fit, RachetMethod, check_enough, seed_from
from dskclust._methods.model import numbered_levels
from dskclust._methods.papers.rachet_merge import merge_dendrograms
from dskclust._methods.papers.rachet_site import Dendrogram, local_dendrogram
from dskclust._methods.papers.sites import Points, given_sites, random_sites
from dskclust._methods.topics.calibration import Calibration
from dskclust._methods.topics.linking import natural_count
from dskclust._methods.topics.model import ProfileModel
from dskclust._methods.topics.space import DIRECTIONS, Sums, Weighting
from dskclust._numeric import tree
from dskclust._numeric.matrix import NOISE, Ints, stack
from dskclust._numeric.rows import group_sums, heaviest, row_totals, unit_rows
from dskclust._parameters import option
from dskclust._runtime import Stage
from dskclust._runtime.blocks import RowBlocks

_USUAL_SITE = 5_000
# A site holds the distances between all its documents: 2.5 GB at this size.
_LARGEST_SITE = 25_000
_CENTROID_TERMS = 500
# The paper has no `predict`. Here a row goes to the nearest centroid, if they share a term.
_NEAREST = Calibration(threshold=1e-9, typical_score=0.0, typical_margin=0.05)


@dataclass(frozen=True, kw_only=True)
class ClassicRACHET(RachetMethod):
    takes = "tfidf"

    variant: str = "classic"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.linkage == "ward":
            raise ValueError(f"{option('linkage', 'ward')} needs {option('variant', 'adaptive')}.")

    def fit(self, blocks: RowBlocks) -> Fit:
        stage = Stage("cluster_each_site", "cluster each site")
        trees = stage.map(cluster_site, self._sites(blocks), method=self.linkage)
        sites = [site for site in trees if site is not None]
        if not sites:
            raise ValueError("Every row of X is empty: there is nothing to cluster.")
        linkage = merge_dendrograms([site.dendrogram for site in sites])

        sizes = np.concatenate([np.bincount(site.leaves) for site in sites]).astype(np.float64)
        centroids = stack([site.centroids for site in sites])
        sums = Sums(centroids, sizes, row_totals(centroids))
        check_enough(self.n_clusters, len(sums), "leaves", blocks.n_rows)
        n_clusters = self.scaled(natural_count(sums, DIRECTIONS), len(sums))
        levels, ids = numbered_levels(linkage, tree.cut(linkage, n_clusters=n_clusters), sizes)

        plain = Weighting(DIRECTIONS, None, np.ones(blocks.n_features, np.float32))
        model = ProfileModel.flat(plain, sums, _NEAREST)
        # The merge sees the dendrograms alone, so the centroids are not counted.
        sent = sum(site.dendrogram.nbytes for site in sites)
        model = replace(model, levels=levels, leaves=ids, bytes_sent=sent)
        leaves = np.append(ids, NOISE)[_leaves(sites, blocks.n_rows)]
        return Fit.of_leaves(model, leaves, blocks)

    def _sites(self, blocks: RowBlocks) -> list[Delayed]:
        if self.on_sites:
            fix = f"Use smaller blocks, or {option('shuffle', True)}."
            _check_site_size(max(blocks.lengths), fix)
            return given_sites(self.placed(blocks))
        count = self.partition_count(math.ceil(blocks.n_rows / _USUAL_SITE), blocks.n_rows)
        fix = f"Set {option('n_partitions')} to {math.ceil(blocks.n_rows / _LARGEST_SITE)} or more."
        _check_site_size(math.ceil(blocks.n_rows / count), fix)
        return random_sites(blocks, count, seed_from(self.random_state))


@dataclass(frozen=True)
class SiteTree:
    """A site's dendrogram, with what stays out of the merge: its rows' leaves, and centroids."""

    dendrogram: Dendrogram
    row_numbers: Ints
    leaves: Ints
    centroids: sp.csr_array


def cluster_site(points: Points, method: str) -> SiteTree | None:
    """The tree of a site's rows that are not empty, if there are any."""
    rows = sp.csr_array(points.rows)
    if rows.data.min(initial=0) < 0:
        raise ValueError(
            "Negative values in data passed to the classic variant, whose distance bounds hold "
            "only for non-negative data. Use the adaptive variant."
        )
    filled = np.flatnonzero(np.diff(rows.indptr))
    if not len(filled):
        return None
    rows = unit_rows(rows[filled])
    dendrogram, leaves = local_dendrogram(rows, method)
    centroids = heaviest(group_sums(rows, leaves, dendrogram.n_leaves), _CENTROID_TERMS)
    centroids.data /= np.repeat(np.bincount(leaves), np.diff(centroids.indptr))
    return SiteTree(dendrogram, points.numbers[filled], leaves, centroids.sorted_indices())


def _leaves(sites: list[SiteTree], n_rows: int) -> Ints:
    """Each row's leaf, numbered site by site as in the merged tree."""
    leaves, first = np.full(n_rows, NOISE, dtype=np.int32), 0
    for site in sites:
        leaves[site.row_numbers] = first + site.leaves
        first += site.dendrogram.n_leaves
    return leaves


def _check_site_size(n_rows: int, fix: str) -> None:
    if n_rows > _LARGEST_SITE:
        raise ValueError(
            f"{option('variant', 'classic')} takes at most {_LARGEST_SITE:,} documents a site, "
            f"not {n_rows:,}. {fix}"
        )
