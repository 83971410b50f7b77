"""Collections that break other tools, from text to labels."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import dskclust as dc
from tests.topics import WORDS, topic_corpus

REAL, TOPICS = topic_corpus(3000, 5)
NOTICE = " ".join(WORDS[-25:])
both = pytest.mark.parametrize("method", ["dsnn", "rachet"])


def labels_of(texts, **options):
    return dc.cluster(texts, **options).labels.to_numpy()


def from_template(count):
    slots = np.random.default_rng(0).choice(WORDS[:2000], (count, 4))
    return [f"{' '.join(words)} {NOTICE} {number}" for number, words in enumerate(slots)]


@both
@pytest.mark.parametrize("n_clusters", [None, 6])
@pytest.mark.parametrize("copies", [lambda: [NOTICE] * 60_000, lambda: from_template(60_000)])
def test_a_flood_of_copies_is_one_cluster_and_spares_the_rest(copies, n_clusters, method):
    labels = labels_of(REAL + copies(), n_clusters=n_clusters, method=method)
    assert set(labels[3000:]) == {0}
    assert 0 not in labels[:3000]
    assert adjusted_rand_score(TOPICS, labels[:3000]) > 0.97


@both
@pytest.mark.parametrize("length", [8, 40])
def test_a_signature_on_every_document_changes_nothing(method, length):
    texts, topics = topic_corpus(2000, 5, length=length)
    alone, signed = (
        labels_of([t + end for t in texts], method=method) for end in ("", " " + NOTICE)
    )
    assert adjusted_rand_score(topics, signed) > adjusted_rand_score(topics, alone) - 0.03


@both
def test_one_enormous_document(method):
    labels = labels_of([*REAL[:600], " ".join(REAL[:1000])], method=method)
    assert adjusted_rand_score(TOPICS[:600], labels[:600]) > 0.97


@both
def test_two_word_documents(method):
    rng = np.random.default_rng(0)
    topics = rng.integers(4, size=1500)
    texts = [" ".join(rng.choice(WORDS[8 * t : 8 * t + 8], 2, replace=False)) for t in topics]
    assert adjusted_rand_score(topics, labels_of(texts, n_clusters=4, method=method)) > 0.95


@both
@pytest.mark.parametrize("count", [5, 300])
def test_documents_that_share_no_word_keep_their_rows(method, count):
    texts = [" ".join(WORDS[3 * i : 3 * i + 3]) for i in range(count)]
    assert len(labels_of(texts, method=method)) == count
    assert set(labels_of(texts, n_clusters=3, method=method)) - {-1} == {0, 1, 2}


@both
@pytest.mark.parametrize("count", [1, 3, 500])
def test_identical_documents_are_one_cluster(method, count):
    assert labels_of([NOTICE] * count, method=method).tolist() == [0] * count


@both
def test_a_few_texts_repeated_many_times(method):
    labels = labels_of(REAL[:60] * 100, n_clusters=5, method=method)
    assert adjusted_rand_score(np.tile(TOPICS[:60], 100), labels) > 0.95


@both
def test_topics_with_a_tiny_vocabulary_are_not_taken_for_templates(method):
    rng = np.random.default_rng(0)
    topics = rng.integers(3, size=900)
    texts = [" ".join(rng.choice(WORDS[14 * t : 14 * t + 14], 20)) for t in topics]
    assert adjusted_rand_score(topics, labels_of(texts, method=method)) > 0.95


@both
def test_99_documents_sorted_by_topic_among_blank_ones(method):
    order = np.argsort(TOPICS[:99])
    labels = labels_of([None, "", "the of and", *(REAL[i] for i in order)], method=method)
    assert labels[:3].tolist() == [-1] * 3
    assert adjusted_rand_score(TOPICS[order], labels[3:]) > 0.95
