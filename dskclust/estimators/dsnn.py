"""Distributed shared-nearest-neighbour clustering."""

import warnings
from typing import Any

import numpy as np

from dskclust._methods import Fit, Method
from dskclust._methods.known import Known
from dskclust._numeric.matrix import NOISE, Ints, mapped
from dskclust._parameters import check_choice
from dskclust._runtime import Stage
from dskclust._runtime.blocks import RowBlocks
from dskclust.estimators._input import class_blocks, count_classes
from dskclust.estimators._tree import TreeClusterer


class DSNN(TreeClusterer):
    """Find themes, clusters and subtopics among the rows of a matrix. This is the default method.

    Parameters
    ----------
    n_clusters : int, optional
        Return exactly this many clusters. By default the number is found.
    granularity : float, default 1
        Multiplies the number found: 2 gives twice as many clusters, 0.5 half.
    use_y : bool, default False
        Learn from the `y` given to `fit`: an array, Series or Dask array with each row's class,
        from 0 up, or -1 where it has none. Class i becomes cluster i, and any further clusters get
        higher ids. By default `y` is ignored, because a `Pipeline` passes it to every step.
    only_classes : bool, default False
        With `use_y`: give every row to a class, and find no other cluster.
    variant : {"adaptive", "classic"}, default "adaptive"
        "classic" is the algorithm of Zamora et al. (2019) as written. Its labels depend on the
        order of the rows, `predict` may differ from `labels_`, and it has no tree.
    metric : {"cosine", "euclidean"}, default "cosine"
        "cosine" suits text and embeddings. "euclidean" finds dense regions of numeric points.
    holds : {"auto", "counts", "vectors"}, default "auto"
        What `X` holds: term counts or their tf-idf, or vectors such as embeddings. "auto" takes
        a matrix for vectors if it has negative values or is at least half full. A model of counts
        refuses negative values.
    n_partitions : int or "auto", default "auto"
        Roughly how many parts to divide the rows into, each of which is clustered separately.
    n_neighbors : int or "auto", default "auto"
        How many nearest neighbours each row is linked to.
    min_shared, min_samples, master_min_shared, master_min_samples : int or "auto"
        Classic only: the paper's Eps and MinPts, for the workers and for the master.
    sample_fraction : float, default 0.3
        Classic only: the share of core points sent to the master.
    mutual : bool, default False
        Classic only: count only pairs that list each other as neighbours.
    shuffle : bool, default True
        If false, the blocks of `X` serve as those parts, and the labels depend on them.
    random_state : int, RandomState or None, default 0

    Attributes
    ----------
    labels_ : ndarray of int
        Each row's cluster, numbered by size. -1 is a row that is empty or resembles no cluster.
    theme_labels_, subtopic_labels_ : ndarray of int
        Each row's theme and subtopic.
    stability_ : ndarray of float
        For each cluster, from 0 to 1: how much of it a repeated fit keeps together. NaN if unknown.
    confidence_ : ndarray of float
        From 0 to 1: how far a row's cluster leads the runner-up.
    n_clusters_ : int
    core_sample_indices_ : ndarray of int
    linkage_matrix_, leaf_labels_ : ndarray
        A SciPy linkage over the leaves, and each row's leaf in it. The leaves are the subtopics.
        A fit numbers them by cluster and then by size.
    classic_ : object
        Classic only: the parameters chosen, and the master's sample with its labels.

    Examples
    --------
    >>> import dskclust as dc
    >>> counts = [[3, 1, 0, 0], [2, 2, 0, 0], [1, 3, 0, 0], [0, 0, 1, 2], [0, 0, 3, 1]]
    >>> dc.DSNN(n_clusters=2).fit_predict(counts).tolist()
    [0, 0, 0, 1, 1]
    >>> dc.DSNN(use_y=True, only_classes=True).fit_predict(counts, [1, -1, -1, 0, -1]).tolist()
    [1, 1, 1, 0, 0]
    """

    _name = "dsnn"
    _about_y = ("use_y", "only_classes")

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        granularity: float = 1.0,
        use_y: bool = False,
        only_classes: bool = False,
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
        self.use_y = use_y
        self.only_classes = only_classes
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

    def _learn(self, method: Method, blocks: RowBlocks, y: Any) -> Fit:
        for name in self._about_y:
            check_choice(name, getattr(self, name), (True, False))
        classes = class_blocks(y, blocks) if self.use_y else []
        n_classes = count_classes(classes) if self.use_y else 0
        if n_classes:
            method.check_can_be_taught()
            known = Known(n_classes, classes, only=self.only_classes)
            fit = method.fit_known(blocks, known, pin=True)
            _warn_of_lost_classes(fit, classes)
            return fit
        if self.only_classes:
            raise ValueError("only_classes=True needs use_y=True, and a y with at least one class.")
        return method.fit(blocks)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = bool(self.use_y)
        return tags


def _warn_of_lost_classes(fit: Fit, classes: list[Any]) -> None:
    """A label depends on the row alone, so equal rows cannot keep different classes."""
    stage, clusters = Stage("check_classes", "check the classes"), fit.model.levels.clusters
    if n_lost := stage.reduce(_count_lost, np.add, fit.parts, classes, clusters=clusters):
        warnings.warn(
            f"{n_lost:,} of the rows did not keep their class in y, because they are empty or "
            "equal to a row of another class.",
            stacklevel=5,
        )


def _count_lost(assignment: Any, classes: Ints, clusters: Ints) -> int:
    is_lost = (classes != NOISE) & (classes != mapped(assignment.leaves, clusters))
    return int(is_lost.sum())
