"""Exact numbers of documents: by leaf, by period and by group."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dskclust._describe.repeats import Repeats
from dskclust._describe.rows import padded_sum
from dskclust._describe.sizes import Sizes, sizes_by
from dskclust._describe.trends import GroupCounts, Timeline
from dskclust._numeric.matrix import Ints
from dskclust._runtime.blocks import register_sizes

# The groups that are counted apart: in all, and by period. A summary keeps fewer than a count.
_COUNTED_GROUPS, _KEPT_GROUPS = (50_000, 1000), (1000, 100)
# Multiples of this add up exactly, and so in any order, to 500 million documents.
_WEIGHT_STEP = 2.0**-24


@dataclass(frozen=True)
class Census:
    """The documents in each leaf (`sizes`), in none (`n_noise`), and by period and group.

    If documents were cut, each passage counts as its share of one, and `n_passages` has each
    leaf's passages. `repeats` is None if an earlier format counted some of the rows.
    """

    sizes: Sizes
    n_noise: float
    timeline: Timeline | None
    groups: GroupCounts | None
    n_passages: Ints | None = None
    repeats: Repeats | None = None

    @property
    def n_rows(self) -> Ints:
        """What the method saw in each leaf: its passages, or else its documents."""
        return self.sizes if self.n_passages is None else self.n_passages

    def trimmed(self, limits: tuple[int, int] = _KEPT_GROUPS) -> "Census":
        """With the small groups as one."""
        groups, timeline = self.groups, self.timeline
        return replace(
            self,
            groups=groups and groups.largest(limits[0]),
            timeline=timeline and timeline.largest(limits[1]),
        )

    def renumbered(self, ids: Ints) -> "Census":
        """With leaf i as leaf ``ids[i]``."""
        order = np.argsort(ids)

        def reordered(counted: Any) -> Any:
            return counted and replace(counted, counts=counted.counts[np.append(order, len(ids))])

        return Census(
            sizes=self.sizes[order],
            n_noise=self.n_noise,
            timeline=reordered(self.timeline),
            groups=reordered(self.groups),
            n_passages=None if self.n_passages is None else self.n_passages[order],
            repeats=self.repeats and self.repeats.renumbered(ids),
        )


register_sizes(Census, Timeline, GroupCounts)


def census_of(leaves: Ints, n_leaves: int, table: Any = None, keys: Ints | None = None) -> Census:
    """`table` has any `time` and `group` of the rows, and their `weight` if they are passages.

    Copies are counted if the rows' `copy_keys` are given.
    """
    names = [] if table is None else table.column_names
    weights: Sizes = np.ones(len(leaves), np.int64)
    if "weight" in names:
        weights = np.round(table["weight"].to_numpy().astype(float) / _WEIGHT_STEP) * _WEIGHT_STEP
    timeline = groups = None
    own = table["group"].to_pylist() if "group" in names else None
    if "time" in names:
        timeline = Timeline.of(table["time"].to_numpy(), leaves, n_leaves, own, weights)
    if own is not None:
        groups = GroupCounts.of(own, leaves, n_leaves, weights)
    sizes = sizes_by(leaves + 1, weights, n_leaves + 1)
    n_rows = np.bincount(leaves + 1, minlength=n_leaves + 1)[1:]
    n_passages = n_rows if "weight" in names else None
    repeats = None if keys is None else Repeats.of(keys, leaves, n_leaves)
    return Census(sizes[1:], sizes[0].item(), timeline, groups, n_passages, repeats)


def add_censuses(*parts: Census) -> Census:
    """Later parts may have further leaves."""
    sizes = padded_sum(*(part.sizes for part in parts))
    timelines = [part.timeline for part in parts if part.timeline]
    groups = [part.groups for part in parts if part.groups]
    repeats = [part.repeats for part in parts if part.repeats]
    has_passages = any(part.n_passages is not None for part in parts)
    return Census(
        sizes=sizes,
        n_noise=sum(part.n_noise for part in parts),
        timeline=Timeline.added(timelines, len(sizes)) if timelines else None,
        groups=GroupCounts.added(groups, len(sizes)) if groups else None,
        n_passages=padded_sum(*(part.n_rows for part in parts)) if has_passages else None,
        repeats=sum(repeats[1:], repeats[0]) if len(repeats) == len(parts) else None,
    ).trimmed(_COUNTED_GROUPS)
