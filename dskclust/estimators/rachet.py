"""Distributed hierarchical clustering."""

from typing import Any

import numpy as np

from dskclust._methods.topics.leaves import natural_count
from dskclust._methods.topics.model import Calibration, Model
from dskclust._methods.topics.sums import Sums
from dskclust._methods.topics.weighting import Weighting
from dskclust._numeric import tree
from dskclust._numeric.levels import by_size
from dskclust._numeric.rows import row_totals
from dskclust._parameters import check_choice, check_count
from dskclust._runtime.blocks import RowBlocks
from dskclust.estimators._adaptive import Fit, fit_rachet
from dskclust.estimators._base import TreeClusterer
from dskclust.estimators._refining import Assignments


class RACHET(TreeClusterer):
    """Build a tree of topics by merging the dendrograms of partitions.

    Parameters
    ----------
    n_clusters : int, optional
        Where to cut the tree for `labels_` and `predict`. By default a level is chosen.
    granularity : float, default 1
        Multiplies the number of clusters chosen.
    variant : {"adaptive", "classic"}, default "adaptive"
        "classic" is the algorithm of Deb et al. as written. It takes no signed data, its labels
        depend on the order of the rows, and `predict` may differ from `labels_`.
    linkage : {"average", "ward", "complete", "single"}, default "average"
        The classic variant has no Ward.
    n_leaves : int or "auto", default "auto"
        Adaptive only: the most leaves that any level of the reduction holds. "auto" grows
        with the root of the number of documents up to 256, or as `n_clusters` needs.
    n_partitions : int or "auto", default "auto"
    n_neighbors : int or "auto", default "auto"
    shuffle : bool, default True
        If false, the blocks of `X` are the sites: only summaries leave them.
    random_state : int, RandomState or None, default 0

    Attributes
    ----------
    linkage_matrix_ : ndarray
        A monotonic SciPy linkage over the leaves.
    leaf_labels_, labels_ : ndarray of int
        Each row's leaf and cluster, or -1.
    confidence_ : ndarray of float
        From 0 to 1: how far a row's leaf leads the runner-up.
    n_clusters_ : int
    bytes_sent_ : int
        The size of all the dendrograms that were sent to be merged. Refinement is not counted.

    Examples
    --------
    >>> import dskclust as dc
    >>> counts = [[3, 1, 0, 0], [2, 2, 0, 0], [1, 3, 0, 0], [0, 0, 1, 2], [0, 0, 3, 1]]
    >>> dc.RACHET().fit(counts).cut(2).tolist()
    [0, 0, 0, 1, 1]
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        granularity: float = 1.0,
        variant: str = "adaptive",
        linkage: str = "average",
        n_leaves: int | str = "auto",
        n_partitions: int | str = "auto",
        n_neighbors: int | str = "auto",
        shuffle: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.granularity = granularity
        self.variant = variant
        self.linkage = linkage
        self.n_leaves = n_leaves
        self.n_partitions = n_partitions
        self.n_neighbors = n_neighbors
        self.shuffle = shuffle
        self.random_state = random_state

    def check_parameters(self) -> None:
        super().check_parameters()
        check_choice("linkage", self.linkage, tree.METHODS)
        check_count("n_leaves", self.n_leaves, least=self.n_clusters or 1, also=("auto",))
        if self.variant == "classic" and self.linkage == "ward":
            raise ValueError('linkage="ward" needs variant="adaptive".')

    @property
    def _method(self) -> str:
        return self.linkage

    def _fit_blocks(self, blocks: RowBlocks) -> Fit:
        if self.variant == "classic":
            fit = self._fit_classic(blocks)
        else:
            counts = self.n_clusters, self.granularity, self.n_leaves
            fit = fit_rachet(blocks, self._settings(), *counts, self._method)
        self.bytes_sent_ = fit.bytes_sent
        return fit

    def _fit_classic(self, blocks: RowBlocks) -> Fit:
        from dskclust.estimators._classic_rachet import fit_classic

        settings = self._settings()
        found = fit_classic(
            blocks,
            linkage=self._method,
            n_partitions=settings.n_partitions,
            shuffle=settings.shuffle,
            seed=settings.seed,
        )
        linkage, centroids = found.linkage_matrix, found.leaf_centroids
        sizes = np.bincount(found.leaf_labels + 1)[1:].astype(np.float64)
        sums = Sums(centroids, sizes, row_totals(centroids))
        natural = round(natural_count(sums, False) * self.granularity)
        n_clusters = self.n_clusters or int(np.clip(natural, 1, len(sizes)))
        leaf_clusters = by_size(tree.cut(linkage, n_clusters=n_clusters), sizes)
        # The paper has no `predict`. Here a row goes to the leaf with the nearest centroid.
        plain = Weighting(False, np.empty(0, np.float32), np.ones(blocks.n_features, np.float32))
        calibration = Calibration(threshold=1e-9, typical_score=0.0, typical_margin=0.05)
        model = Model(plain, sums, np.zeros(len(sizes)), calibration, linkage, leaf_clusters)
        assignments = Assignments.of(found.leaf_labels, blocks, leaf_clusters)
        return Fit(model, assignments, bytes_sent=found.bytes_sent)
