"""The paths that only a large collection takes."""

import tracemalloc

import dask
import dask.array as da
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score

import dskclust as dc
from dskclust._methods.topics import refine
from tests.topics import topic_counts

ROWS = 4_000


def lazy_counts(n_blocks):
    """Each block is made when it is read, so the test holds no more than the fit does."""
    meta = sp.csr_array((0, 0))
    shape = ROWS, topic_counts(1, 4)[0].shape[1]
    blocks = [dask.delayed(topic_counts)(ROWS, 4, seed=seed)[0] for seed in range(n_blocks)]
    return da.concatenate([da.from_delayed(block, shape, meta=meta) for block in blocks])


@pytest.mark.parametrize("method", [dc.DSNN, dc.RACHET])
def test_passes_over_a_part_of_the_partitions_keep_every_promise(method, monkeypatch):
    counts, topics = topic_counts(4_000, 4, length=20)
    read, whole_pass = [], refine._pass

    def recorded(parts, profiles, labels):
        read.append(len(labels))
        return whole_pass(parts, profiles, labels)

    monkeypatch.setattr(refine, "_pass", recorded)
    monkeypatch.setattr(refine, "_LEAST_DRAW", 1_000)
    monkeypatch.setattr(refine, "_DRAW_PER_CLUSTER", 1)
    model = method(4, n_partitions=16).fit(counts)
    assert read[0] < read[-1] == 16
    assert adjusted_rand_score(topics, model.labels_) > 0.97
    assert_array_equal(model.predict(counts), model.labels_)
    assert_array_equal(method(4, n_partitions=16).fit_predict(counts[::-1])[::-1], model.labels_)


def test_peak_memory_does_not_grow_with_the_rows():
    def peak(n_blocks):
        counts = lazy_counts(n_blocks)
        tracemalloc.start()
        try:
            dc.DSNN(4).fit_assign(counts)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    with dask.config.set(scheduler="sync"):
        # Loading the kernels must not count as the smaller fit's memory.
        dc.DSNN(4, n_partitions=2).fit(topic_counts(500, 4)[0])
        small, large = peak(8), peak(28)
    added = 20 * topic_counts(ROWS, 4)[0].nnz * 2 * np.float32().nbytes
    assert large - small < added / 4
