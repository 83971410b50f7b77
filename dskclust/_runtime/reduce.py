"""Reduction trees."""

from collections.abc import Callable, Sequence
from typing import Any

from dask.delayed import Delayed

from dskclust._runtime.calls import Lazy


def tree_reduce(
    parts: Sequence[Delayed], combine: Callable[..., Any], *, split_every: int = 2, **options: Any
) -> Delayed:
    """Call ``combine(*adjacent_parts, **options)``, level by level, until one part is left.

    The tree's shape never depends on which task ends first, so `combine` need not be
    associative. A part with no sibling moves up a level unchanged.
    """
    level = list(parts)
    while len(level) > 1:
        groups = [tuple(level[i : i + split_every]) for i in range(0, len(level), split_every)]
        level = [
            Lazy(combine, group, options, inline=False) if len(group) > 1 else group[0]
            for group in groups
        ]
    return level[0]
