"""The passes of k-means||: one over the blocks for each draw, and for each of Lloyd's steps."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp
from dask.delayed import Delayed, delayed

from dskclust._methods.baselines.centers import Centers, Draw, Totals, as_points, squared_lengths
from dskclust._numeric.matrix import NOISE, Block, Ints
from dskclust._runtime import Slot
from dskclust._runtime.blocks import register_sizes
from dskclust._runtime.reduce import tree_reduce

register_sizes(Centers, Draw, Totals)


def largest_value(points: Block) -> float:
    return float(np.abs(points.data if sp.issparse(points) else points).max(initial=0))


def draw(
    parts: Sequence[Delayed], centers: Delayed | None, spherical: bool, size: int, seed: int
) -> Delayed:
    """A `Draw` of points, weighted by their squared distance from the centres, if any."""
    draws = [delayed(draw_candidates)(part, centers, spherical, size, seed) for part in parts]
    return tree_reduce(draws, merge_candidates, split_every=8, size=size)


def draw_candidates(
    points: Block, centers: Centers | None, spherical: bool, size: int, seed: int
) -> Draw:
    if centers is not None:
        return Draw.of(points, centers.nearest(points)[1], size, seed)
    eligible = (squared_lengths(points) > 0) | (not spherical)
    return Draw.of(points, eligible.astype(np.float64), size, seed)


def merge_candidates(*draws: Draw, size: int) -> Draw:
    return Draw.join(*draws, size=size)


def weigh(parts: Sequence[Delayed], centers: Delayed) -> Delayed:
    """How many points are nearest to each centre."""
    counts = [delayed(weigh_candidates)(part, centers) for part in parts]
    return tree_reduce(counts, add_weights, split_every=8)


def weigh_candidates(points: Block, centers: Centers) -> Ints:
    labels, _ = centers.nearest(points, strict=True)
    return np.bincount(labels[labels != NOISE], minlength=len(centers.squares))


def add_weights(*counts: Ints) -> Ints:
    return np.sum(counts, axis=0)


def move_points(
    points: Block, old: Slot | None, new: Slot, centers: Centers, quantum: float
) -> Totals:
    """Save the new labels, and give their change to the totals, which soon becomes small."""
    # Seeds have few terms: points that share none wait a step, or all would join cluster 0.
    labels, _ = centers.nearest(points, strict=old is None)
    new.save(labels)
    before = np.full_like(labels, NOISE) if old is None else old.load()
    return Totals.of_moves(points, before, labels, len(centers.squares), quantum)


def add_totals(first: Totals, *others: Totals) -> Totals:
    for other in others:
        first = first.plus(other)
    return first


def assign_points(block: Block, centers: Centers) -> tuple[Ints, float]:
    """Labels, and the sum of squared distances to the centres."""
    labels, gaps = centers.nearest(as_points(block, centers.spherical), strict=True)
    return labels, float(gaps.sum())
