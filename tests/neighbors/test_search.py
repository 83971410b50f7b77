import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from dskclust._numeric.matrix import as_block
from dskclust.neighbors._search import block_neighbors, prepared
from tests.oracles import all_scores, neighbors_by_sorting


def random_block(seed, is_sparse):
    rng = np.random.default_rng(seed)
    n_rows, n_columns = rng.choice([1, 2, 9, 64, 65, 300]), rng.choice([2, 12, 90])
    rows = rng.normal(2 * (seed % 2), size=(n_rows, n_columns))
    if is_sparse:
        rows *= rng.random(rows.shape) < rng.choice([0.05, 0.5])
    rows[rng.random(n_rows) < 0.05] = 0
    return as_block(sp.csr_array(rows) if is_sparse else rows), int(rng.choice([1, 5, 32, 70]))


def assert_nearest(block, k, metric, indices, values):
    """Rounding may swap near ties, so compare the true scores of the rows that were chosen."""
    scores = np.pad(all_scores(block, metric), ((0, 0), (0, k)), constant_values=-np.inf)
    chosen = np.take_along_axis(scores, indices, axis=1)
    assert_allclose(chosen, -np.sort(-scores)[:, :k], atol=1e-5)
    expected = -chosen if metric == "euclidean" else np.where(indices < 0, 0, chosen)
    assert_allclose(values, expected, atol=1e-5)
    assert all(len(set(row[row >= 0])) == (row >= 0).sum() for row in indices)


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("is_sparse", [True, False])
def test_exact_search_equals_brute_force(metric, is_sparse):
    for seed in range(40):
        block, k = random_block(seed, is_sparse)
        assert_nearest(block, k, metric, *block_neighbors(block, k, metric=metric))


def test_pruned_search_that_prunes_nothing_is_exact():
    for seed in range(40):
        block, k = random_block(seed, True)
        assert_nearest(block, k, "cosine", *block_neighbors(block, k, max_terms=10_000))


@pytest.mark.parametrize("n_columns", [2, 12])
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_tied_distances_go_to_the_lower_index(n_columns, form):
    block = as_block(form(np.random.default_rng(0).integers(0, 4, (400, n_columns))))
    for k in (3, 40):
        indices, _ = block_neighbors(block, k, metric="euclidean")
        assert_array_equal(indices, neighbors_by_sorting(block, k, "euclidean"))


@pytest.mark.parametrize("max_terms", [None, 2])
def test_tied_cosines_go_to_the_lower_index(max_terms):
    block = as_block(sp.csr_array(np.tile(np.kron(np.eye(3), np.ones(4)), (100, 1))))
    indices, _ = block_neighbors(block, 7, max_terms=max_terms)
    assert_array_equal(indices, neighbors_by_sorting(block, 7))


def test_pruning_keeps_rare_terms_and_the_heaviest_common_ones():
    block = as_block(sp.csr_array([[1.0, 4, 2, 2, 0], [0, 0, 0, 0, 3]]))
    rows = prepared(block, "cosine", np.array([0.001, 0.5, 0.5, 0.5, 0.5]), max_terms=1)
    assert_allclose(rows.toarray(), [[0.2, 0.8, 0, 0, 0], [0, 0, 0, 0, 1]], rtol=1e-6)


def test_thousands_of_copies_still_find_each_other():
    block = as_block(sp.csr_array(np.ones((3000, 4))))
    indices, similarities = block_neighbors(block, 5, max_terms=2)
    assert (indices >= 0).all()
    assert_allclose(similarities, 1)


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_a_block_with_no_rows_has_an_empty_table(metric, form):
    indices, _ = block_neighbors(as_block(form(np.zeros((0, 3)))), 4, metric=metric, max_terms=2)
    assert indices.shape == (0, 4)


def test_distances_stay_exact_far_from_the_origin():
    block = np.random.default_rng(0).normal(1e7, size=(80, 20))
    assert_nearest(block, 5, "euclidean", *block_neighbors(block, 5, metric="euclidean"))
