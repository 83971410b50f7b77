"""Shared-nearest-neighbour similarity, and C-SNN clustering (Ertöz, Steinbach and Kumar).

Everything works on a table of neighbours, ``[n, k]`` and padded with `NO_NEIGHBOR`.
"""

import numpy as np
from numpy.typing import NDArray

from dskclust._core.jit import kernel
from dskclust._core.neighbors import NO_NEIGHBOR

Indices = NDArray[np.int32]


def shared_neighbor_counts(neighbors: Indices) -> Indices:
    """Count the neighbours shared by the two ends of each k-NN edge.

    Rows are padded with ``NO_NEIGHBOR``, where the result is 0. O(n k^2) time.
    """
    neighbors = np.require(neighbors, np.int32, "CW")
    counts = np.zeros_like(neighbors)
    _count_shared(neighbors, np.zeros(len(neighbors) + 1, np.int32), counts)
    return counts


@kernel
def _count_shared(neighbors: Indices, listed: Indices, counts: Indices) -> None:
    # Marks are shifted by one, so that padding reads a mark that is never set.
    n_rows, k = neighbors.shape
    for row in range(n_rows):
        for i in range(k):
            listed[neighbors[row, i] + 1] = neighbors[row, i] != NO_NEIGHBOR
        for i in range(k):
            other = neighbors[row, i]
            if other != NO_NEIGHBOR:
                shared = 0
                for j in range(k):
                    shared += listed[np.uint32(neighbors[np.uint32(other), j] + 1)]
                counts[row, i] = shared
        for i in range(k):
            listed[neighbors[row, i] + 1] = 0
