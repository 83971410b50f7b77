import dask.array as da
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from sklearn.preprocessing import normalize

from dskclust import RACHET, metrics


def fit(X, **options):
    return RACHET(variant="classic", **options).fit(X)


def topics(n_topics=3, size=20):
    X = np.kron(np.eye(n_topics), np.ones((size, 10)))
    return X * np.random.default_rng(0).integers(1, 4, X.shape), np.arange(len(X)) // size


@pytest.mark.parametrize("linkage", ["average", "complete", "single"])
@pytest.mark.parametrize("seed", range(12))
def test_ties_copies_and_tiny_sites_give_a_valid_tree(seed, linkage):
    rng = np.random.default_rng(seed)
    X = rng.integers(2, size=(rng.integers(8, 60), rng.integers(2, 9)))
    if seed % 2:
        found = fit(da.from_array(X, chunks=(seed, -1)), linkage=linkage, shuffle=False)
    else:
        found = fit(sp.csr_array(X), linkage=linkage, n_partitions=2 + 3 * seed)
    assert hierarchy.is_valid_linkage(found.linkage_matrix_)
    assert hierarchy.is_monotonic(found.linkage_matrix_)
    leaves, filled = found.leaf_labels_, X.any(axis=1)
    assert_array_equal(leaves >= 0, filled)
    assert_array_equal(np.unique(leaves[filled]), np.arange(len(found.linkage_matrix_) + 1))
    means = [normalize(X)[leaves == leaf].mean(axis=0) for leaf in range(leaves.max() + 1)]
    assert_allclose(found.leaf_centroids_.toarray(), normalize(means), atol=1e-6)


@pytest.mark.parametrize("X", [[[1, 2]], [[1, 2]] * 9])
def test_one_distinct_document_is_one_leaf(X):
    found = fit(X)
    assert found.linkage_matrix_.shape == (0, 4)
    assert not found.leaf_labels_.any()


def test_one_site_finds_its_topics_and_sends_six_numbers_a_node():
    X, truth = topics()
    found = fit(X)
    assert metrics.ari(truth, found.leaf_labels_) == 1
    assert found.bytes_sent_ == 5 * 6 * 4 + 2 * 2 * 4


def test_given_blocks_are_the_sites():
    X, _ = topics()
    leaves = fit(da.from_array(X, chunks=(30, -1)), shuffle=False).leaf_labels_
    assert metrics.ari(leaves, [0] * 20 + [1] * 10 + [2] * 10 + [3] * 20) == 1


def test_random_sites_follow_the_seed_and_not_the_blocks():
    X, _ = topics()
    leaves = fit(X, n_partitions=3).leaf_labels_
    assert_array_equal(fit(da.from_array(X, chunks=(7, -1)), n_partitions=3).leaf_labels_, leaves)
    assert metrics.ari(fit(X, n_partitions=3, random_state=1).leaf_labels_, leaves) < 0.9


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([[1, -1], [1, 1]], {}, "non-negative"),
        ([[1, -1], [1, 1]], {"shuffle": False}, "non-negative"),
        ([[0, 0], [0, 0]], {}, "nothing to cluster"),
        ([[1, 1]], {"linkage": "ward"}, "needs variant"),
        (da.ones((60_000, 1)), {"n_partitions": 2}, "n_partitions to 3 or more"),
        (da.ones((60_000, 1)), {"shuffle": False}, "smaller blocks"),
    ],
)
def test_refusals(X, options, message):
    with pytest.raises(ValueError, match=message):
        fit(X, **options)
