"""`DSNN` learns from `y` only when it is told to."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

import dskclust as dc
from tests.topics import topic_counts

X, TOPICS = topic_counts(400, 5)
Y = np.where((np.arange(400) < 60) & (TOPICS < 3), TOPICS, -1)


@pytest.fixture(scope="module")
def taught():
    return dc.DSNN(use_y=True).fit(X, Y)


def test_y_is_ignored_unless_it_is_asked_for():
    assert_array_equal(dc.DSNN().fit_predict(X, TOPICS[::-1]), dc.DSNN().fit_predict(X))


def test_classes_keep_their_numbers_and_the_rest_is_found(taught):
    listed = TOPICS < 3
    assert np.mean(taught.labels_[listed] == TOPICS[listed]) > 0.95
    assert np.mean(taught.labels_[~listed] >= 3) > 0.95
    assert adjusted_rand_score(TOPICS, taught.labels_) > 0.9


def test_only_classes_makes_no_other_cluster():
    pipeline = make_pipeline(dc.DSNN(use_y=True, only_classes=True))
    assert set(pipeline.fit_predict(X, Y)) == {0, 1, 2}


def test_a_row_keeps_even_an_unlikely_class_also_after_saving(tmp_path):
    y = Y.copy()
    y[np.flatnonzero(TOPICS == 0)[-1]] = 1
    model = dc.DSNN(use_y=True).fit(X, y)
    model.save(tmp_path / "model")
    loaded = dc.load(tmp_path / "model")
    assert_array_equal(model.labels_[y >= 0], y[y >= 0])
    assert_array_equal(loaded.predict(X), model.labels_)
    assert loaded.get_params() == model.get_params()


@pytest.mark.parametrize(
    "y",
    [Y.tolist(), pd.Series(Y, dtype="Int64"), Y.astype(float), da.from_array(Y, chunks=70)],
    ids=["list", "series", "floats", "dask"],
)
def test_y_may_come_in_any_form(taught, y):
    rows = da.from_array(sp.csr_matrix(X), chunks=(150, -1), asarray=False)
    assert_array_equal(dc.DSNN(use_y=True).fit_predict(rows, y), taught.labels_)


def test_equal_rows_of_two_classes_get_a_warning():
    row = np.flatnonzero(Y == 0)[0]
    with pytest.warns(UserWarning, match="1 of the rows did not keep their class"):
        dc.DSNN(use_y=True).fit(sp.vstack([X, X[[row]]]), np.append(Y, 1))


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (None, "requires y to be passed"),
        (Y[1:], "each of the 400 rows"),
        (Y.astype(str), "pandas.factorize"),
        (np.where(Y < 0, np.nan, Y), "y holds nan"),
        (pd.Series([None, *Y[1:]], dtype="Int64"), "-1 for a row with no class"),
        (da.from_array(Y - 1), "y holds -2"),
        (np.where(Y == 2, 10**6, Y), "Number the classes from 0"),
        (np.full(400, -1), "at least one class"),
    ],
)
def test_a_y_that_cannot_be_used(y, message):
    with pytest.raises(ValueError, match=message):
        dc.DSNN(use_y=True, only_classes=True).fit(X, y)


@pytest.mark.parametrize("options", [{"variant": "classic"}, {"metric": "euclidean"}])
def test_other_variants_refuse_y(options):
    with pytest.raises(ValueError, match="default"):
        dc.DSNN(use_y=True, **options).fit(X, Y)
