"""From rows to points: near-copies, and counts that were made into tf-idf."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import TfidfTransformer

from dskclust._methods.topics import copies
from dskclust._methods.topics.space.counts import log_counts
from dskclust._numeric.matrix import as_block
from tests.topics import topic_counts


@given(st.integers(0, 10_000), st.sampled_from([0.5, 0.6]))
def test_alike_rows_are_those_with_a_high_jaccard_index(seed, least):
    rng = np.random.default_rng(seed)
    held = (rng.random(60) < 0.5) ^ (rng.random((12, 60)) < rng.random((12, 1)) / 4)
    everywhere, (left, right) = rng.random(60) < 0.1, np.triu_indices(12, 1)
    sets = [set(np.flatnonzero(row & ~everywhere)) for row in held]
    expected = [
        len(sets[a] & sets[b]) >= max(8, least * len(sets[a] | sets[b]) - 1e-9)
        for a, b in zip(left, right, strict=True)
    ]
    rows = as_block(sp.csr_array(held))
    assert copies._alike(rows, everywhere, left, right, least).tolist() == expected


@pytest.mark.parametrize("options", [{}, {"use_idf": False}, {"sublinear_tf": True}])
def test_tf_idf_gives_the_logarithms_of_its_counts(options):
    counts = as_block(topic_counts(200, 3)[0])
    weights = as_block(TfidfTransformer(**options).fit_transform(counts))
    found = log_counts(weights, TfidfTransformer().fit(counts).idf_)
    assert_allclose(found.data, 1 + np.log(counts.data), rtol=1e-4)
