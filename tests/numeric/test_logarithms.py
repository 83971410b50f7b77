import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from dskclust._numeric.logarithms import log_one_plus, one_plus_log

VALUES = np.append(0, np.exp(np.random.default_rng(0).uniform(-10, 80, 5_000))).astype(np.float32)


def test_logarithms_equal_numpys_in_double_precision():
    exact = VALUES.astype(np.float64)
    assert_allclose(log_one_plus(VALUES), np.log1p(exact), rtol=3e-7, atol=2e-7)
    assert_allclose(one_plus_log(VALUES), 1 + np.log(exact.clip(min=1)), rtol=3e-7)


def test_a_logarithm_is_the_same_alone_and_in_a_batch():
    alone = [one_plus_log(VALUES[i : i + 1])[0] for i in range(200)]
    assert_array_equal(alone, one_plus_log(VALUES)[:200])
