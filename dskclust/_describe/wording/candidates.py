"""What may be shown for a group's best words: themselves, their forms, or their phrases.

A *label* is a number for what is shown: the terms come first, then the negated terms, and then
the phrases.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dskclust._describe.rows import entry_rows
from dskclust._describe.summary import Phrases
from dskclust._describe.wording.scores import Scored, Scorer
from dskclust._numeric.matrix import Block, Floats, Ints

ALL_WORDS = -1
# A phrase earns each word's score times this power of its share of the word's uses. The power
# is low because a phrase that one in ten wrote tends to say what the other nine meant.
_SHARE_POWER = 0.25
# A word is shown as the phrase that has this share of its uses. Other phrases must be in
# `_PHRASE_SHARE` of the topic's documents, for each word after their first.
_TIGHT_SHARE, _PHRASE_SHARE, _PHRASE_DOCUMENTS = 0.5, 0.05, 2.5


class Candidates(NamedTuple):
    """A candidate is there for `ALL_WORDS` of its label, or stands for the one in `terms`."""

    groups: Ints
    labels: Ints
    scores: Floats
    is_common: NDArray[np.bool_]
    terms: Ints


def joined(*parts: Candidates) -> Candidates:
    return Candidates._make(np.concatenate(columns) for columns in zip(*parts, strict=True))


def single_words(words: Scored, n_terms: int) -> Candidates:
    labels = words.terms + words.is_negated * n_terms
    # A term's usual negation is that of all topics, so a phrase from this one comes first.
    scores = words.scores * np.where(words.is_negated, 0.8, 1)
    return Candidates(
        words.groups, labels, scores, words.is_common, np.full(len(labels), ALL_WORDS)
    )


class PhraseUses:
    """The entries of groups x phrases `uses`, each matched to the scored words that it holds.

    Here the phrases' `terms` are numbered as the scorer's are.
    """

    def __init__(self, uses: Block, phrases: Phrases, scorer: Scorer, words: Scored) -> None:
        held = phrases.terms[uses.indices]
        self._groups, self._counts = entry_rows(uses), uses.data
        self._labels = uses.indices + 2 * held.shape[1]
        self._n_terms, self._is_form = np.diff(held.indptr), phrases.is_form[uses.indices]
        codes = scorer.codes(self._groups[entry_rows(held)], held.indices)
        at = np.searchsorted(words.codes, codes)
        is_scored = np.append(words.codes, -1)[at] == codes
        # For each match: its entry, its word, and the phrase's share of that word's uses.
        self._entries = entry_rows(held)[is_scored]
        self._words = Scored._make(column[at[is_scored]] for column in words)
        self._shares = np.minimum(uses.data[self._entries] / self._words.counts, 1)
        # What stands in for one word goes just ahead of it, the commonest first.
        self._ahead = self._words.scores * (1 + self._shares / 100)
        # A phrase must agree with the topic on whether its words are negated.
        is_negated = self._total(self._words.is_negated) > 0
        self._is_true = phrases.is_negative[uses.indices] == is_negated

    def for_all_words(self, sizes: Ints) -> Candidates:
        words, n = self._words, len(self._groups)
        tightness = np.zeros(n)
        np.maximum.at(tightness, self._entries, self._shares * words.is_common)
        scores = self._total(words.scores * self._shares**_SHARE_POWER)
        # A word that does not mark the topic comes in only if the others seldom go without it.
        scores = scores * tightness ** (self._n_terms - self._total(words.is_common))
        least = np.maximum(
            _PHRASE_SHARE * (self._n_terms - 1) * sizes[self._groups], _PHRASE_DOCUMENTS
        )
        scores *= (self._counts >= least) | (tightness >= _TIGHT_SHARE)
        scores = np.where(self._is_form, self._total(self._ahead), scores) * self._is_true
        return Candidates(self._groups, self._labels, scores, tightness > 0, np.full(n, ALL_WORDS))

    def for_one_word(self) -> Candidates:
        """Pairs in place of a word that seldom goes without them. They go ahead of its forms."""
        is_pair = self._is_true & (self._n_terms <= 2) & ~self._is_form
        is_pair &= self._counts >= _PHRASE_DOCUMENTS
        tight = np.flatnonzero((self._shares >= _TIGHT_SHARE) & is_pair[self._entries])
        entries, words = self._entries[tight], self._words
        return Candidates(
            groups=self._groups[entries],
            labels=self._labels[entries],
            scores=1.02 * self._ahead[tight],
            is_common=words.is_common[tight],
            terms=words.terms[tight],
        )

    def _total(self, values: Floats | NDArray[np.bool_]) -> Floats:
        return np.bincount(self._entries, values, len(self._groups)).astype(np.float64)
