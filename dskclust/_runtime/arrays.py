"""The Dask array that transformers hand to users. Importing this imports `dask.array`."""

import pickle
from collections.abc import Sequence
from typing import Any

import dask.array as da
from dask.delayed import Delayed
from dask.task_spec import Alias

from dskclust._runtime import packing
from dskclust._runtime.calls import fused, new_key
from dskclust._runtime.graph import merged
from dskclust._runtime.stage import Stage


class StagedArray(da.Array):
    """An array whose blocks come from staged files, which go when this process ends.

    So a pickle of it, as in the cache of a scikit-learn `Pipeline`, holds the blocks themselves.
    """

    def __reduce__(self) -> tuple[Any, ...]:
        parts = list(self.rechunk({1: -1}).to_delayed().ravel())
        blocks = Stage("pickle", repeated=True).map(packing.dumps, parts)
        return _staged_again, (blocks, self.chunks[0], self._meta, self.shape[1])


def to_dask_array(
    parts: Sequence[Delayed], lengths: Sequence[int], meta: Any, n_columns: int
) -> StagedArray:
    """Join lazy row blocks, each of the type and dtype of `meta`, into a Dask array."""
    name, tasks = new_key("matrix"), fused(parts, "rows")
    graph = merged(tasks)
    for i, task in enumerate(tasks):
        graph.tasks[name, i, 0] = Alias((name, i, 0), task.key)
    return StagedArray(graph.as_layer(name), name, (tuple(lengths), (n_columns,)), meta=meta)


def _staged_again(
    blocks: list[bytes], lengths: Sequence[int], meta: Any, n_columns: int
) -> StagedArray:
    slots = Stage("unpickle").slots(len(blocks))
    parts = [slot.save(pickle.loads(data)).lazy() for slot, data in zip(slots, blocks, strict=True)]
    return to_dask_array(parts, lengths, meta, n_columns)
