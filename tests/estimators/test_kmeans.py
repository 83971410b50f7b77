import dask
import dask.array as da
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.preprocessing import normalize
from sklearn.utils.estimator_checks import parametrize_with_checks

from dskclust import KMeans, metrics
from dskclust._methods.baselines.centers import Draw
from dskclust._methods.baselines.kmeans import _Passes
from dskclust._runtime.matrices import as_row_blocks

EVERY_FORM = pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
EVERY_METRIC = pytest.mark.parametrize("metric", ["cosine", "euclidean"])


def counts(n=200):
    return np.random.default_rng(0).poisson(0.4, (n, 30)).astype(float)


@EVERY_FORM
@EVERY_METRIC
def test_the_result_is_a_fixed_point_of_lloyds_algorithm(metric, form):
    X = counts()
    model = KMeans(5, metric=metric, tol=0).fit(form(X))
    scale = normalize if metric == "cosine" else np.asarray
    points = scale(X)
    means = scale([points[model.labels_ == cluster].mean(axis=0) for cluster in range(5)])
    assert_allclose(model.cluster_centers_, means, atol=1e-6)
    distances = cdist(points, means, "sqeuclidean")
    assert_array_equal(model.labels_, distances.argmin(axis=1))
    assert model.inertia_ == pytest.approx(distances.min(axis=1).sum(), rel=1e-5)
    for other in (np.asarray, sp.csr_array):
        assert_array_equal(model.predict(other(X)), model.labels_)


@EVERY_FORM
@EVERY_METRIC
def test_order_blocks_and_scheduler_change_nothing(metric, form):
    X = counts()
    X[:40] = X[40:80]
    order = np.random.default_rng(1).permutation(len(X))
    with dask.config.set(scheduler="sync"):
        first = KMeans(6, metric=metric).fit(form(X))
    blocks = da.from_array(X[order], chunks=(37, -1)).map_blocks(form, meta=form(X[:0]))
    second = KMeans(6, metric=metric).fit(blocks)
    assert_array_equal(second.labels_, first.labels_[order])
    assert_array_equal(second.cluster_centers_, first.cluster_centers_)


@pytest.mark.parametrize("offset", [0, 1e6])
def test_seeding_finds_small_distant_blobs(offset):
    centers = 300 * np.array([(x, y) for x in range(4) for y in range(3)])
    X, truth = make_blobs([2000] + [10] * 11, centers=centers, random_state=0)
    assert metrics.ari(truth, KMeans(12, metric="euclidean").fit_predict(X + offset)) == 1


def test_draws_follow_the_weights():
    points, weights = np.arange(1.0, 5)[:, None], np.array([0, 1, 3, 6])
    drawn = [Draw.of(points, weights, 1, seed).points.item() for seed in range(1000)]
    shares = np.bincount(np.array(drawn, int), minlength=5)[1:] / 1000
    assert_allclose(shares, weights / 10, atol=0.05)


@EVERY_METRIC
def test_more_starts_never_fit_worse(metric):
    inertias = [KMeans(6, metric=metric, n_init=n).fit(counts()).inertia_ for n in (1, 2, 6)]
    assert inertias[0] >= inertias[1] >= inertias[2]
    assert inertias[0] > inertias[2]


@EVERY_FORM
def test_an_empty_cluster_starts_again(form):
    run = _Passes(as_row_blocks(form([[1.0], [2], [10], [20]])), 3, False, np.random.default_rng(0))
    centers = run.lloyd(form(np.array([[1], [500], [900]], np.float32)), 20, 0).centers
    assert sorted(sp.csr_array(centers).data) == [1.5, 10, 20]


@EVERY_FORM
def test_only_empty_and_unrelated_rows_are_noise(form):
    model = KMeans(2).fit(form(np.diag([1, 1, 1, 1, 0])))
    assert (model.labels_ >= 0).tolist() == [True] * 4 + [False]
    assert model.predict(form([[0, 0, 0, 0, 3]])).tolist() == [-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 3}, "only 2 distinct rows"),
        ({"n_clusters": 0}, "n_clusters must"),
        ({"metric": "manhattan"}, "metric must"),
        ({"tol": -1}, "tol must"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        KMeans(**options).fit([[1, 0], [2, 0], [0, 1], [0, 0]])


@parametrize_with_checks([KMeans(2), KMeans(2, metric="euclidean")])
def test_scikit_learn_checks(estimator, check):
    check(estimator)
