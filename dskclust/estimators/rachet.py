"""Distributed hierarchical clustering."""

from typing import Any

from dskclust.estimators._tree import TreeClusterer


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
        Adaptive only: the most leaves that the tree has. "auto" grows
        with the root of the number of documents up to 256, or as `n_clusters` needs.
    holds : {"auto", "counts", "vectors"}, default "auto"
        What `X` holds: term counts or their tf-idf, or vectors such as embeddings. "auto" takes
        a matrix for vectors if it has negative values or is at least half full. A model of counts
        refuses negative values.
    n_partitions : int or "auto", default "auto"
        Roughly how many parts to divide the rows into, each of which is clustered separately.
    n_neighbors : int or "auto", default "auto"
        How many nearest neighbours each row is linked to.
    shuffle : bool, default True
        If false, the blocks of `X` serve as those parts, and only summaries leave their workers.
    random_state : int, RandomState or None, default 0

    Attributes
    ----------
    linkage_matrix_ : ndarray
        A monotonic SciPy linkage over the leaves.
    leaf_labels_, labels_ : ndarray of int
        Each row's leaf and cluster, or -1. A fit numbers the leaves by cluster and then by size,
        so where the leaves are the clusters, leaf i is cluster i.
    theme_labels_, subtopic_labels_ : ndarray of int
        Each row's theme and subtopic.
    stability_ : ndarray of float
        For each cluster, from 0 to 1: how much of it a repeated fit keeps together. NaN if unknown.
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

    _name = "rachet"

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        granularity: float = 1.0,
        variant: str = "adaptive",
        linkage: str = "average",
        n_leaves: int | str = "auto",
        holds: str = "auto",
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
        self.holds = holds
        self.n_partitions = n_partitions
        self.n_neighbors = n_neighbors
        self.shuffle = shuffle
        self.random_state = random_state

    @property
    def bytes_sent_(self) -> int:
        """The size of all the dendrograms that were sent to be merged."""
        return self.model_.bytes_sent
