"""Nearest neighbours within one block of rows, or between two.

A *table* is a pair of ``[n, k]`` arrays, indices and scores, nearest first, with ties by lower
index. A higher score is nearer: it is a cosine, or a negated distance. Short rows are padded
with `NO_NEIGHBOR` and -infinity.
"""

import numpy as np
import scipy.sparse as sp

from dskclust._core import neighbors_dense as dense
from dskclust._core import neighbors_sparse as sparse
from dskclust._core.matrix import Block
from dskclust._core.neighbors_select import NO_NEIGHBOR, Indices, Scores, empty_shortlists, ranked

__all__ = [
    "METRICS",
    "NO_NEIGHBOR",
    "Table",
    "block_neighbors",
    "merged",
    "pair_tables",
    "reported",
]

METRICS = ("cosine", "euclidean")
Table = tuple[Indices, Scores]


def block_neighbors(
    block: Block, n_neighbors: int, *, metric: str = "cosine", max_terms: int | None = None
) -> Table:
    """Each row's nearest other rows, and their cosines or distances, nearest first.

    Rows need not have unit length. Rows of zeros have no cosine neighbours, and sparse rows
    need a cosine above 0. Padding is `NO_NEIGHBOR`, with similarity 0 or distance infinity.

    With `max_terms`, sparse cosine neighbours are looked for through that many of a row's
    heaviest terms. Some are missed, but the similarities are true ones.
    """
    if max_terms is not None and metric == "cosine" and sp.issparse(block) and block.shape[0]:
        lists = sparse.pruned_shortlists(sparse.unit_rows(block), n_neighbors, max_terms)
        return reported(ranked(lists, n_neighbors), metric)
    return reported(pair_tables(block, block, n_neighbors, metric)[0], metric)


def pair_tables(rows: Block, columns: Block, k: int, metric: str) -> tuple[Table, Table]:
    """The exact tables of `rows` among `columns`, and of `columns` among `rows`.

    Pass one object twice for the neighbours within a block, each row itself left out.
    """
    within, is_sparse = rows is columns, sp.issparse(rows)
    floor = 0.0 if is_sparse and metric == "cosine" else -np.inf
    is_empty = not (rows.shape[0] and columns.shape[0])
    few_dimensions = not is_sparse and rows.shape[1] <= dense.MAX_TREE_DIMENSIONS
    if metric == "euclidean" and few_dimensions and not is_empty:
        table = dense.tree_neighbors(rows, columns, k)
        return table, table if within else dense.tree_neighbors(columns, rows, k)
    row_lists = empty_shortlists(rows.shape[0], k, floor)
    column_lists = row_lists if within else empty_shortlists(columns.shape[0], k, floor)
    if is_empty:
        pass
    elif metric == "euclidean":
        dense.offer_tiles(dense.euclidean_scorer(rows, columns), row_lists, column_lists, k)
    elif is_sparse:
        rows = sparse.unit_rows(rows)
        columns = rows if within else sparse.unit_rows(columns)
        sparse.offer_products(rows, columns, row_lists, column_lists, k)
    else:
        dense.offer_tiles(dense.cosine_scorer(rows, columns), row_lists, column_lists, k)
    table = ranked(row_lists, k)
    return table, table if within else ranked(column_lists, k)


def merged(*tables: Table) -> Table:
    """The best of several tables for the same rows, which list different neighbours."""
    indices, scores = zip(*tables, strict=True)
    return dense.best_of(np.hstack(indices), np.hstack(scores), indices[0].shape[1])


def reported(table: Table, metric: str) -> Table:
    """Turn scores into what users see: similarities, or distances."""
    indices, scores = table
    if metric == "euclidean":
        return indices, np.abs(scores)
    return indices, np.where(indices == NO_NEIGHBOR, np.float32(0), scores)
