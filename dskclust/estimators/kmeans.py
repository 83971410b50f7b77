"""k-means|| on blocks of sparse or dense rows."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from dask.delayed import Delayed, delayed
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from dskclust._methods.baselines import kmeans_tasks as tasks
from dskclust._methods.baselines.kmeans import (
    Centers,
    Totals,
    as_points,
    quantum_for,
    recluster,
    squared_lengths,
)
from dskclust._numeric.matrix import Block, Floats, Ints, as_block, stack
from dskclust._parameters import check_choice, check_count, check_positive
from dskclust._runtime import Slot, Stage
from dskclust._runtime.blocks import RowBlocks
from dskclust._runtime.reduce import tree_reduce
from dskclust._store import Savable
from dskclust.estimators._input import row_blocks, seed_from

_ROUNDS, _OVERSAMPLING = 3, 2


class KMeans(Savable, ClusterMixin, BaseEstimator):
    """k-means with k-means|| seeding, out of core, and spherical by default.

    Each step is one pass over the blocks. Memory holds a block for each thread, and the centres.
    The labels do not depend on the order of the rows, the blocks or the scheduler.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
    metric : {"cosine", "euclidean"}, default="cosine"
        With "cosine", rows and centres are scaled to unit length, and a row that is empty or
        shares no term with any centre gets the label -1.
    n_init : int, default=1
        The number of starts. The one with the least inertia is kept.
    max_iter : int, default=300
        The most steps of Lloyd's algorithm in one start.
    tol : float, default=1e-3
        Stop when a step moves no more than this share of the rows.
    random_state : int, RandomState or None, default=0
        The seed.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The cluster of each row.
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The centres.
    inertia_ : float
        The sum of the squared distances from each row to its centre, after any scaling.
    n_iter_ : int
        The number of steps taken by the start that was kept.

    Examples
    --------
    >>> X = [[1, 0, 0], [9, 1, 0], [0, 1, 5], [0, 0, 1], [0, 0, 0]]
    >>> labels = KMeans(2).fit_predict(X).tolist()
    >>> labels[0] == labels[1] != labels[2] == labels[3], labels[4]
    (True, -1)
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: str = "cosine",
        n_init: int = 1,
        max_iter: int = 300,
        tol: float = 1e-3,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: Any, y: None = None) -> Self:
        """Cluster the rows of a SciPy, NumPy, `sparse` or Dask array."""
        for name in ("n_clusters", "n_init", "max_iter"):
            check_count(name, getattr(self, name))
        check_choice("metric", self.metric, ("cosine", "euclidean"))
        if self.tol != 0:
            check_positive("tol", self.tol, most=1)
        blocks = row_blocks(X, self)
        rng = np.random.default_rng(seed_from(self.random_state))
        run = _Run(blocks, int(self.n_clusters), self.metric == "cosine", rng)
        starts = (run.lloyd(run.seeds(), self.max_iter, self.tol) for _ in range(self.n_init))
        best = max(starts, key=lambda start: start.explained)
        self.cluster_centers_ = best.centers.toarray() if blocks.is_sparse else best.centers
        self.n_iter_ = best.n_steps
        self.labels_, self.inertia_ = self._assign(blocks)
        return self

    def predict(self, X: Any) -> Ints:
        """The nearest centre of each row."""
        check_is_fitted(self)
        return self._assign(row_blocks(X, self, reset=False))[0]

    def _assign(self, blocks: RowBlocks) -> tuple[Ints, float]:
        stage, centers = Stage("assign to centres"), self.cluster_centers_
        shared = stage.share(as_block(sp.csr_array(centers)) if blocks.is_sparse else centers)
        table = delayed(Centers.of)(shared, self.metric == "cosine")
        labels, costs = zip(*stage.compute(*blocks.map(tasks.assign_points, table)), strict=True)
        return np.concatenate(labels), sum(costs)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


@dataclass(frozen=True)
class _Start:
    """`explained` is a constant less the inertia, and comes from exact totals."""

    centers: Block
    n_steps: int
    explained: float


