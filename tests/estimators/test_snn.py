import dask.array as da
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score, v_measure_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from dskclust import SNN
from dskclust.estimators.tuning import snn_grid_search
from tests.oracles import neighbors_by_sorting, snn_by_sets


@pytest.mark.filterwarnings("ignore:No point is a core point")
@parametrize_with_checks([SNN()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("mutual", [False, True])
@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("seed", range(3))
def test_labels_and_core_points_equal_the_oracle(seed, metric, mutual):
    X = sp.random_array((120, 8), density=0.7, format="csr", rng=seed)
    labels, core = snn_by_sets(neighbors_by_sorting(X, 8, metric), 4, 3, mutual)
    assert len(set(labels)) > 2
    for given in (X, da.from_array(X, (50, -1), asarray=False)):
        model = SNN(8, min_shared=4, min_samples=3, metric=metric, mutual=mutual).fit(given)
        assert_array_equal(model.labels_, labels)
        assert_array_equal(model.core_sample_indices_, core)


def test_chosen_parameters_find_blobs_and_reproduce_the_fit():
    X, y = make_blobs(600, n_features=5, random_state=0)
    model = SNN(metric="euclidean").fit(X)
    assert adjusted_rand_score(y, model.labels_) > 0.9
    chosen = {"min_shared": model.min_shared_, "min_samples": model.min_samples_}
    again = SNN(model.n_neighbors_, metric="euclidean", **chosen)
    assert_array_equal(again.fit_predict(X), model.labels_)


@pytest.mark.parametrize(
    ("X", "model"),
    [
        (np.random.default_rng(0).random((30, 3)), SNN(5, min_shared=6)),
        (np.random.default_rng(0).random((30, 3)), SNN(5, min_samples=30)),
        (sp.eye_array(30), SNN()),
        (np.ones((1, 2)), SNN(mutual=True)),
    ],
)
def test_no_core_point_gives_noise_and_a_warning(X, model):
    with pytest.warns(ConvergenceWarning, match="Lower min_shared .* or min_samples"):
        assert (model.fit_predict(X) == -1).all()


@pytest.mark.parametrize("name", ["n_neighbors", "min_shared", "min_samples", "metric", "mutual"])
def test_bad_parameters_are_named(name):
    with pytest.raises(ValueError, match=f"{name} must be .* not -1"):
        SNN(**{name: -1}).fit(np.eye(3))


def test_grid_search_scores_equal_separate_fits():
    X, y = make_blobs(150, cluster_std=1.5, random_state=0)
    grid = {"n_neighbors": [8, 15], "min_shared": [4, 10], "min_samples": [3, 6]}
    trials = snn_grid_search(X, y, metric="euclidean", **grid)
    assert len(trials) == 6
    assert trials["v_measure"].is_monotonic_decreasing
    for trial in trials.itertuples():
        model = SNN(metric="euclidean", **{name: getattr(trial, name) for name in grid})
        assert trial.v_measure == pytest.approx(v_measure_score(y, model.fit_predict(X)))


@pytest.mark.parametrize(
    "options", [{"n_neighbors": 5}, {"min_samples": [0]}, {"min_shared": [200]}, {"y": [0]}]
)
def test_grid_search_names_bad_arguments(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        snn_grid_search(np.eye(3), **{"y": [0, 1, 2], **options})
