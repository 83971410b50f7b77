"""Topics by period and by group, and the topics that rise."""

from collections.abc import Mapping

import numpy as np
import scipy.sparse as sp

from dskclust._describe.rows import grouping
from dskclust._describe.tables.rising import find_rises
from dskclust._describe.tables.topics import Columns
from dskclust._describe.trends import Timeline
from dskclust._numeric.levels import LEVELS, Levels
from dskclust._numeric.matrix import NOISE, Block, Ints

SHARE_DIGITS = 6
_RISING = ("level", "id", "name", "period", "until", "size", "expected", "is_new")


def share_table(counts: Block, levels: Levels, level: str, by: str, labels: np.ndarray) -> Columns:
    """A row for each topic and column of `counts`. Only periods get rows for no documents."""
    ids, sums = _by_topic(counts, levels, level)
    if by == "period":
        shown = np.flatnonzero((ids != NOISE) | (sums.sum(axis=1) > 0))
        rows, columns = np.repeat(shown, len(labels)), np.tile(np.arange(len(labels)), len(shown))
        sizes = sums[shown].toarray().ravel()
    else:
        entries = sp.coo_array(sums.sorted_indices())
        rows, columns, sizes = entries.row, entries.col, entries.data
    shares = sizes / np.maximum(counts.sum(axis=0), 1)[columns]
    return {
        level: ids[rows],
        by: labels[columns],
        "size": sizes,
        "share": shares.round(SHARE_DIGITS),
    }


def rising_table(
    timeline: Timeline | None, levels: Levels, names: Mapping[str, list[str]]
) -> Columns:
    """A topic that is the same at two levels is listed once, as a cluster if it is one."""
    if timeline is None:
        return {name: [] for name in _RISING}
    topics: dict[str, tuple[str, int]] = {}
    parts = []
    for level in sorted(LEVELS, key=lambda level: level != "cluster"):
        ids, sums = _by_topic(timeline.counts, levels, level)
        rows = [row for row in range(1, len(ids)) if names[level][ids[row]] not in topics]
        topics |= {names[level][ids[row]]: (level, int(ids[row])) for row in rows}
        parts.append(sums[rows].toarray())
    rises = find_rises(np.concatenate(parts), timeline.counts.sum(axis=0))
    listed = list(topics.items())
    found = [listed[row] for row in rises.rows.tolist()]
    return {
        "level": [level for _, (level, _) in found],
        "id": np.array([number for _, (_, number) in found], np.int64),
        "name": [name for name, _ in found],
        "period": timeline.periods[rises.firsts],
        "until": timeline.periods[rises.lasts],
        "size": rises.sizes,
        "expected": rises.expected.round(1),
        "is_new": rises.is_new,
    }


def _by_topic(counts: Block, levels: Levels, level: str) -> tuple[Ints, Block]:
    """The ids of a level, from -1 up, and the sum of each one's rows."""
    ids, rows = np.unique(np.append(levels.groups(level), NOISE), return_inverse=True)
    return ids, grouping(rows, len(ids)).astype(np.int64) @ counts
