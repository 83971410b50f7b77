"""Rows of a vector and terms, and their scores, against dense arithmetic."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score

import dskclust as dc
from dskclust._methods.topics.space import TERMS, Sums, joint
from dskclust._methods.topics.space.vectors import DirectionSpace
from dskclust._numeric.columns import joined, split
from dskclust._numeric.matrix import as_block


@given(st.integers(0, 999), st.integers(1, 9), st.integers(1, 6))
def test_split_and_joined_equal_slicing_and_stacking(seed, n_rows, dimension):
    dense = np.random.default_rng(seed).integers(-1, 2, (n_rows, 6)).astype(np.float32)
    vectors, rest = split(as_block(sp.csr_array(dense)), dimension)
    assert_array_equal(vectors, dense[:, :dimension])
    assert_array_equal(rest.toarray(), dense[:, dimension:])
    whole = joined(vectors, rest)
    assert_array_equal(whole.toarray(), dense)
    assert whole.data.all()


@pytest.mark.parametrize("seed", range(5))
def test_a_score_is_the_cosine_plus_the_evidence_of_the_words(seed):
    rng = np.random.default_rng(seed)
    vectors, counts = rng.standard_normal((80, 8)), rng.poisson(0.3, (80, 12))
    counts[:5], labels, copies = 0, np.arange(80, dtype=np.int32) % 6, np.ones(80, int)
    space = joint.JointSpace(DirectionSpace(np.full(8, 0.1, np.float32)), TERMS)
    points = space.points(joined(vectors, sp.csr_array(counts)), None, np.ones(20), None)
    profiles = space.profiles(Sums.of(points, labels, 6, copies))

    def unit(rows):
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    centered, terms = unit(unit(vectors) - 0.1), as_block(points[:, 8:])
    cosines = centered @ unit(np.eye(6)[labels].T @ centered).T
    words = TERMS.profiles(Sums.of(terms, labels, 6, copies)).all_scores(terms)[:, :6]
    expected = cosines + joint._WORDS_IN_SCORES * terms.sum(axis=1)[:, None] * words
    assert_allclose(profiles.all_scores(points)[:, :6], expected, atol=2e-3)
    assert_allclose(profiles.score(points, n_best=2).values, -np.sort(-expected)[:, :2], atol=2e-3)
    held_out = profiles.all_scores(points, labels)[np.arange(80), labels]
    assert_allclose(profiles.held_out(points, labels), held_out, atol=1e-5)


def test_centring_leaves_a_dominant_topic_whole(n_partitions):
    rng = np.random.default_rng(1)
    topics = rng.choice(4, 2000, p=[0.85, 0.05, 0.05, 0.05])
    vectors = rng.standard_normal((4, 48))[topics] + rng.standard_normal((2000, 48))
    labels = dc.DSNN(n_partitions=n_partitions).fit_predict(vectors)
    assert adjusted_rand_score(topics, labels) > 0.97