class _Run:
    """Staged points, and the passes over them."""

    def __init__(
        self, blocks: RowBlocks, n_clusters: int, spherical: bool, rng: np.random.Generator
    ) -> None:
        self.n_clusters, self.spherical, self.rng = n_clusters, spherical, rng
        self.n_rows = blocks.n_rows
        self._stage = Stage("stage the points")
        slots, largest = self._stage.store(blocks.map(as_points, spherical), tasks.largest_value)
        self.parts = [slot.lazy() for slot in slots]
        self.quantum = quantum_for(max(largest), self.n_rows)

    def seeds(self) -> Block:
        """Draw several candidates for each centre in a few passes, and cluster those."""
        size = _OVERSAMPLING * self.n_clusters
        candidates = self._draw(None, size)
        check_enough(self.n_clusters, candidates.shape[0], "distinct rows", self.n_rows)
        for _ in range(_ROUNDS - 1):
            candidates = stack([candidates, self._draw(candidates, size)])
        task = tasks.weigh(self.parts, self._shared(candidates, dense=False))
        (weights,) = Stage("weigh the candidates").compute(task)
        return recluster(candidates, weights, self.n_clusters, self.spherical, self._seed())

    def lloyd(self, centers: Block, max_steps: int, tol: float) -> _Start:
        totals: Totals | None = None
        labels: list[Any] = [None] * len(self.parts)
        for step in range(1, max_steps + 1):
            stage, table = Stage(f"k-means step {step}"), self._shared(centers)
            slots = [stage.slot(i) for i in range(len(self.parts))]
            changes = [
                delayed(move_points)(part, old, new, table, self.quantum)
                for part, old, new in zip(self.parts, labels, slots, strict=True)
            ]
            (change,) = stage.compute(tree_reduce(changes, tasks.add_totals, split_every=4))
            labels, totals = slots, change if totals is None else totals.plus(change)
            centers = self._refilled(totals)
            if change.n_moved <= tol * self.n_rows * totals.sizes.all():
                break
        assert totals is not None
        return _Start(centers, step, self._explained(totals))

    def _refilled(self, totals: Totals) -> Block:
        """The clusters' means. An empty cluster starts again, from a point far from the rest."""
        centers, empty = totals.centers(self.quantum, self.spherical), totals.sizes == 0
        if not empty.any():
            return centers
        drawn = self._draw(centers[np.flatnonzero(~empty)], int(empty.sum()))
        rows = np.arange(self.n_clusters)
        rows[np.flatnonzero(empty)[: drawn.shape[0]]] = self.n_clusters + np.arange(drawn.shape[0])
        return stack([centers, drawn])[rows]

    def _explained(self, totals: Totals) -> float:
        squares: Floats = squared_lengths(totals.centers(self.quantum, False))
        return float(np.sum(totals.sizes * (2 * np.sqrt(squares) if self.spherical else squares)))

    def _draw(self, centers: Block | None, size: int) -> Block:
        table = None if centers is None else self._shared(centers, dense=False)
        task = tasks.draw(self.parts, table, self.spherical, size, self._seed())
        return Stage("draw candidates").compute(task)[0].points

    def _shared(self, centers: Block, *, dense: bool = True) -> Delayed:
        # Every pass overwrites one file, so the disk does not fill with old centres.
        return delayed(Centers.of)(self._stage.share(centers), self.spherical, dense=dense)

    def _seed(self) -> int:
        return int(self.rng.integers(2**31))


def check_enough(n_clusters: int, count: int, what: str, n_rows: int) -> None:
    if n_clusters > count:
        raise ValueError(
            f"n_clusters={n_clusters} is more than the {count} {what} (n_samples={n_rows}). "
            "Ask for fewer clusters."
        )


def move_points(
    points: Block, old: Slot | None, new: Slot, centers: Centers, quantum: float
) -> Totals:
    labels, change = tasks.reassign_points(points, old.load() if old else None, centers, quantum)
    new.save(labels)
    return change
