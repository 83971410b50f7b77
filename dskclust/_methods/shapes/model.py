"""The model of Euclidean D-SNN: prototypes, which can trace a cluster of any shape."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from dskclust._methods.topics.model import Assignment
from dskclust._numeric.jit import kernel
from dskclust._numeric.matrix import NOISE, Block, Floats, Ints, as_block
from dskclust._numeric.rows import row_totals

_TILE_ROWS = 32
_TILE_COLUMNS = 512


@dataclass(frozen=True)
class ShapeModel:
    """Prototypes in order of leaf. A row beyond the `reach` of its nearest one is noise."""

    prototypes: Block
    leaves: Ints
    reach: Floats
    linkage: Floats
    leaf_clusters: Ints

    def assign(self, block: Block, assign_all: bool = False) -> Assignment:
        """Each row's result is a function of the model and that row.

        Confidence is 0 halfway between two clusters, and nears 1 far from any other cluster.
        """
        nearest = np.zeros(block.shape[0], np.intp)
        own, rival = np.zeros((2, block.shape[0]))
        starts = np.flatnonzero(np.diff(self.leaves, prepend=-1))
        for rows, squares in _squared_distances(block, self.prototypes):
            nearest[rows] = squares.argmin(axis=1)
            by_leaf = np.minimum.reduceat(squares, starts, axis=1)
            own[rows] = by_leaf.min(axis=1)
            others = self.leaf_clusters != self.leaf_clusters[self.leaves[nearest[rows]], None]
            rival[rows] = by_leaf.min(axis=1, where=others, initial=np.inf)
        limit = np.maximum(self.reach[nearest] ** 2, np.finfo(float).tiny)
        placed = (own <= limit) | assign_all
        confidence = (1 - (own + limit) / (rival + limit)) * (limit / np.maximum(own, limit))
        leaves = np.where(placed, self.leaves[nearest], NOISE).astype(np.int32)
        return Assignment(leaves, np.where(placed, confidence, 0).astype(np.float32))


def _squared_distances(block: Block, prototypes: Block) -> Iterator[tuple[slice, Floats]]:
    """Tiles of rows by prototypes. BLAS is avoided, as its rounding depends on the batch."""
    tiles = [slice(start, start + _TILE_ROWS) for start in range(0, block.shape[0], _TILE_ROWS)]
    if sp.issparse(prototypes):
        block, prototypes = as_block(sp.csr_array(block)).astype(float), prototypes.astype(float)
        left, right = (row_totals(rows, rows.data**2) for rows in (block, prototypes))
        columns = prototypes.T.tocsr()
        for tile in tiles:
            yield tile, (left[tile, None] + right - 2 * (block[tile] @ columns).toarray()).clip(0)
        return
    columns = np.array(prototypes.T, order="C")
    for tile in tiles:
        rows = np.array(block[tile].toarray() if sp.issparse(block) else block[tile], np.float64)
        squares = np.zeros((len(rows), columns.shape[1]))
        _add_squares(rows, columns, squares)
        yield tile, squares


@kernel
def _add_squares(rows: Floats, columns: Floats, out: Floats) -> None:
    # Strips of columns stay in the cache while every row visits them.
    for start in range(0, columns.shape[1], _TILE_COLUMNS):
        for row in range(len(rows)):
            totals = out[row, start : start + _TILE_COLUMNS]
            for axis in range(len(columns)):
                value, strip = rows[row, axis], columns[axis, start : start + _TILE_COLUMNS]
                for i in range(len(totals)):
                    totals[i] += (value - strip[i]) ** 2
