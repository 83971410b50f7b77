"""Documents by leaf and period, and by leaf and group: counts that add up, in bounded memory.

In both, `counts` has a row for each leaf and a last one for noise. A passage counts as its
weight, the share of its document that it is.

A document's `group` has a line for each group that it is in. With several group columns, a line
is the column's name, a tab, and the value.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._describe.rows import entry_rows
from dskclust._describe.sizes import Sizes
from dskclust._numeric.matrix import Block, Ints
from dskclust._store.schema.summary import TimelineRecord

Times = NDArray[np.datetime64]

NO_GROUP, OTHER_GROUPS = "(none)", "(other)"
EVERYONE = ""
"""The group of a timeline's columns that count all documents."""
# Each unit as a number of NumPy's own. Weeks start on Monday, three days before NumPy's.
_UNITS = {
    "minute": ("m", 1, 0),
    "hour": ("h", 1, 0),
    "day": ("D", 1, 0),
    "week": ("D", 7, 3),
    "month": ("M", 1, 0),
    "quarter": ("M", 3, 0),
    "year": ("Y", 1, 0),
}
PERIODS = tuple(_UNITS)
# Each of these is made of whole periods of the one before, so counts can always be coarsened.
_NESTED_UNITS = ("minute", "hour", "day", "month", "year")
_MAX_SHOWN = 72
# Enough days to make as many weeks as are ever shown.
_MAX_KEPT = 8 * _MAX_SHOWN
# Days are kept for ten years, so that a person can ask for days or weeks.
_MAX_DAYS = 3660
_TAIL_SHARE = 0.01
# Dates far from the rest are outliers if they are rare, or are a few values that mean "unknown".
_OUTLIER_SHARE, _OUTLIER_PERIODS = 0.05, 3


