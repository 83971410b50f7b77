"""Squared distances from rows to prototypes, the same alone or in a batch."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp

from dskclust._numeric.jit import kernel
from dskclust._numeric.matrix import Block, Floats, as_csr
from dskclust._numeric.rows import row_totals

_TILE_ROWS = 32
_TILE_COLUMNS = 512


def squared_distances(block: Block, prototypes: Block) -> Iterator[tuple[slice, Floats]]:
    """Tiles of rows by prototypes. BLAS is avoided, as its rounding depends on the batch."""
    tiles = [slice(start, start + _TILE_ROWS) for start in range(0, block.shape[0], _TILE_ROWS)]
    if sp.issparse(prototypes):
        block, prototypes = as_csr(block).astype(float), prototypes.astype(float)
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
