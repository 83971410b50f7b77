"""D-SNN as Zamora, Allende-Cid and Mendoza describe it: Algorithm 1, stage by stage."""

import math
from dataclasses import dataclass

import numpy as np
from dask.delayed import Delayed, delayed

from dskclust._methods.papers import dsnn_tasks as tasks
from dskclust._methods.papers.dsnn_tasks import (
    ClassicModel,
    GraphSettings,
    MasterResult,
    MasterSettings,
    Points,
)
from dskclust._methods.papers.snn_clusters import Thresholds
from dskclust._methods.papers.tuning import Auto, choose_thresholds
from dskclust._numeric.matrix import NOISE, Block, Ints
from dskclust._parameters import check_positive
from dskclust._runtime import Stage
from dskclust._runtime import shuffle as shuffling
from dskclust._runtime.blocks import RowBlocks
from dskclust._runtime.reduce import tree_reduce
from dskclust.estimators.snn import check_settings, chosen_n_neighbors, warn_of_no_core_point

# "auto" is the paper's four partitions, unless that would make them smaller or larger than this.
_SMALLEST_PARTITION, _LARGEST_PARTITION = 500, 10_000


@dataclass(frozen=True)
class ClassicFit:
    """The labels of all rows, the master's core points, and its sample with its own labels."""

    labels: Ints
    core_sample_indices: Ints
    sample_indices: Ints
    sample_labels: Ints
    n_partitions: int
    n_neighbors: int
    min_shared: int
    min_samples: int
    master_n_neighbors: int
    master_min_shared: int
    master_min_samples: int
    model: ClassicModel


@dataclass(frozen=True)
class Partitions:
    """Lazy points and their staged shared-neighbour graphs, which no threshold affects."""

    points: list[Delayed]
    graphs: list[Delayed]
    settings: GraphSettings
    n_rows: int


def fit_classic(
    blocks: RowBlocks,
    *,
    n_partitions: Auto,
    n_neighbors: Auto,
    min_shared: Auto,
    min_samples: Auto,
    master_min_shared: Auto,
    master_min_samples: Auto,
    sample_fraction: float,
    metric: str,
    mutual: bool,
    shuffle: bool,
    seed: int,
) -> ClassicFit:
    """Without `shuffle`, the blocks are the partitions. One task holds the master's sample."""
    counts = {"n_partitions": n_partitions, "n_neighbors": n_neighbors}
    counts |= {"min_shared": min_shared, "master_min_shared": master_min_shared}
    counts |= {"min_samples": min_samples, "master_min_samples": master_min_samples}
    check_settings(metric=metric, mutual=mutual, **counts)
    check_positive("sample_fraction", sample_fraction, most=1)

    parts = random_partitions(blocks, n_partitions, seed) if shuffle else _given_partitions(blocks)
    k = chosen_n_neighbors(blocks, n_neighbors, len(parts))
    partitions = with_graphs(parts, GraphSettings(k, metric, bool(mutual)), blocks.n_rows)
    thresholds = _worker_thresholds(partitions.graphs, min_shared, min_samples)
    master = MasterSettings(master_min_shared, master_min_samples, n_neighbors == "auto")
    fit = cluster_partitions(partitions, thresholds, master, sample_fraction, seed)
    if not len(fit.sample_indices):
        warn_of_no_core_point(k, thresholds)
    elif not len(fit.core_sample_indices):
        thresholds = Thresholds(fit.master_min_shared, fit.master_min_samples)
        warn_of_no_core_point(k, thresholds, "master_", " or sample_fraction")
    return fit


