from itertools import pairwise

import dask
import dask.array as da
import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse as sp

from dskclust._runtime import Stage, lazy
from dskclust._runtime.matrices import as_row_blocks
from dskclust._runtime.shuffle import Routed, deliver, shuffle


def route_by_value(block, offset):
    keys = block[:, 0].astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return Routed(block, keys, offset + np.arange(len(block)))


@pytest.mark.parametrize(("n_partitions", "chunk"), [(1, 50), (7, 300), (65, 17), (150, 40)])
def test_every_row_reaches_the_partition_of_its_key(n_partitions, chunk):
    X = np.arange(600.0).reshape(300, 2)
    blocks = as_row_blocks(da.from_array(X, chunks=(chunk, 2)))
    parts = [part.compute() for part in shuffle("shuffle", blocks, route_by_value, n_partitions)]

    assert len(parts) == n_partitions
    assert sorted(np.concatenate([part.tags for part in parts])) == list(range(300))
    for number, part in enumerate(parts):
        np.testing.assert_array_equal(part.rows, X[part.tags])
        assert part.keys.tolist() == sorted(part.keys.tolist())
        assert all((key >> 32) * n_partitions >> 32 == number for key in part.keys.tolist())


def addressed(start, stop, destinations):
    rows = np.arange(start, stop)
    table = sp.csr_array(rows[:, None] * [1.0, 2.0]), rows, pa.array(map(str, rows), "string"), None
    return destinations[rows], table


@pytest.mark.parametrize("work_dir", [None, "memory://far"])
@pytest.mark.parametrize(
    ("n_destinations", "in_order"), [(1, False), (9, True), (30, False), (30, True)]
)
def test_every_row_reaches_the_destination_it_is_given(
    n_destinations, in_order, work_dir, monkeypatch
):
    monkeypatch.setattr("dskclust._runtime.shuffle._MAX_FAN", 4)
    monkeypatch.setattr("dskclust._runtime.shuffle._ENOUGH_FILES", 2)
    destinations = np.random.default_rng(0).integers(-1, n_destinations, 90)
    destinations = np.sort(destinations) if in_order else destinations
    edges = [0, 0, *range(5, 91, 17)]
    sources = [lazy(addressed, start, stop, destinations) for start, stop in pairwise(edges)]
    with dask.config.set({"dskclust.work-dir": work_dir}):
        parts, lengths = deliver(
            Stage("deliver"), sources, n_destinations, share=0.5 if in_order else 1
        )
    assert len(parts) == n_destinations
    for number, (matrix, rows, names, nothing) in enumerate(Stage("read").map(tuple, parts)):
        assert rows.tolist() == np.flatnonzero(destinations == number).tolist()
        assert matrix.toarray()[:, 1].tolist() == (2 * rows).tolist()
        assert names.to_pylist() == list(map(str, rows))
        assert (nothing, lengths[number]) == (None, len(rows))
