from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from dskclust._methods.papers.snn_clusters import Thresholds, closest_core_labels, snn_clusterings
from dskclust.neighbors import _shared as snn
from dskclust.neighbors._shared import shared_graph, shared_neighbor_counts
from tests.oracles import neighbors_by_sorting, shared_by_sets, shared_counts_by_sets, snn_by_sets


def random_table(seed):
    """Neighbours of points that may repeat, with some rows cut short."""
    rng = np.random.default_rng(seed)
    points = rng.integers(0, rng.choice([3, 100]), (rng.choice([1, 2, 7, 40, 90]), 2))
    table = neighbors_by_sorting(points, rng.integers(1, 9), "euclidean")
    for row in np.flatnonzero(rng.random(len(table)) < 0.15):
        table[row, rng.integers(table.shape[1]) :] = -1
    return table


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(snn, "_PAIRS_PER_BATCH", 1)


def test_counts_equal_set_intersections():
    for table in map(random_table, range(40)):
        assert_array_equal(shared_neighbor_counts(table), shared_counts_by_sets(table))


@pytest.mark.parametrize("mutual", [False, True])
def test_clusters_equal_the_oracle_for_every_threshold(mutual):
    grid = [Thresholds(*pair) for pair in product([4, 1, 2, 9], [1, 3, 7])]
    for table in map(random_table, range(40)):
        found = snn_clusterings(shared_graph(table, mutual=mutual), grid)
        for thresholds, (labels, is_core) in zip(grid, found, strict=True):
            expected, core = snn_by_sets(table, *thresholds, mutual)
            assert_array_equal(np.flatnonzero(is_core), core)
            assert_array_equal(labels, expected)


@pytest.mark.parametrize("mutual", [False, True])
def test_points_take_the_label_of_a_core_point_that_shares_most(mutual):
    for table in map(random_table, range(40)):
        n_core = (len(table) + 2) // 3
        labels = closest_core_labels(shared_graph(table, mutual=mutual), np.arange(n_core), 2)
        shared = shared_by_sets(table, mutual)[n_core:, :n_core]
        assert_array_equal(labels >= 0, shared.max(axis=1) >= 2)
        rows = np.flatnonzero(labels >= 0)
        assert_array_equal(shared[rows, labels[rows]], shared[rows].max(axis=1))


def test_copies_of_one_point_are_few_nodes():
    table = neighbors_by_sorting(np.zeros((300, 2)), 5, "euclidean")
    assert len(shared_graph(table).weights) == 6
