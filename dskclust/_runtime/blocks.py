"""A matrix as lazy blocks of whole rows, and its conversions to and from Dask arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any
from uuid import uuid4

import numpy as np
from dask.delayed import Delayed, delayed
from dask.sizeof import sizeof
from dask.task_spec import Alias

from dskclust._numeric.matrix import Block, as_block
from dskclust._runtime.graph import merged, reader


@dataclass(frozen=True)
class RowBlocks:
    """Lazy canonical blocks (see `as_block`) with known lengths."""

    parts: Sequence[Delayed]
    lengths: Sequence[int]
    n_features: int
    is_sparse: bool

    @property
    def n_rows(self) -> int:
        return sum(self.lengths)

    @property
    def offsets(self) -> list[int]:
        """The number of each block's first row."""
        return np.cumsum([0, *self.lengths])[:-1].tolist()

    def map(self, function: Callable[..., Any], *args: Any) -> list[Delayed]:
        """One task for each block, named after `function`."""
        task = delayed(function)
        return [task(part, *args) for part in self.parts]


def from_dask_array(array: Any) -> RowBlocks:
    """View a 2-D Dask array with known chunk sizes as row blocks."""
    if array.numblocks[1] > 1:
        array = array.rechunk({1: -1})
    # One layer, as from `to_dask_array`, has nothing to gain, and fusing would hide its names.
    optimize = len(array.__dask_graph__().layers) > 1
    task = delayed(load_rows)
    parts = [task(part) for part in array.to_delayed(optimize_graph=optimize).ravel()]
    return RowBlocks(
        parts, array.chunks[0], array.shape[1], not isinstance(array._meta, np.ndarray)
    )


@reader
def load_rows(block: Any) -> Block:
    return as_block(block)


def to_dask_array(
    parts: Sequence[Delayed], lengths: Sequence[int], meta: Any, n_columns: int, name: str
) -> Any:
    """Join lazy row blocks, each of the type and dtype of `meta`, into a Dask array."""
    import dask.array as da
    from dask.highlevelgraph import HighLevelGraph

    name = f"{name}-{uuid4().hex}"
    blocks = {(name, i, 0): Alias((name, i, 0), part.key) for i, part in enumerate(parts)}
    graph = HighLevelGraph.from_collections(name, merged(parts) | blocks)
    return da.Array(graph, name, (tuple(lengths), (n_columns,)), meta=meta)


def constant(value: Any, name: str = "constant") -> Delayed:
    """Put `value` in a graph once, without hashing or searching it."""
    return delayed(value, name=f"{name}-{uuid4().hex}", traverse=False)


def register_sizes(*types: type) -> None:
    """Tell Dask the true size of dataclasses of arrays, which it would count as 56 bytes."""
    for kind in types:
        assert is_dataclass(kind)
        sizeof.register(kind, _size_of_fields)


def _size_of_fields(value: Any) -> int:
    return sum(sizeof(getattr(value, field.name)) for field in fields(value))


@sizeof.register_lazy("sparse")
def _register_gcxs() -> None:
    import sparse

    sizeof.register(sparse.GCXS, lambda block: block.nbytes)