@dataclass(frozen=True)
class Timeline:
    """Column i counts the documents of ``groups[i]`` in the period that begins at ``starts[i]``.

    Columns are sorted by group and then by time. Documents with no time are left out.
    `last_length` is the part of the last period that the dates cover.
    """

    unit: str
    starts: Times
    counts: Block
    groups: list[str]
    last_length: float = 1.0

    @classmethod
    def of(
        cls,
        times: Times,
        leaves: Ints,
        n_leaves: int,
        groups: list[str | None] | None = None,
        weights: Sizes | None = None,
    ) -> Self:
        rows, names = np.arange(len(times)), [EVERYONE] * len(times)
        if groups is not None:
            members, own = _memberships(groups)
            rows, names = np.append(rows, members), names + own
        known = np.flatnonzero(~np.isnat(times[rows]))
        rows, names = rows[known], [names[i] for i in known.tolist()]
        sizes = 1 if weights is None else weights[rows]
        counts = _counted(leaves[rows], np.arange(len(rows)), n_leaves, len(rows), sizes)
        return cls.added([cls("minute", times[rows], counts, names)], n_leaves)

    @classmethod
    def added(cls, parts: Sequence["Timeline"], n_leaves: int) -> Self:
        coarsest = max(_NESTED_UNITS.index(part.unit) for part in parts)
        times = np.concatenate([part.starts for part in parts])
        for unit in _NESTED_UNITS[coarsest:]:
            starts, periods = np.unique(_floored(times, unit), return_inverse=True)
            if len(starts) <= (_MAX_DAYS if unit == "day" else _MAX_KEPT):
                break
        names, groups = numbered_names([name for part in parts for name in part.groups])
        cells, columns = np.unique(groups * len(starts) + periods, return_inverse=True)
        groups, periods = np.divmod(cells, max(len(starts), 1))
        counts = _summed([part.counts for part in parts], columns, n_leaves, len(cells))
        return cls(unit, starts[periods], counts, [names[i] for i in groups.tolist()])

    def largest(self, n_groups: int) -> Self:
        """With all but the `n_groups` largest groups as one."""
        names = _largest(self.groups, self.counts.sum(axis=0), n_groups + 1)
        return self.added([replace(self, groups=names)], self.counts.shape[0] - 1)

    def by_group(self) -> dict[str, "Timeline"]:
        """The timeline of each group, and of `EVERYONE`."""
        names, groups = numbered_names(self.groups)
        edges = np.searchsorted(groups, np.arange(len(names) + 1)).tolist()
        return {
            name: Timeline(self.unit, self.starts[own], self.counts[:, own], self.groups[own])
            for name, own in zip(names, map(slice, edges, edges[1:]), strict=True)
        }

    @property
    def span(self) -> Times:
        """The first and the last start of all documents, stray dates aside."""
        whole = self.by_group()[EVERYONE]
        return _without_outliers(whole.starts, whole.counts.sum(axis=0))[0][[0, -1]]

    def shown(self, period: str | None = None) -> "Timeline":
        """All documents, empty periods included, by `period` or in a unit that is readable.

        The unit is never finer than the dates. A few stray dates, such as 1970 for "unknown",
        get periods but do not choose the unit.
        """
        whole = self.by_group()[EVERYONE]
        starts, sizes = _without_outliers(whole.starts, whole.counts.sum(axis=0))
        shares = np.cumsum(sizes) / sizes.sum()
        ends = starts[np.searchsorted(shares, [_TAIL_SHARE, 1 - _TAIL_SHARE])]
        # Dates that are all the first of a month, say, tell nothing about days.
        exact = [u for u in _NESTED_UNITS if (_floored(starts, u) == starts).all()][-1]
        for unit in PERIODS[max(PERIODS.index(exact), PERIODS.index(period or exact)) :]:
            first, last = _numbers(ends, unit)
            if last - first < (_MAX_DAYS if period else _MAX_SHOWN):
                break
        numbers = _numbers(whole.starts, unit)
        near = numbers[(numbers >= first - _MAX_SHOWN) & (numbers <= last + _MAX_SHOWN)]
        is_filled = last - first < (_MAX_DAYS if period else _MAX_KEPT)
        filled = np.arange(near.min(), near.max() + 1) if is_filled else near
        shown = whole.in_periods(unit, _starts(np.union1d(numbers, filled), unit))
        begin, end = _starts(numbers[-1] + np.arange(2), unit)
        reached = _starts(_numbers(whole.starts[-1:], exact) + 1, exact)[0]
        return replace(shown, last_length=min(float((reached - begin) / (end - begin)), 1.0))

    def in_periods(self, unit: str, starts: Times) -> "Timeline":
        """The counts of one group, summed into the periods that begin at `starts`."""
        columns = np.searchsorted(starts, self.starts, "right") - 1
        counts = _summed([self.counts], columns, self.counts.shape[0] - 1, len(starts))
        return Timeline(unit, starts, counts, self.groups[:1] * len(starts))

    @property
    def lengths(self) -> NDArray[np.float64]:
        return np.append(np.ones(len(self.starts) - 1), self.last_length)

    def to_record(self) -> TimelineRecord:
        starts = self.starts.astype(np.int64)
        return {"unit": self.unit, "starts": starts, "counts": self.counts, "groups": self.groups}

    @classmethod
    def from_record(cls, record: TimelineRecord) -> Self:
        starts = record["starts"].astype("M8[s]")
        return cls(record["unit"], starts, record["counts"], record["groups"])


@dataclass(frozen=True)
class GroupCounts:
    """The groups are sorted by name."""

    names: list[str]
    counts: Block

    @classmethod
    def of(
        cls, groups: list[str | None], leaves: Ints, n_leaves: int, weights: Sizes | None = None
    ) -> Self:
        rows, own = _memberships(groups)
        names, columns = numbered_names(own)
        sizes = 1 if weights is None else weights[rows]
        return cls(names, _counted(leaves[rows], columns, n_leaves, len(names), sizes))

    @classmethod
    def added(cls, parts: Sequence["GroupCounts"], n_leaves: int) -> Self:
        names, columns = numbered_names([name for part in parts for name in part.names])
        return cls(names, _summed([part.counts for part in parts], columns, n_leaves, len(names)))

    def largest(self, n_groups: int) -> Self:
        """With all but the `n_groups` largest as one."""
        if len(self.names) <= n_groups + 1:
            return self
        names = _largest(self.names, self.counts.sum(axis=0), n_groups)
        return self.added([GroupCounts(names, self.counts)], self.counts.shape[0] - 1)


