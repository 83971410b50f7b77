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
from dskclust._methods.topics import partitions
from dskclust._methods.topics.subtopics import routing
from tests.topics import topic_counts

ROWS = 4_000


def lazy_counts(n_blocks):
    """Each block is made when it is read, so the test holds no more than the fit does."""
    meta = sp.csr_array((0, 0))
    shape = ROWS, topic_counts(1, 4)[0].shape[1]
    blocks = [dask.delayed(topic_counts)(ROWS, 4, seed=seed)[0] for seed in range(n_blocks)]
    return da.concatenate([da.from_delayed(block, shape, meta=meta) for block in blocks])


@pytest.mark.parametrize("method", [dc.DSNN, dc.RACHET])
def test_learning_from_a_share_of_the_rows_keeps_every_promise(method, monkeypatch):
    monkeypatch.setattr(partitions, "_LEARNED_ROWS", 1_500)
    counts, topics = topic_counts(4_000, 4, length=20)
    model = method(4, n_partitions=3).fit(counts)
    assert 1_300 < model.model_.sums.sizes.sum() < 1_700
    assert adjusted_rand_score(topics, model.labels_) > 0.97
    assert_array_equal(model.predict(counts), model.labels_)
    assert_array_equal(method(4, n_partitions=3).fit_predict(counts[::-1])[::-1], model.labels_)


def test_copies_do_not_use_up_the_share_that_is_learned_from(monkeypatch):
    monkeypatch.setattr(partitions, "_LEARNED_ROWS", 500)
    counts, topics = topic_counts(200, 10)
    labels = dc.DSNN().fit_predict(counts[np.arange(20_000) % 200])
    assert adjusted_rand_score(topics, labels[:200]) > 0.97


def test_regions_that_are_too_large_are_divided_again(monkeypatch):
    sizes, find = [], routing.deliver

    def recorded(stage, sources, count):
        sizes.append((delivered := find(stage, sources, count)).lengths)
        return delivered

    monkeypatch.setattr(routing, "deliver", recorded)
    monkeypatch.setattr(routing, "_MOST_PARTS", 3)
    counts, topics = topic_counts(6_000, 30)
    model = dc.DSNN(n_partitions=30).fit(counts)
    assert len(sizes) > 1
    assert max(sizes[-1]) < 4 * 200
    assert adjusted_rand_score(topics, model.labels_) > 0.97


def test_peak_memory_does_not_grow_with_the_rows(monkeypatch):
    monkeypatch.setattr(partitions, "_ONE_GRAPH_ROWS", 10_000)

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
