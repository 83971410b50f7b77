import dask.array as da
import numpy as np
import pytest

from dskclust._runtime.shuffle import Routed, shuffle
from dskclust.estimators._input import row_blocks


def route_by_value(block, offset):
    keys = block[:, 0].astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return Routed(block, keys, offset + np.arange(len(block)))


@pytest.mark.parametrize(("n_partitions", "chunk"), [(1, 50), (7, 300), (65, 17), (150, 40)])
def test_every_row_reaches_the_partition_of_its_key(n_partitions, chunk):
    X = np.arange(600.0).reshape(300, 2)
    blocks = row_blocks(da.from_array(X, chunks=(chunk, 2)))
    parts = [part.compute() for part in shuffle("shuffle", blocks, route_by_value, n_partitions)]

    assert len(parts) == n_partitions
    assert sorted(np.concatenate([part.tags for part in parts])) == list(range(300))
    for number, part in enumerate(parts):
        np.testing.assert_array_equal(part.rows, X[part.tags])
        assert part.keys.tolist() == sorted(part.keys.tolist())
        assert all((key >> 32) * n_partitions >> 32 == number for key in part.keys.tolist())
