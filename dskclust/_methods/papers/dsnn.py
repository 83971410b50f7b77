"""D-SNN as Zamora, Allende-Cid and Mendoza describe it: Algorithm 1, stage by stage."""

import math
from dataclasses import dataclass, replace

import numpy as np
from dask.delayed import Delayed

from dskclust._methods.method import Fit, MetricMethod, PartitionedMethod, seed_from
from dskclust._methods.papers import dsnn_tasks as tasks
from dskclust._methods.papers.dsnn_tasks import ClassicModel, GraphSettings, MasterSettings
from dskclust._methods.papers.sites import given_sites, random_sites
from dskclust._methods.papers.snn import chosen_n_neighbors, warn_of_no_core_point
from dskclust._methods.papers.snn_clusters import Thresholds
from dskclust._methods.papers.tuning import Auto, Curves, choose_thresholds, k_similarity_curves
from dskclust._numeric.matrix import NOISE
from dskclust._parameters import check_choice, check_count, check_positive
from dskclust._runtime import Stage, lazy
from dskclust._runtime.blocks import RowBlocks
from dskclust._runtime.calls import fused

# "auto" is the paper's four partitions, unless that would make them smaller or larger than this.
_SMALLEST_PARTITION, _LARGEST_PARTITION = 500, 10_000


@dataclass(frozen=True, kw_only=True)
class ClassicDSNN(MetricMethod, PartitionedMethod):
    name = "dsnn"

    variant: str = "classic"
    min_shared: Auto = "auto"
    min_samples: Auto = "auto"
    master_min_shared: Auto = "auto"
    master_min_samples: Auto = "auto"
    sample_fraction: float = 0.3
    mutual: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("min_shared", "min_samples", "master_min_shared", "master_min_samples"):
            check_count(name, vars(self)[name], also=("auto",))
        check_positive("sample_fraction", self.sample_fraction, most=1)
        check_choice("mutual", self.mutual, (False, True))

    def fit(self, blocks: RowBlocks) -> Fit:
        """One task holds the master's whole sample."""
        seed = seed_from(self.random_state)
        sites = self.sites(blocks, seed)
        k = chosen_n_neighbors(blocks, self.n_neighbors, len(sites))
        graphs = with_graphs(sites, GraphSettings(k, self.metric, bool(self.mutual)), blocks.n_rows)
        thresholds = _worker_thresholds(graphs.graphs, self.min_shared, self.min_samples)
        master = MasterSettings(
            self.master_min_shared, self.master_min_samples, self.n_neighbors == "auto"
        )
        model = cluster_partitions(graphs, thresholds, master, self.sample_fraction, seed)
        if not len(model.sample_indices):
            warn_of_no_core_point(k, thresholds)
        elif not len(model.core_sample_indices):
            thresholds = Thresholds(model.master_min_shared, model.master_min_samples)
            warn_of_no_core_point(k, thresholds, at_master=True)
        fit = Fit.of_leaves(model, model.labels, blocks)
        return replace(fit, core_rows=lambda: model.core_sample_indices)

    def sites(self, blocks: RowBlocks, seed: int) -> list[Delayed]:
        if self.on_sites:
            return given_sites(blocks)
        usual = min(4, blocks.n_rows // _SMALLEST_PARTITION)
        usual = max(usual, math.ceil(blocks.n_rows / _LARGEST_PARTITION))
        return random_sites(blocks, self.partition_count(usual, blocks.n_rows), seed)


@dataclass(frozen=True)
class SiteGraphs:
    """Lazy points and their staged shared-neighbour graphs, which no threshold affects."""

    points: list[Delayed]
    graphs: list[Delayed]
    settings: GraphSettings
    n_rows: int


def cluster_partitions(
    partitions: SiteGraphs,
    thresholds: Thresholds,
    master_settings: MasterSettings,
    fraction: float,
    seed: int,
) -> ClassicModel:
    samples = [
        lazy(tasks.sample_core_points, points, graph, thresholds, fraction, [seed, i])
        for i, (points, graph) in enumerate(zip(partitions.points, partitions.graphs, strict=True))
    ]
    drawn = fused(samples, "sample_core_points")
    (model,) = Stage("papers_cluster_sample", "cluster the sample").compute(
        lazy(tasks.cluster_sample, partitions.settings, thresholds, master_settings, *drawn)
    )
    labels = np.full(partitions.n_rows, NOISE)
    # Of the sample, only the core points keep the master's labels. The rest are labelled again.
    labels[model.sample_indices] = model.sample_labels
    stage = Stage("label_shared_neighbours", "label by shared neighbours")
    for numbers, found in stage.map(tasks.label_partition, partitions.points, model=model):
        labels[numbers] = found
    return replace(model, labels=labels)


def with_graphs(parts: list[Delayed], settings: GraphSettings, n_rows: int) -> SiteGraphs:
    graphs = [lazy(tasks.find_shared_neighbors, part, settings) for part in parts]
    slots, _ = Stage("papers_find_neighbours", "find neighbours").store(graphs)
    return SiteGraphs(parts, [slot.lazy() for slot in slots], settings, n_rows)


def _worker_thresholds(graphs: list[Delayed], min_shared: Auto, min_samples: Auto) -> Thresholds:
    """One choice for all workers, from the k-sim curves of all partitions together."""
    if min_shared != "auto" and min_samples != "auto":
        return Thresholds(int(min_shared), int(min_samples))
    stage = Stage("choose_thresholds", "choose thresholds")
    pooled = stage.reduce(k_similarity_curves, Curves.plus, graphs, min_samples=min_samples)
    return choose_thresholds(pooled, min_shared)
