"""Nearest neighbours within one block of rows, or between two.

A *table* is a pair of ``[n, k]`` arrays, indices and scores, nearest first, with ties by lower
index. A higher score is nearer: it is a cosine, or a negated distance. Short rows are padded
with `NO_NEIGHBOR` and -infinity.
"""

import numpy as np
import scipy.sparse as sp

from dskclust._numeric.matrix import Block, Floats
from dskclust._numeric.rows import document_frequency, unit_rows
from dskclust.neighbors import _dense as dense
from dskclust.neighbors import _sparse as sparse
from dskclust.neighbors._select import NO_NEIGHBOR, Indices, Scores, empty_shortlists, ranked

METRICS = ("cosine", "euclidean")
Table = tuple[Indices, Scores]
_REACH = 1000
_MAX_TREE_DIMENSIONS = 10


def block_neighbors(
    block: Block, n_neighbors: int, *, metric: str = "cosine", max_terms: int | None = None
) -> Table:
    """Each row's nearest other rows, and their cosines or distances, nearest first.

    Rows need not have unit length. Rows of zeros have no cosine neighbours, and sparse rows
    need a cosine above 0. Padding is `NO_NEIGHBOR`, with similarity 0 or distance infinity.

    With `max_terms`, sparse cosines count each row's rare terms, but only that many of the
    terms found in over 1% of the rows. Some neighbours are missed, and cosines come out lower.
    """
    if max_terms is None or not can_prune(sp.issparse(block), metric) or not block.shape[0]:
        rows = prepared(block, metric)
        return reported(pair_tables(rows, rows, n_neighbors, metric)[0], metric)
    rows = prepared(block, metric, document_frequency(block) / block.shape[0], max_terms)
    # Rows from one template all keep the same terms, so pruning alone does not bound the work.
    reach = max(_REACH, n_neighbors)
    counts = document_frequency(rows)
    is_costly = counts @ counts > 2 * reach * rows.nnz
    lists = empty_shortlists(rows.shape[0], n_neighbors, 0.0)
    sparse.offer_products(rows, rows, lists, lists, n_neighbors, reach if is_costly else None)
    return reported(ranked(lists, n_neighbors), metric)


def can_prune(is_sparse: bool, metric: str) -> bool:
    return is_sparse and metric == "cosine"


def uses_tree(is_sparse: bool, n_features: int, metric: str) -> bool:
    return metric == "euclidean" and not is_sparse and n_features <= _MAX_TREE_DIMENSIONS


def prepared(
    block: Block, metric: str, shares: Floats | None = None, max_terms: int | None = None
) -> Block:
    """Rows as `pair_tables` needs them. To prune, give the share of rows that hold each term."""
    if metric == "euclidean":
        return block
    if not sp.issparse(block):
        return dense.unit_rows(block)
    rows = unit_rows(block)
    return rows if shares is None or max_terms is None else sparse.pruned(rows, shares, max_terms)


def pair_tables(rows: Block, columns: Block, k: int, metric: str) -> tuple[Table, Table]:
    """The tables of `rows` among `columns` and of `columns` among `rows`, both `prepared`.

    Pass one object twice for the neighbours within a block, each row itself left out.
    """
    within, is_sparse = rows is columns, sp.issparse(rows)
    is_empty = not (rows.shape[0] and columns.shape[0])
    if uses_tree(is_sparse, rows.shape[1], metric) and not is_empty:
        table = dense.tree_neighbors(rows, columns, k)
        return table, table if within else dense.tree_neighbors(columns, rows, k)
    uses_index = is_sparse and metric == "cosine"
    floor = 0.0 if uses_index else -np.inf
    row_lists = empty_shortlists(rows.shape[0], k, floor)
    column_lists = row_lists if within else empty_shortlists(columns.shape[0], k, floor)
    if uses_index:
        sparse.offer_products(rows, columns, row_lists, column_lists, k)
    elif not is_empty:
        scorer = dense.cosine_scorer if metric == "cosine" else dense.euclidean_scorer
        dense.offer_tiles(scorer(rows, columns), row_lists, column_lists, k)
    table = ranked(row_lists, k)
    return table, table if within else ranked(column_lists, k)


def merge_neighbors(*tables: Table) -> Table:
    """The best of several tables for the same rows, which list different neighbours."""
    indices, scores = zip(*tables, strict=True)
    return dense.best_of(np.hstack(indices), np.hstack(scores), indices[0].shape[1])


def reported(table: Table, metric: str) -> Table:
    """Turn scores into what users see: similarities, or distances."""
    indices, scores = table
    if metric == "euclidean":
        return indices, np.abs(scores)
    return indices, np.where(indices == NO_NEIGHBOR, np.float32(0), scores.clip(-1, 1))
