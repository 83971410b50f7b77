"""D-SNN's master sampling: a bounded, weighted sample of core points that merges up a tree."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from dask.delayed import Delayed, delayed
from numpy.typing import NDArray

from dskclust._methods.topics.graph import KeyedPoints, Neighborhood
from dskclust._numeric.communities import communities
from dskclust._numeric.matrix import Floats, stack
from dskclust._numeric.rows import heaviest
from dskclust._runtime.blocks import register_sizes
from dskclust._runtime.reduce import tree_reduce

_MAX_TERMS = 1_000
_GROUP_RESOLUTION = 3.0
_NOT_CORE = 0.05


@dataclass(frozen=True)
class CoreSample:
    """Points with a random rank each. The lowest ranks of a union are a sample of that union."""

    points: sp.csr_array
    ranks: Floats
    keys: NDArray[np.uint64]

    def lowest(self, size: int) -> "CoreSample":
        """The `size` points of lowest rank, in order of key, which is a random order."""
        rows = np.argsort(self.ranks, kind="stable")[:size]
        rows = rows[np.argsort(self.keys[rows], kind="stable")]
        return CoreSample(self.points[rows], self.ranks[rows], self.keys[rows])


register_sizes(CoreSample)


def sampled(blocks: Sequence[Delayed], sizes: Sequence[int], size: int) -> Delayed:
    """The master's `KeyedPoints`. Each block sends its share and a margin."""
    share = 1.3 * size / sum(sizes)
    draws = [
        delayed(sample_core_points)(block, min(size, int(share * length) + 10))
        for block, length in zip(blocks, sizes, strict=True)
    ]
    merged = tree_reduce(draws, merge_samples, split_every=8, size=size)
    return delayed(receive_sample)(merged)


def sample_core_points(block: Neighborhood, size: int) -> CoreSample:
    """Favour core points and, as the paper does, those of small local groups."""
    groups = communities(block.graph, _GROUP_RESOLUTION, max_levels=1)
    sizes = np.bincount(groups)[groups]
    typical = np.median(sizes) if len(sizes) else 1
    weights = np.clip((typical / sizes) ** 0.25, 0.5, 2) * np.where(block.is_core, 1, _NOT_CORE)
    # The high bits of a key chose the partition; the low ones are still uniform.
    uniform = ((block.keys & np.uint64(2**32 - 1)) + 0.5) / 2**32
    drawn = CoreSample(block.points, -np.log(uniform) / weights, block.keys).lowest(size)
    return CoreSample(heaviest(drawn.points, _MAX_TERMS), drawn.ranks, drawn.keys)


def merge_samples(*parts: CoreSample, size: int) -> CoreSample:
    ranks = np.concatenate([part.ranks for part in parts])
    keys = np.concatenate([part.keys for part in parts])
    return CoreSample(stack([part.points for part in parts]), ranks, keys).lowest(size)


def receive_sample(sample: CoreSample) -> KeyedPoints:
    return KeyedPoints(sample.points, sample.keys)
