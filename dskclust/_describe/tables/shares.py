"""Topics by period and by group, with intervals, and the topics that rise."""

from collections.abc import Mapping

import numpy as np
import scipy.sparse as sp

from dskclust._describe.rows import grouping
from dskclust._describe.sizes import Sizes, rounded
from dskclust._describe.tables.rising import find_rises
from dskclust._describe.tables.topics import Columns
from dskclust._describe.trends import GroupCounts, Timeline, is_named
from dskclust._numeric.levels import LEVELS, Levels
from dskclust._numeric.matrix import NOISE, Block, Floats, Ints

SHARE_DIGITS = 6
SHARES = ("size", "share", "low", "high")
_RISING = ("level", "id", "name", "period", "until", "size", "expected", "is_new")
_Z_95 = 1.959964
_FALSE_DISCOVERIES = 0.05
# A topic is new if it began in this last part of the periods, and at most this long ago.
_RECENT_PART, _RECENT_TIME = 1 / 3, np.timedelta64(366, "D")


def trend_table(timeline: Timeline, known_from: Ints, levels: Levels, level: str) -> Columns:
    """A row for each topic and period. `known_from` has each leaf's first known period."""
    ids, sums = _by_topic(timeline.counts, levels, level)
    shown = np.flatnonzero((ids != NOISE) | (sums.sum(axis=1) > 0))
    n_periods = len(timeline.starts)
    rows, columns = np.repeat(shown, n_periods), np.tile(np.arange(n_periods), len(shown))
    sizes = sums[shown].toarray().ravel()
    is_known = columns >= _earliest(known_from, levels, level)[rows]
    shares = _shares(sizes, timeline.counts.sum(axis=0)[columns])
    for name in ("share", "low", "high"):
        shares[name][~is_known & (sizes == 0)] = np.nan
    return {level: ids[rows], "period": timeline.periods[columns], **shares, "is_known": is_known}


def group_trend_table(
    timelines: Mapping[str, Timeline], known_from: Ints, levels: Levels, level: str, fewest: int
) -> Columns:
    """A row for each group, topic and period that has documents, if the group has `fewest` then."""
    earliest, parts = _earliest(known_from, levels, level), []
    for key, timeline in timelines.items():
        ids, sums = _by_topic(timeline.counts, levels, level)
        entries, totals = sp.coo_array(sums.sorted_indices()), timeline.counts.sum(axis=0)
        kept = (entries.data > 0) & (rounded(totals)[entries.col] >= fewest)
        rows, columns = entries.row[kept], entries.col[kept]
        column, _, group = key.rpartition("\t")
        parts.append(
            {
                level: ids[rows],
                "group": np.full(len(rows), group, object),
                "period": timeline.periods[columns],
                **_shares(entries.data[kept], totals[columns]),
                "is_known": columns >= earliest[rows],
                "column": np.full(len(rows), column, object),
            }
        )
    table = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return _without_blank_column(table)


def group_table(groups: GroupCounts, sizes: Sizes, levels: Levels, level: str) -> Columns:
    """A row for each topic and group that has any. `sizes` are the leaves', and then noise's."""
    ids, sums = _by_topic(groups.counts, levels, level)
    entries = sp.coo_array(sums.sorted_indices())
    entries.eliminate_zeros()
    rows, columns, totals = entries.row, entries.col, groups.counts.sum(axis=0)
    keys = np.array([key.rpartition("\t") for key in groups.names], object).reshape(-1, 3)
    # An update may have lacked a column, and a document may have several tags.
    _, source = np.unique(keys[:, 0], return_inverse=True)
    counted = (groups.counts @ grouping(source, source.max(initial=0) + 1).T).toarray()
    counted = _by_topic(np.minimum(counted, sizes[:, None]), levels, level)[1]
    is_tested = np.array([is_named(key) for key in groups.names], bool)
    tested = np.flatnonzero(is_tested[columns] & (ids[rows] != NOISE))
    own, stands_out = source[columns[tested]], np.zeros(len(rows), bool)
    stands_out[tested] = _beyond_chance(
        hits=entries.data[tested],
        in_topic=counted[rows[tested], own],
        in_group=totals[columns[tested]],
        in_all=counted.sum(axis=0)[own],
        n_tests=(len(ids) - 1) * int(is_tested.sum()),
    )
    table = {level: ids[rows], "group": keys[columns, 2], **_shares(entries.data, totals[columns])}
    return _without_blank_column(table | {"stands_out": stands_out, "column": keys[columns, 0]})


def rising_table(
    timeline: Timeline | None, known_from: Ints, levels: Levels, names: Mapping[str, list[str]]
) -> Columns:
    """A topic that is the same at two levels is listed once, as a cluster if it is one."""
    if timeline is None:
        return {name: [] for name in _RISING}
    topics: dict[str, tuple[str, int]] = {}
    parts, known = [], []
    for level in sorted(LEVELS, key=lambda level: level != "cluster"):
        earliest = _earliest(known_from, levels, level)
        # A leaf that joined its topic later would make a step where it was found.
        is_counted = np.append(known_from, 0) == earliest[_topic_rows(levels, level)[1]]
        ids, sums = _by_topic(timeline.counts.multiply(is_counted[:, None]).tocsr(), levels, level)
        rows = [row for row in range(1, len(ids)) if names[level][ids[row]] not in topics]
        topics |= {names[level][ids[row]]: (level, int(ids[row])) for row in rows}
        parts.append(sums[rows].toarray())
        known.append(earliest[rows])
    totals = timeline.counts.sum(axis=0)
    rises = find_rises(np.concatenate(parts), totals, timeline.lengths, np.concatenate(known))
    listed = list(topics.items())
    found = [listed[row] for row in rises.rows.tolist()]
    return {
        "level": [level for _, (level, _) in found],
        "id": np.array([number for _, (_, number) in found], np.int64),
        "name": [name for name, _ in found],
        "period": timeline.periods[rises.firsts],
        "until": timeline.periods[rises.lasts],
        "size": rounded(rises.sizes),
        "expected": rises.expected.round(1),
        "is_new": rises.is_beginning & _is_recent(timeline)[rises.firsts],
    }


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


def _without_blank_column(table: Columns) -> Columns:
    """Only several group columns need to be told apart."""
    return {name: values for name, values in table.items() if name != "column" or any(values)}


def _earliest(known_from: Ints, levels: Levels, level: str) -> Ints:
    """The first known period of each row of `_by_topic`: the earliest among its leaves."""
    ids, rows = _topic_rows(levels, level)
    earliest = np.full(len(ids), known_from.max(initial=0))
    np.minimum.at(earliest, rows, np.append(known_from, 0))
    return earliest


def _topic_rows(levels: Levels, level: str) -> tuple[Ints, Ints]:
    """The ids of a level, from -1 up, and the place among them of each leaf and then of noise."""
    return np.unique(np.append(levels.groups(level), NOISE), return_inverse=True)


def _by_topic(counts: Block, levels: Levels, level: str) -> tuple[Ints, Block]:
    """The ids of a level, from -1 up, and the sum of each one's rows."""
    ids, rows = _topic_rows(levels, level)
    return ids, grouping(rows, len(ids)).astype(np.int64) @ counts
