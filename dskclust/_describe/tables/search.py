"""Ranking the topics of every level for a query."""

from collections.abc import Mapping

import numpy as np

from dskclust._describe.rows import entry_rows, grouping, with_data
from dskclust._describe.sizes import rounded, sizes_by
from dskclust._describe.summary import Summary
from dskclust._describe.tables.topics import Columns
from dskclust._numeric.levels import LEVELS, Levels
from dskclust._numeric.matrix import Block, Floats, Ints

# A share of a few documents says little, so each topic is padded with some that hold no word.
_PRIOR_DOCUMENTS = 3


class Search:
    """Scores topics from 0 to 1.

    A topic's own score is the root of the share of its documents that hold a word, averaged over
    the query's words, of which the rarer weigh more. That is averaged with its best subtopic's,
    so that a broad topic is found by the narrow one that it holds.
    """

    def __init__(self, summary: Summary, levels: Levels, names: Mapping[str, list[str]]) -> None:
        self._summary, self._levels, self._names = summary, levels, names
        n_families = summary.families.max(initial=-1) + 1
        self._counts = grouping(summary.families, n_families) @ summary.counts.T
        self._totals = np.zeros(n_families)
        np.maximum.at(self._totals, summary.families, summary.term_totals)

    def ranked(
        self,
        query: Block,
        n: int,
        closeness: Floats | None = None,
        by_name: Mapping[str, float] | None = None,
    ) -> Columns:
        """Each leaf's `closeness` in meaning, if it is known, counts as much as the words.

        A topic whose name is in `by_name` has at least that score.
        """
        families = np.unique(self._summary.families[query.indices[query.data > 0]])
        families = families[np.diff(self._counts.indptr)[families] > 0]
        weights = np.log1p(self._summary.n_rows.sum() / np.maximum(self._totals[families], 1)) ** 2
        counts, rows = self._counts[families].T.tocsr(), []
        weights /= max(weights.sum(), 1e-30)
        of_leaves = _scores(counts, self._summary.n_rows, weights)
        for level in LEVELS:
            groups, names = self._levels.groups(level), self._names[level]
            sizes = rounded(sizes_by(groups, self._summary.sizes)).tolist()
            n_rows = sizes_by(groups, self._summary.n_rows)
            within = np.zeros(len(sizes))
            np.maximum.at(within, groups, of_leaves)
            scores = (_scores(grouping(groups, len(sizes)) @ counts, n_rows, weights) + within) / 2
            if closeness is not None:
                nearest = np.zeros(len(sizes))
                np.maximum.at(nearest, groups, closeness)
                mean = np.bincount(groups, closeness * self._summary.n_rows) / np.maximum(n_rows, 1)
                scores = (scores + (nearest + mean) / 2) / 2
            if by_name:
                scores = np.maximum(scores, [by_name.get(name, 0) for name in names])
            best = [i for i in np.argsort(-scores, stable=True)[:n].tolist() if scores[i] > 0]
            rows += [(level, i, names[i], sizes[i], round(float(scores[i]), 3)) for i in best]
        # Of one topic at two levels, the cluster comes first.
        rows.sort(key=lambda row: (-row[-1], row[0] != "cluster"))
        columns = ("level", "id", "name", "size", "score")
        return {name: [row[i] for row in rows] for i, name in enumerate(columns)}


def _scores(counts: Block, sizes: Ints, weights: Floats) -> Floats:
    lengths = sizes[entry_rows(counts)]
    shares = np.minimum(counts.data, lengths) / (lengths + _PRIOR_DOCUMENTS)
    return with_data(counts, np.sqrt(shares)) @ weights
