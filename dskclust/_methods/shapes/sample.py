"""The workers' side of Euclidean D-SNN: distinct points, core points, and a bounded sample."""

import math
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._numeric.matrix import Block, Floats, Ints, stack
from dskclust._numeric.rows import content_keys
from dskclust.neighbors import block_neighbors

Keys = NDArray[np.uint64]
_MAX_DENSIFIED = 64
_CORE_RADIUS = 1.5


def keyed_points(block: Block, seed: int) -> tuple[Block, Keys]:
    """Rows as dense float64, unless they are sparse and wide, and a hash of each."""
    if sp.issparse(block):
        if block.shape[1] > _MAX_DENSIFIED:
            return block, content_keys(block, seed)
        block = block.toarray()
    points = np.add(block, 0.0, dtype=np.float64)
    return points, content_keys(points, seed)


def neighborhoods(points: Block, most: int) -> tuple[Ints, Floats]:
    """Neighbours and positive distances of two or more distinct points.

    Few points get fewer than `most` neighbours, which would reach across every gap.
    """
    n_points = points.shape[0]
    k = max(min(most, round(0.6 * math.sqrt(n_points))), 2)
    return nearest(points, min(k, n_points - 1))


def nearest(points: Block, k: int) -> tuple[Ints, Floats]:
    # The search reports float32, whose range the data's own unit could exceed.
    unit = 1.0 if sp.issparse(points) else np.ptp(points, axis=0).max()
    scaled = points if sp.issparse(points) else (points - points[0]) / unit
    neighbors, distances = block_neighbors(scaled, k, metric="euclidean")
    return neighbors, unit * np.maximum(distances.astype(np.float64), 1e-30)


def are_core(points: Block, n_neighbors: int) -> NDArray[np.bool_]:
    """Core points lie nearly as densely as their neighbours do, whatever that density is."""
    if points.shape[0] < 2:
        return np.ones(points.shape[0], bool)
    neighbors, distances = neighborhoods(points, n_neighbors)
    radii = distances.mean(axis=1)
    return radii <= _CORE_RADIUS * radii[neighbors].mean(axis=1)


@dataclass(frozen=True)
class PointSample:
    """Distinct points in order of key, which is a random order.

    Core points are marked and not favoured: thinning the others would dig false valleys.
    """

    points: Block
    keys: Keys
    is_core: NDArray[np.bool_]


def merge_samples(*parts: PointSample, size: int) -> PointSample:
    # Sites that were not shuffled may hold the same point.
    keys, rows = np.unique(np.concatenate([part.keys for part in parts]), return_index=True)
    # The high bits of a key chose the partition; the low ones are still uniform.
    kept = np.sort(np.argsort(keys.astype(np.uint32), kind="stable")[:size])
    points = stack([part.points for part in parts])
    is_core = np.concatenate([part.is_core for part in parts])
    return PointSample(points[rows[kept]], keys[kept], is_core[rows[kept]])
