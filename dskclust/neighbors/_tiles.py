"""Exact neighbours of a whole matrix, from every pair of tiles of its rows."""

from collections.abc import Callable, Sequence
from itertools import combinations_with_replacement, pairwise

import numpy as np
import scipy.sparse as sp
from dask.delayed import Delayed, delayed

from dskclust._numeric.matrix import Block, Floats, Ints, stack
from dskclust._numeric.rows import document_frequency
from dskclust._runtime.blocks import RowBlocks
from dskclust._runtime.reduce import tree_reduce
from dskclust.neighbors._search import NO_NEIGHBOR, Table, merged, pair_tables, prepared

Loader = Callable[[], Block]


def term_frequencies(blocks: RowBlocks) -> Delayed:
    """The number of rows that hold each term."""
    return tree_reduce(blocks.map(document_frequency), add_frequencies)


def add_frequencies(left: Ints, right: Ints) -> Ints:
    return left + right


def count_values(block: Block) -> int:
    return int(block.nnz if sp.issparse(block) else np.count_nonzero(block))


def tiles(
    blocks: RowBlocks, edges: Sequence[int], metric: str, shares: Delayed | None, terms: int | None
) -> list[Delayed]:
    """The rows between each two `edges`, ready for `neighbor_tables`."""
    offsets, parts = blocks.offsets, []
    for start, stop in pairwise(edges):
        first, last = np.searchsorted(offsets, [start, stop - 1], side="right") - 1
        pieces = [
            delayed(slice_rows)(blocks.parts[i], max(0, start - offsets[i]), stop - offsets[i])
            for i in range(first, last + 1)
        ]
        parts.append(delayed(prepare_tile)(pieces, metric, shares, terms))
    return parts


def slice_rows(block: Block, start: int, stop: int) -> Block:
    return block[start:stop]


def prepare_tile(
    pieces: list[Block], metric: str, shares: Floats | None, max_terms: int | None
) -> Block:
    return prepared(stack(pieces), metric, shares, max_terms)


def neighbor_tables(
    loaders: Sequence[Loader], offsets: Sequence[int], k: int, metric: str
) -> list[Delayed]:
    """One table for each tile. Tasks load their own two tiles, so none stays in memory."""
    found: list[list[Delayed]] = [[] for _ in loaders]
    for i, j in combinations_with_replacement(range(len(loaders)), 2):
        pair = delayed(compare_tiles)(loaders[i], loaders[j], offsets[i], offsets[j], k, metric)
        found[i].append(pair[0])
        if i != j:
            found[j].append(pair[1])
    return [tree_reduce(tables, merge_neighbors, split_every=4) for tables in found]


def compare_tiles(
    load_rows: Loader, load_columns: Loader, first_row: int, first_column: int, k: int, metric: str
) -> tuple[Table, Table]:
    rows = load_rows()
    columns = rows if first_row == first_column else load_columns()
    of_rows, of_columns = pair_tables(rows, columns, k, metric)
    return _shifted(of_rows, first_column), _shifted(of_columns, first_row)


def merge_neighbors(*tables: Table) -> Table:
    return merged(*tables)


def _shifted(table: Table, offset: int) -> Table:
    indices, scores = table
    return np.where(indices == NO_NEIGHBOR, indices, indices + offset), scores
