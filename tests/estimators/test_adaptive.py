"""The design's promises, and quality on generated topics, for both adaptive methods."""

import dask
import dask.array as da
import numpy as np
import pytest
import scipy.sparse as sp
import sparse
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from scipy.cluster import hierarchy
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import dskclust as dc
from dskclust._methods.topics import partitions
from tests.topics import topic_counts, topic_vectors

both = pytest.mark.parametrize("method", [dc.DSNN, dc.RACHET])
X, TOPICS = topic_counts(1500, 6)
# Short texts leave many rows in doubt, so that any dependence on order or scheduler shows.
DOUBTFUL, _ = topic_counts(2500, 12, length=4)


def in_blocks(matrix, *chunks):
    return da.from_array(sp.csr_array(matrix), chunks=chunks or (400, -1), asarray=False)


@parametrize_with_checks([dc.DSNN(), dc.DSNN(n_clusters=2), dc.RACHET(), dc.RACHET(n_clusters=2)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@both
def test_labels_do_not_depend_on_order_blocks_or_scheduler(method, n_partitions):
    model = method(n_partitions=n_partitions)
    expected = model.fit_predict(DOUBTFUL)
    order = np.random.default_rng(0).permutation(len(expected))
    with dask.config.set(scheduler="sync"):
        assert_array_equal(model.fit_predict(in_blocks(DOUBTFUL[order], 333, -1)), expected[order])
    assert (
        method(n_partitions=n_partitions, random_state=1).fit_predict(DOUBTFUL) != expected
    ).any()


def test_labels_are_the_same_on_one_or_two_worker_processes():
    models = [method(n_partitions=3) for method in (dc.DSNN, dc.RACHET)]
    expected = [model.fit_predict(DOUBTFUL) for model in models]
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, **options) as cluster, Client(cluster) as client:
        for n_workers in (1, 2):
            cluster.scale(n_workers)
            client.wait_for_workers(n_workers)
            for model, labels in zip(models, expected, strict=True):
                assert_array_equal(model.fit_predict(in_blocks(DOUBTFUL)), labels)
        sites = dc.RACHET(6, shuffle=False).fit_predict(in_blocks(X))
    assert adjusted_rand_score(TOPICS, sites) > 0.97


@both
@pytest.mark.parametrize(
    "data", [DOUBTFUL, TfidfTransformer().fit_transform(X), topic_vectors(500, 4)[0]]
)
def test_predict_equals_the_labels_alone_or_in_a_batch(method, data):
    model = method(n_partitions=2).fit(data)
    assert_array_equal(model.predict(data), model.labels_)
    for row in range(0, data.shape[0], 97):
        labels, _, confidence = model.assign(data[[row]]).compute()
        assert (labels[0], confidence[0]) == (model.labels_[row], model.confidence_[row])


@pytest.mark.parametrize(
    "convert",
    [
        lambda X: X.toarray(),
        lambda X: X.astype(np.int64).tocoo(),
        lambda X: sp.csr_matrix(X),
        lambda X: sp.csr_array(
            (X.data, X.indices.astype(np.int64), X.indptr.astype(np.int64)), X.shape
        ),
        lambda X: X[:, ::-1][:, np.arange(X.shape[1])[::-1]],
        lambda X: sparse.COO.from_scipy_sparse(X),
        lambda X: in_blocks(X, 200, 300),
    ],
)
def test_every_form_of_a_matrix_gives_the_same_labels(convert):
    counts = DOUBTFUL[:600]
    assert_array_equal(dc.DSNN(5).fit_predict(convert(counts)), dc.DSNN(5).fit_predict(counts))


@pytest.mark.parametrize("options", [{}, {"sublinear_tf": True}, {"use_idf": False}])
def test_tf_idf_in_a_scikit_learn_pipeline_does_as_well_as_counts(options):
    labels = make_pipeline(TfidfTransformer(**options), dc.DSNN()).fit_predict(X)
    assert adjusted_rand_score(TOPICS, labels) > 0.97


@both
@pytest.mark.parametrize("shift", [0, 4])
def test_embeddings_signed_or_crowded_into_a_cone(method, shift):
    vectors, topics = topic_vectors(1500, 7, shift)
    assert adjusted_rand_score(topics, method(n_partitions=2).fit_predict(vectors)) > 0.95


def test_a_sample_smaller_than_the_collection_finds_a_rare_topic(monkeypatch):
    monkeypatch.setattr(partitions, "_ONE_GRAPH_ROWS", 2_000)
    topics = np.repeat(np.arange(6), [4_000] * 5 + [100])
    model = dc.DSNN().fit(topic_counts(None, 6, topics=topics)[0])
    assert adjusted_rand_score(topics, model.labels_) > 0.98
    assert (model.labels_[topics == 5] == 5).mean() > 0.9


def test_core_points_are_the_typical_rows():
    strays = sp.random_array((100, X.shape[1]), density=0.02, rng=0).ceil()
    cores = dc.DSNN(6, n_partitions=2).fit(sp.vstack([X, strays])).core_sample_indices_
    assert 0.6 * 1500 < np.count_nonzero(cores < 1500) < 0.9 * 1500
    assert np.count_nonzero(cores >= 1500) < 20


@both
def test_the_confident_half_is_purer(method):
    counts, topics = topic_counts(2500, 8, length=5)
    model = method(8).fit(counts)
    sure = model.confidence_ > np.median(model.confidence_)
    purity = [dc.metrics.purity(topics[rows], model.labels_[rows]) for rows in (sure, ~sure)]
    assert purity[0] > purity[1] + 0.03
    assert 0 <= model.confidence_.min() <= model.confidence_.max() <= 1


@both
def test_off_topic_rows_are_noise_unless_all_must_be_assigned(method):
    counts, topics = topic_counts(1200, 5)
    model = method().fit(counts[topics < 4])
    assert (model.predict(counts[topics == 4]) == -1).mean() > 0.95
    assert (model.predict(counts, assign_all=True) >= 0).all()
    assert (model.predict(topic_counts(500, 5, seed=1, topics=[0] * 500)[0]) == -1).mean() < 0.05


@both
def test_update_keeps_ids_and_adds_only_new_topics(method, n_partitions):
    old, _ = topic_counts(None, 6, topics=np.arange(1000) % 4)
    new, topics = topic_counts(None, 6, seed=1, topics=np.arange(600) % 6)
    model = method(n_partitions=n_partitions).fit(old[:, :880])
    before = model.labels_
    model.update(new)
    assert model.n_clusters_ == 6
    assert_array_equal(model.labels_ >= 4, topics >= 4)
    assert_array_equal(model.predict(old), before)
    assert hierarchy.is_valid_linkage(model.linkage_matrix_)
    assert hierarchy.is_monotonic(model.linkage_matrix_)
    assert model.update(topic_counts(500, 6, seed=2)[0]).n_clusters_ == 6


@pytest.mark.parametrize(("n_new", "n_old"), [(20, 0), (60, 0), (150, 0), (25, 2000)])
def test_update_makes_one_cluster_of_one_small_topic(n_new, n_old):
    model = dc.DSNN(5).fit(topic_counts(None, 6, topics=np.arange(300) % 5)[0])
    model.update(topic_counts(None, 6, seed=1, topics=[5] * n_new + [0, 1] * (n_old // 2))[0])
    assert model.n_clusters_ == 6
    assert (model.labels_[:n_new] == 5).mean() > 0.9


@pytest.mark.parametrize("linkage", ["ward", "average", "complete", "single"])
def test_the_tree_is_valid_and_cuts_nest(linkage):
    model = dc.RACHET(linkage=linkage, n_partitions=4, n_leaves=25).fit(X)
    matrix = model.linkage_matrix_
    assert hierarchy.is_valid_linkage(matrix)
    assert hierarchy.is_monotonic(matrix)
    assert set(model.leaf_labels_) == set(range(len(matrix) + 1))
    assert len(matrix) < 25
    assert dc.metrics.hierarchical_f_score(TOPICS, matrix, model.leaf_labels_) > 0.97
    assert len(set(zip(model.cut(3), model.cut(9), strict=True))) == 9
    assert_array_equal(model.cut(height=matrix[-6, 2]), model.cut(6))


def test_sites_with_different_topics_send_only_summaries():
    order = np.argsort(TOPICS)
    model = dc.RACHET(6, shuffle=False).fit(in_blocks(X[order], 250, -1))
    assert adjusted_rand_score(TOPICS[order], model.labels_) > 0.97
    assert 0 < model.bytes_sent_ < X.nnz * 8


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("shuffle", [True, False])
def test_ties_duplicates_and_one_row_partitions_give_a_valid_tree(seed, shuffle):
    rng = np.random.default_rng(seed)
    counts = (rng.random((rng.integers(4, 14), 4)) < 0.4) + np.eye(4)[0] * (seed % 2)
    model = dc.RACHET(shuffle=shuffle, n_partitions=len(counts)).fit(in_blocks(counts, 1, -1))
    assert_array_equal(model.leaf_labels_ >= 0, counts.any(axis=1))
    assert set(model.leaf_labels_) - {-1} == set(range(len(model.linkage_matrix_) + 1))
    assert hierarchy.is_valid_linkage(model.linkage_matrix_)
    assert hierarchy.is_monotonic(model.linkage_matrix_)


@both
@pytest.mark.parametrize(
    ("options", "data", "message"),
    [
        ({"n_clusters": 3}, [[1, 2], [1, 2], [3, 0], [0, 0]], "only 2 distinct"),
        ({}, [[0, 0], [0, 0]], "empty"),
        ({}, [[1, np.nan]], "NaN"),
        ({}, in_blocks(np.array([[1, np.inf]])), "infinity"),
        ({"n_clusters": 0}, X, "n_clusters"),
        ({"granularity": -1}, X, "granularity"),
        ({"granularity": 2, "n_clusters": 3}, X, "not both"),
        ({"variant": "new"}, X, "variant"),
    ],
)
def test_clear_errors(method, options, data, message):
    with pytest.raises(ValueError, match=message):
        method(**options).fit(data)
