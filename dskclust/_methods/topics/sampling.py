"""D-SNN's master sampling: a bounded, weighted sample of core points that merges up a tree."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._methods.topics.graph import Neighborhood
from dskclust._numeric.communities import communities
from dskclust._numeric.matrix import Floats, stack
from dskclust._numeric.rows import heaviest

_MAX_TERMS = 1_000
_GROUP_RESOLUTION = 3.0
_NOT_CORE = 0.05


@dataclass(frozen=True)
class Sample:
    """Points with a random rank each. The lowest ranks of a union are a sample of that union."""

    points: sp.csr_array
    ranks: Floats
    keys: NDArray[np.uint64]

    @classmethod
    def draw(cls, block: Neighborhood, size: int) -> "Sample":
        """Favour core points and, as the paper does, those of small local groups."""
        groups = communities(block.graph, _GROUP_RESOLUTION, max_levels=1)
        sizes = np.bincount(groups)[groups]
        typical = np.median(sizes) if len(sizes) else 1
        weights = np.clip((typical / sizes) ** 0.25, 0.5, 2) * np.where(block.is_core, 1, _NOT_CORE)
        # The high bits of a key chose the partition; the low ones are still uniform.
        uniform = ((block.keys & np.uint64(2**32 - 1)) + 0.5) / 2**32
        drawn = cls(block.points, -np.log(uniform) / weights, block.keys).lowest(size)
        return cls(heaviest(drawn.points, _MAX_TERMS), drawn.ranks, drawn.keys)

    @classmethod
    def merge(cls, *parts: "Sample", size: int) -> "Sample":
        ranks = np.concatenate([part.ranks for part in parts])
        keys = np.concatenate([part.keys for part in parts])
        return cls(stack([part.points for part in parts]), ranks, keys).lowest(size)

    def lowest(self, size: int) -> "Sample":
        """The `size` points of lowest rank, in order of key, which is a random order."""
        rows = np.argsort(self.ranks, kind="stable")[:size]
        rows = rows[np.argsort(self.keys[rows], kind="stable")]
        return Sample(self.points[rows], self.ranks[rows], self.keys[rows])
