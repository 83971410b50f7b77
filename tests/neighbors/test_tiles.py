import dask
import dask.array as da
import numpy as np
import pytest
import scipy.sparse as sp
from distributed import Client
from numpy.testing import assert_allclose, assert_array_equal

from dskclust import nearest_neighbors
from dskclust._numeric.matrix import as_block
from dskclust.neighbors import tiles
from dskclust.neighbors._search import block_neighbors
from tests.oracles import neighbors_by_sorting

SPARSE = sp.random_array((150, 40), density=0.15, format="csr", rng=0)


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    for name in ("_SMALLEST_TILE", "_LARGEST_TILE", "_TREE_TILE"):
        monkeypatch.setattr(tiles, name, 28)


def chunked(X):
    return da.from_array(X, chunks=((1, 0, 70, 79), -1), asarray=False)


@pytest.mark.parametrize("form", [lambda X: X, chunked])
@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize(
    "X", [SPARSE, *(np.random.default_rng(0).normal(size=(150, d)) for d in (3, 20))]
)
def test_tiles_merge_into_the_brute_force_result(X, metric, form):
    indices, values = nearest_neighbors(form(X), 33, metric=metric)
    assert_array_equal(indices, neighbors_by_sorting(X, 33, metric))
    assert_allclose(values, block_neighbors(as_block(X), 33, metric=metric)[1], atol=1e-6)
    assert (indices.dtype, values.dtype) == (np.int32, np.float32)


def test_ties_across_tiles_go_to_the_lower_index():
    X = np.random.default_rng(0).integers(0, 3, (150, 2))
    indices, _ = nearest_neighbors(X, 20, metric="euclidean")
    assert_array_equal(indices, neighbors_by_sorting(X, 20, "euclidean"))


def test_pruning_depends_on_neither_chunks_nor_scheduler():
    expected = block_neighbors(as_block(SPARSE), 5, max_terms=3)
    assert (expected[0] != nearest_neighbors(SPARSE, 5)[0]).any()
    with dask.config.set(scheduler="sync"):
        assert_array_equal(nearest_neighbors(SPARSE, 5, max_terms=3), expected)
    with Client(
        processes=False, protocol="tcp://", host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ):
        assert_array_equal(nearest_neighbors(chunked(SPARSE), 5, max_terms=3), expected)


@pytest.mark.parametrize(
    "options",
    [
        {"n_neighbors": 0},
        {"metric": "l1"},
        {"max_terms": 0},
        {"max_terms": 5, "metric": "euclidean"},
    ],
)
def test_bad_parameters_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        nearest_neighbors(SPARSE, **options)
