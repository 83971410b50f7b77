"""Finding the topics whose share of the documents rose by more than chance allows."""

from typing import NamedTuple

import numpy as np

from dskclust._numeric.matrix import Floats, Ints

# Among many documents, even a slight rise is beyond chance.
_MIN_RATIO = 2
_MIN_DOCUMENTS = 5
# A topic is new if its earlier share was under this part of its share in the rise.
_NEW_SHARE = 0.1
_FALSE_ALARMS = 0.01


class Rises(NamedTuple):
    """Each rising topic, clearest first: its row, its run of periods, and its documents then."""

    rows: Ints
    firsts: Ints
    lasts: Ints
    sizes: Ints
    expected: Floats

    @property
    def is_new(self) -> np.ndarray:
        return self.expected < _NEW_SHARE * self.sizes


def find_rises(counts: Ints, totals: Ints) -> Rises:
    """Given topics x periods `counts` and all documents by period, find each topic's best rise.

    A run of periods is compared with all those before it by a likelihood ratio. Runs are 1, 2,
    3, 4, 6, 8... periods long, or reach the end. The bar is Bonferroni's for all runs and topics.
    """
    firsts, stops = _runs(len(totals))
    running, running_all = _running(counts), _running(totals)
    earlier_all, during_all = running_all[firsts], running_all[stops] - running_all[firsts]
    best, strengths = np.zeros(len(counts), np.int64), np.zeros(len(counts))
    for run, (first, stop) in enumerate(zip(firsts, stops, strict=True)):
        earlier, during = running[:, first], running[:, stop] - running[:, first]
        is_higher = during * earlier_all[run] >= _MIN_RATIO * earlier * during_all[run]
        rows = np.flatnonzero(is_higher & (during >= _MIN_DOCUMENTS))
        if len(rows) and earlier_all[run]:
            ratios = _log_ratios(earlier[rows], earlier_all[run], during[rows], during_all[run])
            better = ratios > strengths[rows]
            best[rows[better]], strengths[rows[better]] = run, ratios[better]
    # By Chernoff's bound, chance gives a log ratio of x with a probability under exp(-x).
    bar = np.log(max(len(counts) * len(firsts), 1) / _FALSE_ALARMS)
    rows = np.flatnonzero(strengths > bar)
    rows = rows[np.argsort(-strengths[rows], stable=True)]
    runs = best[rows]
    earlier = running[rows, firsts[runs]]
    sizes = (running[rows, stops[runs]] - earlier).astype(np.int64)
    expected = earlier / earlier_all[runs] * during_all[runs]
    return Rises(rows, firsts[runs], stops[runs] - 1, sizes, expected)


def _runs(n_periods: int) -> tuple[Ints, Ints]:
    lengths = np.unique(np.round(np.sqrt(2) ** np.arange(2 * n_periods.bit_length() + 1)))
    runs = {(i, min(i + int(n), n_periods)) for i in range(1, n_periods) for n in lengths}
    firsts, stops = np.array(sorted(runs), np.int64).reshape(-1, 2).T
    return firsts, stops


def _running(counts: Ints) -> Floats:
    """Sums before each period, and after the last. Column by column is how they are read."""
    sums = np.zeros((*counts.shape[:-1], counts.shape[-1] + 1), order="F")
    sums[..., 1:] = np.cumsum(counts, axis=-1)
    return sums


def _log_ratios(earlier: Floats, n_earlier: float, during: Floats, n_during: float) -> Floats:
    """The log-likelihood of two binomial shares, less that of one for both."""

    def fit(hits: Floats, n: float) -> Floats:
        both = np.array([hits, n - hits])
        return (both * np.log(np.maximum(both, 1) / n)).sum(axis=0)

    apart = fit(earlier, n_earlier) + fit(during, n_during)
    return apart - fit(earlier + during, n_earlier + n_during)
