import gc
import pickle
import weakref

import numpy as np
import pytest
import scipy.sparse as sp
from dask.delayed import delayed
from distributed import Client, get_task_stream
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from dskclust._runtime import Stage, lazy, packing
from dskclust._runtime.calls import tree_reduce
from tests.runtime.conftest import LOCAL


def nest(*parts):
    return parts


def scaled(value, slot, factor, shift=0):
    slot.save(value * factor + shift)
    return -value, value


@pytest.mark.parametrize("n_blocks", [1, 7, 23, 64, 141])
def test_the_tree_is_the_same_for_any_number_of_tasks(n_blocks, scheduler):
    expected = tree_reduce([delayed(str)(i) for i in range(n_blocks)], nest).compute()
    found = Stage("tree").map_reduce(lambda i: (i, str(i)), nest, range(n_blocks))
    assert found == (list(range(n_blocks)), expected)


@pytest.mark.parametrize("wrap", [lambda i: i, lambda i: lazy(abs, i), delayed(abs)])
def test_items_and_common_values_may_be_plain_or_lazy(wrap, scheduler):
    stage = Stage("work")
    slots = stage.slots(40)
    common = {"factor": stage.share(3), "shift": delayed(abs)(-1)}
    items = [wrap(i) for i in range(40)]
    notes, total = stage.map_reduce(scaled, lambda a, b: a + b, items, slots, **common)
    assert (notes, total) == ([-i for i in range(40)], 780)
    assert stage.map(int, [slot.lazy() for slot in slots]) == [3 * i + 1 for i in range(40)]
    assert stage.map(int, []) == []


LOADS = []


class Counted:
    def __reduce__(self):
        return loaded, ()


def loaded():
    LOADS.append(1)
    return Counted()


def test_a_cluster_gets_few_tasks_and_loads_shared_values_once():
    with Client(n_workers=2, threads_per_worker=1, **LOCAL), get_task_stream() as stream:
        stage = Stage("work")
        shared = stage.share(Counted())
        items = [lazy(nest, i, shared) for i in range(100)]
        assert stage.map(lambda item, other: item[0], items, other=Counted()) == list(range(100))
    assert len(stream.data) < 15
    assert len(LOADS) == 2


def test_a_worker_keeps_shared_values_for_one_stage_and_blocks_not_at_all():
    with Client(n_workers=1, threads_per_worker=1, **LOCAL):
        stage = Stage("work")
        (block,), shared = stage.put([np.zeros(3)]), stage.share(np.ones(3))
        stage.map(remember, [block, shared])
        gc.collect()
        assert (SEEN[0]() is None, SEEN[1]() is None) == (True, False)
        stage.map(abs, [-1])
        gc.collect()
        assert SEEN[1]() is None


SEEN = {}


def remember(value):
    SEEN[value[0]] = weakref.ref(value)


@given(st.data(), st.sampled_from(["u1", "i4", "i8", "u4", "u8", "f4", "f8"]), st.integers(0, 31))
def test_packed_arrays_come_back_bit_for_bit(data, kind, bits):
    array = np.random.default_rng(bits).integers(0, 2**bits, (300, 2)).astype(kind)
    if data.draw(st.booleans()):
        array[-1, -1] = data.draw(arrays.from_dtype(np.dtype(kind)))
    back = pickle.loads(packing.dumps(array))
    assert back.flags.writeable
    assert (back.dtype, back.shape, back.tobytes()) == (array.dtype, array.shape, array.tobytes())


@pytest.mark.parametrize(("n_terms", "bytes_each"), [(60_000, 3), (200_000, 4)])
def test_counts_are_staged_in_few_bytes(n_terms, bytes_each):
    counts = sp.random_array((100, n_terms), density=0.001, format="csr", dtype="f4", rng=0)
    counts.data = np.ceil(9 * counts.data)
    packed = packing.dumps(counts)
    assert len(packed) < bytes_each * counts.nnz + 1500
    assert (pickle.loads(packed) != counts).nnz == 0
