from collections import Counter

import dask
import dask.array as da
import numpy as np
from dask.delayed import delayed
from dask.utils import key_split

from dskclust._numeric.matrix import as_block
from dskclust._runtime import Stage, lazy
from dskclust._runtime.blocks import constant, from_dask_array, to_dask_array
from dskclust._runtime.graph import flattened
from dskclust._runtime.reduce import tree_reduce


def staged_blocks(count):
    stage = Stage("input")
    parts = [stage.slot(i).save(np.full((2, 3), float(i))).lazy() for i in range(count)]
    return from_dask_array(to_dask_array(parts, [2] * count, np.empty((0, 0)), 3, "matrix"))


def test_reading_hides_in_the_task_that_does_the_work():
    sums = staged_blocks(5).map(np.sum)
    graph = flattened(sums).tasks
    assert Counter(map(key_split, graph)) == {"sum": 5}
    assert dask.get(graph, [part.key for part in sums]) == (0, 6, 12, 18, 24)


def test_a_value_with_two_uses_is_made_once():
    parts = staged_blocks(4).map(as_block)
    wanted = [*(lazy(len, part) for part in parts), tree_reduce(parts, np.add), parts[0]]
    graph = flattened(wanted).tasks
    assert Counter(map(key_split, graph)) == {"as_block": 4, "len": 4, "add": 3}
    *lengths, total, first = dask.get(graph, [part.key for part in wanted])
    assert (lengths, total[0, 0], first[0, 0]) == ([2] * 4, 6, 0)


def test_a_stage_takes_any_nesting_of_collections(scheduler):
    array = da.arange(24.0, chunks=6).reshape(6, 4).rechunk((3, 2)) + 1
    blocks = from_dask_array(array).parts
    kept = from_dask_array(array.persist()).parts
    shared = constant({"x": "add"})
    tasks = (
        [blocks[0], blocks[0].T, (kept[1], 7)],
        {"sum": tree_reduce(blocks, np.add).sum(), "array": array.sum(axis=0)},
        delayed(as_block)(blocks[1].persist()),
        [shared, shared["x"], delayed(sum)([delayed(len)(block) for block in blocks])],
        [],
    )
    top, bottom = np.split(whole := np.arange(1.0, 25).reshape(6, 4), 2)
    expected = (
        [top, top.T, (bottom, 7)],
        {"sum": 300, "array": whole.sum(axis=0)},
        bottom,
        [{"x": "add"}, "add", 6],
        [],
    )
    np.testing.assert_equal(Stage("mixed").compute(*tasks), expected)
    assert Stage("nothing").compute([]) == ([],)
