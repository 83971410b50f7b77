import dask
import dask.array as da
import numpy as np
import pytest
import scipy.sparse as sp
from distributed import Client
from numpy.testing import assert_array_equal
from sklearn.datasets import make_blobs, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score, v_measure_score

from dskclust._methods.papers.dsnn import ClassicDSNN
from dskclust._methods.papers.dsnn_tasks import weighted_draw
from dskclust._numeric.matrix import as_block
from dskclust._runtime.matrices import as_row_blocks
from dskclust.estimators.tuning import snn_grid_search
from tests.oracles import neighbors_by_sorting, shared_by_sets, snn_by_sets

COUNTS = {
    "n_partitions": 3,
    "n_neighbors": 20,
    "min_shared": 8,
    "min_samples": 10,
    "master_min_shared": 8,
    "master_min_samples": 10,
}
MOONS, SIDES = make_moons(1500, noise=0.05, random_state=0)


def fit(X, **changes):
    rest = {"sample_fraction": 0.3, "metric": "euclidean", "mutual": False, "shuffle": True}
    return ClassicDSNN(**COUNTS | rest | changes).fit(as_row_blocks(X)).model


@pytest.mark.parametrize("mutual", [False, True])
def test_every_step_equals_the_oracle(mutual):
    X, _ = make_blobs(300, cluster_std=2, random_state=1)
    counts = dict(zip(COUNTS, (3, 10, 6, 4, 5, 3), strict=True))
    found = fit(da.from_array(X, 100), shuffle=False, sample_fraction=1, mutual=mutual, **counts)
    parts = np.arange(300).reshape(3, 100)

    def table(rows):
        return neighbors_by_sorting(X[rows], 10, "euclidean")

    sample = np.concatenate([part[snn_by_sets(table(part), 6, 4, mutual)[1]] for part in parts])
    labels, core = map(np.array, snn_by_sets(table(sample), 5, 3, mutual))
    assert_array_equal(found.sample_indices, sample)
    assert_array_equal(found.sample_labels, labels)
    assert_array_equal(found.core_sample_indices, sample[core])
    assert_array_equal(found.labels[sample[core]], labels[core])
    for part in parts:
        others = np.setdiff1d(part, sample[core])
        shared = shared_by_sets(table(np.r_[sample[core], others]), mutual)[
            len(core) :, : len(core)
        ]
        best = np.array([shared[:, labels[core] == c].max(axis=1) for c in range(labels.max() + 1)])
        assert_array_equal(found.labels[others], np.where(best.max(0) >= 6, best.argmax(0), -1))


def test_shapes_are_kept_and_new_points_are_labelled():
    found = fit(MOONS)
    assert adjusted_rand_score(SIDES, found.labels) > 0.99
    assert 0.25 < len(found.sample_indices) / len(MOONS) <= 0.301
    new, sides = make_moons(200, noise=0.05, random_state=1)
    for rows in (new, sp.csr_array(new)):
        labels = found.assign(as_block(rows)).leaves
        assert adjusted_rand_score(np.r_[SIDES, sides], np.r_[found.labels, labels]) > 0.99


def test_auto_separates_sparse_topics_and_leaves_empty_rows_as_noise():
    topics = [sp.random_array((700, 30), density=0.3, rng=seed) for seed in range(3)]
    X = sp.block_diag([*topics, sp.csr_array((1, 1))], format="csr")
    found = fit(X, metric="cosine", **dict.fromkeys(COUNTS, "auto"))
    assert (found.n_partitions, found.labels[-1]) == (4, -1)
    labelled = np.flatnonzero(found.labels >= 0)
    assert len(labelled) > 700
    assert adjusted_rand_score(labelled // 700, found.labels[labelled]) == 1


def test_the_seed_decides_and_neither_chunks_nor_scheduler():
    with dask.config.set(scheduler="sync"):
        expected = fit(MOONS, min_shared="auto")
    with Client(
        processes=False, protocol="tcp://", host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ):
        found = fit(da.from_array(MOONS, 400), min_shared="auto")
    assert_array_equal(found.sample_indices, expected.sample_indices)
    assert_array_equal(found.labels, expected.labels)
    assert set(fit(MOONS, min_shared="auto", random_state=1).sample_indices) != set(
        found.sample_indices
    )


def test_the_draw_follows_the_papers_weight():
    labels, rng = np.repeat([0, 1], [90, 10]), np.random.default_rng(0)
    firsts = [labels[weighted_draw(labels, 0.01, rng)[0]] for _ in range(1000)]
    assert np.mean(firsts) == pytest.approx(0.9, abs=0.03)
    assert len(set(weighted_draw(np.zeros(50, int), 0.3, rng))) == 15


@pytest.mark.parametrize("name", ["min_shared", "master_min_samples"])
@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_no_core_point_gives_noise_and_names_the_parameter(name, metric):
    with pytest.warns(ConvergenceWarning, match=rf" {name} \(999\)"):
        found = fit(MOONS[:300], metric=metric, **{name: 999})
    assert (found.labels == -1).all()
    assert (found.assign(MOONS[:5]).leaves == -1).all()


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_partitions_may_be_empty(form):
    with pytest.warns(ConvergenceWarning):
        found = fit(form(np.eye(6)), **dict.fromkeys(COUNTS, "auto") | {"n_partitions": 50})
    assert found.labels.tolist() == [-1] * 6


def test_grid_search_scores_equal_separate_fits():
    grid = {"n_neighbors": [20], "min_shared": [8, 13], "min_samples": [10]}
    trials = snn_grid_search(MOONS, SIDES, metric="euclidean", n_partitions=3, **grid)
    for shared, score in zip(trials["min_shared"], trials["v_measure"], strict=True):
        found = fit(MOONS, min_shared=shared, master_min_shared=shared)
        assert score == pytest.approx(v_measure_score(SIDES, found.labels))
