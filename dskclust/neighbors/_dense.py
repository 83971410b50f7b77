"""Neighbours from tiles of all pairs' scores, or from a KD-tree in few dimensions."""

from collections.abc import Callable

import numpy as np
import scipy.sparse as sp

from dskclust._numeric.blas import single_threaded_blas
from dskclust._numeric.jit import kernel
from dskclust._numeric.matrix import Block, Floats
from dskclust.neighbors._select import (
    NO_NEIGHBOR,
    Indices,
    Scores,
    Shortlists,
    offer_to_columns,
    offer_to_row,
    whole_lanes,
)

_TILE_CELLS = 2**21

Scorer = Callable[[slice, int], Floats]
"""Gives the scores of a slice of rows against the columns before a stop. Higher is nearer."""


def unit_rows(rows: Floats) -> Floats:
    """Rows of zeros have no direction: they become NaN, whose scores pass no floor."""
    norms = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=np.float64))
    with np.errstate(invalid="ignore"):
        return (rows / norms[:, None]).astype(rows.dtype, copy=False)


def cosine_scorer(rows: Floats, columns: Floats) -> Scorer:
    return lambda tile, stop: rows[tile] @ columns[:stop].T


def euclidean_scorer(rows: Block, columns: Block) -> Scorer:
    """Negated distances, from dot products in double precision."""
    rows, columns = rows.astype(np.float64), columns.astype(np.float64)
    if not sp.issparse(rows):
        # Far from the origin, the squares would cancel. A row keeps whole numbers whole.
        origin = columns[0].copy()
        rows -= origin
        columns -= origin
    row_squares, column_squares = (rows * rows).sum(axis=1), (columns * columns).sum(axis=1)

    def score(tile: slice, stop: int) -> Floats:
        products = rows[tile] @ columns[:stop].T
        squares = -2 * (products.toarray() if sp.issparse(products) else products)
        squares += row_squares[tile, None] + column_squares[:stop]
        return -np.sqrt(squares.clip(min=0))

    return score


@single_threaded_blas()
def offer_tiles(score: Scorer, row_lists: Shortlists, column_lists: Shortlists, k: int) -> None:
    """Offer each score to both its ends. If the lists are the same, do each pair once."""
    within = row_lists is column_lists
    n_rows, n_columns = len(row_lists.lengths), len(column_lists.lengths)
    step = max(1, min(256, _TILE_CELLS // n_columns))
    padded = np.full(whole_lanes(n_columns), -np.inf, np.float32)
    for start in range(0, n_rows, step):
        tile = score(slice(start, start + step), start + step if within else n_columns)
        tile = np.ascontiguousarray(tile, np.float32)
        _offer_tile(tile, start, within, padded, row_lists, column_lists, k)


def tree_neighbors(rows: Floats, columns: Floats, k: int) -> tuple[Indices, Scores]:
    """The k nearest columns and their negated distances, without self if `rows` is `columns`."""
    from scipy.spatial import KDTree

    wanted = k + (rows is columns)
    # Copies beyond the first few are nobody's neighbours, and would make the search quadratic.
    order = np.lexsort(columns.T)
    in_order = columns[order]
    first_copies = np.r_[True, (in_order[1:] != in_order[:-1]).any(axis=1)]
    places = np.arange(len(order))
    kept = np.sort(order[places - np.maximum.accumulate(places * first_copies) < wanted])
    tree, numbers = KDTree(columns[kept]), np.r_[kept, NO_NEIGHBOR].astype(np.int32)

    indices, scores = np.empty((len(rows), k), np.int32), np.empty((len(rows), k), np.float32)
    pending, width = np.arange(len(rows)), wanted + 1
    while len(pending):
        distances, found = tree.query(rows[pending], width)
        distances, found = distances.astype(np.float32), numbers[found]
        # The tree breaks ties as it likes: widen the search until it holds the whole last tie.
        settled = (distances[:, -1] > distances[:, wanted - 1]) | (width >= len(kept))
        if rows is columns:
            itself = found == pending[:, None]
            distances[itself], found[itself] = np.inf, NO_NEIGHBOR
        indices[pending], scores[pending] = best_of(found, -distances, k)
        pending, width = pending[~settled], 2 * width
    return indices, scores


def best_of(indices: Indices, scores: Scores, k: int) -> tuple[Indices, Scores]:
    """The k highest scores of each row, highest first, with ties by lower index."""
    # Sorting one integer that holds both is ten times as fast as `lexsort`.
    keys = (_sortable((0 - scores).view(np.int32)).astype(np.int64) << 32) | indices.view(np.uint32)
    keys.sort(axis=1)
    keys = keys[:, :k]
    return keys.astype(np.int32), -_sortable((keys >> 32).astype(np.int32)).view(np.float32)


def _sortable(bits: Indices) -> Indices:
    """Turn the bits of floats into integers of the same order, or back."""
    return bits ^ ((bits >> 31) & 0x7FFFFFFF)


@kernel
def _offer_tile(
    tile: Scores,
    first_row: int,
    within: bool,
    padded: Scores,
    row_lists: Shortlists,
    column_lists: Shortlists,
    k: int,
) -> None:
    for i in range(len(tile)):
        row = first_row + i
        stop = row if within else tile.shape[1]
        for column in range(stop):
            padded[column] = tile[i, column]
        offer_to_row(padded, stop, row_lists, row, k)
        offer_to_columns(padded, stop, column_lists, row, k)