def cluster_partitions(
    partitions: Partitions,
    thresholds: Thresholds,
    master_settings: MasterSettings,
    fraction: float,
    seed: int,
) -> ClassicFit:
    samples = [
        delayed(tasks.sample_core_points)(points, graph, thresholds, fraction, [seed, i])
        for i, (points, graph) in enumerate(zip(partitions.points, partitions.graphs, strict=True))
    ]
    (master,) = Stage("cluster the sample").compute(
        delayed(tasks.cluster_sample)(samples, partitions.settings, master_settings)
    )
    k, metric, mutual = partitions.settings
    model = ClassicModel(
        master.cores.rows, master.core_labels, k, thresholds.min_shared, metric, mutual
    )
    order = np.argsort(master.numbers)
    return ClassicFit(
        labels=_label_partitions(partitions, master, model),
        core_sample_indices=np.sort(master.cores.numbers),
        sample_indices=master.numbers[order],
        sample_labels=master.labels[order],
        n_partitions=len(samples),
        n_neighbors=k,
        min_shared=thresholds.min_shared,
        min_samples=thresholds.min_samples,
        master_n_neighbors=master.n_neighbors,
        master_min_shared=master.thresholds.min_shared,
        master_min_samples=master.thresholds.min_samples,
        model=model,
    )


def predict_classic(blocks: RowBlocks, model: ClassicModel) -> Ints:
    """Algorithm 3 on each block. A row's label depends on the other rows of its block."""
    stage = Stage("label by shared neighbours")
    return np.concatenate(stage.compute(*blocks.map(tasks.label_rows, stage.share(model))))


def random_partitions(blocks: RowBlocks, n_partitions: Auto, seed: int) -> list[Delayed]:
    if n_partitions == "auto":
        usual = min(4, blocks.n_rows // _SMALLEST_PARTITION)
        n_partitions = max(usual, math.ceil(blocks.n_rows / _LARGEST_PARTITION))
    count = min(int(n_partitions), blocks.n_rows)
    routed = shuffling.shuffle("partition at random", blocks, route_at_random, count, seed)
    return [delayed(partition_points)(part) for part in routed]


def route_at_random(block: Block, offset: int, seed: int) -> shuffling.Routed:
    # Row i takes number i of one random stream, however the rows are split into blocks.
    keys = np.random.PCG64(seed).advance(offset).random_raw(block.shape[0])
    return shuffling.Routed(block, keys, offset + np.arange(block.shape[0]))


def partition_points(routed: shuffling.Routed) -> Points:
    return Points(routed.rows, routed.tags)


def _given_partitions(blocks: RowBlocks) -> list[Delayed]:
    pairs = zip(blocks.parts, blocks.offsets, strict=True)
    return [delayed(tasks.number_rows)(part, offset) for part, offset in pairs]


def with_graphs(parts: list[Delayed], settings: GraphSettings, n_rows: int) -> Partitions:
    graphs = [delayed(tasks.find_shared_neighbors)(part, settings) for part in parts]
    slots, _ = Stage("find neighbours").store(graphs)
    return Partitions(parts, [slot.lazy() for slot in slots], settings, n_rows)


def _worker_thresholds(graphs: list[Delayed], min_shared: Auto, min_samples: Auto) -> Thresholds:
    """One choice for all workers, from the k-sim curves of all partitions together."""
    if min_shared != "auto" and min_samples != "auto":
        return Thresholds(int(min_shared), int(min_samples))
    curves = [delayed(tasks.trace_curves)(graph, min_samples) for graph in graphs]
    (pooled,) = Stage("choose thresholds").compute(tree_reduce(curves, tasks.pool_curves))
    return choose_thresholds(pooled, min_shared)


def _label_partitions(partitions: Partitions, master: MasterResult, model: ClassicModel) -> Ints:
    stage = Stage("label by shared neighbours")
    shared = stage.share(model), stage.share(master.cores.numbers, "numbers")
    parts = [delayed(tasks.label_partition)(points, *shared) for points in partitions.points]
    labels = np.full(partitions.n_rows, NOISE)
    labels[master.cores.numbers] = master.core_labels
    for numbers, found in stage.compute(*parts):
        labels[numbers] = found
    return labels
