"""Adaptive D-SNN with the Euclidean metric, stage by stage."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from dask.delayed import Delayed, delayed

from dskclust._methods.shapes import tasks
from dskclust._methods.shapes.master import shape_model
from dskclust._methods.shapes.model import ShapeModel
from dskclust._methods.shapes.sample import PointSample, keyed_points
from dskclust._numeric.levels import by_size
from dskclust._numeric.matrix import Block
from dskclust._runtime import Stage
from dskclust._runtime.blocks import RowBlocks
from dskclust._runtime.shuffle import Routed, shuffle
from dskclust.estimators._adaptive import Fit, find_core_rows
from dskclust.estimators._partitions import PartitionSettings
from dskclust.estimators._refining import Assignments, assign_and_count

_PARTITION_ROWS = 4_000
_SAMPLE_POINTS = 16_000


def fit_shapes(
    blocks: RowBlocks, settings: PartitionSettings, n_clusters: int | None, granularity: float
) -> Fit:
    size = max(_SAMPLE_POINTS, n_clusters or 0)
    sample, core_keys = tasks.sampled(_partitions(blocks, settings), settings.n_neighbors, size)
    stage = Stage("cluster a sample")
    slots, saves = stage.saving(core_keys, len)
    master = delayed(cluster_sample)(sample, settings.n_neighbors, n_clusters, granularity)
    model, _ = stage.compute(master, saves)

    assigned, sizes = assign_and_count(blocks, model)
    found = np.count_nonzero(np.bincount(model.leaf_clusters, sizes))
    if n_clusters and found < n_clusters:
        raise ValueError(
            f"n_clusters={n_clusters}, but X has only {found} distinct rows "
            f"(n_samples={blocks.n_rows}). Ask for {found} or fewer."
        )
    model = replace(model, leaf_clusters=by_size(model.leaf_clusters, sizes))
    keys = blocks.map(tasks.hash_points, settings.seed)
    core_rows = partial(find_core_rows, keys, [slot.lazy() for slot in slots])
    return Fit(model, Assignments(assigned, model.leaf_clusters), core_rows)


def partition_by_content(block: Block, offset: int, seed: int) -> Routed:
    points, keys = keyed_points(block, seed)
    keys, firsts, copies = np.unique(keys, return_index=True, return_counts=True)
    return Routed(points[firsts], keys, copies)


def cluster_sample(
    sample: PointSample, n_neighbors: int, n_clusters: int | None, granularity: float
) -> ShapeModel:
    possible = n_clusters and min(n_clusters, len(sample.keys))
    return shape_model(sample, n_neighbors, possible, granularity)


def _partitions(blocks: RowBlocks, settings: PartitionSettings) -> list[Delayed]:
    if not settings.shuffle:
        return blocks.map(keyed_points, settings.seed)
    wanted = settings.n_partitions
    count = math.ceil(blocks.n_rows / _PARTITION_ROWS) if wanted == "auto" else int(wanted)
    count = min(count, blocks.n_rows)
    return shuffle("partition by content", blocks, partition_by_content, count, settings.seed)
