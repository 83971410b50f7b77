"""The tasks of Euclidean D-SNN."""

from collections.abc import Sequence

import numpy as np
from dask.delayed import Delayed, delayed

from dskclust._methods.shapes.sample import Keys, PointSample, are_core, keyed_points
from dskclust._numeric.matrix import Block
from dskclust._runtime.blocks import register_sizes
from dskclust._runtime.reduce import tree_reduce

register_sizes(PointSample)


def sampled(parts: Sequence[Delayed], n_neighbors: int, size: int) -> tuple[Delayed, list[Delayed]]:
    """A sample of `parts`, which begin with rows and their keys, and each part's core keys."""
    results = [delayed(sample_core_points, nout=2)(part, n_neighbors, size) for part in parts]
    samples, core_keys = zip(*results, strict=True)
    return tree_reduce(samples, merge_samples, split_every=4, size=size), list(core_keys)


def sample_core_points(
    part: tuple[Block, Keys], n_neighbors: int, size: int
) -> tuple[PointSample, Keys]:
    keys, firsts = np.unique(part[1], return_index=True)
    points = part[0][firsts]
    is_core = are_core(points, n_neighbors)
    return merge_samples(PointSample(points, keys, is_core), size=size), keys[is_core]


def merge_samples(*parts: PointSample, size: int) -> PointSample:
    return PointSample.merge(*parts, size=size)


def hash_points(block: Block, seed: int) -> Keys:
    return keyed_points(block, seed)[1]
