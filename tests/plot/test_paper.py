import dask.array as da
import numpy as np
import pytest
import scipy.sparse as sp
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn.datasets import make_blobs

from dskclust import SNN
from dskclust.plot._paper import k_similarity, similarity_matrix


def test_the_marked_knee_is_the_estimators_choice():
    X, _ = make_blobs(400, random_state=0)
    ax = Figure().subplots()
    assert k_similarity(X, metric="euclidean", ax=ax) is ax
    model = SNN(metric="euclidean").fit(X)
    (knee,) = [line for line in ax.lines if line.get_marker() == "o"]
    assert knee.get_xydata().tolist() == [[len(model.core_sample_indices_), model.min_shared_]]


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array, lambda X: da.from_array(X, 3)])
def test_the_matrix_is_sorted_by_label(form):
    X = np.tile([[0, 2.0], [3.0, 0]], (10, 1))
    labels = ["b", r"$\not math$"] * 10
    ax = similarity_matrix(form(X), labels, max_rows=4, ax=Figure().subplots())
    ax.figure.draw_without_rendering()
    assert_allclose(ax.images[0].get_array(), np.kron(np.eye(2), np.ones((2, 2))))
    assert [tick.get_text() for tick in ax.get_yticklabels()] == labels[1::-1]


def test_labels_must_match_the_rows():
    with pytest.raises(ValueError, match="labels has shape"):
        similarity_matrix(np.eye(3), [0, 1])
