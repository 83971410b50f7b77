"""Adaptive D-SNN with the Euclidean metric."""

import dask
import dask.array as da
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import is_monotonic, is_valid_linkage
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.utils.estimator_checks import parametrize_with_checks

from dskclust import DSNN
from dskclust._methods.model import flat_levels
from dskclust._methods.shapes.model import ShapeModel

MOONS, MOON_CLASSES = make_moons(1_500, noise=0.06, random_state=0)


@pytest.fixture(autouse=True)
def _one_thread():
    with dask.config.set(scheduler="sync"):
        yield


def euclidean(n_clusters=None, **options):
    return DSNN(n_clusters, metric="euclidean", **options)


def disc(rng, size, centre, radius):
    lengths, angles = radius * np.sqrt(rng.random(size)), rng.uniform(0, 2 * np.pi, size)
    return centre + np.c_[lengths * np.cos(angles), lengths * np.sin(angles)]


@pytest.mark.parametrize(
    ("X", "classes"),
    [
        (MOONS, MOON_CLASSES),
        make_circles(300, noise=0.04, factor=0.5, random_state=0),
        make_blobs(900, centers=[[0], [10], [20]], random_state=0),
        make_blobs(900, 200, centers=6, cluster_std=5, random_state=0),
        make_blobs(900, centers=[[0, 0], [9, 0]], cluster_std=[1.5, 0.1], random_state=0),
        make_blobs(2_000, 5, centers=1, random_state=0),
    ],
    ids=["moons", "circles", "1-D", "200-D", "densities", "one cloud"],
)
def test_finds_the_shapes_and_their_number(X, classes):
    model = euclidean().fit(X)
    assert model.n_clusters_ == classes.max() + 1
    assert np.mean(model.labels_ < 0) < 0.03
    placed = model.labels_ >= 0
    assert ari(classes[placed], model.labels_[placed]) > 0.98


def test_a_bridge_and_noise_do_not_chain_clusters_in_a_sample():
    rng = np.random.default_rng(0)
    discs = disc(rng, 14_000, (-1.5, 0), 1), disc(rng, 5_000, (1, 0), 0.5)
    bridge, noise = rng.uniform((-0.5, 0), (0.5, 0.01), (150, 2)), rng.uniform(-3, 3, (1_000, 2))
    model = euclidean().fit(np.vstack([*discs, bridge, noise]))
    assert model.n_clusters_ == 2
    assert np.mean(model.labels_[:19_000] == np.repeat([0, 1], [14_000, 5_000])) > 0.995
    assert np.mean(model.labels_[-1_000:] == -1) > 0.6
    assert len(model.model_.prototypes) < 4_100


def test_labels_ignore_order_blocks_copies_and_scheduler():
    expected = euclidean(n_partitions=3).fit(MOONS)
    order = np.random.default_rng(0).permutation(2 * len(MOONS)) % len(MOONS)
    with dask.config.set(scheduler="threads"):
        model = euclidean(n_partitions=3).fit(da.from_array(MOONS[order], chunks=(700, 2)))
    assert_array_equal(model.labels_, expected.labels_[order])
    assert_array_equal(model.confidence_, expected.confidence_[order])
    cores = np.flatnonzero(np.isin(order, expected.core_sample_indices_))
    assert_array_equal(model.core_sample_indices_, cores)


def test_sites_may_hold_the_same_points():
    sites = da.from_array(np.vstack([MOONS, MOONS[:501]]), chunks=(1_000, 2))
    labels = euclidean(shuffle=False).fit_predict(sites)
    assert ari(MOON_CLASSES, labels[:1_500]) > 0.97


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e12), (1e-60, 0), (1e60, 0)])
def test_units_and_offsets_do_not_matter(scale, offset):
    assert ari(MOON_CLASSES, euclidean().fit_predict(MOONS * scale + offset)) > 0.97


@pytest.mark.parametrize("n_features", [3, 100])
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_a_label_depends_on_the_row_alone(form, n_features):
    centres = 10 * np.eye(3, n_features, 1)
    X = make_blobs(300, centers=centres, cluster_std=0.5, random_state=0)[0].astype(np.float32)
    model = euclidean().fit(form(X))
    assert model.n_clusters_ == 3
    assert_array_equal(model.predict(X), model.labels_)
    assert_array_equal(model.predict(sp.csr_array(X)), model.labels_)
    for row in range(0, 300, 37):
        label, _, confidence = model.assign(form(X[[row]])).compute()
        assert (label[0], confidence[0]) == (model.labels_[row], model.confidence_[row])


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_rows_take_the_leaf_of_the_nearest_prototype(form):
    rng = np.random.default_rng(0)
    prototypes, rows = (rng.normal(size=(n, 5)).astype(np.float32) for n in (700, 70))
    leaves, reach = np.arange(700) // 100, rng.uniform(0.5, 1, 700)
    model = ShapeModel(flat_levels(7), 5, form(prototypes), leaves, leaves // 2, reach)
    found, confidence = model.assign(form(rows))
    for row, distances in enumerate(cdist(rows, prototypes)):
        best = distances.argmin()
        rival = distances[leaves // 2 != leaves[best] // 2].min()
        lead = (rival**2 - distances[best] ** 2) / (rival**2 + reach[best] ** 2)
        within = distances[best] <= reach[best]
        assert found[row] == (leaves[best] if within else -1)
        assert_allclose(confidence[row], lead * within, atol=1e-6)


def test_far_rows_are_noise_and_not_core():
    model = euclidean().fit(np.vstack([MOONS, [[40, 40]]]))
    assert (model.labels_[-1], model.confidence_[-1]) == (-1, 0)
    assert model.core_sample_indices_[-1] < len(MOONS) < 1.2 * len(model.core_sample_indices_)
    assert model.predict([[40, 40]], assign_all=True)[0] >= 0


@pytest.mark.parametrize("n_clusters", [1, 2, 7, 120])
def test_returns_exactly_the_count_asked_for_by_size(n_clusters):
    model = euclidean(n_clusters).fit(MOONS[:120])
    sizes = np.bincount(model.labels_ + 1)[1:]
    assert len(sizes) == n_clusters
    assert sizes[-1] > 0
    assert (np.diff(sizes) <= 0).all()
    assert is_valid_linkage(model.linkage_matrix_)
    assert is_monotonic(model.linkage_matrix_)
    assert_array_equal(model.cut(n_clusters), model.labels_)


def test_the_nearest_of_separate_clusters_merge_first():
    X, classes = make_blobs([200, 400, 100], centers=[[0, 0], [30, 0], [900, 0]], random_state=0)
    assert ari(classes == 2, euclidean(2).fit(X).predict(X, assign_all=True)) == 1


def test_granularity_multiplies_the_count():
    assert euclidean(granularity=3).fit(MOONS).n_clusters_ == 6


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("n_features", [1, 100])
def test_a_row_of_zeros_is_a_point(form, n_features):
    X = np.outer([0.0, -0.0, 0.0, 5.0], np.ones(n_features))
    assert euclidean().fit_predict(form(X[:1])).tolist() == [0]
    assert euclidean(2, n_partitions=9).fit_predict(form(X)).tolist() == [0, 0, 0, 1]
    with pytest.raises(ValueError, match="n_clusters=3, but there are only 2 distinct rows"):
        euclidean(3).fit(form(X))


@parametrize_with_checks([euclidean()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)
