import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from scipy.linalg import subspace_angles
from sklearn.metrics import adjusted_rand_score

from dskclust._numeric.communities import communities, inner_shares
from dskclust._numeric.matrix import as_block
from dskclust._numeric.spectral import embed, group_embedding


def planted(seed, n_nodes=400, n_groups=5):
    rng = np.random.default_rng(seed)
    groups = rng.integers(n_groups, size=n_nodes)
    chance = np.where(groups[:, None] == groups, 0.25, 0.01)
    upper = np.triu(rng.random(chance.shape) < chance, 1) * rng.uniform(0.5, 1.5, chance.shape)
    return as_block(sp.csr_array(upper + upper.T)), groups


@pytest.mark.parametrize("seed", range(5))
def test_communities_recover_planted_groups_and_follow_the_resolution(seed):
    graph, groups = planted(seed)
    assert adjusted_rand_score(groups, communities(graph)) > 0.99
    assert communities(graph, 0.02).max() == 0
    assert communities(graph, 20).max() > 10


@pytest.mark.parametrize("seed", range(5))
def test_inner_shares_give_newmans_modularity(seed):
    graph, _ = planted(seed, 60)
    labels, dense = np.random.default_rng(seed).integers(4, size=60), graph.toarray()
    degrees, total = dense.sum(axis=1), dense.sum()
    expected = ((dense - np.outer(degrees, degrees) / total) * (labels[:, None] == labels)).sum()
    inner, chance = inner_shares(graph, labels.astype(np.int32))
    assert_allclose(inner - chance, expected / total, atol=1e-5)


@pytest.mark.parametrize(("seed", "n_nodes"), [(0, 40), (1, 400), (2, 900)])
def test_the_embedding_spans_the_leading_eigenvectors(seed, n_nodes):
    graph, _ = planted(seed, n_nodes)
    degrees = graph.sum(axis=1)
    scale = (degrees + 0.1 * degrees.mean()) ** -0.5
    expected = np.linalg.eigh(graph.toarray() * np.outer(scale, scale))[1][:, -5:]
    found = embed(graph, 5, np.random.default_rng(seed))
    assert subspace_angles(found, expected).max() < 0.02


def test_no_group_is_empty_even_when_points_coincide():
    labels = group_embedding(np.ones((20, 4), np.float32), 7, np.random.default_rng(0))
    assert set(labels) == set(range(7))
