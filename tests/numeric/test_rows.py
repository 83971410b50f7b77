import numpy as np
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from dskclust._numeric import rows
from dskclust._numeric.matrix import as_block

seeds = st.integers(0, 10_000)


def random_rows(seed, signed=True):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 30, size=2)
    dense = rng.integers(-3 * signed, 9, size=shape) * (rng.random(shape) < rng.random())
    return as_block(sp.csr_array(dense)), dense.astype(float), rng


@given(seeds)
def test_group_sums_equal_masked_sums(seed):
    block, dense, rng = random_rows(seed)
    labels = rng.integers(-1, 5, size=len(dense))
    expected = [dense[labels == group].sum(axis=0) for group in range(6)]
    assert_array_equal(rows.group_sums(block, labels, 6).toarray(), expected)


@given(seeds)
def test_each_entry_gets_the_value_of_its_column(seed):
    block, dense, rng = random_rows(seed)
    values = rng.random(dense.shape[1], np.float32)
    assert_array_equal(rows.per_entry(block, values), values[dense.nonzero()[1]])


@given(seeds)
def test_totals_and_unit_rows_equal_numpy(seed):
    block, dense, rng = random_rows(seed)
    assert_array_equal(rows.row_totals(block), dense.sum(axis=1))
    assert_array_equal(rows.column_totals(block, block.data), dense.sum(axis=0))
    assert_array_equal(rows.document_frequency(block), (dense != 0).sum(axis=0))
    weights = rng.random(dense.shape[1]) + 0.1
    norms = np.maximum(np.linalg.norm(dense * weights, axis=1, keepdims=True), 1e-30)
    assert_allclose(rows.unit_rows(block, weights).toarray(), dense * weights / norms, atol=1e-6)


@given(seeds, st.integers(1, 6))
def test_heaviest_keeps_the_largest_magnitudes(seed, n_terms):
    block, dense, _ = random_rows(seed)
    kept = rows.heaviest(block, n_terms).toarray()
    assert ((kept == dense) | (kept == 0)).all()
    assert (np.count_nonzero(kept, axis=1) <= n_terms).all()
    assert_array_equal(np.sort(abs(kept))[:, -n_terms:], np.sort(abs(dense))[:, -n_terms:])


@given(seeds)
def test_keys_are_equal_exactly_for_equal_rows(seed):
    block, dense, _ = random_rows(seed)
    keys = rows.content_keys(block, 1)
    assert_array_equal(keys[:, None] == keys, (dense[:, None] == dense).all(axis=2))
    assert (keys != rows.content_keys(block, 2)).all()


@given(seeds, st.sampled_from([16, 48]))
def test_add_product_equals_the_matrix_product(seed, width):
    _, dense, rng = random_rows(seed)
    square = dense[: min(dense.shape), : min(dense.shape)]
    x, out = rng.standard_normal((2, len(square), width), np.float32)
    expected = out + square @ x
    rows.add_product(as_block(sp.csr_array(square)), x, out)
    assert_allclose(out, expected, atol=1e-3)


def test_sums_of_many_groups_over_many_columns():
    labels = np.array([0, 19_999], np.int32)
    sums = rows.group_sums(sp.eye_array(2, 120_000, format="csr"), labels, labels.max() + 1)
    assert sums[19_999, 1] == sums[0, 0] == 1


@given(seeds)
def test_heaviest_keeps_the_first_of_the_largest_magnitudes(seed):
    block, dense, rng = random_rows(seed)
    counts, expected = rng.integers(1, 12, len(dense)), np.zeros_like(dense)
    for row, values in enumerate(dense):
        columns = np.argsort(-np.abs(values), stable=True)[: counts[row]]
        expected[row, columns] = values[columns]
    assert_array_equal(rows.heaviest(block, counts).toarray(), expected)
