from collections import Counter
from math import isnan, log

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from sklearn import metrics as sk

from dskclust import metrics


def best_f1(true, groups):
    classes = [set(np.flatnonzero(true == label)) for label in set(true)]
    best = [max(2 * len(c & set(g)) / (len(c) + len(g)) for g in groups) for c in classes]
    return np.average(best, weights=[len(c) for c in classes])


def by_definition(true, pred):
    groups = [np.flatnonzero(pred == label) for label in set(pred)]
    counts = [list(Counter(true[group]).values()) for group in groups]
    nats = sum(n * log(sum(row) / n) for row in counts for n in row)
    return {
        "ami": sk.adjusted_mutual_info_score(true, pred),
        "homogeneity": sk.homogeneity_score(true, pred),
        "completeness": sk.completeness_score(true, pred),
        "v_measure": sk.v_measure_score(true, pred),
        "ari": sk.adjusted_rand_score(true, pred),
        "purity": sum(map(max, counts)) / len(true),
        "entropy": nats / len(true) / log(len(set(true))),
        "f_score": best_f1(true, groups),
    }


@pytest.mark.parametrize("exclude_noise", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_measures_equal_their_definitions(seed, exclude_noise):
    rng = np.random.default_rng(seed)
    true, pred = rng.choice(list("abcd"), 60), rng.integers(-1, 5, 60)
    kept = pred >= (0 if exclude_noise else -1)
    expected = by_definition(true[kept], pred[kept]) | {"coverage": np.mean(pred >= 0)}
    assert metrics.evaluate(true, pred, exclude_noise=exclude_noise) == pytest.approx(expected)
    for name, value in expected.items():
        measure = getattr(metrics, name)
        assert measure(pd.Series(true), list(pred), exclude_noise=exclude_noise) == pytest.approx(
            value
        )


def test_nothing_but_noise_has_no_score_once_excluded():
    scores = metrics.evaluate([0, 1], [-1, -1], exclude_noise=True)
    assert scores.pop("coverage") == 0
    assert all(map(isnan, scores.values()))


def test_only_a_predicted_minus_one_is_noise():
    assert metrics.coverage([-1, -1], [0, 1]) == 1
    assert metrics.coverage([0, 0], ["-1", "x"]) == 0.5
    assert metrics.entropy([7, 7], [0, 1]) == 0


@pytest.mark.parametrize(
    ("true", "pred", "message"),
    [
        ([0], [0, 1], "shapes are"),
        ([], [], "shapes are"),
        (["a", None], [0, 1], "labels_true has 1 missing"),
        ([0, 1], [0, np.nan], "labels_pred has 1 missing"),
    ],
)
def test_bad_labels(true, pred, message):
    with pytest.raises(ValueError, match=message):
        metrics.evaluate(true, pred)


@pytest.mark.parametrize("seed", range(5))
def test_hierarchical_f_score_searches_every_node(seed):
    rng = np.random.default_rng(seed)
    linkage = hierarchy.linkage(rng.random((12, 2)))
    nodes = [node.pre_order() for node in hierarchy.to_tree(linkage, rd=True)[1]]
    true, leaves = rng.integers(4, size=50), rng.integers(-1, 12, 50)
    expected = best_f1(true, [np.flatnonzero(np.isin(leaves, node)) for node in nodes])
    assert metrics.hierarchical_f_score(true, linkage, leaves) == pytest.approx(expected)
    assert metrics.hierarchical_f_score(true[:12], linkage) == pytest.approx(
        best_f1(true[:12], nodes)
    )


def test_hierarchical_f_score_of_one_leaf():
    one_leaf = np.empty((0, 4))
    assert metrics.hierarchical_f_score([1, 1], one_leaf, [0, -1]) == pytest.approx(2 / 3)
    assert metrics.hierarchical_f_score([1, 1], one_leaf, [-1, -1]) == 0
    with pytest.raises(ValueError, match="from -1 to 0"):
        metrics.hierarchical_f_score([1, 1], one_leaf, [0, 1])
