"""Scoring words for sets of leaves: common there, rarer elsewhere, and telling of some topic."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dskclust._describe.rows import entry_rows, ranks_by, truncated, values_at
from dskclust._describe.summary import Summary
from dskclust._describe.wording.words import FILLER, TELLING_IF_NEGATED
from dskclust._numeric.matrix import Block, Floats, Ints
from dskclust._numeric.rows import per_entry

N_TERMS = 24
_FILLER_WEIGHT = 0.15
# Of equally common words, the negated one tells what the matter is.
_NEGATED_WEIGHT = 1.3
# A share of a few documents says little, so groups are padded with some that hold no word.
_PRIOR_DOCUMENTS = 10
# A word is shown only with its negation if this share of its uses have one. It is under a half
# because the other uses are often questions about the same trouble: "when will it arrive?"
_NEGATED_SHARE = 0.4
# A word is common in a topic if this share of its documents hold it, or half as many as hold
# the commonest of its words.
_COMMON_SHARE = 0.12


class Scored(NamedTuple):
    """An item for each group and word, sorted by `codes`. A word may be a family of terms.

    `terms` are the words' commonest terms, and `counts` the documents that hold any of them.
    """

    codes: Ints
    groups: Ints
    terms: Ints
    counts: Floats
    scores: Floats
    is_negated: NDArray[np.bool_]
    is_common: NDArray[np.bool_]


class Scorer:
    """Terms are numbered here by their place in the summary's vocabulary."""

    def __init__(self, summary: Summary) -> None:
        self._summary, vocabulary = summary, summary.vocabulary
        columns = vocabulary.columns
        self.families = summary.families[columns].astype(np.int64)
        self._counts, self._negated = summary.counts[:, columns], summary.negated[:, columns]
        self._totals = summary.term_totals[columns]
        self._is_filler = np.array([name in FILLER for name in vocabulary.names], bool)
        self._tells_if_negated = np.array([n in TELLING_IF_NEGATED for n in vocabulary.names], bool)
        # Words such as "writes" are a little more common in many leaves; topical words are
        # much more common in a few. This is the information that a use gives about the leaf.
        lifts = self._log_lifts(self._counts, summary.leaf_totals)
        gains = np.bincount(self._counts.indices, self._counts.data * lifts, len(columns))
        topicality = np.minimum(0.02 + gains / self._totals, 1)
        self._weights = (vocabulary.weights * topicality).astype(np.float32)

    def peaks(self, members: Block) -> Floats:
        """For each term, the highest share of any one group's documents that hold it."""
        counts, peaks = members @ self._counts, np.zeros(self._counts.shape[1])
        sizes = members @ self._summary.n_rows + _PRIOR_DOCUMENTS
        np.maximum.at(peaks, counts.indices, counts.data / sizes[entry_rows(counts)])
        return peaks

    def __call__(self, members: Block, peaks: Floats | None) -> Scored:
        """The best words of each group; `members` is groups x leaves.

        Given `peaks`, a word counts for less if it is commoner in another group.
        """
        counts, totals = members @ self._counts, members @ self._summary.leaf_totals
        counts = truncated(counts, N_TERMS, self._scores(counts, totals))
        rows, sizes = entry_rows(counts), members @ self._summary.n_rows
        worth = self._scores(counts, totals)
        if peaks is not None:
            worth *= np.sqrt(counts.data / (sizes[rows] + _PRIOR_DOCUMENTS) / peaks[counts.indices])
        codes, words = np.unique(self.codes(rows, counts.indices), return_inverse=True)
        best = np.flatnonzero(ranks_by(words, -counts.data) == 0)
        best = best[np.argsort(words[best])]
        groups, terms = rows[best], counts.indices[best]
        negated = values_at(members @ self._negated, groups, terms)
        is_negated = negated >= _NEGATED_SHARE * counts.data[best]
        is_filler = self._is_filler[terms] & ~(is_negated & self._tells_if_negated[terms])
        # The terms of a family are taken to share documents as they would by chance.
        shares = np.minimum(counts.data / np.maximum(sizes[rows], 1), 1 - 1e-6)
        holders = sizes[groups] * -np.expm1(np.bincount(words, np.log1p(-shares)))
        scores = holders * np.bincount(words, worth) / np.bincount(words, counts.data)
        scores *= np.where(is_filler, _FILLER_WEIGHT, np.where(is_negated, _NEGATED_WEIGHT, 1))
        most = np.zeros(len(sizes))
        np.maximum.at(most, groups, holders * ~is_filler)
        is_common = holders >= np.minimum(_COMMON_SHARE * sizes, most / 2)[groups]
        return Scored(codes, groups, terms, holders, scores, is_negated, is_common)

    def codes(self, groups: Ints, terms: Ints) -> Ints:
        return groups * np.int64(2**32) + self.families[terms]

    def _log_lifts(self, counts: Block, totals: Floats) -> Floats:
        """The log of how much more often each term is used than by chance, or 0 if less."""
        shares = (totals / max(self._summary.leaf_totals.sum(), 1e-30)).astype(np.float32)
        expected = per_entry(counts, self._totals) * np.repeat(shares, np.diff(counts.indptr))
        return np.log(np.maximum(counts.data / expected, 1))

    def _scores(self, counts: Block, totals: Floats) -> Floats:
        weights = per_entry(counts, self._weights)
        # The small addend ranks the most topical terms first in a group of all documents.
        lifts = self._log_lifts(counts, totals) + 0.01 * weights
        return (counts.data - 0.5).clip(0.01) * lifts * weights
