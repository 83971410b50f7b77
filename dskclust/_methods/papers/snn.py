"""C-SNN: density-based clustering of one shared-neighbour graph over all rows."""

import warnings
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from dskclust._methods.method import Fit, MetricMethod
from dskclust._methods.model import Model, flat_levels
from dskclust._methods.papers.snn_clusters import Thresholds, snn_clusters
from dskclust._methods.papers.tuning import Auto, choose_n_neighbors, tuned_thresholds
from dskclust._numeric.matrix import Block, Ints
from dskclust._parameters import check_choice, check_count, option
from dskclust._runtime import Stage
from dskclust._runtime.blocks import RowBlocks
from dskclust.neighbors import SharedGraph, shared_graph
from dskclust.neighbors.tiles import neighbor_table


@dataclass(frozen=True, kw_only=True)
class CentralSNN(MetricMethod):
    name = "snn"
    title = "SNN"

    n_neighbors: Auto = "auto"
    min_shared: Auto = "auto"
    min_samples: Auto = "auto"
    mutual: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("n_neighbors", self.n_neighbors, also=("auto",))
        check_count("min_shared", self.min_shared, also=("auto",))
        check_count("min_samples", self.min_samples, also=("auto",))
        check_choice("mutual", self.mutual, (False, True))

    def fit(self, blocks: RowBlocks) -> Fit:
        graph = self.graph(blocks)
        thresholds = tuned_thresholds(graph, self.min_shared, self.min_samples)
        labels, is_core = snn_clusters(graph, thresholds)
        k, levels = graph.neighbors.shape[1], flat_levels(labels.max() + 1)
        if not is_core.any():
            warn_of_no_core_point(k, thresholds)
        model = SNNModel(levels, blocks.n_features, labels, np.flatnonzero(is_core), k, *thresholds)
        return Fit.of_leaves(model, labels, blocks)

    def graph(self, blocks: RowBlocks) -> SharedGraph:
        k = chosen_n_neighbors(blocks, self.n_neighbors)
        return shared_graph(neighbor_table(blocks, k, self.metric)[0], mutual=self.mutual)


@dataclass(frozen=True, eq=False)
class SNNModel(Model):
    """The labels of the fitted rows, and the values used."""

    kind = "snn"
    has_tree = can_predict = False

    labels: Ints
    core_sample_indices: Ints
    n_neighbors: int
    min_shared: int
    min_samples: int


def chosen_n_neighbors(blocks: RowBlocks, n_neighbors: int | str, n_partitions: int = 1) -> int:
    if n_neighbors != "auto":
        return int(n_neighbors)
    n_values = sum(Stage("measure_density", "measure density").map(count_values, blocks.parts))
    return choose_n_neighbors(n_values, blocks.n_features, blocks.n_rows / n_partitions)


def count_values(block: Block) -> int:
    return int(block.nnz if sp.issparse(block) else np.count_nonzero(block))


def warn_of_no_core_point(k: int, thresholds: Thresholds, *, at_master: bool = False) -> None:
    from sklearn.exceptions import ConvergenceWarning

    prefix, other = ("master_", f" or {option('sample_fraction')}") if at_master else ("", "")
    warnings.warn(
        f"No point is a core point, so all are noise. Lower {option(f'{prefix}min_shared')} "
        f"({thresholds.min_shared}) or {option(f'{prefix}min_samples')} "
        f"({thresholds.min_samples}), or raise {option('n_neighbors')} ({k}){other}.",
        ConvergenceWarning,
        stacklevel=5,
    )
