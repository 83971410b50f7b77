"""Known groups, corrections and the rows to review, on made-up counts."""

import dask
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score

from dskclust._methods.known import Known
from dskclust._methods.topics.method import AdaptiveDSNN
from dskclust._methods.topics.space.adjustment import Adjustment
from dskclust._methods.topics.teaching.seeds import group_means
from dskclust._numeric.matrix import as_block
from dskclust._runtime import constant
from dskclust._runtime.blocks import RowBlocks
from tests.topics import topic_counts

X, TOPICS = topic_counts(1_500, 6)
X = as_block(X)


def blocks(rows=X):
    return RowBlocks([constant(rows)], [rows.shape[0]], rows.shape[1], True)


def names(*topics):
    """A topic's commonest word for each, or no word for None."""
    rows = sp.lil_array((len(topics), X.shape[1]))
    for row, topic in enumerate(topics):
        if topic is not None:
            rows[row, 400 + 120 * topic] = 1
    return as_block(rows.tocsr())


def clusters(fit):
    return fit.model.levels.labels(dask.compute(*fit.parts)[0].leaves)


def only_some(labels, rows):
    return [constant(np.where(np.isin(np.arange(len(labels)), rows), labels, -1))]


def test_names_get_their_topics_and_the_rest_is_found(n_partitions):
    known = Known(4, names=names(3, None, 0, 5), themes=np.array([0, 1, 0, -1]))
    fit = AdaptiveDSNN(n_partitions=n_partitions).fit_known(blocks(), known)
    labels, levels = clusters(fit), fit.model.levels
    for group, topic in ((0, 3), (2, 0), (3, 5)):
        assert np.mean((labels == group) == (topic == TOPICS)) > 0.99
    assert adjusted_rand_score(TOPICS, labels) > 0.97
    assert fit.without_evidence == [1]
    assert [set(levels.themes[levels.clusters == i]) for i in range(3)] == [{0}, {1}, {0}]


def test_labels_may_join_topics_and_leave_none_out(n_partitions):
    known = Known(2, only_some(TOPICS % 2, range(40)), only=True)
    labels = clusters(AdaptiveDSNN(n_partitions=n_partitions).fit_known(blocks(), known))
    assert set(labels) == {0, 1}
    assert np.mean(labels == TOPICS % 2) > 0.98


def test_known_groups_do_not_depend_on_the_order_of_rows():
    rows, topics = topic_counts(1_000, 6, length=5)
    order, given = np.random.default_rng(0).permutation(1_000), np.where(topics < 4, topics, -1)
    given[100:] = -1
    first, second = (
        clusters(
            AdaptiveDSNN().fit_known(blocks(as_block(rows[i])), Known(4, [constant(given[i])]))
        )
        for i in (np.arange(1_000), order)
    )
    assert_array_equal(first[order], second)


def test_similar_rows_follow_corrections_and_others_stay():
    method = AdaptiveDSNN(n_clusters=5)
    fit = method.fit(blocks())
    before = clusters(fit)
    own = [np.bincount(before[topic == TOPICS]).argmax() for topic in range(6)]
    topic = next(i for i in range(6) if own.count(own[i]) == 2)
    target, is_topic = (own[topic] + 1) % 5, topic == TOPICS
    labels = only_some(np.full(len(TOPICS), target), np.flatnonzero(is_topic)[:20])
    model = method.teach(fit.model, blocks(), labels)
    after = model.levels.labels(model.assign(X).leaves)
    assert np.mean(after[is_topic] == target) > 0.8
    assert np.mean(after[~is_topic] == before[~is_topic]) > 0.99


def test_review_covers_the_topics_and_skips_labelled_rows():
    method = AdaptiveDSNN()
    rows = method.rows_to_review(
        method.fit(blocks()).model, blocks(), 60, only_some(TOPICS, range(300))
    )
    assert len(set(rows)) == 60
    assert rows.min() >= 300
    assert set(TOPICS[rows]) == set(range(6))


@pytest.mark.parametrize("seed", range(3))
def test_group_means_equal_plain_means(seed):
    rng = np.random.default_rng(seed)
    evidence, labels = rng.random((50, 4)), rng.integers(-1, 5, 50).astype(np.int32)
    expected = [evidence[labels == own].mean(axis=0) * (own >= 0) for own in labels]
    assert_allclose(group_means(as_block(sp.csr_array(evidence)), labels).toarray(), expected, 1e-5)


def test_weights_learn_a_column_that_decides():
    rng = np.random.default_rng(0)
    wanted = rng.integers(3, size=300)
    points = as_block(sp.csr_array(np.c_[np.eye(3)[wanted], rng.random((300, 20)) < 0.2] / 2))
    profiles, odds = np.tile(np.arange(3, dtype=np.int32), (300, 1)), np.zeros((300, 3))
    adjustment = Adjustment.untrained(profiles[0], np.empty((3, 0), np.int32), points.nnz)
    adjustment = adjustment.trained(points, profiles, odds, (wanted, np.ones(300)), np.arange(200))
    assert_array_equal(adjustment.added_to(points, profiles, odds).argmax(axis=1), wanted)
