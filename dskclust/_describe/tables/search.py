"""Ranking the topics of every level for a query."""

from collections.abc import Mapping

import numpy as np

from dskclust._describe.rows import grouping
from dskclust._describe.summary import Summary
from dskclust._describe.tables.topics import Columns
from dskclust._numeric.levels import LEVELS, Levels
from dskclust._numeric.matrix import Block

# A share of a few documents says little, so each topic is padded with some that hold no word.
_PRIOR_DOCUMENTS = 3


class Search:
    """A topic's score, from 0 to 1, is the root of the share of its documents that hold a word
    in any form, averaged over the query's words with the rarer ones weighing more."""

    def __init__(self, summary: Summary, levels: Levels, names: Mapping[str, list[str]]) -> None:
        self._summary, self._levels, self._names = summary, levels, names
        n_families = summary.families.max(initial=-1) + 1
        self._counts = grouping(summary.families, n_families) @ summary.counts.T
        self._totals = np.zeros(n_families)
        np.maximum.at(self._totals, summary.families, summary.term_totals)

    def ranked(self, query: Block, n: int) -> Columns:
        families = np.unique(self._summary.families[query.indices[query.data > 0]])
        families = families[np.diff(self._counts.indptr)[families] > 0]
        weights = np.log1p(self._summary.sizes.sum() / np.maximum(self._totals[families], 1)) ** 2
        rows = []
        for level in LEVELS:
            groups, names = self._levels.groups(level), self._names[level]
            sizes = np.bincount(groups, self._summary.sizes).astype(np.int64)
            shares = grouping(groups, len(sizes)) @ self._counts[families].T
            lengths = np.repeat(sizes, np.diff(shares.indptr))
            shares.data = np.sqrt(np.minimum(shares.data, lengths) / (lengths + _PRIOR_DOCUMENTS))
            scores = shares @ (weights / max(weights.sum(), 1e-30))
            best = [i for i in np.argsort(-scores, stable=True)[:n].tolist() if scores[i] > 0]
            rows += [(level, i, names[i], int(sizes[i]), round(float(scores[i]), 3)) for i in best]
        # Of one topic at two levels, the cluster comes first.
        rows.sort(key=lambda row: (-row[-1], row[0] != "cluster"))
        columns = ("level", "id", "name", "size", "score")
        return {name: [row[i] for row in rows] for i, name in enumerate(columns)}
