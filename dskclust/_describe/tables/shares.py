"""Topics by period and by group, with intervals, and the topics that rise."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd
import scipy.sparse as sp

from dskclust._describe.disclosure import LEAST_DOCUMENTS
from dskclust._describe.rows import grouping
from dskclust._describe.sizes import Sizes, rounded
from dskclust._describe.summary import Summary
from dskclust._describe.tables.rising import find_rises
from dskclust._describe.trends import Timeline, is_named
from dskclust._numeric.levels import LEVELS, Levels
from dskclust._numeric.matrix import NOISE, Block, Floats, Ints

SHARE_DIGITS = 6
_SHARES = ("size", "share", "low", "high")
_RISING = ("level", "id", "name", "period", "until", "size", "expected", "is_new")
_Z_95 = 1.959964
_FALSE_DISCOVERIES = 0.05
# A topic is new if it began in this last part of the periods, and at most this long ago.
_RECENT_PART, _RECENT_TIME = 1 / 3, np.timedelta64(366, "D")


class Breakdowns:
    """The part of a `Description` that is about periods and groups."""

    def __init__(self, summary: Summary, levels: Levels) -> None:
        self.summary, self.levels = summary, levels

    @cached_property
    def timeline(self) -> Timeline | None:
        """Documents by leaf and period, in the unit that suits their span."""
        kept = self.summary.timeline
        return kept.shown(self.summary.period) if kept is not None and len(kept.starts) else None

    @cached_property
    def group_timelines(self) -> dict[str, Timeline]:
        """The `timeline` within each of the largest groups. Without text, small periods are 0."""
        kept, shown, groups = self.summary.timeline, self.timeline, self.summary.groups
        if kept is None or shown is None or groups is None:
            return {}
        fewest, timelines = 0 if self.summary.frequency is None else LEAST_DOCUMENTS, {}
        for name, own in kept.by_group().items():
            # The counts by group lack the small groups whose names must not be shown.
            if is_named(name) and name in groups.names:
                timelines[name] = own.in_periods(shown.unit, shown.starts)
                counts = timelines[name].counts
                counts.data *= (counts.data > 0) & (rounded(counts.sum(axis=0)) >= fewest)[
                    counts.indices
                ]
                counts.eliminate_zeros()
        return timelines

    @cached_property
    def known_from(self) -> Ints:
        """Each leaf's first period in which all documents could be counted under it."""
        first, found = np.zeros(self.levels.n_leaves, np.int64), self.summary.found_after
        if self.timeline is not None:
            seconds = self.timeline.starts.astype(np.int64)
            first[list(found)] = np.searchsorted(seconds, list(found.values()), "right")
        return first

    def trends_at(self, level: str) -> pd.DataFrame:
        """Each topic's documents in each period, and their share of that period's."""
        if (timeline := self.timeline) is None:
            return pd.DataFrame(columns=[level, "period", *_SHARES, "is_known"])
        ids, sums = self._by_topic(timeline.counts, level)
        shown = np.flatnonzero((ids != NOISE) | (sums.sum(axis=1) > 0))
        n_periods = len(timeline.starts)
        rows, columns = np.repeat(shown, n_periods), np.tile(np.arange(n_periods), len(shown))
        shares = _shares(sums[shown].toarray().ravel(), timeline.counts.sum(axis=0)[columns])
        table = pd.DataFrame({level: ids[rows], "period": timeline.starts[columns], **shares})
        table["is_known"] = columns >= self._earliest(level)[rows]
        table.loc[~table["is_known"] & (table["size"] == 0), ["share", "low", "high"]] = np.nan
        return table

    def group_trends_at(self, level: str) -> pd.DataFrame:
        """Each topic's documents in each group and period, and their share of the group's then."""
        if not self.group_timelines:
            return pd.DataFrame(columns=[level, "group", "period", *_SHARES, "is_known"])
        earliest, parts = self._earliest(level), []
        for key, timeline in self.group_timelines.items():
            ids, sums = self._by_topic(timeline.counts, level)
            rows, columns, sizes = sp.find(sums)
            column, _, group = key.rpartition("\t")
            part = {level: ids[rows], "group": group, "period": timeline.starts[columns]}
            part |= _shares(sizes, timeline.counts.sum(axis=0)[columns])
            parts.append(
                pd.DataFrame(part).assign(is_known=columns >= earliest[rows], column=column)
            )
        return _without_blank_column(pd.concat(parts, ignore_index=True))

    def groups_at(self, level: str) -> pd.DataFrame:
        """Each topic's documents in each group that has any, and their share of that group's."""
        if (groups := self.summary.groups) is None:
            return pd.DataFrame(columns=[level, "group", *_SHARES, "stands_out"])
        ids, sums = self._by_topic(groups.counts, level)
        (rows, columns, sizes), totals = sp.find(sums), groups.counts.sum(axis=0)
        keys = np.array([key.rpartition("\t") for key in groups.names], object).reshape(-1, 3)
        # An update may have lacked a column, and a document may have several tags.
        _, source = np.unique(keys[:, 0], return_inverse=True)
        counted = (groups.counts @ grouping(source, source.max(initial=0) + 1).T).toarray()
        limits = np.append(self.summary.sizes, self.summary.n_noise)[:, None]
        counted = self._by_topic(np.minimum(counted, limits), level)[1]
        is_tested = np.array([is_named(key) for key in groups.names], bool)
        tested = np.flatnonzero(is_tested[columns] & (ids[rows] != NOISE))
        own, stands_out = source[columns[tested]], np.zeros(len(rows), bool)
        stands_out[tested] = _beyond_chance(
            hits=sizes[tested],
            in_topic=counted[rows[tested], own],
            in_group=totals[columns[tested]],
            in_all=counted.sum(axis=0)[own],
            n_tests=(len(ids) - 1) * int(is_tested.sum()),
        )
        table = {level: ids[rows], "group": keys[columns, 2], **_shares(sizes, totals[columns])}
        table |= {"stands_out": stands_out, "column": keys[columns, 0]}
        return _without_blank_column(pd.DataFrame(table))

    def _rises(self, names: Mapping[str, list[str]]) -> pd.DataFrame:
        """A topic that is the same at two levels is listed once, as a cluster if it is one."""
        if (timeline := self.timeline) is None:
            return pd.DataFrame(columns=_RISING)
        topics: dict[str, tuple[str, int, str]] = {}
        parts, known = [], []
        for level in sorted(LEVELS, key=lambda level: level != "cluster"):
            earliest, own = self._earliest(level), names[level]
            # A leaf that joined its topic later would make a step where it was found.
            is_counted = np.append(self.known_from, 0) == earliest[self._topic_rows(level)[1]]
            ids, sums = self._by_topic(timeline.counts.multiply(is_counted[:, None]).tocsr(), level)
            rows = [row for row in range(1, len(ids)) if own[ids[row]] not in topics]
            topics |= {own[i]: (level, i, own[i]) for i in ids[rows].tolist()}
            parts.append(sums[rows].toarray())
            known.append(earliest[rows])
        totals = timeline.counts.sum(axis=0)
        rises = find_rises(np.concatenate(parts), totals, timeline.lengths, np.concatenate(known))
        table = pd.DataFrame(list(topics.values()), columns=_RISING[:3]).take(rises.rows)
        return table.reset_index(drop=True).assign(
            period=timeline.starts[rises.firsts],
            until=timeline.starts[rises.lasts],
            size=rounded(rises.sizes),
            expected=rises.expected.round(1),
            is_new=rises.is_beginning & _is_recent(timeline)[rises.firsts],
        )

    def _topic_rows(self, level: str) -> tuple[Ints, Ints]:
        """The ids of a level, from -1 up, and the place among them of each leaf and of noise."""
        return np.unique(np.append(self.levels.groups(level), NOISE), return_inverse=True)

    def _by_topic(self, counts: Block, level: str) -> tuple[Ints, Block]:
        """The ids of a level, from -1 up, and the sum of each one's rows."""
        ids, rows = self._topic_rows(level)
        return ids, grouping(rows, len(ids)).astype(np.int64) @ counts

    def _earliest(self, level: str) -> Ints:
        """The first known period of each row of `_by_topic`: the earliest among its leaves."""
        by_leaf = pd.Series(np.append(self.known_from, 0))
        return by_leaf.groupby(self._topic_rows(level)[1]).min().to_numpy()


