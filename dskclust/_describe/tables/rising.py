"""Finding the topics that rose by more than chance allows, in both share and number."""

from typing import NamedTuple

import numpy as np

from dskclust._describe.sizes import Sizes
from dskclust._numeric.matrix import Floats, Ints

# Among many documents, even a slight rise is beyond chance.
_MIN_RATIO = 2
_MIN_DOCUMENTS = 5
# A topic begins with a rise if what came before is under this part of it, in share and in number.
_NEW_SHARE = 0.1
# A rise is over once the share has fallen under this part of its height.
_LASTING_SHARE = 0.1
_FALSE_ALARMS = 0.01
# The median growth of fewer topics than this says nothing about the collection.
_FEWEST_TOPICS = 5


class Rises(NamedTuple):
    """Each rising topic, clearest first: its row, its run of periods, and its documents then."""

    rows: Ints
    firsts: Ints
    lasts: Ints
    sizes: Sizes
    expected: Floats
    earlier: Floats

    @property
    def is_beginning(self) -> np.ndarray:
        return np.maximum(self.expected, self.earlier) < _NEW_SHARE * self.sizes


def find_rises(
    counts: Sizes, totals: Sizes, lengths: Floats | None = None, known_from: Ints | None = None
) -> Rises:
    """Given topics x periods `counts` and all documents by period, find each topic's best rise.

    A run of periods is compared with all those before it by a likelihood ratio. Runs are 1, 2,
    3, 4, 6, 8... periods long, or reach the end. The bar is Bonferroni's for all runs and topics.
    `lengths` has the part of each period that the dates cover, and `known_from` each topic's
    first period whose count can be trusted.
    """
    sums = _Sums(counts, totals, lengths, known_from)
    firsts, stops = _runs(len(totals))
    best, strengths = np.zeros(len(counts), np.int64), np.zeros(len(counts))
    for run, (first, stop) in enumerate(zip(firsts, stops, strict=True)):
        ratios = sums.strengths(first, stop)
        best[ratios > strengths] = run
        strengths = np.maximum(strengths, ratios)
    # By Chernoff's bound, chance gives a log ratio of x with a probability under exp(-x).
    bar = np.log(max(len(counts) * len(firsts), 1) / _FALSE_ALARMS)
    rows = np.flatnonzero(strengths > bar)
    strengths[rows] /= _dispersions(counts, totals, firsts[best[rows]], stops[best[rows]])
    rows = np.flatnonzero(strengths > bar)
    rows = rows[np.argsort(-strengths[rows], stable=True)]
    firsts, stops = firsts[best[rows]], stops[best[rows]]
    earlier, sizes, expected = np.zeros((3, len(rows)))
    for i, row in enumerate(rows.tolist()):
        if sums.lasts(row, firsts[i], stops[i]):
            stops[i] = len(totals)
        earlier[i], n_earlier, sizes[i], n_during = (
            values[row] for values in sums.compared(firsts[i], stops[i])
        )
        expected[i] = earlier[i] / n_earlier * n_during
    return Rises(
        rows, firsts, stops - 1, sizes.astype(np.result_type(counts, np.int64)), expected, earlier
    )


