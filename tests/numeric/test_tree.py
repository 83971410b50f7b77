import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from dskclust._numeric import tree

ONE_LEAF = np.empty((0, 4))


def documents(n, seed=0):
    rng = np.random.default_rng(seed)
    return normalize(rng.random((n, 60)) * (rng.random((n, 60)) < np.linspace(0.01, 0.9, 60)))


def chain(n):
    pairs = np.column_stack([np.r_[0, n : 2 * n - 2], np.arange(1, n)])
    return tree.from_merges(pairs, np.ones(n - 1))


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("method", tree.METHODS)
@pytest.mark.parametrize("n", [2, 3, 80])
def test_agglomerate_equals_scipy(n, method, form):
    X = documents(n)
    ours = tree.agglomerate(form(X), np.ones(n), method)
    theirs = hierarchy.linkage(X, method, "euclidean" if method == "ward" else "cosine")
    assert_allclose(ours, theirs, atol=1e-5)


@pytest.mark.parametrize("method", ["ward", "average"])
def test_groups_join_as_their_documents_would(method):
    X = documents(70, seed=1)
    whole = hierarchy.linkage(X, method, "euclidean" if method == "ward" else "cosine")
    groups = tree.cut(whole, n_clusters=12)
    means = np.array([X[groups == group].mean(axis=0) for group in range(12)])
    top = tree.agglomerate(means, np.bincount(groups), method)
    assert_allclose(top, tree.collapse(whole, groups), atol=1e-5)


@pytest.mark.parametrize("method", tree.METHODS)
def test_ties_copies_and_zero_rows_give_a_valid_tree(method):
    for seed in range(30):
        rng = np.random.default_rng(seed)
        X = sp.csr_array(normalize(rng.integers(2, size=(25, 3))))
        linkage = tree.agglomerate(X, rng.integers(1, 4, 25), method)
        assert hierarchy.is_valid_linkage(linkage)
        assert hierarchy.is_monotonic(linkage)
        for k in range(1, 26):
            assert_array_equal(np.unique(tree.cut(linkage, n_clusters=k)), np.arange(k))


def test_gram_is_exact_and_symmetric_across_bands():
    X = sp.csr_array(documents(700))
    products = tree.gram(X)
    assert_array_equal(products, products.T)
    assert_allclose(products, (X @ X.T).toarray(), atol=1e-6)


def test_cuts_order_and_sums_equal_scipy():
    X = documents(40)
    linkage = hierarchy.linkage(X, "average")
    for height in [-1, *linkage[::5, 2], 9]:
        theirs = hierarchy.fcluster(linkage, height, "distance")
        assert adjusted_rand_score(tree.cut(linkage, height=height), theirs) == 1
    assert_array_equal(tree.leaf_order(linkage), hierarchy.leaves_list(linkage))
    _, nodes = hierarchy.to_tree(linkage, rd=True)
    sums = [X[node.pre_order()].sum(axis=0) for node in nodes]
    assert_allclose(tree.node_sums(linkage, X), sums)
    assert_allclose(tree.node_sums(linkage, sp.csr_array(X)).toarray(), sums)
    parent = tree.parents(linkage)
    assert parent[-1] == -1
    assert all(parent[node.left.id] == parent[node.right.id] == node.id for node in nodes[40:])


def test_collapse_follows_any_numbering_of_the_clusters():
    linkage = hierarchy.linkage(documents(40), "ward")
    clusters = np.random.default_rng(0).permutation(9)[tree.cut(linkage, n_clusters=9)]
    top = tree.collapse(linkage, clusters)
    for k in range(1, 10):
        ours = tree.cut(top, n_clusters=k)[clusters]
        assert adjusted_rand_score(ours, tree.cut(linkage, n_clusters=k)) == 1
    with pytest.raises(ValueError, match="must come from a cut"):
        tree.collapse(linkage, np.arange(40) % 2)


def test_one_leaf():
    assert tree.agglomerate(documents(1), [3], "ward").shape == (0, 4)
    assert tree.cut(ONE_LEAF, n_clusters=1).tolist() == tree.cut(ONE_LEAF, height=1).tolist() == [0]
    assert tree.parents(ONE_LEAF).tolist() == [-1]
    assert tree.leaf_order(ONE_LEAF).tolist() == [0]
    assert tree.node_sums(ONE_LEAF, [5]).tolist() == [5]
    assert tree.node_sums(ONE_LEAF, sp.csr_array([[5]])).toarray().tolist() == [[5]]
    assert tree.collapse(ONE_LEAF, np.array([0])).shape == (0, 4)


def test_deep_trees():
    linkage = chain(20_000)
    assert np.bincount(tree.cut(linkage, n_clusters=2)).tolist() == [19_999, 1]
    assert tree.node_sums(linkage, np.ones(20_000, dtype=np.int8))[-1] == 20_000
    assert_array_equal(np.sort(tree.leaf_order(linkage)), np.arange(20_000))


@pytest.mark.parametrize(
    "options", [{}, {"n_clusters": 2, "height": 1}, {"n_clusters": 6}, {"height": np.nan}]
)
def test_bad_cuts(options):
    with pytest.raises(ValueError, match=r"n_clusters|height"):
        tree.cut(chain(5), **options)


@pytest.mark.parametrize("seed", range(5))
def test_pruning_keeps_the_heights_between_the_other_leaves(seed):
    linkage = hierarchy.linkage(documents(30, seed), "average")
    kept = np.random.default_rng(seed).random(30) < 0.5
    smaller, stand_ins = tree.pruned(linkage, kept)
    heights = squareform(hierarchy.cophenet(linkage))[:, kept]
    assert_allclose(squareform(hierarchy.cophenet(smaller)), heights[kept])
    assert_allclose(heights[np.arange(30), stand_ins], heights.min(axis=1))


@pytest.mark.parametrize("seed", range(5))
def test_a_constrained_tree_has_each_group_as_a_subtree(seed):
    fine = np.random.default_rng(seed).permutation(np.arange(30) % 6)
    linkage = tree.constrained(hierarchy.linkage(documents(30, seed), "average"), [fine, fine // 3])
    nodes = hierarchy.to_tree(linkage, rd=True)[1]
    subtrees = {frozenset(node.pre_order()) for node in nodes}
    assert hierarchy.is_monotonic(linkage)
    for level in (fine, fine // 3):
        assert all(frozenset(np.flatnonzero(level == group)) in subtrees for group in level)