def numbered_names(names: list[str]) -> tuple[list[str], Ints]:
    """The distinct names, sorted, and where each of `names` is among them."""
    distinct = sorted(set(names))
    numbers = {name: number for number, name in enumerate(distinct)}
    return distinct, np.array([numbers[name] for name in names], np.int64)


def is_named(group: str) -> bool:
    """Whether a group is one of the user's, and not those with no value or the small ones."""
    return group.rpartition("\t")[2] not in (EVERYONE, NO_GROUP, OTHER_GROUPS)


def others_of(group: str) -> str:
    """The group that stands for the small ones of this group's column."""
    return "".join(group.rpartition("\t")[:2]) + OTHER_GROUPS


def in_words(groups: str) -> str:
    """A group, or all of a document's, as a person reads them."""
    return groups.replace("\t", ": ").replace("\n", ", ")


def _memberships(groups: list[str | None]) -> tuple[Ints, list[str]]:
    """The row and the group of each pair of a document and one of its groups."""
    lines = [(group or NO_GROUP).split("\n") for group in groups]
    rows = np.repeat(np.arange(len(lines)), np.array([len(own) for own in lines], np.int64))
    return rows, [name + NO_GROUP if name.endswith("\t") else name for own in lines for name in own]


def _largest(groups: list[str], sizes: Ints, n_groups: int) -> list[str]:
    """`groups`, which may repeat, with all but the largest renamed to their column's others."""
    names, numbers = numbered_names(groups)
    totals = np.bincount(numbers, sizes, len(names)) * [name != others_of(name) for name in names]
    kept = {names[i] for i in np.argsort(-totals, stable=True)[:n_groups].tolist()} | {EVERYONE}
    return [name if name in kept else others_of(name) for name in groups]


def _without_outliers(starts: Times, sizes: Ints) -> tuple[Times, Ints]:
    """Drop the few dates that lie further from the others than those span."""
    while len(starts) > 1:
        gaps = np.diff(starts)
        cut = int(gaps.argmax()) + 1
        few, rest = sorted([slice(cut), slice(cut, None)], key=lambda side: len(sizes[side]))
        is_outlier = sizes[few].sum() <= _OUTLIER_SHARE * sizes.sum() or (
            len(sizes[few]) <= _OUTLIER_PERIODS < len(sizes[rest])
        )
        if not is_outlier or gaps.max() <= np.ptp(starts[rest]):
            break
        starts, sizes = starts[rest], sizes[rest]
    return starts, sizes


def _numbers(times: Times, unit: str) -> Ints:
    code, length, shift = _UNITS[unit]
    return (times.astype(f"M8[{code}]").astype(np.int64) + shift) // length


def _starts(numbers: Ints, unit: str) -> Times:
    code, length, shift = _UNITS[unit]
    return (numbers * length - shift).astype(f"M8[{code}]").astype("M8[s]")


def _floored(times: Times, unit: str) -> Times:
    return _starts(_numbers(times, unit), unit)


def _counted(leaves: Ints, columns: Ints, n_leaves: int, n_columns: int, counts: Any) -> Block:
    rows = np.where(leaves < 0, n_leaves, leaves)
    data = np.broadcast_to(counts, len(rows)).astype(np.result_type(counts, np.int64))
    return sp.csr_array((data, (rows, columns)), shape=(n_leaves + 1, n_columns))


def _summed(parts: list[Block], columns: Ints, n_leaves: int, n_columns: int) -> Block:
    """Add up counts whose columns, side by side, go to `columns`. Some may have fewer leaves."""
    firsts = np.cumsum([0, *(part.shape[1] for part in parts)])
    leaves = [np.append(np.arange(part.shape[0] - 1), -1)[entry_rows(part)] for part in parts]
    places = [first + part.indices for first, part in zip(firsts, parts, strict=False)]
    counts = np.concatenate([part.data for part in parts])
    columns = columns[np.concatenate(places)]
    return _counted(np.concatenate(leaves), columns, n_leaves, n_columns, counts)
