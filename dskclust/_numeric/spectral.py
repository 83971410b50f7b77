"""A graph's leading eigenvectors, and k-means on them: the master's first grouping."""

import numpy as np
import scipy.sparse as sp

from dskclust._numeric.blas import single_threaded_blas
from dskclust._numeric.lanes import padded
from dskclust._numeric.matrix import Floats, Ints, csr
from dskclust._numeric.rows import group_sums, row_totals, walk_step

MAX_DIMENSIONS = 120
_ROUNDS, _DEGREE = 3, 6
_POINTS_PER_CENTER, _LEAST_POINTS = 30, 3000


@single_threaded_blas()
def embed(graph: sp.csr_array, n_dimensions: int, rng: np.random.Generator) -> Floats:
    """The leading eigenvectors of the normalised graph, by Chebyshev subspace iteration."""
    degrees = row_totals(graph)
    # The added degree keeps tiny components from claiming an eigenvalue of 1 each.
    scale = (degrees + 0.1 * degrees.mean() + 1e-30) ** -0.5
    data = graph.data * np.repeat(scale, np.diff(graph.indptr)) * scale[graph.indices]
    walk = csr(data, graph.indices, graph.indptr, graph.shape[0])
    width = padded(n_dimensions + 8)
    if graph.shape[0] <= 3 * width:
        vectors = np.linalg.eigh(walk.toarray())[1][:, ::-1]
        return np.ascontiguousarray(vectors[:, :n_dimensions], np.float32)
    basis: Floats = rng.standard_normal((graph.shape[0], width), np.float32)
    ceiling = 0.3
    for _ in range(_ROUNDS):
        basis = _filter(walk, basis, ceiling)
        image = np.zeros_like(basis)
        walk_step(walk, basis, 1.0, 0.0, image)
        values, rotation = _ritz_pairs(basis, image)
        basis, ceiling = basis @ rotation, max(0.05, 0.95 * values[-1])
    return np.ascontiguousarray(basis[:, :n_dimensions])


def _filter(walk: sp.csr_array, basis: Floats, ceiling: float) -> Floats:
    """Apply the polynomial that is small from -1 up to `ceiling`, and grows fastest above it."""
    middle, radius = (ceiling - 1) / 2, (ceiling + 1) / 2
    before = np.zeros_like(basis)
    for degree in range(_DEGREE):
        factor = (2 if degree else 1) / radius
        walk_step(walk, basis, factor, middle, before)
        basis, before = before, basis
    return basis


def _ritz_pairs(basis: Floats, image: Floats) -> tuple[Floats, Floats]:
    """Eigenvalues, largest first, and the matrix that turns `basis` into their vectors."""
    squares, axes = np.linalg.eigh((basis.T @ basis).astype(np.float64))
    whiten = axes / np.sqrt(np.maximum(squares, 1e-6 * squares[-1]))
    values, vectors = np.linalg.eigh(whiten.T @ (basis.T @ image) @ whiten)
    return values[::-1], (whiten @ vectors[:, ::-1]).astype(np.float32)


@single_threaded_blas()
def group_embedding(
    embedding: Floats, n_groups: int, rng: np.random.Generator, n_starts: int = 1
) -> Ints:
    """Spherical k-means with no empty group, fitted on the first rows, which are a random draw."""
    points = _unit(embedding)
    sample = points[: max(_LEAST_POINTS, _POINTS_PER_CENTER * n_groups)]
    runs = [_lloyd(sample, _seeds(sample, n_groups, rng)) for _ in range(n_starts)]
    labels, similarity = _nearest(points, max(runs, key=lambda run: run[1])[0])
    sizes = np.bincount(labels, minlength=n_groups)
    worst_first = iter(np.argsort(similarity, kind="stable"))
    for group in np.flatnonzero(sizes == 0):
        row = next(row for row in worst_first if sizes[labels[row]] > 1)
        sizes[labels[row]] -= 1
        labels[row] = group
    return labels


def _unit(rows: Floats) -> Floats:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), np.float32(1e-20))


def _seeds(points: Floats, n_seeds: int, rng: np.random.Generator) -> Floats:
    """Greedy k-means++."""
    points = points[: max(_LEAST_POINTS, 4 * n_seeds)]
    columns = np.ascontiguousarray(points.T)
    chosen, gap = [], np.full(len(points), 2, np.float32)
    for _ in range(n_seeds):
        cumulative = np.cumsum(np.maximum(gap, 1e-9), dtype=np.float64)
        tries = np.searchsorted(cumulative, rng.random(4) * cumulative[-1])
        gaps = np.minimum(gap, 1 - points[tries] @ columns)
        best = gaps.sum(axis=1).argmin()
        chosen.append(tries[best])
        gap = gaps[best]
    return points[chosen]


def _lloyd(points: Floats, centers: Floats) -> tuple[Floats, float]:
    n_points, width = points.shape
    columns = np.tile(np.arange(width, dtype=np.int32), n_points)
    rows = csr(points.ravel(), columns, np.arange(n_points + 1) * width, width)
    fit = -np.inf
    for _ in range(20):
        labels, similarity = _nearest(points, centers)
        centers = _unit(group_sums(rows, labels, len(centers)).toarray() + 1e-6 * centers)
        fit, before = float(similarity.mean()), fit
        if fit - before < 1e-3:
            break
    return centers, fit


def _nearest(points: Floats, centers: Floats) -> tuple[Ints, Floats]:
    labels, similarity = np.empty(len(points), np.int32), np.empty(len(points), np.float32)
    step = max(1, 2**19 // len(centers))
    for start in range(0, len(points), step):
        products = points[start : start + step] @ centers.T
        best = labels[start : start + step] = products.argmax(axis=1)
        similarity[start : start + step] = products[np.arange(len(best)), best]
    return labels, similarity
