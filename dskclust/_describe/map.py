"""Placing documents in the plane, each near those that it resembles. Clusters play no part."""

import numpy as np
import scipy.sparse as sp

from dskclust._describe.rows import are_embeddings, empty, grouping, shortened
from dskclust._numeric.blas import single_threaded_blas
from dskclust._numeric.jit import lean_kernel
from dskclust._numeric.matrix import Block, Floats, Ints, as_block
from dskclust._numeric.rows import document_frequency, unit_rows
from dskclust.neighbors._search import block_neighbors, pair_tables
from dskclust.neighbors._shared import shared_neighbor_counts

_N_LEAVES = 8
_MANY_LEAVES = 1000
_N_TERMS = 24
_N_NEIGHBORS = 12
_N_EPOCHS, _N_PUSHES = 100, 48
# Neighbours stop pulling at about the root of this distance, so that dots do not pile up.
_MIN_SQUARED_DISTANCE = np.float32(0.15)
# This keeps the push between points that coincide finite.
_SOFTENING = np.float32(0.05)
_ONE = np.float32(1)


def likeness_to_leaves(vectors: Block, leaves: Ints, directions: Block) -> Block:
    """Documents x leaves: each unit vector's highest cosines with the leaves' centres.

    A document's own leaf gets a bonus, which grows with the number of leaves. With few leaves,
    a large bonus would make a mixed cluster look clean on the map.
    """
    if not vectors.shape[0] or not directions.shape[0]:
        return empty(vectors.shape[0], directions.shape[0])
    rows, columns = vectors, _idf_weighted(directions)
    if are_embeddings(directions):
        rows, columns = vectors.toarray(), directions.toarray()
    n_leaves = directions.shape[0]
    cosines = as_matrix(*pair_tables(rows, columns, _N_LEAVES, "cosine")[0], n_leaves)
    bonus = min(n_leaves / _MANY_LEAVES, 1) / 2
    return as_block(unit_rows(cosines) + bonus * grouping(leaves, n_leaves).T)


def places_by_likeness(likeness: Block, centers: Block, vectors: Block | None = None) -> Floats:
    """The x and y of each document, within the unit square.

    Two documents of a sample seldom share many words, so each also takes on those of the leaves
    that it resembles. Its nearest neighbours then draw it in, and others push it away, as in UMAP.
    """
    n = likeness.shape[0]
    if n < 2:
        return np.full((n, 2), 0.5, np.float32)
    rows = unit_rows(likeness.power(2) @ shortened(_idf_weighted(centers), _N_TERMS))
    if vectors is not None:
        rows = rows + 0.5 * shortened(vectors, _N_TERMS)
    rows = searchable(unit_rows(rows), 2 * _N_TERMS)
    neighbors, cosines = block_neighbors(rows, min(_N_NEIGHBORS, n - 1), max_terms=12)
    places = _principal_plane(rows, neighbors)
    pulls = (cosines.clip(0) / np.maximum(cosines[:, :1], 1e-9)) ** 2
    pulls = pulls * (1 + shared_neighbor_counts(neighbors))
    pulls = (pulls / max(pulls.mean(), 1e-9)).clip(max=2.5)
    _optimize_layout(places, neighbors.astype(np.int32).clip(0), pulls.astype(np.float32))
    low, high = places.min(axis=0), places.max(axis=0)
    return 0.5 + (places - (low + high) / 2) / max((high - low).max(), np.float32(1e-9))


def searchable(rows: Block, n_terms: int) -> Block:
    """Rows in the form that the search for neighbours is fast on."""
    return rows.toarray() if are_embeddings(rows) else shortened(rows, n_terms)


def as_matrix(neighbors: Ints, cosines: Floats, n_columns: int) -> Block:
    """A table of neighbours as a sparse matrix of its positive cosines."""
    rows, places = np.nonzero((neighbors >= 0) & (cosines > 0))
    entries = cosines[rows, places], (rows, neighbors[rows, places])
    return as_block(sp.csr_array(entries, shape=(len(neighbors), n_columns)))


def _idf_weighted(centers: Block) -> Block:
    """Unit rows in which a term counts for less the more leaves have it."""
    if are_embeddings(centers):
        return unit_rows(centers)
    return unit_rows(centers, np.log1p(centers.shape[0] / (1 + document_frequency(centers))))


@single_threaded_blas()
def _principal_plane(rows: Block, neighbors: Ints) -> Floats:
    """A start that has the broad layout right: two principal components, smoothed on the graph."""
    noise = np.random.default_rng(0).standard_normal((len(neighbors), 8), np.float32)
    basis = noise
    for _ in range(6):
        basis = rows @ (rows.T @ (basis - basis.mean(axis=0)))
        basis = np.linalg.svd(basis - basis.mean(axis=0), full_matrices=False)[0]
    places = basis[:, :2]
    others = np.where(neighbors < 0, np.arange(len(neighbors))[:, None], neighbors)
    for _ in range(4):
        places = (places + places[others].mean(axis=1)) / 2
    places = places / np.maximum(places.std(axis=0), 1e-9)
    return np.ascontiguousarray(3 * places.clip(-3, 3) + 0.1 * noise[:, :2], np.float32)


def _optimize_layout(places: Floats, neighbors: Ints, pulls: Floats) -> None:
    """Stochastic gradient descent on UMAP's loss, with the similarity 1 / (1 + distance ** 2)."""
    rng, n = np.random.default_rng(0), len(places)
    for epoch in range(_N_EPOCHS):
        rate = 0.5 * (1 - epoch / _N_EPOCHS)
        _pull(places, neighbors, pulls * np.float32(rate))
        # Each point is pushed by those that follow it in a random order, which suits SIMD.
        order, pushes = rng.permutation(n), np.zeros((2, n), np.float32)
        _add_pushes(places.T.take(np.resize(order, n + _N_PUSHES), axis=1), pushes)
        # Pushing weakly at first lets groups pass through each other to reach similar ones.
        force = rate * (0.3 if 3 * epoch < _N_EPOCHS else 1.0)
        for axis in range(2):
            places[:, axis][order] += (force * pushes[axis]).clip(-2, 2)


@lean_kernel
def _pull(places: Floats, neighbors: Ints, pulls: Floats) -> None:
    # Column by column, a step seldom has to wait for the result of the one before.
    for k in range(neighbors.shape[1]):
        for i in range(len(places)):
            j = np.uint32(neighbors[i, k])
            dx, dy = places[i, 0] - places[j, 0], places[i, 1] - places[j, 1]
            square = dx * dx + dy * dy
            pull = pulls[i, k] * square / ((_MIN_SQUARED_DISTANCE + square) * (_ONE + square))
            places[i, 0] -= pull * dx
            places[i, 1] -= pull * dy
            places[j, 0] += pull * dx
            places[j, 1] += pull * dy


@lean_kernel
def _add_pushes(places: Floats, pushes: Floats) -> None:
    """Both have a row of x and a row of y. `places` ends with its first points once more."""
    for k in range(1, _N_PUSHES + 1):
        xs, ys = places[0, k:], places[1, k:]
        for i in range(pushes.shape[1]):
            dx, dy = places[0, i] - xs[i], places[1, i] - ys[i]
            square = dx * dx + dy * dy
            push = _ONE / ((_SOFTENING + square) * (_ONE + square))
            pushes[0, i] += push * dx
            pushes[1, i] += push * dy
