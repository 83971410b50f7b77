"""The test for chance joins the arbitrary parts of a topic, and never two topics."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

from dskclust._methods import build_method
from dskclust._methods.topics.chance import join_independent, joined_by_chance
from dskclust._methods.topics.partitions import partition, row_keys
from dskclust._methods.topics.settling import settled
from dskclust._methods.topics.subtopics import find_subtopics
from dskclust._numeric.matrix import as_block
from dskclust._runtime.matrices import as_row_blocks
from tests.topics import topic_counts, topic_vectors


def tables(topic_of_group):
    """The halves agree on a point's topic, and each picks one of its groups at random."""
    rng, topic_of_group = np.random.default_rng(0), np.array(topic_of_group)
    own = np.repeat(topic_of_group, 300)
    first, second = (
        [rng.choice(np.flatnonzero(topic_of_group == topic)) for topic in own] for _ in range(2)
    )
    edges = np.where(topic_of_group[:, None] == topic_of_group, 100.0, 1.0)
    return contingency_matrix(first, second), edges


def joined(picks, edges):
    return join_independent(picks, edges, np.zeros(len(picks), bool))


@pytest.mark.parametrize("topics", [[0], [0, 0, 0], [0, 1, 2], [0, 1, 0, 2, 1, 0]])
def test_groups_between_which_the_halves_pick_at_random_are_joined(topics):
    assert_array_equal(joined(*tables(topics)), topics)


def test_groups_on_which_the_halves_agree_stay_apart_however_many_edges_they_share():
    picks, _ = tables([0, 1, 2])
    assert_array_equal(joined(picks, np.ones((3, 3))), [0, 1, 2])


def test_groups_that_share_few_edges_stay_apart_though_the_halves_disagree():
    picks, edges = tables([0, 0])[0], tables([0, 1])[1]
    assert_array_equal(joined(picks, edges), [0, 1])


@pytest.mark.parametrize("make", [topic_counts, topic_vectors])
def test_parts_that_hard_em_has_drawn_within_topics_are_joined(make, n_partitions):
    X, topics = make(1_800, 3)
    parts = partition(as_row_blocks(X), build_method("dsnn", {"n_partitions": n_partitions}))
    subtopics = find_subtopics(parts)
    topic_of_key = dict(zip(row_keys(as_block(X), parts.settings.seed), topics, strict=True))
    topics = np.array([topic_of_key[key] for key in subtopics.collection.keys], np.int32)
    thirds = np.arange(len(topics), dtype=np.int32) % 3
    labels = settled(subtopics, 3 * topics + thirds)
    assert labels.max() + 1 > 6
    assert adjusted_rand_score(topics, joined_by_chance(subtopics, labels)[labels]) > 0.99


def test_a_dominant_cluster_does_not_swamp_a_small_one_as_they_settle():
    rng = np.random.default_rng(0)
    words = rng.dirichlet(np.ones(2_000) / 2)
    nearby = 0.7 * words + 0.3 * rng.dirichlet(np.ones(2_000) / 20)
    X = sp.csr_array(
        np.vstack([rng.multinomial(20, words, 9_800), rng.multinomial(20, nearby, 200)])
    )
    parts = partition(as_row_blocks(X), build_method("dsnn", {"n_partitions": 4}))
    subtopics = find_subtopics(parts)
    small = row_keys(as_block(X[9_800:]), parts.settings.seed)
    topics = np.isin(subtopics.collection.keys, small).astype(np.int32)
    labels = settled(subtopics, topics)
    assert topics[labels == 1].mean() > 0.5
    assert labels[topics == 1].mean() > 0.5
