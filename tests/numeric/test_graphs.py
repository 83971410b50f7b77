import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score

from dskclust._numeric.communities import (
    communities,
    components,
    consensus,
    contingency,
    largest_members,
    modularity,
)
from dskclust._numeric.matrix import as_block


def planted(seed, n_nodes=400, n_groups=5):
    rng = np.random.default_rng(seed)
    groups = rng.integers(n_groups, size=n_nodes)
    chance = np.where(groups[:, None] == groups, 0.25, 0.01)
    upper = np.triu(rng.random(chance.shape) < chance, 1) * rng.uniform(0.5, 1.5, chance.shape)
    return as_block(sp.csr_array(upper + upper.T)), groups


@pytest.mark.parametrize("seed", range(5))
def test_communities_recover_planted_groups_and_follow_the_resolution(seed):
    graph, groups = planted(seed)
    rng = np.random.default_rng(seed)
    assert adjusted_rand_score(groups, communities(graph, 1, rng)) > 0.99
    assert communities(graph, 0.02, rng).max() == 0
    assert communities(graph, 20, rng).max() > 10


@pytest.mark.parametrize("seed", range(5))
def test_modularity_is_newmans(seed):
    graph, _ = planted(seed, 60)
    labels, dense = np.random.default_rng(seed).integers(4, size=60), graph.toarray()
    degrees, total = dense.sum(axis=1), dense.sum()
    expected = ((dense - np.outer(degrees, degrees) / total) * (labels[:, None] == labels)).sum()
    assert_allclose(modularity(graph, labels.astype(np.int32)), expected / total, atol=1e-5)


def test_the_consensus_follows_its_runs_where_the_graph_is_indifferent():
    graph, halves = as_block(sp.csr_array(1 - np.eye(40))), np.arange(40) % 2
    labels = consensus(graph, [halves, halves, np.arange(40) % 5], 1, np.random.default_rng(0))
    assert adjusted_rand_score(halves, labels) == 1


@given(st.integers(0, 10_000))
def test_components_equal_those_of_scipy(seed):
    rng = np.random.default_rng(seed)
    left, right = rng.integers(40, size=(2, rng.integers(60)))
    graph = sp.coo_array((np.ones(len(left)), (left, right)), shape=(40, 40))
    expected = connected_components(graph, directed=False)[1]
    assert components(40, left, right).tolist() == expected.tolist()


MEMBERS = st.lists(st.tuples(st.integers(-1, 5), st.integers(-1, 3), st.integers(1, 4)), min_size=1)


@given(MEMBERS)
def test_the_contingency_table_adds_up_the_weights_of_each_pair(members):
    first, second, weights = np.array(members).T
    expected = np.zeros((6, max(second.max(), 0) + 1))
    for row, column, weight in members:
        if min(row, column) >= 0:
            expected[row, column] += weight
    assert_array_equal(contingency(first, second, weights, 6).toarray(), expected)


@given(MEMBERS)
def test_largest_members_are_the_first_of_the_largest(members):
    groups, _, sizes = np.array(members).T
    expected = [
        max(np.flatnonzero(groups == group), key=sizes.__getitem__)
        for group in sorted(set(groups) - {-1})
    ]
    assert_array_equal(largest_members(groups, sizes), expected)
