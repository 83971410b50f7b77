"""Topics as sets of leaves: finding the same one under other ids, and splitting one."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

from dskclust._numeric import tree
from dskclust._numeric.levels import LEVELS, Levels
from dskclust._numeric.matrix import NOISE, Ints

T = TypeVar("T")
ByTopic = Mapping[str, Mapping[int, T]]
"""Values by level and id."""


def leaves_by_id(levels: Levels, level: str) -> dict[int, tuple[int, ...]]:
    """The leaves of each topic, in order of id."""
    groups = levels.groups(level)
    order = np.argsort(groups, stable=True)
    ids, starts = np.unique(groups[order], return_index=True)
    leaves = (tuple(own.tolist()) for own in np.split(order, starts)[1:])
    return dict(zip(ids.tolist(), leaves, strict=True))


def carried(values: ByTopic[T], old: Levels, new: Levels) -> dict[str, dict[int, T]]:
    """Give each old topic's value to the new one with the same leaves, at its level if possible."""
    result: dict[str, dict[int, T]] = {level: {} for level in LEVELS}
    ids = {at: {leaves: i for i, leaves in leaves_by_id(new, at).items()} for at in LEVELS}
    elsewhere = []
    for level in LEVELS:
        leaves = leaves_by_id(old, level)
        for number, value in values.get(level, {}).items():
            if leaves[number] in ids[level]:
                result[level][ids[level][leaves[number]]] = value
            else:
                elsewhere.append((leaves[number], value))
    for own, value in elsewhere:
        if at := next((at for at in LEVELS if own in ids[at]), None):
            result[at].setdefault(ids[at][own], value)
    return result


def inherited(values: ByTopic[T], old: Levels, new: Levels) -> dict[str, dict[int, T]]:
    """Give every new topic the value of an old one with the same leaves, a cluster's first."""
    by_leaves = {
        leaves: values[level][number]
        for level in ("subtopic", "theme", "cluster")
        for number, leaves in leaves_by_id(old, level).items()
    }
    result: dict[str, dict[int, T]] = {}
    for level in LEVELS:
        before = {leaves: values[level][i] for i, leaves in leaves_by_id(old, level).items()}
        known, now = by_leaves | before, leaves_by_id(new, level)
        result[level] = {i: known[leaves] for i, leaves in now.items() if leaves in known}
    return result


def top_parts(linkage: Any, inside: Any, units: Ints, n_parts: int) -> Ints:
    """Number the leaves of the subtree `inside` by undoing its top merges, but none in a unit."""
    unit, within, joins = units.tolist(), inside.tolist(), []
    for left, right in tree.children(linkage).tolist():
        unit.append(unit[left] if unit[left] == unit[right] else NOISE)
        within.append(within[left] and within[right])
        if within[-1] and unit[-1] == NOISE:
            joins.append(right)
    (starts, sizes), order = tree.spans(linkage), tree.leaf_order(linkage)
    parts = np.zeros(len(units), np.int32)
    for part, node in enumerate(joins[::-1][: n_parts - 1], 1):
        parts[order[starts[node] : starts[node] + sizes[node]]] = part
    return parts
