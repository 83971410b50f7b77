"""What holds for every method, and what `DSNN` and `RACHET` make of levels and of their input."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from scipy.cluster import hierarchy
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

import dskclust as dc
from dskclust._methods import method_from_record, model_from_record
from dskclust._numeric.matrix import as_block
from tests.topics import topic_counts

X, TOPICS = topic_counts(None, 12, topics=np.repeat(np.arange(12), 20 + 3 * np.arange(12)))
TREES = [
    dc.DSNN(12),
    dc.DSNN(12, metric="euclidean"),
    dc.RACHET(12, n_leaves=30),
    dc.RACHET(12, variant="classic", n_partitions=2),
]
PREDICTING = [*TREES, dc.DSNN(variant="classic"), dc.KMeans(12)]
both = pytest.mark.parametrize("method", [dc.DSNN, dc.RACHET])


@pytest.mark.parametrize("estimator", [*PREDICTING, dc.SNN(), dc.GraphBisection(3)], ids=repr)
def test_an_estimator_is_rebuilt_from_its_method_and_model(estimator):
    estimator.fit(X)
    method = method_from_record(estimator.to_method().to_record())
    rebuilt = type(estimator)().with_fit(method, model_from_record(estimator.model_.to_record()))
    assert rebuilt.get_params() == estimator.get_params()
    assert rebuilt.model_.can_predict == hasattr(estimator, "predict")
    if rebuilt.model_.can_predict:
        assert_array_equal(rebuilt.predict(X), estimator.predict(X))
    else:
        assert_array_equal(rebuilt.labels_, estimator.labels_)


@pytest.mark.parametrize("estimator", [*TREES, dc.KMeans(12)], ids=repr)
def test_other_levels_change_no_leaf_and_no_confidence(estimator):
    model = estimator.fit(X).model_
    coarse = model.with_levels(model.levels.cut(np.ones(model.levels.n_leaves), 2, None))
    assert coarse.levels.clusters.max() == 1 < model.levels.clusters.max()
    assert_array_equal(coarse.assign(as_block(X)), model.assign(as_block(X)))


@pytest.mark.parametrize("estimator", TREES, ids=repr)
def test_three_levels_nest_and_leaves_go_by_cluster_then_size(estimator):
    estimator.fit(X)
    levels = estimator.theme_labels_, estimator.labels_, estimator.subtopic_labels_
    paths, sizes = np.unique(np.c_[levels][levels[1] >= 0], axis=0, return_counts=True)
    assert len(set(paths[:, 2])) == len(paths)
    assert 1 < len(set(paths[:, 0])) <= len(np.unique(paths[:, :2], axis=0)) == 12
    by_leaf = [(paths[row, 1], -sizes[row]) for row in np.argsort(paths[:, 2])]
    assert by_leaf == sorted(by_leaf)
    assert hierarchy.is_valid_linkage(estimator.linkage_matrix_)
    assert adjusted_rand_score(estimator.cut(12), estimator.labels_) == 1
    assert estimator.stability_.shape == (12,)


@both
def test_predict_gives_any_level(method):
    model = method(12).fit(X)
    assert_array_equal(model.predict(X, level="theme"), model.theme_labels_)
    assert_array_equal(model.predict(X, level="subtopic"), model.subtopic_labels_)
    with pytest.raises(ValueError, match="level must be one of"):
        model.predict(X, level="leaf")


@both
def test_centroid_i_is_that_of_leaf_i_also_after_an_update(method):
    def check(rows):
        leaves = np.unique(model.leaf_labels_[model.leaf_labels_ >= 0])
        means = [rows[model.leaf_labels_ == leaf].mean(axis=0) for leaf in leaves]
        nearest = (normalize(means) @ model.leaf_centroids_.T).argmax(axis=1)
        assert_array_equal(nearest, leaves)

    options = {"n_leaves": 10} if method is dc.RACHET else {}
    model = method(10, **options).fit(X[TOPICS < 10])
    check(X[TOPICS < 10])
    assert model.update(X).n_clusters_ == 12
    check(X)


@both
def test_an_update_keeps_edited_levels(method):
    model = method(10).fit(X[TOPICS < 10])
    levels = model.model_.levels
    merged = np.where(levels.clusters == 1, 0, levels.clusters)
    levels = replace(
        levels,
        themes=np.where(
            levels.themes == levels.themes[levels.clusters == 1][0], levels.themes[0], levels.themes
        ),
    )
    model.model_ = model.model_.with_levels(levels.regrouped(merged, levels.themes))
    grown = model.update(X).model_.levels
    assert_array_equal(grown.clusters[: len(merged)], merged)
    assert_array_equal(grown.themes[: len(merged)], levels.themes)
    assert set(model.labels_[TOPICS >= 10]) - {-1} == {merged.max() + 1, merged.max() + 2}
    assert hierarchy.is_monotonic(grown.linkage)


@both
@pytest.mark.parametrize("middle", [128, 10])
def test_embeddings_in_bytes_are_not_taken_for_counts(method, middle):
    rng = np.random.default_rng(0)
    topics = rng.integers(5, size=400)
    vectors = rng.standard_normal((5, 64))[topics] + rng.standard_normal((400, 64))
    vectors = (middle + 20 * vectors).clip(0, 255).astype(np.uint8)
    model = method(5).fit(vectors)
    assert_array_equal(model.labels_, method(5, holds="vectors").fit_predict(vectors))
    assert adjusted_rand_score(topics, model.labels_) > 0.95
    assert model.model_.to_record()["space"]["name"] == "directions"
    assert method(5, holds="counts").fit(vectors).model_.to_record()["space"]["name"] == "terms"


@both
def test_negative_counts_are_refused(method):
    negative = sp.csr_array(X[:3].toarray() * [[1], [-1], [1]])
    model = method(3).fit(X)
    for call in (model.predict, model.update):
        with pytest.raises(ValueError, match="Negative values"):
            call(negative)
    with pytest.raises(ValueError, match='holds="vectors"'):
        method(holds="counts").fit(negative)
    assert len(method(3, holds="vectors").fit(X).predict(negative)) == 3


class Fine(dc.RACHET):
    def __init__(self, factor=2):
        super().__init__(n_leaves=10 * factor, n_clusters=3 * factor)
        self.factor = factor


def test_a_subclass_clusters_and_saves(corpus, tmp_path):
    result = dc.cluster(corpus[0], method=Fine(3))
    assert len(result.clusters) == 9
    assert (type(result.estimator), result.estimator.factor) == (Fine, 3)
    result.save(tmp_path / "result")
    assert_array_equal(dc.load(tmp_path / "result").predict(corpus[0]), result.labels)
    bare = Fine().fit(X)
    bare.save(tmp_path / "bare")
    assert_array_equal(dc.load(tmp_path / "bare").predict(X), bare.labels_)
