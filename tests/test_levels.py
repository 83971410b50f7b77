"""What the three levels of a default fit find, and what they leave apart."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, f1_score

import dskclust as dc
from dskclust._methods.topics import given_count
from tests.topics import WORDS, topic_corpus, topic_counts

CASES = Path(__file__).parent / "cases"


def fitted(name, n_partitions):
    rows = pd.read_csv(CASES / name, keep_default_na=False)
    return dc.cluster(rows["text"].tolist(), n_partitions=n_partitions), rows["label"].to_numpy()


def test_many_small_topics_are_all_found(n_partitions):
    result, classes = fitted("many-small-topics.csv", n_partitions)
    assert adjusted_rand_score(classes, result.labels) == 1


def test_non_answers_join_no_real_topic(n_partitions):
    result, classes = fitted("survey-non-answers.csv", n_partitions)
    labels, is_real = np.asarray(result.labels), classes != "none"
    assert adjusted_rand_score(classes[is_real], labels[is_real]) == 1
    assert not set(labels[~is_real]) & set(labels[is_real])


def test_repeated_texts_that_share_no_word_are_never_one_cluster(n_partitions):
    texts = ["great service", "slow delivery", "wrong size"] * 1_000
    result = dc.cluster(texts, n_partitions=n_partitions)
    assert result.clusters["size"].tolist() == [1_000] * 3


def test_a_small_topic_becomes_a_subtopic(n_partitions):
    topics = np.where(np.arange(6_000) < 30, 6, np.arange(6_000) % 6)
    model = dc.DSNN(n_partitions=n_partitions).fit(topic_counts(None, 7, topics=topics)[0])
    leaves = model.subtopic_labels_
    assert f1_score(topics == 6, leaves == np.median(leaves[:30])) > 0.9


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


def test_settling_across_regions_mends_broad_clusters_of_short_texts(monkeypatch):
    counts, topics = topic_counts(6_000, 6, length=6)

    def score():
        return adjusted_rand_score(topics, dc.DSNN(6, n_partitions=4).fit_predict(counts))

    settled = score()
    monkeypatch.setattr(given_count, "settled", lambda subtopics, labels, *_, **__: labels)
    assert settled > max(score() + 0.02, 0.85)


@pytest.mark.parametrize("n_partitions", [1, 2])
def test_no_document_joins_a_cluster_with_which_it_shares_no_word(n_partitions):
    rows = pd.read_csv(CASES / "stranger-in-cluster.csv")
    labels = dc.cluster(rows["text"], n_partitions=n_partitions).labels
    assert (labels >= 0).all()
    assert rows.groupby(labels)["label"].nunique().max() == 1
