"""The tasks of D-SNN as published: Algorithms 1 to 3 of Zamora, Allende-Cid and Mendoza."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from dskclust._methods.model import Assignment, Model, flat_levels
from dskclust._methods.papers.sites import Points
from dskclust._methods.papers.snn_clusters import Thresholds, closest_core_labels, snn_clusters
from dskclust._methods.papers.tuning import Auto, capped_n_neighbors, tuned_thresholds
from dskclust._numeric.matrix import NOISE, Block, Ints, as_block, stack
from dskclust._parameters import option
from dskclust.neighbors import SharedGraph, block_neighbors, shared_graph


class GraphSettings(NamedTuple):
    n_neighbors: int
    metric: str
    mutual: bool


class MasterSettings(NamedTuple):
    """With `caps_neighbors`, a small sample gets fewer neighbours than the partitions did."""

    min_shared: Auto
    min_samples: Auto
    caps_neighbors: bool = False


@dataclass(frozen=True, eq=False)
class ClassicModel(Model):
    """The master's core points in order of label, its sample, and the labels of all rows."""

    kind = "classic-dsnn"
    has_tree = False

    core_rows: Block
    core_labels: Ints
    metric: str
    mutual: bool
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

    def assign(self, block: Block, assign_all: bool = False) -> Assignment:
        """Algorithm 3. Neighbours are found among the core points and the whole block."""
        self.check_can_predict(assign_all)
        if not (block.shape[0] and len(self.core_labels)):
            return Assignment.certain(np.full(block.shape[0], NOISE))
        union = stack([self.core_rows, _in_form_of(self.core_rows, block)])
        graph = _graph_of(union, GraphSettings(self.n_neighbors, self.metric, self.mutual))
        return Assignment.certain(closest_core_labels(graph, self.core_labels, self.min_shared))

    def for_workers(self) -> Self:
        return replace(self, labels=self.labels[:0])

    def check_can_predict(self, assign_all: bool = False) -> None:
        if assign_all:
            raise ValueError(
                f"{option('assign_all')} needs {option('variant', 'adaptive')}: "
                "the paper always leaves noise."
            )


def find_shared_neighbors(points: Points, settings: GraphSettings) -> SharedGraph:
    return _graph_of(points.rows, settings)


def _graph_of(rows: Block, settings: GraphSettings) -> SharedGraph:
    k, metric, mutual = settings
    return shared_graph(block_neighbors(rows, k, metric=metric)[0], mutual=mutual)


def sample_core_points(
    points: Points, graph: SharedGraph, thresholds: Thresholds, fraction: float, seed: list[int]
) -> Points:
    """Algorithm 2: cluster a partition, and draw from its core points."""
    labels, is_core = snn_clusters(graph, thresholds)
    core = np.flatnonzero(is_core)
    drawn = core[weighted_draw(labels[core], fraction, np.random.default_rng(seed))]
    return Points(points.rows[drawn], points.numbers[drawn])


def weighted_draw(labels: Ints, fraction: float, rng: np.random.Generator) -> Ints:
    """Draw without replacement by the paper's weight, which favours small clusters."""
    if not len(labels):
        return np.zeros(0, np.intp)
    sizes = np.bincount(labels)[labels]
    weights = (1 - sizes / len(labels)) / (2 * sizes)
    # With one cluster every weight is 0: draw uniformly.
    odds = weights / weights.sum() if weights.any() else None
    count = max(1, round(fraction * len(labels)))
    return np.sort(rng.choice(len(labels), count, replace=False, p=odds))


def cluster_sample(
    settings: GraphSettings, workers: Thresholds, master: MasterSettings, *samples: Points
) -> ClassicModel:
    """The master's part of Algorithm 1: C-SNN on all the samples. `labels` are left empty."""
    rows, numbers = stack([s.rows for s in samples]), np.concatenate([s.numbers for s in samples])
    k = settings.n_neighbors
    k = capped_n_neighbors(k, len(numbers)) if master.caps_neighbors else k
    graph = _graph_of(rows, settings._replace(n_neighbors=k))
    thresholds = tuned_thresholds(graph, master.min_shared, master.min_samples)
    labels, is_core = snn_clusters(graph, thresholds)
    # Algorithm 3 gives a tie to the lower cluster.
    core = np.flatnonzero(is_core)[np.argsort(labels[is_core], kind="stable")]
    order = np.argsort(numbers)
    return ClassicModel(
        levels=flat_levels(labels.max(initial=-1) + 1),
        n_features=rows.shape[1],
        core_rows=rows[core],
        core_labels=labels[core],
        metric=settings.metric,
        mutual=settings.mutual,
        labels=labels[:0],
        core_sample_indices=np.sort(numbers[core]),
        sample_indices=numbers[order],
        sample_labels=labels[order],
        n_partitions=len(samples),
        n_neighbors=settings.n_neighbors,
        min_shared=workers.min_shared,
        min_samples=workers.min_samples,
        master_n_neighbors=k,
        master_min_shared=thresholds.min_shared,
        master_min_samples=thresholds.min_samples,
    )


def label_partition(points: Points, model: ClassicModel) -> tuple[Ints, Ints]:
    """The numbers and labels of a partition's points, except the master's core points."""
    others = np.flatnonzero(~np.isin(points.numbers, model.core_sample_indices))
    return points.numbers[others], model.assign(points.rows[others]).leaves


def _in_form_of(fitted: Block, rows: Block) -> Block:
    if sp.issparse(fitted) == sp.issparse(rows):
        return rows
    return as_block(sp.csr_array(rows) if sp.issparse(fitted) else rows.toarray())
