import dask.array as da
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_moons
from sklearn.utils.estimator_checks import parametrize_with_checks

from dskclust import GraphBisection, metrics, nearest_neighbors
from dskclust._methods.baselines.cuts import shared_neighbor_graph


def topics(sizes):
    rng = np.random.default_rng(0)
    truth = np.repeat(np.arange(len(sizes)), sizes)
    own = truth[:, None] == np.arange(40 * len(sizes)) // 40
    return rng.random(own.shape) * (rng.random(own.shape) < np.where(own, 0.4, 0.03)), truth


def test_the_graph_equals_set_intersections():
    X = topics([15, 15])[0]
    X[3] = 0
    neighbors = nearest_neighbors(sp.csr_array(X), 5)[0]
    sets = [set(row) - {-1} for row in neighbors.tolist()]
    expected = [
        [(j in a or i in b) * (1 + len(a & b)) ** 0.5 for j, b in enumerate(sets)]
        for i, a in enumerate(sets)
    ]
    assert_allclose(shared_neighbor_graph(neighbors).toarray(), expected)


def test_uneven_topics_are_found_in_any_order_and_blocks():
    X, truth = topics([150, 40, 90, 60])
    X[0], truth[0] = 0, -1
    labels = GraphBisection(4, n_neighbors=10).fit_predict(sp.csr_array(X))
    assert labels[0] == -1
    assert metrics.ari(truth, labels) == 1
    order = np.random.default_rng(0).permutation(len(X))
    again = GraphBisection(4, n_neighbors=10).fit_predict(da.from_array(X[order], chunks=(99, -1)))
    assert_array_equal(again, labels[order])


def test_shapes_that_are_not_convex():
    X, truth = make_moons(400, noise=0.05, random_state=0)
    labels = GraphBisection(2, n_neighbors=10, metric="euclidean").fit_predict(X)
    assert metrics.ari(truth, labels) == 1


@pytest.mark.parametrize("n_clusters", [1, 7, 120])
@pytest.mark.parametrize("X", [np.eye(120) + 1, np.kron(np.eye(60), [[1, 2], [2, 1]])])
def test_every_count_is_met_despite_ties_and_components(X, n_clusters):
    labels = GraphBisection(n_clusters).fit_predict(sp.csr_array(X))
    assert_array_equal(np.unique(labels), np.arange(n_clusters))


def test_too_many_clusters():
    with pytest.raises(ValueError, match="only 1 distinct"):
        GraphBisection(2).fit(np.ones((3, 2)))
    with pytest.raises(ValueError, match="0 rows that have a neighbour"):
        GraphBisection(2).fit(sp.eye_array(3))


@parametrize_with_checks([GraphBisection(2, n_neighbors=10)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)
