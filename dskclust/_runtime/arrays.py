"""The Dask array that transformers hand to users. Importing this imports `dask.array`."""

import pickle
from collections.abc import Sequence
from typing import Any

import dask.array as da
from dask.delayed import Delayed
from dask.task_spec import Alias

from dskclust._runtime import packing
from dskclust._runtime.calls import new_key
from dskclust._runtime.graph import merged
from dskclust._runtime.stage import Stage


class StagedArray(da.Array):
    """An array whose blocks come from staged files, which go when this process ends.

    So a pickle of it, as in the cache of a scikit-learn `Pipeline`, holds the blocks themselves.
    """

    _parts: tuple[str, Sequence[Delayed]]

    @classmethod
    def of(
        cls, parts: Sequence[Delayed], lengths: Sequence[int], meta: Any, n_columns: int, name: str
    ) -> "StagedArray":
        name, graph = new_key(name), merged(parts)
        for i, part in enumerate(parts):
            graph.tasks[name, i, 0] = Alias((name, i, 0), part.key)
        array = cls(graph.as_layer(name), name, (tuple(lengths), (n_columns,)), meta=meta)
        array._parts = name, parts
        return array

    def row_parts(self) -> Sequence[Delayed]:
        """A lazy block for each chunk of rows. Assigning to an array changes its name."""
        name, parts = self._parts
        return parts if name == self.name else list(self.rechunk({1: -1}).to_delayed().ravel())

    def __reduce__(self) -> tuple[Any, ...]:
        blocks = Stage("pickle", repeated=True).map(packing.dumps, self.row_parts())
        return _staged_again, (blocks, self.chunks[0], self._meta, self.shape[1])


def _staged_again(
    blocks: list[bytes], lengths: Sequence[int], meta: Any, n_columns: int
) -> StagedArray:
    slots = Stage("unpickle").slots(len(blocks))
    parts = [slot.save(pickle.loads(data)).lazy() for slot, data in zip(slots, blocks, strict=True)]
    return StagedArray.of(parts, lengths, meta, n_columns, "staged")
