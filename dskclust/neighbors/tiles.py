"""Exact neighbours of a whole matrix, from every pair of tiles of its rows."""

from collections.abc import Sequence
from itertools import combinations_with_replacement, pairwise
from operator import getitem

import numpy as np
from dask.delayed import Delayed

from dskclust._numeric.matrix import Block, Floats, stack
from dskclust._numeric.rows import document_frequency
from dskclust._runtime import Slot, Stage, lazy
from dskclust._runtime.blocks import RowBlocks
from dskclust._runtime.calls import tree_reduce
from dskclust.neighbors._search import (
    NO_NEIGHBOR,
    Table,
    merge_neighbors,
    pair_tables,
    prepared,
    uses_tree,
)

# The largest tile's accumulator still fits a core's first-level cache.
_SMALLEST_TILE, _LARGEST_TILE = 1024, 10_000
_TREE_TILE = 250_000


def neighbor_table(blocks: RowBlocks, k: int, metric: str, max_terms: int | None = None) -> Table:
    """Each row's `k` nearest other rows, in time that grows with the square of their number."""
    shares = None
    if max_terms is not None:
        stage = Stage("neighbors_count_terms", "count terms")
        shares = stage.share(stage.reduce(document_frequency, np.add, blocks.parts) / blocks.n_rows)
    edges = _tile_edges(blocks, metric)
    tiles = _tiles(blocks, edges, metric, shares, max_terms)
    slots, _ = Stage("cut_tiles", "cut tiles").store(tiles)
    tables = _tables(slots, edges, k, metric)
    stage = Stage("neighbors_find_neighbours", "find neighbours")
    indices, scores = zip(*stage.compute(*tables), strict=True)
    return np.concatenate(indices), np.concatenate(scores)


def _tile_edges(blocks: RowBlocks, metric: str) -> list[int]:
    """Tiles follow from the shape alone, so rounding never depends on chunks or workers."""
    size = min(max(-(-blocks.n_rows // 4), _SMALLEST_TILE), _LARGEST_TILE)
    if uses_tree(blocks.is_sparse, blocks.n_features, metric):
        size = _TREE_TILE
    return np.linspace(0, blocks.n_rows, -(-blocks.n_rows // size) + 1).astype(int).tolist()


def _tiles(
    blocks: RowBlocks, edges: Sequence[int], metric: str, shares: Delayed | None, terms: int | None
) -> list[Delayed]:
    """The rows between each two `edges`, ready for `_tables`."""
    offsets = blocks.offsets
    parts: list[Delayed] = []
    for start, stop in pairwise(edges):
        first, last = np.searchsorted(offsets, [start, stop - 1], side="right") - 1
        pieces = [
            lazy(slice_rows, blocks.parts[i], max(0, start - offsets[i]), stop - offsets[i])
            for i in range(first, last + 1)
        ]
        parts.append(lazy(prepare_tile, metric, shares, terms, *pieces))
    return parts


def slice_rows(block: Block, start: int, stop: int) -> Block:
    return block[start:stop]


def prepare_tile(
    metric: str, shares: Floats | None, max_terms: int | None, *pieces: Block
) -> Block:
    return prepared(stack(pieces), metric, shares, max_terms)


def _tables(tiles: Sequence[Slot], offsets: Sequence[int], k: int, metric: str) -> list[Delayed]:
    """One table for each tile. Tasks load their own two tiles, so none stays in memory."""
    found: list[list[Delayed]] = [[] for _ in tiles]
    for i, j in combinations_with_replacement(range(len(tiles)), 2):
        pair = lazy(compare_tiles, tiles[i], tiles[j], offsets[i], offsets[j], k, metric)
        found[i].append(lazy(getitem, pair, 0))
        if i != j:
            found[j].append(lazy(getitem, pair, 1))
    return [tree_reduce(tables, merge_neighbors, split_every=4) for tables in found]


def compare_tiles(
    row_tile: Slot, column_tile: Slot, first_row: int, first_column: int, k: int, metric: str
) -> tuple[Table, Table]:
    rows = row_tile.load()
    columns = rows if first_row == first_column else column_tile.load()
    of_rows, of_columns = pair_tables(rows, columns, k, metric)
    return _shifted(of_rows, first_column), _shifted(of_columns, first_row)


def _shifted(table: Table, offset: int) -> Table:
    indices, scores = table
    return np.where(indices == NO_NEIGHBOR, indices, indices + offset), scores
