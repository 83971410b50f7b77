import numpy as np
import pytest
import scipy.sparse as sp
from scipy.cluster import hierarchy
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from dskclust._methods.topics import linking
from dskclust._methods.topics.space import Sums
from dskclust._methods.topics.space.kinds import TERMS
from dskclust._numeric.matrix import as_block
from tests.topics import topic_counts


def signatures(seed):
    """Four groups on each of twelve subjects, some closer to their subject than others."""
    rng = np.random.default_rng(seed)
    subjects = np.repeat(np.eye(12, 300), 4, axis=0)
    noise = rng.random((48, 300)) * (rng.random((48, 300)) < 0.05)
    return normalize(subjects + noise * rng.random((48, 1)))


@pytest.mark.parametrize("seed", range(5))
def test_twins_are_scipys_average_link_at_that_likeness(seed):
    rows = signatures(seed)
    expected = hierarchy.fcluster(hierarchy.linkage(rows, "average", "cosine"), 0.5, "distance")
    found = linking.twin_groups(as_block(sp.csr_array(rows)), 0.5)
    assert 12 < len(set(found)) < 48
    assert adjusted_rand_score(expected, found) == 1


def test_twins_stay_within_the_bounds_on_their_number():
    rows = as_block(sp.csr_array(signatures(0)))
    assert len(set(linking.twin_groups(rows, 0.1, fewest=40))) == 40
    assert 24 < len(set(linking.twin_groups(rows, 0.99, most=30))) <= 30


@pytest.mark.parametrize("most_at_once", [2_000, 3])
def test_each_level_is_a_cut_of_the_nested_tree(most_at_once, monkeypatch):
    monkeypatch.setattr(linking, "_MOST_AT_ONCE", most_at_once)
    counts, leaves = topic_counts(None, 40, topics=np.arange(400, dtype=np.int32) % 40)
    sums = Sums.of(as_block(counts), leaves, 40, np.ones(400))
    clusters = np.random.default_rng(0).permutation(np.arange(40, dtype=np.int32) % 8)
    linkage = linking.link_nested(sums, TERMS, [clusters, clusters // 4])
    assert hierarchy.is_monotonic(linkage)
    for level in (clusters, clusters // 4):
        cut = hierarchy.fcluster(linkage, level.max() + 1, "maxclust")
        assert adjusted_rand_score(level, cut) == 1
