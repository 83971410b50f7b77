import dask.array as da
import numpy as np
import pytest
import scipy.sparse as sp
import sparse
from numpy.testing import assert_allclose
from sklearn.feature_extraction import text as reference
from sklearn.utils.estimator_checks import parametrize_with_checks

from dskclust import TfidfTransformer

COUNTS = np.random.default_rng(0).poisson(0.6, (30, 12))
COUNTS[[0, 7, 29]] = 0


@pytest.mark.parametrize(
    "settings",
    [{}, {"norm": "l1", "smooth_idf": False}, {"norm": None, "sublinear_tf": True}],
)
@pytest.mark.parametrize(
    "convert",
    [
        np.asarray,
        sp.coo_matrix,
        sparse.COO.from_numpy,
        lambda X: da.from_array(X, chunks=(7, 5)),
        lambda X: da.from_array(X, chunks=(7, -1)).map_blocks(sp.csr_array),
    ],
)
def test_equals_scikit_learn(settings, convert):
    expected = reference.TfidfTransformer(**settings).fit_transform(COUNTS).toarray()
    X = TfidfTransformer(**settings).fit_transform(convert(COUNTS))
    assert_allclose(X.compute().toarray(), expected, rtol=1e-6)


def test_the_papers_weighting():
    counts = np.array([[4, 2, 0], [1, 0, 3], [2, 1, 0]])
    expected = counts / counts.max(axis=1, keepdims=True) * np.log(3 / np.array([3, 2, 1]))
    X = TfidfTransformer(weighting="max_tf", norm=None).fit_transform(counts).compute()
    assert_allclose(X.toarray(), expected, rtol=1e-6)
    assert X.nnz == 3


@pytest.mark.parametrize(("block_format", "kind"), [("gcxs", sparse.GCXS), ("coo", sparse.COO)])
def test_hands_out_blocks_of_the_sparse_package(block_format, kind):
    X = TfidfTransformer(block_format=block_format).fit_transform(COUNTS)
    block = X.blocks[0].compute()
    assert isinstance(block, kind)
    expected = TfidfTransformer().fit_transform(COUNTS).compute().toarray()
    assert_allclose(block.to_scipy_sparse().toarray(), expected)


def test_negative_values_are_refused():
    with pytest.raises(ValueError, match="must hold counts"):
        TfidfTransformer().fit(-COUNTS)


@parametrize_with_checks([TfidfTransformer(lazy=False)])
def test_estimator_checks(estimator, check):
    check(estimator)
