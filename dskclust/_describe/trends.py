"""Documents by leaf and period, and by leaf and group: counts that add up, in bounded memory.

In both, `counts` has a row for each leaf and a last one for noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._describe.rows import entry_rows
from dskclust._numeric.matrix import Block, Ints
from dskclust._store.schema.summary import GroupsRecord, TimelineRecord

Times = NDArray[np.datetime64]

NO_GROUP, OTHER_GROUPS = "(none)", "(other)"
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
# Each of these is made of whole periods of the one before, so counts can always be coarsened.
_NESTED_UNITS = ("minute", "hour", "day", "month", "year")
_MAX_SHOWN = 72
# Enough days to make as many weeks as are ever shown.
_MAX_KEPT = 8 * _MAX_SHOWN
_TAIL_SHARE = 0.01
# Dates far from the rest are outliers if they are rare, or are a few values that mean "unknown".
_OUTLIER_SHARE, _OUTLIER_PERIODS = 0.05, 3


@dataclass(frozen=True)
class Timeline:
    """The periods that begin at `starts`, which are sorted. Documents with no time are left out."""

    unit: str
    starts: Times
    counts: Block

    @classmethod
    def of(cls, times: Times, leaves: Ints, n_leaves: int) -> Self:
        known = ~np.isnat(times)
        starts, columns = np.unique(_floored(times[known], "minute"), return_inverse=True)
        return cls(
            "minute", starts, _counted(leaves[known], columns, n_leaves, len(starts))
        )._coarsened()

    @classmethod
    def added(cls, parts: Sequence["Timeline"], n_leaves: int) -> Self:
        unit = max((part.unit for part in parts), key=_NESTED_UNITS.index)
        starts = _floored(np.concatenate([part.starts for part in parts]), unit)
        starts, columns = np.unique(starts, return_inverse=True)
        counts = _summed([part.counts for part in parts], columns, n_leaves, len(starts))
        return cls(unit, starts, counts)._coarsened()

    def shown(self) -> "Timeline":
        """In the finest unit that gives a readable number of periods, empty ones included.

        A few stray dates, such as 1970 for "unknown", get periods but do not choose the unit.
        """
        starts, sizes = _without_outliers(self.starts, self.counts.sum(axis=0))
        shares = np.cumsum(sizes) / sizes.sum()
        ends = starts[np.searchsorted(shares, [_TAIL_SHARE, 1 - _TAIL_SHARE])]
        units = list(_UNITS)
        # Dates that are all the first of a month, say, tell nothing about days.
        exact = [u for u in _NESTED_UNITS if (_floored(starts, u) == starts).all()]
        for unit in units[units.index(exact[-1]) :]:
            first, last = _numbers(ends, unit)
            if last - first < _MAX_SHOWN:
                break
        numbers = _numbers(self.starts, unit)
        near = numbers[(numbers >= first - _MAX_SHOWN) & (numbers <= last + _MAX_SHOWN)]
        filled = np.arange(near.min(), near.max() + 1) if last - first < _MAX_KEPT else near
        periods = np.union1d(numbers, filled)
        columns, n_leaves = np.searchsorted(periods, numbers), self.counts.shape[0] - 1
        counts = _summed([self.counts], columns, n_leaves, len(periods))
        return Timeline(unit, _starts(periods, unit), counts)

    @property
    def periods(self) -> Times:
        """`starts` as dates, or to the minute if the unit is under a day."""
        return self.starts.astype("M8[m]" if self.unit in ("minute", "hour") else "M8[D]")

    def to_record(self) -> TimelineRecord:
        return {"unit": self.unit, "starts": self.starts.astype(np.int64), "counts": self.counts}

    @classmethod
    def from_record(cls, record: TimelineRecord) -> Self:
        return cls(record["unit"], record["starts"].astype("M8[s]"), record["counts"])

    def _coarsened(self) -> Self:
        if len(self.starts) <= _MAX_KEPT or self.unit == _NESTED_UNITS[-1]:
            return self
        coarser = Timeline(
            _NESTED_UNITS[_NESTED_UNITS.index(self.unit) + 1], self.starts, self.counts
        )
        return self.added([coarser], self.counts.shape[0] - 1)


@dataclass(frozen=True)
class GroupCounts:
    """The groups are sorted by name."""

    names: list[str]
    counts: Block

    @classmethod
    def of(cls, groups: list[str | None], leaves: Ints, n_leaves: int) -> Self:
        names, columns = numbered_names([group or NO_GROUP for group in groups])
        return cls(names, _counted(leaves, columns, n_leaves, len(names)))

    @classmethod
    def added(cls, parts: Sequence["GroupCounts"], n_leaves: int) -> Self:
        names, columns = numbered_names([name for part in parts for name in part.names])
        return cls(names, _summed([part.counts for part in parts], columns, n_leaves, len(names)))

    def largest(self, n_groups: int) -> Self:
        """With all but the `n_groups` largest as one."""
        if len(self.names) <= n_groups + 1:
            return self
        names = np.array(self.names, dtype=object)
        sizes = np.where(names == OTHER_GROUPS, 0, self.counts.sum(axis=0))
        names[np.argsort(-sizes, stable=True)[n_groups:]] = OTHER_GROUPS
        return self.added([GroupCounts(names.tolist(), self.counts)], self.counts.shape[0] - 1)

    def to_record(self) -> GroupsRecord:
        return {"names": self.names, "counts": self.counts}

    @classmethod
    def from_record(cls, record: GroupsRecord) -> Self:
        return cls(record["names"], record["counts"])


def added(parts: Sequence[Any], n_leaves: int) -> Any:
    """Add timelines, or counts by group, of which some or all may be None."""
    known = [part for part in parts if part is not None]
    return known[0].added(known, n_leaves) if known else None


def numbered_names(names: list[str]) -> tuple[list[str], Ints]:
    """The distinct names, sorted, and where each of `names` is among them."""
    distinct = sorted(set(names))
    numbers = {name: number for number, name in enumerate(distinct)}
    return distinct, np.array([numbers[name] for name in names], np.int64)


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


def _counted(leaves: Ints, columns: Ints, n_leaves: int, n_columns: int, counts: Any = 1) -> Block:
    rows = np.where(leaves < 0, n_leaves, leaves)
    data = np.broadcast_to(counts, len(rows)).astype(np.int64)
    return sp.csr_array((data, (rows, columns)), shape=(n_leaves + 1, n_columns))


def _summed(parts: list[Block], columns: Ints, n_leaves: int, n_columns: int) -> Block:
    """Add up counts whose columns, side by side, go to `columns`. Some may have fewer leaves."""
    firsts = np.cumsum([0, *(part.shape[1] for part in parts)])
    leaves = [np.append(np.arange(part.shape[0] - 1), -1)[entry_rows(part)] for part in parts]
    places = [first + part.indices for first, part in zip(firsts, parts, strict=False)]
    counts = np.concatenate([part.data for part in parts])
    columns = columns[np.concatenate(places)]
    return _counted(np.concatenate(leaves), columns, n_leaves, n_columns, counts)
