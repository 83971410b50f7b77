"""The number of clusters, found or given, in one graph and in regions."""

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score, f1_score

import dskclust as dc
from dskclust._methods.topics import count
from tests.topics import topic_counts, topic_vectors

both = pytest.mark.parametrize("method", [dc.DSNN, dc.RACHET])
X, TOPICS = topic_counts(1500, 6)


@both
def test_topics_and_their_number_are_found(method, n_partitions):
    model = method(n_partitions=n_partitions).fit(X)
    assert model.n_clusters_ == 6
    assert adjusted_rand_score(TOPICS, model.labels_) > 0.97
    assert (np.diff(np.bincount(model.labels_[model.labels_ >= 0])) <= 0).all()


@pytest.mark.parametrize(
    ("n_topics", "n_rows"), [(1, 500), (2, 500), (3, 30), (40, 2000), (130, 3500)]
)
def test_the_count_found_follows_the_true_one(n_topics, n_rows, n_partitions):
    model = dc.DSNN(n_partitions=n_partitions).fit(topic_counts(n_rows, n_topics)[0])
    assert model.n_clusters_ == pytest.approx(n_topics, rel=0.1)


@pytest.mark.parametrize(
    ("n_topics", "n_rows"), [(1, 500), (2, 300), (5, 3000), (30, 2000), (120, 3000)]
)
def test_the_count_found_in_embeddings_follows_the_true_one(n_topics, n_rows, n_partitions):
    model = dc.DSNN(n_partitions=n_partitions).fit(topic_vectors(n_rows, n_topics)[0])
    assert model.n_clusters_ == pytest.approx(n_topics, rel=0.15)


@pytest.mark.parametrize(("n_documents", "n_topics", "length"), [(8_000, 3, 40), (3_000, 5, 12)])
def test_a_few_large_clean_topics_stay_whole(n_documents, n_topics, length, n_partitions):
    counts, topics = topic_counts(n_documents, n_topics, length=length)
    labels = dc.DSNN(n_partitions=n_partitions).fit_predict(counts)
    assert adjusted_rand_score(topics, labels) > 0.99


def test_topics_of_zipf_sizes_are_found(n_partitions):
    shares = 1 / np.arange(1, 13)
    topics = np.random.default_rng(0).choice(12, 4_000, p=shares / shares.sum())
    labels = dc.DSNN(n_partitions=n_partitions).fit_predict(
        topic_counts(None, 12, topics=topics)[0]
    )
    assert adjusted_mutual_info_score(topics, labels) > 0.95


def test_a_dominant_topic_stays_whole_and_hides_no_small_one(n_partitions):
    topics = np.repeat(np.arange(11), [4_500] + [50] * 10)
    labels = dc.DSNN(n_partitions=n_partitions).fit_predict(
        topic_counts(None, 11, topics=topics)[0]
    )
    matches = [
        f1_score(topics == i, labels == np.median(labels[topics == i])) for i in range(1, 11)
    ]
    assert np.count_nonzero(np.greater(matches, 0.8)) >= 9
    assert len(set(labels[topics == 0]) - {-1}) <= 3


def test_one_large_topic_is_not_cut_up(n_partitions):
    assert dc.DSNN(n_partitions=n_partitions).fit(topic_counts(4_000, 1)[0]).n_clusters_ <= 3


def test_shuffled_words_have_no_topics(n_partitions):
    entries = topic_counts(4_000, 12)[0].tocoo()
    rows, terms = (np.repeat(each, entries.data.astype(int)) for each in entries.coords)
    shuffled = np.random.default_rng(0).permutation(terms)
    counts = sp.csr_array((np.ones(len(rows)), (rows, shuffled)))
    assert dc.DSNN(n_partitions=n_partitions).fit(counts).n_clusters_ <= 3


def test_more_documents_call_for_finer_clusters(n_partitions, monkeypatch):
    narrow = np.arange(3_000) % 30
    counts, _ = topic_counts(None, 36, topics=narrow, length=12)
    counts += topic_counts(None, 36, topics=30 + narrow % 6, length=24, seed=1)[0]
    model = dc.DSNN(n_partitions=n_partitions)
    assert adjusted_rand_score(narrow % 6, model.fit_predict(counts)) > 0.95
    monkeypatch.setattr(count, "_POINTS_PER_CLUSTER", 100)
    assert adjusted_rand_score(narrow, model.fit_predict(counts)) > 0.8
    assert adjusted_rand_score(narrow % 6, model.theme_labels_) > 0.95


@both
def test_granularity_scales_the_count(method, n_partitions):
    models = [method(granularity=each, n_partitions=n_partitions).fit(X) for each in (0.5, 2)]
    assert [model.n_clusters_ for model in models] == [3, 12]


@both
@pytest.mark.parametrize("n_clusters", [1, 2, 17, 90])
def test_exactly_n_clusters(method, n_clusters, n_partitions):
    labels = method(n_clusters, n_partitions=n_partitions).fit_predict(X[:400])
    assert set(labels) - {-1} == set(range(n_clusters))


def test_a_given_count_keeps_many_small_clean_topics_whole(n_partitions):
    counts, topics = topic_counts(2_500, 100)
    labels = dc.DSNN(100, n_partitions=n_partitions).fit_predict(counts)
    assert adjusted_rand_score(topics, labels) > 0.95


def test_a_count_that_is_too_high_makes_no_tiny_clusters(n_partitions):
    labels = dc.DSNN(20, n_partitions=n_partitions).fit_predict(topic_counts(1_000, 4)[0])
    assert np.bincount(labels + 1)[1:].min() >= 8


def test_surplus_clusters_are_not_emptied(n_partitions):
    labels = dc.DSNN(25, n_partitions=n_partitions).fit_predict(X)
    assert np.median(np.bincount(labels + 1)[1:]) >= 5


@pytest.mark.parametrize("seed", range(1, 5))
def test_one_topic_is_one_cluster_under_any_seed(seed, n_partitions):
    model = dc.DSNN(n_partitions=n_partitions, random_state=seed).fit(topic_counts(500, 1)[0])
    assert model.n_clusters_ == 1
