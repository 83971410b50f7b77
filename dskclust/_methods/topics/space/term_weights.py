"""How much each term tells some groups apart."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from dskclust._numeric.matrix import Floats, Ints, csr
from dskclust._numeric.rows import column_totals, group_sums, row_totals

_PRIOR_PAIRS = 30
"""Pairs added to each term's own, at twice chance: a rare term has too few to be judged by."""
_FLOOR = 0.1
_BLAND_SHARE, _BLAND_WEIGHT = 0.4, 0.8


class Spread(NamedTuple):
    """For each term: the rows that hold it, and the pairs of those that share a group.

    A pair counts 1 over its group's entries, so the spreads of separate groups add up.
    """

    uses: Floats
    pairs: Floats

    @classmethod
    def of(cls, rows: sp.csr_array, labels: Ints) -> "Spread":
        held = csr(np.ones_like(rows.data), rows.indices, rows.indptr, rows.shape[1])
        counts = group_sums(held, labels, int(labels.max(initial=0)) + 1)
        entries = np.repeat(row_totals(counts).astype(np.float32), np.diff(counts.indptr))
        pairs = counts.data * (counts.data - 1) / entries
        return cls(column_totals(counts, counts.data), column_totals(counts, pairs))

    def weights(self) -> Floats:
        """The root of the log of how much more often than by chance two uses share a group.

        The blandest terms get 0, up to 40% of all uses: they cost time and tell nothing.
        """
        found, expected = self.pairs * self.uses.sum(), self.uses * (self.uses - 1)
        lifts = (found + 2 * _PRIOR_PAIRS) / (expected + _PRIOR_PAIRS)
        weights = np.sqrt(_FLOOR + np.log(lifts.clip(min=1))).astype(np.float32)
        order = np.argsort(weights, stable=True)
        blandest = order[np.cumsum(self.uses[order]) <= _BLAND_SHARE * self.uses.sum()]
        weights[blandest[weights[blandest] < _BLAND_WEIGHT]] = 0
        return weights


def add_spreads(*parts: Spread) -> Spread:
    return Spread._make(np.sum(parts, axis=0))
