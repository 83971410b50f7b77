import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from sklearn.preprocessing import normalize

from dskclust._methods.papers import rachet_statistics as stats
from dskclust._methods.papers.rachet_merge import merge_dendrograms
from dskclust._methods.papers.rachet_site import Dendrogram, local_dendrogram
from dskclust._numeric import tree
from dskclust._numeric.matrix import as_block

EXACT = [stats.SIZE, stats.SPREAD, stats.SUM, stats.SQUARES]


def documents(rng, n, width=8):
    X = rng.random((n, width)) * (rng.random((n, width)) < rng.uniform(0.2, 1.2))
    X[np.arange(n), rng.integers(width, size=n)] += 0.1
    return normalize(X)


def by_definition(X):
    n, c = len(X), X.mean(axis=0)
    spread = np.square(X - c).sum(axis=1).mean()
    return np.array([n, spread, n * c.sum(), n * c.min(), n * c.max(), c @ c])


@pytest.mark.parametrize("seed", range(40))
def test_statistics_merge_exactly_and_bound_the_distance(seed):
    rng = np.random.default_rng(seed)
    A, B, C = (documents(rng, rng.integers(1, 6)) for _ in range(3))
    labels = np.repeat([0, 1, 2], [len(A), len(B), len(C)])
    a, b, c = stats.describe(as_block(sp.csr_array(np.vstack([A, B, C]))), labels)
    assert_allclose([a, b, c], [by_definition(X) for X in (A, B, C)], atol=1e-5)

    def check_bounds(first, second, X, Y):
        distance = np.linalg.norm(X.mean(axis=0) - Y.mean(axis=0))
        lower, upper = stats.squared_distance_bounds(first, second)
        assert lower - 1e-5 <= distance**2 <= upper + 1e-5
        assert stats.approximate_distance(first, second) ** 2 == pytest.approx((lower + upper) / 2)
        return distance

    stats.absorb(a, b, check_bounds(a, b, A, B))
    direct = by_definition(np.vstack([A, B]))
    assert_allclose(a[EXACT], direct[EXACT], atol=1e-5)
    assert a[stats.MIN] - 1e-5 <= direct[stats.MIN] <= direct[stats.MAX] <= a[stats.MAX] + 1e-5
    check_bounds(a, c, np.vstack([A, B]), C)


@pytest.mark.parametrize(
    ("r", "other", "distance"),
    [(1, 1, 1), (1, 2, 1.5), (2, 1, 1.5), (2, 1, 0), (1, 3, 1), (1, 1, 3)],
)
def test_overlap_equals_a_count_of_grid_points(r, other, distance):
    x, y = np.meshgrid(*[np.linspace(-r, r, 600)] * 2)
    covered = np.hypot(x - distance, y)[np.hypot(x, y) <= r] <= other
    share = stats.overlap(float(r), float(other), float(distance))
    assert share == pytest.approx(covered.mean(), abs=2e-3)


@pytest.mark.parametrize("method", ["average", "complete", "single"])
@pytest.mark.parametrize("seed", range(4))
def test_a_site_prunes_at_the_best_level_and_describes_every_node(seed, method):
    X = documents(np.random.default_rng(seed), 30, width=20)
    site, leaves = local_dendrogram(as_block(sp.csr_array(X)), method)

    whole, upper = hierarchy.linkage(X, method, "cosine"), np.triu_indices(30, 1)
    excess = (X @ X.T)[upper] - (X @ X.T)[upper].mean()
    levels = hierarchy.cut_tree(whole).T
    best = max(levels, key=lambda level: excess[level[upper[0]] == level[upper[1]]].sum())
    assert_array_equal(leaves[:, None] == leaves, best[:, None] == best)

    members = [leaves == leaf for leaf in range(site.n_leaves)]
    for left, right in site.pairs:
        members.append(members[left] | members[right])
    direct = np.array([by_definition(X[rows]) for rows in members])
    assert_allclose(site.statistics[:, EXACT], direct[:, EXACT], atol=1e-4)


def interval(position, radius):
    """A cluster in one dimension, where both bounds are the true distance."""
    return [1, radius**2, position, position, position, position**2]


def site(*nodes):
    """A dendrogram of one leaf, or of two leaves and their parent."""
    pairs = np.array([[0, 1]] * (len(nodes) // 2), np.int32).reshape(-1, 2)
    return Dendrogram(pairs, np.array([interval(*node) for node in nodes], np.float32))


def groups(linkage):
    nodes = hierarchy.to_tree(linkage, rd=True)[1]
    return {tuple(sorted(node.pre_order())) for node in nodes if 1 < node.count <= len(linkage)}


HOST = site((10, 2), (20, 2), (15, 9))


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        pytest.param(site((50, 1), (56, 1), (53, 4)), {(0, 1), (2, 3)}, id="apart"),
        pytest.param(site((15, 1)), {(0, 1)}, id="within, touching no child"),
        pytest.param(site((19, 0.5)), {(1, 2)}, id="within a child"),
        pytest.param(site((14.5, 4)), {(0, 2)}, id="within, overlapping the first child most"),
        pytest.param(site((15.5, 4)), {(1, 2)}, id="within, overlapping the second child most"),
        pytest.param(site((23, 2), (33, 2), (28, 7)), {(1, 2), (0, 3)}, id="intersecting"),
        pytest.param(site((26, 1), (34, 1), (30, 7)), {(0, 1), (2, 3)}, id="no children meet"),
    ],
)
def test_each_case_of_the_merge(other, expected):
    assert groups(merge_dendrograms([HOST, other])) == expected


def test_containment_works_both_ways():
    assert groups(merge_dendrograms([site((19, 0.5)), HOST])) == {(0, 2)}


def test_the_closest_trees_merge_first():
    sites = [site((position, 0.1)) for position in (1, 50, 3, 54, 10)]
    assert groups(merge_dendrograms(sites)) == {(0, 2), (1, 3), (0, 2, 4)}


def test_deep_trees_merge():
    n = 1500
    pairs = np.column_stack([np.r_[0, n : 2 * n - 2], np.arange(1, n)]).astype(np.int32)
    # Equal roots that intersect at every level, so that each level calls the next.
    chains = [
        Dendrogram(pairs, np.array([interval(x, 0)] * n + [interval(x, 1)] * (n - 1), np.float32))
        for x in (1, 2)
    ]
    linkage = merge_dendrograms(chains)
    assert hierarchy.is_valid_linkage(linkage)
    assert_array_equal(np.sort(tree.leaf_order(linkage)), np.arange(2 * n))
