"""The passes of k-means||: one over the blocks for each draw, and for each of Lloyd's steps."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import scipy.sparse as sp
from dask.delayed import Delayed

from dskclust._methods.baselines.centers import Centers, Draw, Totals, as_points, squared_lengths
from dskclust._numeric.matrix import NOISE, Block, Ints
from dskclust._runtime import Slot, Stage
from dskclust._runtime.blocks import register_sizes

register_sizes(Centers, Draw, Totals)


def largest_value(points: Block) -> float:
    return float(np.abs(points.data if sp.issparse(points) else points).max(initial=0))


def draw(
    parts: Sequence[Delayed], centers: Centers | None, spherical: bool, size: int, seed: int
) -> Block:
    """Up to `size` distinct points, weighted by their squared distance from the centres, if any."""
    stage, join = Stage("draw_candidates", "draw candidates"), partial(Draw.join, size=size)
    common = {"centers": centers, "spherical": spherical, "size": size, "seed": seed}
    return stage.reduce(draw_candidates, join, parts, **common).points


def draw_candidates(
    points: Block, centers: Centers | None, spherical: bool, size: int, seed: int
) -> Draw:
    if centers is not None:
        return Draw.of(points, centers.nearest(points)[1], size, seed)
    eligible = (squared_lengths(points) > 0) | (not spherical)
    return Draw.of(points, eligible.astype(np.float64), size, seed)


def weigh_candidates(points: Block, centers: Centers) -> Ints:
    """How many points are nearest to each centre."""
    labels, _ = centers.nearest(points, strict=True)
    return np.bincount(labels[labels != NOISE], minlength=len(centers.squares))


def move_points(
    points: Block, old: Slot | None, new: Slot, centers: Centers, quantum: float
) -> Totals:
    """Save the new labels, and give their change to the totals, which soon becomes small."""
    # Seeds have few terms: points that share none wait a step, or all would join cluster 0.
    labels, _ = centers.nearest(points, strict=old is None)
    new.save(labels)
    before = np.full_like(labels, NOISE) if old is None else old.load()
    return Totals.of_moves(points, before, labels, len(centers.squares), quantum)


def assign_points(block: Block, centers: Centers) -> tuple[Ints, float]:
    """Labels, and the sum of squared distances to the centres."""
    labels, gaps = centers.nearest(as_points(block, centers.spherical), strict=True)
    return labels, float(gaps.sum())
