"""A matrix as lazy blocks of whole rows, and its conversions to and from Dask arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np
from dask.delayed import Delayed, delayed
from dask.sizeof import sizeof
from dask.task_spec import TaskRef

from dskclust._numeric.matrix import Block, as_block
from dskclust._runtime.calls import lazy, new_key, reader


@dataclass(frozen=True)
class RowBlocks:
    """Lazy canonical blocks (see `as_block`) with known lengths.

    If `dimension` is not 0, that many columns of an embedding come first, and term counts follow.
    Rows that were counted from text may have a lazy `coverage`: for each row of a block, the share
    of its text that the columns count.
    """

    parts: Sequence[Delayed]
    lengths: Sequence[int]
    n_features: int
    is_sparse: bool
    dimension: int = 0
    coverage: Sequence[Delayed] | None = None

    @property
    def n_rows(self) -> int:
        return sum(self.lengths)

    @property
    def offsets(self) -> list[int]:
        """The number of each block's first row."""
        return np.cumsum([0, *self.lengths])[:-1].tolist()

    def map(self, function: Callable[..., Any], *args: Any) -> list[Delayed]:
        """A lazy ``function(block, *args)`` for each block."""
        return [lazy(function, part, *args) for part in self.parts]


def from_dask_array(array: Any) -> RowBlocks:
    """View a 2-D Dask array with known chunk sizes as row blocks."""
    from dskclust._runtime.arrays import StagedArray

    if array.numblocks[1] > 1:
        array = array.rechunk({1: -1})
    if isinstance(array, StagedArray):
        parts = array.row_parts()
    else:
        parts = array.to_delayed(optimize_graph=not _is_placed(array)).ravel()
    is_sparse = not isinstance(array._meta, np.ndarray)
    loaded = [lazy(load_rows, part) for part in parts]
    return RowBlocks(loaded, array.chunks[0], array.shape[1], is_sparse)


def _is_placed(array: Any) -> bool:
    """Whether the graph has annotations or futures, both of which fusing its tasks would drop."""
    return any(
        layer.annotations
        or (layer.is_materialized() and any(isinstance(task, TaskRef) for task in layer.values()))
        for layer in array.__dask_graph__().layers.values()
    )


@reader
def load_rows(block: Any) -> Block:
    return as_block(block)


def to_dask_array(
    parts: Sequence[Delayed], lengths: Sequence[int], meta: Any, n_columns: int, name: str
) -> Any:
    """Join lazy row blocks, each of the type and dtype of `meta`, into a Dask array."""
    from dskclust._runtime.arrays import StagedArray

    return StagedArray.of(parts, lengths, meta, n_columns, name)


def constant(value: Any, name: str = "constant") -> Delayed:
    """Put `value` in a graph once, without hashing or searching it."""
    return delayed(value, name=new_key(name), traverse=False)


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
