from itertools import permutations

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from dskclust._methods.topics.space import DIRECTIONS, TERMS, Descent, Sums, sums
from dskclust._methods.topics.space.term_weights import Spread, add_spreads
from dskclust._numeric.matrix import as_block
from dskclust._numeric.rows import unit_rows

cases = (
    st.integers(0, 10_000),
    st.sampled_from([1, 3, 17, 70]),
    st.sampled_from([TERMS, DIRECTIONS]),
)


def grouped_points(seed, n_groups, space):
    rng = np.random.default_rng(seed)
    shape = 3 * n_groups, 400
    values = rng.integers(1, 4, shape) if space is TERMS else rng.standard_normal(shape)
    # The first rows are longer than the kernel's buffers, and many terms are in one group only.
    density = np.where(np.arange(shape[0]) < 1, 0.9, 0.004)[:, None] + (np.arange(400) < 9)
    points = unit_rows(as_block(sp.csr_array(values * (rng.random(shape) < density))))
    labels = np.arange(shape[0], dtype=np.int32) % n_groups
    return points, labels, Sums.of(points, labels, n_groups, np.ones(shape[0]))


def plain_score(point, members, everything, space):
    total = members.sum(axis=0)
    if space is DIRECTIONS:
        return point @ total / np.linalg.norm(total)
    corpus = everything.sum(axis=0) / everything.sum() + 1e-30
    own = (total + TERMS.prior_mass * corpus) / (total.sum() + TERMS.prior_mass)
    mixed = (1 - space.smoothing) * own + space.smoothing * corpus
    return point @ np.log(mixed / corpus) / point.sum()


@settings(max_examples=15)
@given(*cases)
def test_scores_equal_the_dense_formula(seed, n_groups, space):
    points, labels, groups = grouped_points(seed, n_groups, space)
    model, dense = space.profiles(groups), points.toarray()
    expected = [
        [plain_score(x, dense[labels == c], dense, space) for c in range(n_groups)]
        for x in dense[:5]
    ]
    matrix, n_best = model.all_scores(points)[:, :n_groups], min(n_groups, 3)
    assert_allclose(matrix[:5], expected, atol=model.table.step / 2 * (space is TERMS) + 1e-4)
    scores = model.score(points, n_best=n_best)
    assert_array_equal(scores.groups, np.argsort(-matrix, stable=True)[:, :n_best])
    assert_array_equal(scores.values, -np.sort(-matrix)[:, :n_best])


@settings(max_examples=15)
@given(*cases)
def test_held_out_scores_equal_leaving_each_point_out(seed, n_groups, space):
    points, labels, groups = grouped_points(seed, n_groups, space)
    dense = points.toarray()
    others = [(labels == label) & (np.arange(len(labels)) != i) for i, label in enumerate(labels)]
    expected = [
        plain_score(x, dense[rest], dense, space) for x, rest in zip(dense, others, strict=True)
    ]
    assert_allclose(space.profiles(groups).held_out(points, labels), expected, atol=1e-3)


@pytest.mark.parametrize("space", [TERMS, DIRECTIONS])
@pytest.mark.parametrize("seed", range(3))
def test_descent_equals_scoring_every_leaf_of_the_four_best_branches(seed, space):
    points, _, leaves = grouped_points(seed, 70, space)
    rng = np.random.default_rng(seed)
    branches, families = (rng.permutation(70).astype(np.int32) % count for count in (7, 20))
    of_branches = space.profiles(leaves.regroup(branches, 7)).all_scores(points)[:, :7]
    both = (space.profiles(leaves).all_scores(points)[:, :70] + of_branches[:, branches]) / 2
    both[(of_branches < np.sort(of_branches)[:, [-4]])[:, branches]] = -np.inf
    others = np.where(families == families[both.argmax(axis=1), None], -np.inf, both)

    scores = Descent(space, leaves, branches, families).score(points, n_best=2)
    assert_allclose(scores.values, np.c_[both.max(axis=1), others.max(axis=1)], atol=1e-5)
    assert_allclose(both[np.arange(len(both)), scores.labels], both.max(axis=1), atol=1e-5)


def test_added_sums_stay_bounded_and_keep_their_masses(monkeypatch):
    monkeypatch.setattr(sums, "_MAX_ENTRIES", 600)
    rng = np.random.default_rng(0)
    blocks = [as_block(sp.random_array((30, 5000), density=0.05, rng=rng)) for _ in range(3)]
    total = sums.add_sums(*(Sums.of(each, np.arange(30) % 3, 3, np.ones(30)) for each in blocks))
    assert total.vectors.nnz <= 600
    assert_array_equal(total.sizes, [30, 30, 30])
    assert_allclose(total.masses.sum(), sum(block.sum() for block in blocks), rtol=1e-5)


@settings(max_examples=15)
@given(st.integers(0, 10_000))
def test_spread_counts_the_pairs_that_share_a_group_and_adds_up(seed):
    points, labels, _ = grouped_points(seed, 5, TERMS)
    held = points.toarray() > 0
    pairs = np.zeros(held.shape[1])
    for i, j in permutations(range(len(labels)), 2):
        if labels[i] == labels[j]:
            pairs += (held[i] & held[j]) / held[labels == labels[i]].sum()
    halves = (Spread.of(points[rows], labels[rows]) for rows in (labels < 2, labels >= 2))
    for spread in Spread.of(points, labels), add_spreads(*halves):
        assert_allclose(spread.pairs, pairs, atol=1e-5)
        assert_array_equal(spread.uses, held.sum(axis=0))


def test_only_terms_that_all_groups_use_alike_are_pruned():
    labels = np.repeat(np.arange(4, dtype=np.int32), 100)
    own_terms = np.tile(np.eye(4)[labels], 3)
    rows = as_block(sp.csr_array(np.c_[np.ones(400), own_terms]))
    weights = Spread.of(rows, labels).weights()
    assert weights[0] == 0
    assert_allclose(weights[1:], np.sqrt(0.1 + np.log(4)), atol=0.01)


def test_a_pruned_term_counts_only_in_a_row_that_has_no_other():
    rows = as_block(sp.csr_array([[1, 1, 1], [1, 0, 0], [0, 0, 0], [1, 0, 1]]))
    points = TERMS.points(rows, None, np.array([0, 3, 4.0]), np.array([1, 1, 1, 2]))
    assert_allclose(points.toarray(), [[0, 0.6, 0.8], [1, 0, 0], [0, 0, 0], [0, 0, 2]], atol=1e-6)
    assert points.nnz == 4
