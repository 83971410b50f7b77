"""Adaptive D-SNN with the Euclidean metric."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from dask.delayed import Delayed

from dskclust._methods.method import Fit, TreeMethod, check_enough, find_core_rows, seed_from
from dskclust._methods.model import assign_and_count, numbered_levels, renumbered
from dskclust._methods.shapes.master import cluster_sample
from dskclust._methods.shapes.sample import Keys, PointSample, are_core, keyed_points, merge_samples
from dskclust._numeric.matrix import Block, Ints
from dskclust._runtime import Slot, Stage
from dskclust._runtime.blocks import RowBlocks, register_sizes
from dskclust._runtime.shuffle import deliver, spread

_PARTITION_ROWS = 4_000
_SAMPLE_POINTS = 16_000

register_sizes(PointSample)


@dataclass(frozen=True, kw_only=True)
class EuclideanDSNN(TreeMethod):
    name = "dsnn"
    takes = "points"

    metric: str = "euclidean"

    def fit(self, blocks: RowBlocks) -> Fit:
        seed, size = seed_from(self.random_state), max(_SAMPLE_POINTS, self.n_clusters or 0)
        stage, parts = Stage("sample_points", "sample the points"), self._partitions(blocks, seed)
        slots, merge = stage.slots(len(parts)), partial(merge_samples, size=size)
        sample = stage.reduce(sample_points, merge, parts, slots, n_neighbors=self.k, size=size)
        stage = Stage("shapes_cluster_sample", "cluster a sample")
        (model,) = stage.map(cluster_sample, [stage.share(sample)], method=self)

        assigned, sizes = assign_and_count(blocks, model)
        n_filled = int(np.count_nonzero(np.bincount(model.levels.clusters, sizes)))
        check_enough(self.n_clusters, n_filled, "distinct rows", blocks.n_rows)
        levels, ids = numbered_levels(model.levels.linkage, model.levels.clusters, sizes)
        model = replace(model, levels=levels, leaves=ids[model.leaves])
        keys = blocks.map(hash_points, seed), [slot.lazy() for slot in slots]
        return Fit(model, renumbered(assigned, ids), partial(find_core_rows, *keys))

    def _partitions(self, blocks: RowBlocks, seed: int) -> list[Delayed]:
        """Lazy pairs of rows and their keys."""
        if self.on_sites:
            return blocks.map(keyed_points, seed)
        count = self.partition_count(math.ceil(blocks.n_rows / _PARTITION_ROWS), blocks.n_rows)
        sources = blocks.map(route_by_content, seed, count)
        return deliver(Stage("shuffle", "partition by content"), sources, count).parts


def route_by_content(block: Block, seed: int, count: int) -> tuple[Ints, tuple[Block, Keys]]:
    points, keys = keyed_points(block, seed)
    keys, firsts = np.unique(keys, return_index=True)
    return spread(keys, count), (points[firsts], keys)


def sample_points(part: tuple[Block, Keys], slot: Slot, n_neighbors: int, size: int) -> PointSample:
    """Sample a partition, and save the keys of all its core points."""
    keys, firsts = np.unique(part[1], return_index=True)
    points = part[0][firsts]
    is_core = are_core(points, n_neighbors)
    slot.save(keys[is_core])
    return merge_samples(PointSample(points, keys, is_core), size=size)


def hash_points(block: Block, seed: int) -> Keys:
    return keyed_points(block, seed)[1]
