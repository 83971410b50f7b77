"""A matrix as lazy blocks of whole rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np
from dask.delayed import Delayed
from dask.sizeof import sizeof

from dskclust._runtime.calls import lazy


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