def _without_blank_column(table: pd.DataFrame) -> pd.DataFrame:
    """Only several group columns need to be told apart."""
    return table if any(table["column"]) else table.drop(columns="column")


def _is_recent(timeline: Timeline) -> np.ndarray:
    starts, (first, last) = timeline.starts, timeline.span
    n_recent = np.ceil(_RECENT_PART * ((starts >= first) & (starts <= last)).sum())
    later = np.searchsorted(starts, last) - np.arange(len(starts))
    return (later <= n_recent) & (last - starts <= _RECENT_TIME)


def _shares(sizes: Sizes, totals: Sizes) -> dict[str, np.ndarray]:
    """Shares with Wilson's 95% interval, which is 0 to 1 where there are no documents.

    Documents are the trials. One that is partly on a topic varies less than one that is wholly on
    or off it, so for passages the interval errs on the wide side.
    """
    spread = _Z_95 * np.sqrt(sizes * (1 - sizes / np.maximum(totals, 1)) + _Z_95**2 / 4)
    low, high = ((sizes + _Z_95**2 / 2 + side * spread) / (totals + _Z_95**2) for side in (-1, 1))
    shares = {"share": sizes / np.maximum(totals, 1), "low": low.clip(0), "high": high}
    shares = {name: values.round(SHARE_DIGITS) for name, values in shares.items()}
    return {"size": rounded(sizes), **shares}


def _beyond_chance(
    *, hits: Ints, in_topic: Floats, in_group: Ints, in_all: Floats, n_tests: int
) -> np.ndarray:
    """A one-sided G-test of each topic in each group, with Benjamini and Hochberg's correction.

    The pairs that have no documents are among the `n_tests`, and cannot stand out.
    """
    from scipy.special import ndtr, xlogy

    # Yates's half a document keeps the test on the safe side where the counts are small.
    own = hits - 0.5
    cells = np.array([own, in_topic - own, in_group - own, in_all - in_topic - in_group + own])
    margins = np.array([in_topic, in_all - in_topic, in_group, in_all - in_group])
    cells, margins = cells.clip(0), margins.clip(0)
    ratio = xlogy(cells, cells).sum(0) - xlogy(margins, margins).sum(0) + xlogy(in_all, in_all)
    is_higher = own * in_all > in_topic * in_group
    chances = np.where(is_higher, ndtr(-np.sqrt(2 * ratio.clip(0))), 1)
    ordered = np.sort(chances)
    passing = ordered[ordered * n_tests <= _FALSE_DISCOVERIES * np.arange(1, len(ordered) + 1)]
    return chances <= passing.max(initial=-1)
