"""The tasks of D-SNN as published: Algorithms 1 to 3 of Zamora, Allende-Cid and Mendoza."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from dskclust._methods.model import Assignment
from dskclust._methods.papers.sites import Points
from dskclust._methods.papers.snn_clusters import Thresholds, closest_core_labels, snn_clusters
from dskclust._methods.papers.tuning import Auto, capped_n_neighbors, tuned_thresholds
from dskclust._numeric.matrix import NOISE, Block, Ints, as_block, stack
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


@dataclass(frozen=True)
class CorePoints:
    """What the master sends back: its core points, in order of label."""

    core_rows: Block
    core_labels: Ints
    graph: GraphSettings
    min_shared: int

    def assign(self, block: Block, assign_all: bool = False) -> Assignment:
        """A row's label depends on the other rows of its block."""
        return Assignment.certain(label_rows(block, self))


class MasterResult(NamedTuple):
    """The sample's row numbers and labels, and the core points among them, in order of label."""

    numbers: Ints
    labels: Ints
    cores: Points
    core_labels: Ints
    n_neighbors: int
    thresholds: Thresholds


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
    settings: GraphSettings, master: MasterSettings, *samples: Points
) -> MasterResult:
    """The master's part of Algorithm 1: C-SNN on all the samples."""
    rows, numbers = stack([s.rows for s in samples]), np.concatenate([s.numbers for s in samples])
    k = settings.n_neighbors
    k = capped_n_neighbors(k, len(numbers)) if master.caps_neighbors else k
    graph = _graph_of(rows, settings._replace(n_neighbors=k))
    thresholds = tuned_thresholds(graph, master.min_shared, master.min_samples)
    labels, is_core = snn_clusters(graph, thresholds)
    # Algorithm 3 gives a tie to the lower cluster.
    core = np.flatnonzero(is_core)[np.argsort(labels[is_core], kind="stable")]
    cores = Points(rows[core], numbers[core])
    return MasterResult(numbers, labels, cores, labels[core], k, thresholds)


def label_partition(points: Points, model: CorePoints, core_numbers: Ints) -> tuple[Ints, Ints]:
    """The numbers and labels of a partition's points, except those that are in the model."""
    others = np.flatnonzero(~np.isin(points.numbers, core_numbers))
    return points.numbers[others], label_rows(points.rows[others], model)


def label_rows(rows: Block, model: CorePoints) -> Ints:
    """Algorithm 3, with neighbours found among the rows and the core points together."""
    if not (rows.shape[0] and len(model.core_labels)):
        return np.full(rows.shape[0], NOISE)
    union = stack([model.core_rows, _in_form_of(model.core_rows, rows)])
    graph = _graph_of(union, model.graph)
    return closest_core_labels(graph, model.core_labels, model.min_shared)


def _in_form_of(fitted: Block, rows: Block) -> Block:
    if sp.issparse(fitted) == sp.issparse(rows):
        return rows
    return as_block(sp.csr_array(rows) if sp.issparse(fitted) else rows.toarray())
