import numpy as np
import pytest
from numpy.testing import assert_array_equal

from dskclust._methods.papers.tuning import (
    Curves,
    choose_n_neighbors,
    choose_thresholds,
    k_similarity_curves,
)
from dskclust.neighbors._shared import shared_graph
from tests.oracles import neighbors_by_sorting, shared_by_sets


@pytest.mark.parametrize(
    ("n", "percent", "k"), [(926, 1.104, 70), (908, 0.738, 45), (3263, 0.360, 95)]
)
def test_the_rule_for_k_gives_the_papers_values(n, percent, k):
    assert choose_n_neighbors(round(n * 10_000 * percent / 100), 10_000, n) == k


def test_k_is_capped_for_large_and_small_sets():
    assert choose_n_neighbors(10**9, 1000, 10**6) == 110
    assert choose_n_neighbors(100, 2, 50) == 10


def test_curves_equal_sorted_rows_of_the_full_matrix():
    table = neighbors_by_sorting(np.random.default_rng(0).integers(0, 5, (120, 2)), 25, "euclidean")
    curves = k_similarity_curves(shared_graph(table), "auto")
    assert curves.ranks.tolist() == [15, 25]
    k_sims = -np.sort(-shared_by_sets(table))[:, curves.ranks - 1]
    assert_array_equal(curves.reaching, (k_sims[:, :, None] >= np.arange(26)).sum(axis=0))


def curves_through(*middles):
    """Curves from 50 down to 10 that have the given height a fifth of the way along."""
    heights = [np.interp(np.arange(1000), [0, 200, 999], [50, m, 10]).round() for m in middles]
    reaching = [(height[:, None] >= np.arange(51)).sum(axis=0) for height in heights]
    return Curves(10 * np.arange(1, len(middles) + 1), np.array(reaching))


def test_the_lowest_convex_curve_and_its_knee_are_chosen():
    assert choose_thresholds(curves_through(42, 42, 42, 20, 15), "auto") == (20, 40)
    assert choose_thresholds(curves_through(42, 20, 15, 15, 15), 7) == (7, 20)


@pytest.mark.parametrize("middle", [42, 20])
def test_curves_of_one_kind_give_the_middle_rank(middle):
    assert choose_thresholds(curves_through(*[middle] * 5), "auto").min_samples == 30
