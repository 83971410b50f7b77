import dask.array as da
import numpy as np
from dask.delayed import delayed

from dskclust._numeric.matrix import as_block
from dskclust._runtime import Stage, constant, lazy
from dskclust._runtime.calls import fused, tree_reduce
from dskclust._runtime.graph import flattened
from dskclust._runtime.matrices import as_row_blocks


def test_fused_calls_are_one_task_and_wait_for_those_that_cannot_be_fused():
    loads = [slot.save(-i).lazy() for i, slot in enumerate(Stage("input").slots(5))]
    parts = [lazy(round, lazy(abs, load), ndigits=delayed(len)("")) for load in loads]
    tasks = fused(parts, "work")
    assert len(flattened(parts).tasks) == 20
    assert len(flattened(tasks).tasks) == 10
    assert Stage("work").compute(*tasks) == (0, 1, 2, 3, 4)


def test_compute_makes_a_value_with_two_uses_once():
    numbers = iter(range(9))
    first = lazy(next, numbers)
    assert Stage("work").compute(lazy(str, first), lazy(float, first)) == ("0", 0.0)


def test_a_stage_takes_any_nesting_of_delayed_values(scheduler):
    array = da.arange(24.0, chunks=6).reshape(6, 4).rechunk((3, 2)) + 1
    blocks = as_row_blocks(array).parts
    kept = as_row_blocks(array.persist()).parts
    shared = constant({"x": "add"})
    tasks = (
        [blocks[0], blocks[0].T, (kept[1], 7)],
        {"sum": tree_reduce(blocks, np.add).sum()},
        delayed(as_block)(blocks[1].persist()),
        [shared, shared["x"], delayed(sum)([delayed(len)(block) for block in blocks])],
        [],
    )
    top, bottom = np.split(np.arange(1.0, 25).reshape(6, 4), 2)
    expected = (
        [top, top.T, (bottom, 7)],
        {"sum": 300},
        bottom,
        [{"x": "add"}, "add", 6],
        [],
    )
    np.testing.assert_equal(Stage("mixed").compute(*tasks), expected)
    assert Stage("nothing").compute([]) == ([],)
