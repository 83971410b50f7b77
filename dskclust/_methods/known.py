"""What a user knows before a fit: groups that must become clusters, and evidence of each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from dask.delayed import Delayed
from numpy.typing import NDArray

from dskclust._numeric.matrix import Block, Ints


@dataclass(frozen=True)
class Earlier:
    """An earlier model: its lazy `Assignment` of each block, and each leaf's group and old size.

    A group that is not `required` is left out if it stays empty.
    """

    assigned: Sequence[Delayed]
    groups: Ints
    sizes: Ints
    required: NDArray[np.bool_]


@dataclass(frozen=True)
class Known:
    """Group i becomes cluster i, even if it stays empty. Clusters that are found follow by size.

    `labels` are lazy arrays, one for each block of rows, with each row's group or -1. `names` and
    `descriptions` have a row for each group, made as a document's row is, and empty where there is
    nothing to go by. `themes` number the groups' themes from 0, with -1 for one that is left open.
    With `only`, no other cluster is made, and every row goes to a group.

    Where the groups are an earlier model's clusters, `earlier` tells the rest.
    """

    n_groups: int
    labels: Sequence[Delayed] | None = None
    names: Block | None = None
    descriptions: Block | None = None
    themes: Ints | None = None
    only: bool = False
    earlier: Earlier | None = None
