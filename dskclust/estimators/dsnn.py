"""Distributed shared-nearest-neighbour clustering."""

from typing import Any

from dskclust.estimators._tree import TreeClusterer


class DSNN(TreeClusterer):
    """Cluster rows by their neighbour graphs, partition by partition.

    Parameters
    ----------
    n_clusters : int, optional
        Return exactly this many clusters. By default the number is found.
    granularity : float, default 1
        Multiplies the number found: 2 gives twice as many clusters, 0.5 half.
    variant : {"adaptive", "classic"}, default "adaptive"
        "classic" is the algorithm of Zamora et al. (2019) as written. Its labels depend on the
        order of the rows, `predict` may differ from `labels_`, and it has no tree.
    metric : {"cosine", "euclidean"}, default "cosine"
    holds : {"auto", "counts", "vectors"}, default "auto"
        What `X` holds: term counts or their tf-idf, or vectors such as embeddings. "auto" takes
        a matrix for vectors if it has negative values or is at least half full.
    n_partitions : int or "auto", default "auto"
        About how many regions to cluster apart. For the classic variant, random partitions.
    n_neighbors : int or "auto", default "auto"
    min_shared, min_samples, master_min_shared, master_min_samples : int or "auto"
        Classic only: the paper's Eps and MinPts, for the workers and for the master.
    sample_fraction : float, default 0.3
        Classic only: the share of core points sent to the master.
    mutual : bool, default False
        Classic only: count only pairs that list each other as neighbours.
    shuffle : bool, default True
        If false, the blocks of `X` are the parts clustered apart, and the labels depend on them.
    random_state : int, RandomState or None, default 0

    Attributes
    ----------
    labels_ : ndarray of int
        Each row's cluster, numbered by size. -1 is a row that is empty or resembles no cluster.
    theme_labels_, subtopic_labels_ : ndarray of int
        Each row's ids at the level above the clusters, and at that of the leaves.
    stability_ : ndarray of float
        For each cluster, from 0 to 1: how much of it a repeated fit keeps together. NaN if unknown.
    confidence_ : ndarray of float
        From 0 to 1: how far a row's cluster leads the runner-up.
    n_clusters_ : int
    core_sample_indices_ : ndarray of int
    linkage_matrix_, leaf_labels_ : ndarray
        A SciPy linkage over the leaves, and each row's leaf in it.
    classic_ : object
        Classic only: the parameters chosen, and the master's sample with its labels.

    Examples
    --------
    >>> import dskclust as dc
    >>> counts = [[3, 1, 0, 0], [2, 2, 0, 0], [1, 3, 0, 0], [0, 0, 1, 2], [0, 0, 3, 1]]
    >>> dc.DSNN(n_clusters=2).fit_predict(counts).tolist()
    [0, 0, 0, 1, 1]
    """

    _name = "dsnn"

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        granularity: float = 1.0,
        variant: str = "adaptive",
        metric: str = "cosine",
        holds: str = "auto",
        n_partitions: int | str = "auto",
        n_neighbors: int | str = "auto",
        min_shared: int | str = "auto",
        min_samples: int | str = "auto",
        master_min_shared: int | str = "auto",
        master_min_samples: int | str = "auto",
        sample_fraction: float = 0.3,
        mutual: bool = False,
        shuffle: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.granularity = granularity
        self.variant = variant
        self.metric = metric
        self.holds = holds
        self.n_partitions = n_partitions
        self.n_neighbors = n_neighbors
        self.min_shared = min_shared
        self.min_samples = min_samples
        self.master_min_shared = master_min_shared
        self.master_min_samples = master_min_samples
        self.sample_fraction = sample_fraction
        self.mutual = mutual
        self.shuffle = shuffle
        self.random_state = random_state

    @property
    def classic_(self) -> Any:
        """The parameters that the classic variant chose, and the master's sample."""
        if self.model_.has_tree:
            raise AttributeError('Only variant="classic" has classic_.')
        return self.model_
