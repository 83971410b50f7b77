from itertools import pairwise

import dask
import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse as sp

from dskclust._runtime import Stage, lazy
from dskclust._runtime.shuffle import deliver, spread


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
    monkeypatch.setattr("dskclust._runtime.shuffle._MOST_IN_ONE_ROUND", 4)
    destinations = np.random.default_rng(0).integers(-1, n_destinations, 90)
    destinations = np.sort(destinations) if in_order else destinations
    edges = [0, 0, *range(5, 91, 17)]
    sources = [lazy(addressed, start, stop, destinations) for start, stop in pairwise(edges)]
    with dask.config.set({"dskclust.work-dir": work_dir}):
        parts, lengths = deliver(Stage("deliver"), sources, n_destinations)
    assert len(parts) == n_destinations
    for number, (matrix, rows, names, nothing) in enumerate(Stage("read").map(tuple, parts)):
        assert rows.tolist() == np.flatnonzero(destinations == number).tolist()
        assert matrix.toarray()[:, 1].tolist() == (2 * rows).tolist()
        assert names.to_pylist() == list(map(str, rows))
        assert (nothing, lengths[number]) == (None, len(rows))


@pytest.mark.parametrize("n_destinations", [1, 7, 65, 150])
def test_the_range_of_keys_is_split_evenly(n_destinations):
    keys = np.arange(0, 600, 2, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    expected = [(key >> 32) * n_destinations >> 32 for key in keys.tolist()]
    assert spread(keys, n_destinations).tolist() == expected
