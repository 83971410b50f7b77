"""What the three levels of a default fit find, and what they leave apart."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.metrics import adjusted_rand_score, f1_score
from sklearn.metrics.cluster import contingency_matrix

import dskclust as dc
from dskclust._numeric.levels import Repeats
from tests.topics import WORDS, topic_corpus, topic_counts

CASES = Path(__file__).parent / "cases"


def fitted(name):
    rows = pd.read_csv(CASES / name, keep_default_na=False)
    return dc.cluster(rows["text"].tolist()), rows["label"].to_numpy()


def test_many_small_topics_are_all_found():
    result, classes = fitted("many-small-topics.csv")
    assert adjusted_rand_score(classes, result.labels) == 1


@pytest.mark.parametrize(("n_documents", "n_topics", "length"), [(8_000, 3, 40), (3_000, 5, 12)])
def test_a_few_large_clean_topics_stay_whole(n_documents, n_topics, length):
    counts, topics = topic_counts(n_documents, n_topics, length=length)
    assert adjusted_rand_score(topics, dc.DSNN().fit_predict(counts)) > 0.99


def test_a_given_count_keeps_many_small_clean_topics_whole():
    counts, topics = topic_counts(2_500, 100)
    assert adjusted_rand_score(topics, dc.DSNN(n_clusters=100).fit_predict(counts)) > 0.95


def test_more_documents_call_for_finer_clusters(monkeypatch):
    narrow = np.arange(3_000) % 30
    counts, _ = topic_counts(None, 36, topics=narrow, length=12)
    counts += topic_counts(None, 36, topics=30 + narrow % 6, length=24, seed=1)[0]
    assert adjusted_rand_score(narrow % 6, dc.DSNN().fit_predict(counts)) > 0.95
    monkeypatch.setattr("dskclust._methods.topics.choosing._POINTS_PER_CLUSTER", 100)
    model = dc.DSNN().fit(counts)
    assert adjusted_rand_score(narrow, model.labels_) > 0.8
    assert adjusted_rand_score(narrow % 6, model.theme_labels_) > 0.95


def test_non_answers_join_no_real_topic():
    result, classes = fitted("survey-non-answers.csv")
    labels, is_real = np.asarray(result.labels), classes != "none"
    assert adjusted_rand_score(classes[is_real], labels[is_real]) == 1
    assert not set(labels[~is_real]) & set(labels[is_real])


def test_repeated_texts_that_share_no_word_are_never_one_cluster():
    result = dc.cluster(["great service", "slow delivery", "wrong size"] * 1_000)
    assert result.clusters["size"].tolist() == [1_000] * 3


@pytest.mark.parametrize("n_partitions", [1, 4])
def test_a_small_topic_becomes_a_subtopic(n_partitions):
    topics = np.where(np.arange(6_000) < 30, 6, np.arange(6_000) % 6)
    model = dc.DSNN(n_partitions=n_partitions).fit(topic_counts(None, 7, topics=topics)[0])
    leaves = model.subtopic_labels_
    assert f1_score(topics == 6, leaves == np.median(leaves[:30])) > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_recurrence_is_the_mean_f1_with_the_best_match(seed):
    own, *runs = np.random.default_rng(seed).integers(5, size=(4, 60))
    overlaps = [sp.csr_array(contingency_matrix(own, run), dtype=np.float32) for run in runs]
    expected = [
        np.mean([max(f1_score(own == leaf, run == other) for other in range(5)) for run in runs])
        for leaf in range(5)
    ]
    np.testing.assert_allclose(Repeats(np.bincount(own), overlaps).recurrence(), expected, 1e-6)


def test_real_topics_are_stable_and_arbitrary_parts_are_not():
    texts, _ = topic_corpus(1_200, 4)
    assert dc.cluster(texts).clusters["stability"].min() > 0.9
    assert dc.cluster(texts, n_clusters=16).clusters["stability"].median() < 0.6


def test_ids_that_a_few_new_documents_share_make_no_topic():
    rng, result = np.random.default_rng(0), dc.cluster(topic_corpus(1_500, 5, length=6)[0])
    texts, _ = topic_corpus(600, 5, length=6, seed=1)
    ids = rng.permutation(np.repeat(WORDS[-200:], 6)).reshape(-1, 2)
    batch = [f"{text} {' '.join(pair)}" for text, pair in zip(texts, ids, strict=True)]
    assert result.update(batch).n_clusters == result.n_clusters


def test_a_large_batch_on_one_old_topic_adds_no_cluster():
    def mixed(broad, narrow, seed):
        """Each of three broad topics has four narrow ones, which few documents cannot show."""
        parts = [
            topic_counts(None, 15, topics=topics, seed=seed, length=length)[0]
            for topics, length in ((broad, 30), (narrow, 6))
        ]
        return parts[0] + parts[1]

    narrow = np.arange(120) % 12
    model = dc.DSNN(3).fit(mixed(narrow // 4, 3 + narrow, 0))
    narrow = np.arange(2_000) % 4
    assert model.update(mixed(0 * narrow, 3 + narrow, 1)).n_clusters_ == 3


def test_a_count_that_is_too_high_makes_no_crumbs():
    labels = dc.DSNN(20).fit(topic_counts(1_000, 4)[0]).labels_
    assert np.bincount(labels + 1)[1:].min() >= 8


def test_settling_across_regions_mends_broad_clusters_of_short_texts(monkeypatch):
    counts, topics = topic_counts(6_000, 6, length=6)

    def score():
        return adjusted_rand_score(topics, dc.DSNN(6, n_partitions=4).fit_predict(counts))

    settled = score()
    monkeypatch.setattr("dskclust._methods.topics.regional.broad._MOST_CLUSTERS", 0)
    assert settled > max(score() + 0.02, 0.85)


@pytest.mark.parametrize("n_partitions", [1, 2])
def test_no_document_joins_a_cluster_with_which_it_shares_no_word(n_partitions):
    rows = pd.read_csv(CASES / "stranger-in-cluster.csv")
    labels = dc.cluster(rows["text"], n_partitions=n_partitions).labels
    assert (labels >= 0).all()
    assert rows.groupby(labels)["label"].nunique().max() == 1
