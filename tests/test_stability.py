"""`stability` tells how well a topic recurs, also after a merge or an update."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from sklearn.metrics import f1_score
from sklearn.metrics.cluster import contingency_matrix

import dskclust as dc
from dskclust._numeric.levels import Repeats
from tests.topics import topic_corpus, topic_counts


def best_f1(members, run):
    return max(f1_score(members, run == group) for group in set(run) - {-1})


@pytest.mark.parametrize("seed", range(3))
def test_recurrence_is_the_mean_f1_with_the_best_match(seed):
    own, *runs = np.random.default_rng(seed).integers(5, size=(4, 60))
    overlaps = [sp.csr_array(contingency_matrix(own, run), dtype=np.float32) for run in runs]
    expected = [np.mean([best_f1(own == leaf, run) for run in runs]) for leaf in range(5)]
    assert_allclose(Repeats(np.bincount(own), overlaps).recurrence(), expected, 1e-6)


def test_real_topics_are_stable_and_arbitrary_parts_are_not(n_partitions):
    texts, _ = topic_corpus(1_200, 4)
    assert dc.cluster(texts, n_partitions=n_partitions).clusters["stability"].min() > 0.9
    parts = dc.cluster(texts, n_clusters=16, n_partitions=n_partitions)
    assert parts.clusters["stability"].median() < 0.6


@pytest.mark.parametrize("method", ["dsnn", "rachet"])
def test_a_merge_of_unrelated_topics_is_as_stable_as_its_best_match(method, n_partitions):
    texts, topics = topic_corpus(1_200, 6)
    merged = dc.cluster(texts, method=method, n_partitions=n_partitions).merge([0, 1, 2])
    union, *others = merged.clusters["stability"]
    assert union == pytest.approx(best_f1(merged.labels == 0, topics), abs=0.02)
    assert union < 0.6 < 0.9 < min(others)


def test_an_update_rates_a_new_topic_as_another_seed_finds_it(n_partitions, request):
    if n_partitions != "auto":
        reason = "Stability cannot tell whether another seed would find a doubtful topic to be new"
        request.applymarker(pytest.mark.xfail(reason=reason))

    def updated(length, seed):
        old, _ = topic_counts(None, 7, topics=np.arange(1_000) % 4, length=length)
        new, _ = topic_counts(None, 7, topics=np.arange(1_050) % 7, length=length, seed=1)
        model = dc.DSNN(4, n_partitions=n_partitions, random_state=seed).fit(old)
        before = model.stability_
        assert_allclose(model.update(new).stability_[:4], before, atol=0.02)
        return model

    assert updated(40, 0).stability_[4:].min() > 0.95
    doubtful, other = updated(5, 0), updated(5, 1)
    found = [best_f1(doubtful.labels_ == i, other.labels_) for i in range(4, doubtful.n_clusters_)]
    assert doubtful.stability_[4:].max() < 0.95
    assert doubtful.stability_[4:].mean() == pytest.approx(np.mean(found), abs=0.15)
