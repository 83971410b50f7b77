"""RACHET's six descriptive statistics of a cluster, and the geometry that they allow.

The last axis of a statistics array holds, for a cluster with centroid c: its size N, the mean
squared distance to c, N sum(c), N min(c), N max(c) and the squared length of c. The bounds on
distances hold for non-negative data only. docs/rachet-paper.md derives the formulas.
"""

import math

import numpy as np
import scipy.sparse as sp

from dskclust._core.matrix import Floats, Ints
from dskclust._core.rows import group_sums

SIZE, SPREAD, SUM, MIN, MAX, SQUARES = range(6)


def describe(rows: sp.csr_array, labels: Ints) -> Floats:
    """The statistics of each group of unit-length rows. Labels run from 0, without gaps."""
    sizes = np.bincount(labels)
    sums = group_sums(rows, labels, len(sizes)).astype(np.float64)
    squares = sums.power(2).sum(axis=1) / sizes**2
    spread = np.where(sizes > 1, np.maximum(1 - squares, 0), 0)
    least, most = sums.min(axis=1).toarray().ravel(), sums.max(axis=1).toarray().ravel()
    return np.column_stack([sizes, spread, sums.sum(axis=1), least, most, squares])


def squared_distance_bounds(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """The least and the most that the squared distance between the centroids can be."""
    squares, scale = a[..., SQUARES] + b[..., SQUARES], 2 / (a[..., SIZE] * b[..., SIZE])
    most = np.minimum(a[..., MAX] * b[..., SUM], b[..., MAX] * a[..., SUM])
    least = np.maximum(a[..., MIN] * b[..., SUM], b[..., MIN] * a[..., SUM])
    return np.maximum(squares - scale * most, 0), np.maximum(squares - scale * least, 0)


def approximate_distance(a: Floats, b: Floats) -> Floats:
    lower, upper = squared_distance_bounds(a, b)
    return np.sqrt((lower + upper) / 2)


def radius(statistics: Floats) -> Floats:
    return np.sqrt(statistics[..., SPREAD])


def combine(a: Floats, b: Floats, squared_distance: float) -> Floats:
    """The statistics of two clusters together. MIN and MAX become bounds on the true ones."""
    joined = a + b
    between = a[SIZE] * b[SIZE] * squared_distance / joined[SIZE]
    joined[SPREAD] = (a[SIZE] * a[SPREAD] + b[SIZE] * b[SPREAD] + between) / joined[SIZE]
    joined[SQUARES] = max(a[SIZE] * a[SQUARES] + b[SIZE] * b[SQUARES] - between, 0) / joined[SIZE]
    return joined


def overlap(r: float, other: float, distance: float) -> float:
    """The share of a circle of radius `r` that another one covers. A point is in it or not."""
    if distance + r <= other:
        return 1.0
    if distance >= r + other:
        return 0.0
    if distance + other <= r:
        return (other / r) ** 2
    area = 0.0
    for near, far in ((r, other), (other, r)):
        cosine = (distance**2 + near**2 - far**2) / (2 * distance * near)
        angle = math.acos(min(max(cosine, -1), 1))
        # The lens is two circular segments; their sum is the paper's formula.
        area += near**2 * (angle - math.sin(2 * angle) / 2)
    return area / (math.pi * r**2)