class _Sums:
    """Running sums over the periods, from which any run is compared with those before it."""

    def __init__(
        self, counts: Sizes, totals: Sizes, lengths: Floats | None, known_from: Ints | None
    ) -> None:
        self.topics, self.all = _running(counts), _running(totals)
        self.time = _running((totals > 0) * (1 if lengths is None else lengths))
        self.known_from = np.zeros(len(counts), np.int64) if known_from is None else known_from
        self.unknown = self.topics[np.arange(len(counts)), self.known_from]

    def compared(self, first: int, stop: int) -> tuple[Floats, Floats, Floats, Floats]:
        """Each topic's documents before the run and out of how many, then the same in the run.

        When a large source stops, the shares of all other topics go up. So the run is taken to
        have no fewer documents than the earlier pace, or the usual topic's growth, would give.
        """
        earlier = self.topics[:, first] - self.unknown
        during = self.topics[:, stop] - self.topics[:, first]
        n_earlier = (self.all[first] - self.all[self.known_from]).clip(0)
        time_before = np.maximum(self.time[first] - self.time[self.known_from], 1)
        growth = (self.time[stop] - self.time[first]) / time_before
        n_during = self.all[stop] - self.all[first]
        is_large = earlier * n_during >= _MIN_DOCUMENTS * n_earlier
        goes_on = self.topics[:, stop] > self.topics[:, stop - 1]
        usual = np.flatnonzero(is_large & (n_earlier > 0) & goes_on)
        if len(usual) >= _FEWEST_TOPICS:
            n_usual = np.median(during[usual] / earlier[usual] * n_earlier[usual])
            # The median is noisy, and an excess of under half a doubling makes no rise.
            if n_usual > np.sqrt(_MIN_RATIO) * n_during:
                n_during = n_usual
        return earlier, n_earlier, during, np.maximum(n_during, growth * n_earlier)

    def strengths(self, first: int, stop: int) -> Floats:
        """The log-likelihood ratio of each topic's rise in a run, or 0 if it has none."""
        earlier, n_earlier, during, n_during = compared = self.compared(first, stop)
        is_higher = during * n_earlier >= _MIN_RATIO * earlier * n_during
        rows = np.flatnonzero(is_higher & (during >= _MIN_DOCUMENTS) & (n_earlier > 0))
        strengths = np.zeros(len(earlier))
        strengths[rows] = _log_ratios(*(values[rows] for values in compared))
        return strengths

    def lasts(self, row: int, first: int, stop: int) -> bool:
        """Whether the share is still high in the latest documents, as many as the run had."""
        own, start, n_during = (
            self.topics[row],
            self.known_from[row],
            self.all[stop] - self.all[first],
        )
        latest = max(stop, int(np.searchsorted(self.all, self.all[-1] - n_during, "right")) - 1)
        before = (own[first] - own[start]) / (self.all[first] - self.all[start])
        height = (own[stop] - own[first]) / n_during
        least = max(_MIN_RATIO * before, _LASTING_SHARE * height) * (
            self.all[-1] - self.all[latest]
        )
        # A few stray dates after the rise cannot show that it is over.
        return bool(own[-1] - own[latest] >= np.floor(least))


def _dispersions(counts: Sizes, totals: Sizes, firsts: Ints, stops: Ints) -> Floats:
    """For each run, how many times the binomial variance the usual topic's counts show.

    Copies and threads come in clumps, which are less evidence than as many separate documents.
    The variance is measured between neighbouring periods, so slow trends add nothing. The steps
    into and out of the run itself are left out.
    """
    pairs = counts[:, :-1] + counts[:, 1:]
    part = totals[:-1] / np.maximum(totals[:-1] + totals[1:], 1)
    # A step is no further from the expected than it is in plain numbers: see `_Sums.compared`.
    squares = np.minimum((counts[:, :-1] - pairs * part) ** 2, np.diff(counts) ** 2 / 4)
    variances = pairs * part * (1 - part)
    all_squares, all_variances = squares.sum(axis=1), variances.sum(axis=1)
    dispersions = np.ones(len(firsts))
    for i, (first, stop) in enumerate(zip(firsts, stops, strict=True)):
        edges = [step for step in (first - 1, stop - 1) if step < pairs.shape[1]]
        weights = all_variances - variances[:, edges].sum(axis=1)
        rows = np.flatnonzero(weights >= 1)
        if len(rows) >= _FEWEST_TOPICS:
            ratios = (all_squares - squares[:, edges].sum(axis=1))[rows] / weights[rows]
            dispersions[i] = max(np.median(ratios), 1)
    return dispersions


def _runs(n_periods: int) -> tuple[Ints, Ints]:
    lengths = np.unique(np.round(np.sqrt(2) ** np.arange(2 * n_periods.bit_length() + 1)))
    runs = {(i, min(i + int(n), n_periods)) for i in range(1, n_periods) for n in lengths}
    firsts, stops = np.array(sorted(runs), np.int64).reshape(-1, 2).T
    return firsts, stops


def _running(counts: np.ndarray) -> Floats:
    """Sums before each period, and after the last. Column by column is how they are read."""
    sums = np.zeros((*counts.shape[:-1], counts.shape[-1] + 1), order="F")
    sums[..., 1:] = np.cumsum(counts, axis=-1)
    return sums


def _log_ratios(earlier: Floats, n_earlier: Floats, during: Floats, n_during: Floats) -> Floats:
    """The log-likelihood of two binomial shares, less that of one for both."""

    def fit(hits: Floats, n: Floats) -> Floats:
        both = np.array([hits, n - hits])
        return (both * np.log(np.maximum(both, 1) / n)).sum(axis=0)

    apart = fit(earlier, n_earlier) + fit(during, n_during)
    return apart - fit(earlier + during, n_earlier + n_during)
