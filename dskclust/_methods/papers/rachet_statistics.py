"""RACHET's six descriptive statistics of a cluster, and the geometry that they allow.

A row of statistics holds, for a cluster with centroid c: its size N, the mean
squared distance to c, N sum(c), N min(c), N max(c) and the squared length of c. The bounds on
distances hold for non-negative data only. docs/developers/rachet-paper.md derives the formulas.
"""

import math

import numpy as np
import scipy.sparse as sp

from dskclust._numeric.jit import kernel
from dskclust._numeric.matrix import Floats, Ints
from dskclust._numeric.rows import group_sums

SIZE, SPREAD, SUM, MIN, MAX, SQUARES = range(6)


def describe(rows: sp.csr_array, labels: Ints) -> Floats:
    """The statistics of each group of unit-length rows. Labels run from 0, without gaps."""
    sizes = np.bincount(labels)
    sums = group_sums(rows, labels, len(sizes)).astype(np.float64)
    squares = sums.power(2).sum(axis=1) / sizes**2
    spread = np.where(sizes > 1, np.maximum(1 - squares, 0), 0)
    least, most = sums.min(axis=1).toarray().ravel(), sums.max(axis=1).toarray().ravel()
    return np.column_stack([sizes, spread, sums.sum(axis=1), least, most, squares])


@kernel
def squared_distance_bounds(a: Floats, b: Floats) -> tuple[float, float]:
    """The least and the most that the squared distance between the centroids can be."""
    squares, scale = a[SQUARES] + b[SQUARES], 2 / (a[SIZE] * b[SIZE])
    most = min(a[MAX] * b[SUM], b[MAX] * a[SUM])
    least = max(a[MIN] * b[SUM], b[MIN] * a[SUM])
    return max(squares - scale * most, 0.0), max(squares - scale * least, 0.0)


@kernel
def approximate_distance(a: Floats, b: Floats) -> float:
    lower, upper = squared_distance_bounds(a, b)
    return math.sqrt((lower + upper) / 2)


def approximate_distances(rows: Floats, columns: Floats) -> Floats:
    distances = np.empty((len(rows), len(columns)))
    _fill_distances(rows, columns, distances)
    return distances


@kernel
def _fill_distances(rows: Floats, columns: Floats, distances: Floats) -> None:
    for i in range(len(rows)):
        for j in range(len(columns)):
            distances[i, j] = approximate_distance(rows[i], columns[j])


@kernel
def absorb(a: Floats, b: Floats, distance: float) -> None:
    """Make `a` describe both clusters together. MIN and MAX become bounds on the true ones."""
    size = a[SIZE] + b[SIZE]
    between = a[SIZE] * b[SIZE] * distance * distance / size
    a[SPREAD] = (a[SIZE] * a[SPREAD] + b[SIZE] * b[SPREAD] + between) / size
    a[SQUARES] = max(a[SIZE] * a[SQUARES] + b[SIZE] * b[SQUARES] - between, 0.0) / size
    a[SIZE], a[SUM], a[MIN], a[MAX] = size, a[SUM] + b[SUM], a[MIN] + b[MIN], a[MAX] + b[MAX]


@kernel
def contains(outer: Floats, inner: Floats) -> bool:
    return approximate_distance(outer, inner) + math.sqrt(inner[SPREAD]) <= math.sqrt(outer[SPREAD])


@kernel
def overlap(r: float, other: float, distance: float) -> float:
    """The share of a circle of radius `r` that another one covers. A point is in it or not."""
    if distance + r <= other:
        return 1.0
    if distance >= r + other:
        return 0.0
    if distance + other <= r:
        return other * other / (r * r)
    # The lens is two circular segments, whose sum is the paper's formula.
    return (_segment(r, other, distance) + _segment(other, r, distance)) / (math.pi * r * r)


@kernel
def _segment(r: float, other: float, distance: float) -> float:
    cosine = (distance * distance + r * r - other * other) / (2 * distance * r)
    angle = math.acos(min(max(cosine, -1.0), 1.0))
    return r * r * (angle - math.sin(2 * angle) / 2)
