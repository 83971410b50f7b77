"""k-means|| on blocks of sparse or dense rows."""

from dataclasses import dataclass, replace
from operator import add
from typing import Any, Self

import numpy as np

from dskclust._methods.baselines import passes
from dskclust._methods.baselines.centers import (
    Centers,
    Totals,
    as_points,
    quantum_for,
    recluster,
    squared_lengths,
)
from dskclust._methods.method import Fit, MetricMethod, check_enough, seed_from
from dskclust._methods.model import Assignment, Model, flat_levels
from dskclust._numeric.matrix import Block, Floats, Ints, stack
from dskclust._parameters import check_count, check_positive
from dskclust._runtime import Stage
from dskclust._runtime.blocks import RowBlocks

_ROUNDS, _OVERSAMPLING = 3, 2


@dataclass(frozen=True, kw_only=True)
class ParallelKMeans(MetricMethod):
    name = "kmeans"
    title = "KMeans"

    n_clusters: int = 8
    n_init: int = 1
    max_iter: int = 300
    tol: float = 1e-3
    random_state: Any = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("n_clusters", self.n_clusters)
        check_count("n_init", self.n_init)
        check_count("max_iter", self.max_iter)
        if self.tol != 0:
            check_positive("tol", self.tol, most=1)

    def fit(self, blocks: RowBlocks) -> Fit:
        k, spherical = int(self.n_clusters), self.metric == "cosine"
        run = _Passes(blocks, k, spherical, np.random.default_rng(seed_from(self.random_state)))
        starts = (run.lloyd(run.seeds(), self.max_iter, self.tol) for _ in range(self.n_init))
        best = max(starts, key=lambda start: start.explained)
        centers = best.centers.toarray() if blocks.is_sparse else best.centers

        stage = Stage("assign_centres", "assign to centres")
        table = Centers.of(centers, spherical)
        found, inertia = stage.map_reduce(passes.assign_points, add, blocks.parts, centers=table)
        labels = np.concatenate(found)
        model = CenterModel(
            flat_levels(k), blocks.n_features, centers, spherical, labels, inertia, best.n_steps
        )
        return Fit.of_leaves(model, labels, blocks)


@dataclass(frozen=True, eq=False)
class CenterModel(Model):
    """Leaf i is centre i. `labels` are those of the fitted rows."""

    kind = "kmeans"
    has_tree = False

    centers: Floats
    spherical: bool
    labels: Ints
    inertia: float
    n_steps: int

    def assign(self, block: Block, assign_all: bool = False) -> Assignment:
        labels, _ = passes.assign_points(block, Centers.of(self.centers, self.spherical))
        return Assignment.certain(labels)

    def for_workers(self) -> Self:
        # In this order, the centres are a `Centers` table without being copied for each block.
        return replace(self, centers=np.asfortranarray(self.centers), labels=self.labels[:0])


@dataclass(frozen=True)
class _Start:
    """`explained` is a constant less the inertia, and comes from exact totals."""

    centers: Block
    n_steps: int
    explained: float


class _Passes:
    """Staged points, and the passes over them."""

    def __init__(
        self, blocks: RowBlocks, n_clusters: int, spherical: bool, rng: np.random.Generator
    ) -> None:
        self.n_clusters, self.spherical, self.rng = n_clusters, spherical, rng
        self.n_rows = blocks.n_rows
        self._stage = Stage("stage_points", "stage the points")
        slots, largest = self._stage.store(blocks.map(as_points, spherical), passes.largest_value)
        self.parts = [slot.lazy() for slot in slots]
        self.quantum = quantum_for(max(largest), self.n_rows)

    def seeds(self) -> Block:
        """Draw several candidates for each centre in a few passes, and cluster those."""
        size = _OVERSAMPLING * self.n_clusters
        candidates = self._draw(None, size)
        check_enough(self.n_clusters, candidates.shape[0], "distinct rows", self.n_rows)
        for _ in range(_ROUNDS - 1):
            candidates = stack([candidates, self._draw(candidates, size)])
        stage = Stage("weigh_candidates", "weigh the candidates")
        table = Centers.of(candidates, self.spherical, dense=False)
        weights = stage.reduce(passes.weigh_candidates, np.add, self.parts, centers=table)
        return recluster(candidates, weights, self.n_clusters, self.spherical, self._seed())

    def lloyd(self, centers: Block, max_steps: int, tol: float) -> _Start:
        totals: Totals | None = None
        labels: list[Any] = [None] * len(self.parts)
        for step in range(1, max_steps + 1):
            stage = Stage("kmeans_step", f"k-means step {step}")
            # Every step overwrites one file, so the disk does not fill with old centres.
            table = self._stage.share(Centers.of(centers, self.spherical))
            slots = stage.slots(len(self.parts))
            common = {"centers": table, "quantum": self.quantum}
            change = stage.reduce(
                passes.move_points, Totals.plus, self.parts, labels, slots, **common
            )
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
        table = None if centers is None else Centers.of(centers, self.spherical, dense=False)
        return passes.draw(self.parts, table, self.spherical, size, self._seed())

    def _seed(self) -> int:
        return int(self.rng.integers(2**31))
