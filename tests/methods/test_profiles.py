import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from dskclust._methods.topics import profiles, sums
from dskclust._methods.topics.model import Calibration, ProfileModel
from dskclust._methods.topics.repairs import refilled
from dskclust._methods.topics.space import DIRECTIONS, TERMS, Weighting
from dskclust._methods.topics.sums import Sums
from dskclust._numeric.matrix import as_block
from dskclust._numeric.rows import unit_rows

cases = st.integers(0, 10_000), st.sampled_from([1, 3, 17, 70]), st.booleans()


def grouped_points(seed, n_clusters, terms):
    rng = np.random.default_rng(seed)
    shape = 3 * n_clusters, 400
    values = rng.integers(1, 4, shape) if terms else rng.standard_normal(shape)
    # The first rows are longer than the kernel's buffers, and many terms are in one cluster only.
    density = np.where(np.arange(shape[0]) < 1, 0.9, 0.004)[:, None] + (np.arange(400) < 9)
    points = unit_rows(as_block(sp.csr_array(values * (rng.random(shape) < density))))
    return points, np.arange(shape[0], dtype=np.int32) % n_clusters


def plain_score(point, members, everything, n_members, n_clusters, terms):
    total = members.sum(axis=0)
    if not terms:
        return point @ total / np.linalg.norm(total)
    corpus = everything.sum(axis=0) / everything.sum() + 1e-30
    own = (total + profiles._PSEUDO_MASS * corpus) / (total.sum() + profiles._PSEUDO_MASS)
    mixed = (1 - profiles._SMOOTHING) * own + profiles._SMOOTHING * corpus
    prior = profiles._PRIOR * np.log(n_members * n_clusters / len(everything))
    return point @ np.log(mixed / corpus) / point.sum() + prior


@settings(max_examples=15)
@given(*cases)
def test_scores_equal_the_dense_formula(seed, n_clusters, terms):
    points, labels = grouped_points(seed, n_clusters, terms)
    space, dense = TERMS if terms else DIRECTIONS, points.toarray()
    model = space.profiles(Sums.of(points, labels, n_clusters))
    expected = [
        [plain_score(x, dense[labels == c], dense, 3, n_clusters, terms) for c in range(n_clusters)]
        for x in dense[:5]
    ]
    matrix, scores = model.all_scores(points)[:, :n_clusters], model.score(points)
    assert_allclose(matrix[:5], expected, atol=model.table.step / 2 * terms + 1e-4)
    assert_array_equal(scores.labels, matrix.argmax(axis=1))
    assert_array_equal(scores.best, matrix.max(axis=1))
    if n_clusters > 1:
        assert_array_equal(scores.second, np.sort(matrix)[:, -2])


@settings(max_examples=15)
@given(*cases)
def test_held_out_scores_equal_leaving_each_point_out(seed, n_clusters, terms):
    points, labels = grouped_points(seed, n_clusters, terms)
    space, dense = TERMS if terms else DIRECTIONS, points.toarray()
    model = space.profiles(Sums.of(points, labels, n_clusters))
    others = [(labels == label) & (np.arange(len(labels)) != i) for i, label in enumerate(labels)]
    expected = [
        plain_score(x, dense[rest], dense, 3, n_clusters, terms)
        for x, rest in zip(dense, others, strict=True)
    ]
    assert_allclose(model.held_out(points, labels), expected, atol=1e-3)


@pytest.mark.parametrize("space", [TERMS, DIRECTIONS])
def test_a_shut_out_cluster_is_refilled(space):
    points, labels = grouped_points(0, 5, space is TERMS)
    groups, offsets = Sums.of(points, labels, 5), np.array([0, 0, -9.0, 0, 0])
    weighting = Weighting(space, None, np.ones(400))
    model = ProfileModel.flat(weighting, groups, offsets, Calibration(-np.inf, 0, 1))
    assert 2 not in model.profiles.score(points).labels
    groups, offsets = refilled(model, np.array([2]), points)
    assert set(space.profiles(groups, offsets).score(points).labels) == set(range(5))


def test_added_sums_stay_bounded_and_keep_their_masses(monkeypatch):
    monkeypatch.setattr(sums, "_MAX_ENTRIES", 600)
    rng = np.random.default_rng(0)
    blocks = [as_block(sp.random_array((30, 5000), density=0.05, rng=rng)) for _ in range(3)]
    total = sums.add_sums(*(Sums.of(block, np.arange(30) % 3, 3) for block in blocks))
    assert total.vectors.nnz <= 600
    assert_array_equal(total.sizes, [30, 30, 30])
    assert_allclose(total.masses.sum(), sum(block.sum() for block in blocks), rtol=1e-5)
