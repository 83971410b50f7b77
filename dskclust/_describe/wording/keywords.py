"""Keywords for any set of leaves: its best words, in the phrases and forms that it has them in."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dskclust._describe.rows import entry_rows, truncated
from dskclust._describe.summary import Summary
from dskclust._describe.wording.scores import N_TERMS, Scored, Scorer
from dskclust._describe.wording.words import singular
from dskclust._numeric.matrix import Block, Floats, Ints

N_KEYWORDS = 10
_START_LETTERS = 6
# A phrase earns each word's score times this power of its share of the word's uses. The power
# is low because a phrase that one in ten wrote tends to say what the other nine meant.
_SHARE_POWER = 0.25
# A word is shown as the phrase that has this share of its uses. Other phrases must be in
# `_PHRASE_SHARE` of the topic's documents, for each word after their first.
_TIGHT_SHARE, _PHRASE_SHARE, _PHRASE_DOCUMENTS = 0.5, 0.05, 2.5
# A name takes keywords while they score this part of the topic's best word.
_NAME_SHARE = 0.12
_NAME_PARTS, _NAME_WORDS, _NAME_LENGTH = 3, 6, 48
_ALL_WORDS = -1


class Wording(NamedTuple):
    """A topic's keywords, best first, and how many of them make its name."""

    keywords: list[str]
    n_in_name: int


class _Candidates(NamedTuple):
    """`labels` number the terms, then the negated terms, and then the phrases.

    A candidate is there for `_ALL_WORDS` of its label, or stands for the one term in `terms`.
    """

    groups: Ints
    labels: Ints
    scores: Floats
    is_common: NDArray[np.bool_]
    terms: Ints


class KeywordFinder:
    def __init__(self, summary: Summary, hidden: Sequence[str] = ()) -> None:
        self._summary, self.scorer, vocabulary = summary, Scorer(summary), summary.vocabulary
        self._n_terms = len(vocabulary.names)
        self._labels = vocabulary.names + vocabulary.negated + summary.phrases.names
        self._phrase_terms = summary.phrases.terms[:, vocabulary.columns]
        self._parts: dict[int, frozenset[int | str]] = {}
        self._is_shown = ~self._matches(hidden)

    def __call__(self, members: Block, peaks: Floats | None) -> list[Wording]:
        """Word each group. The arguments are as for `Scorer`."""
        words = self.scorer(members, peaks)
        singles = words.terms + words.is_negated * self._n_terms
        # A term's usual negation is that of all topics, so a phrase from this one comes first.
        worth = words.scores * np.where(words.is_negated, 0.8, 1)
        whole = np.full(len(singles), _ALL_WORDS)
        plain = _Candidates(words.groups, singles, worth, words.is_common, whole)
        found = zip(plain, *self._phrases(members, words), strict=True)
        groups, labels, scores, is_common, terms = map(np.concatenate, found)
        kept = np.flatnonzero(scores * self._is_shown[labels] > 0)
        kept = kept[np.lexsort((-scores[kept], 2 * groups[kept] + ~is_common[kept]))]
        bars = np.zeros(members.shape[0])
        is_fit = words.is_common & self._is_shown[singles]
        np.maximum.at(bars, words.groups, _NAME_SHARE * words.scores * is_fit)
        is_strong = is_common & (scores >= bars[groups])
        edges = np.searchsorted(groups[kept], np.arange(members.shape[0] + 1)).tolist()
        columns = [column[kept].tolist() for column in (labels, terms, is_strong)]
        return [self._chosen(*(column[a:b] for column in columns)) for a, b in pairwise(edges)]

    @property
    def shown_terms(self) -> NDArray[np.bool_]:
        """Which terms of the vocabulary are not hidden."""
        return self._is_shown[: self._n_terms]

    def _matches(self, hidden: Sequence[str]) -> NDArray[np.bool_]:
        """The labels that hold any of some words or phrases, or another form of the words."""
        if not hidden:
            return np.zeros(len(self._labels), bool)
        either = "|".join(re.escape(word) for word in hidden)
        pattern = re.compile(rf"(?<!\w)(?:{either})(?!\w)", re.IGNORECASE)
        matches = np.array([bool(pattern.search(label)) for label in self._labels], bool)
        forms = np.flatnonzero(matches[2 * self._n_terms :] & self._summary.phrases.is_form)
        terms = np.append(
            np.flatnonzero(matches[: self._n_terms]), self._phrase_terms[forms].indices
        )
        is_kin = np.isin(self.scorer.families, self.scorer.families[terms])
        return matches | np.concatenate([is_kin, is_kin, self._phrase_terms @ is_kin > 0])

    def _phrases(self, members: Block, words: Scored) -> tuple[_Candidates, _Candidates]:
        """Phrases for all their words, and pairs in place of a word that seldom goes without."""
        phrases = self._summary.phrases
        uses = truncated(members @ phrases.counts, 4 * N_TERMS)
        groups, labels = entry_rows(uses), uses.indices + 2 * self._n_terms
        held = self._phrase_terms[uses.indices]
        n_terms, entries = np.diff(held.indptr), entry_rows(held)
        codes = self.scorer.codes(groups[entries], held.indices)
        at = np.searchsorted(words.codes, codes)
        is_scored = np.append(words.codes, -1)[at] == codes
        entries, at = entries[is_scored], at[is_scored]
        shares = np.minimum(uses.data[entries] / words.counts[at], 1)

        def total(values: Floats | NDArray[np.bool_]) -> Floats:
            return np.bincount(entries, values, uses.nnz)

        tightness = np.zeros(uses.nnz)
        np.maximum.at(tightness, entries, shares * words.is_common[at])
        # A word that does not mark the topic comes in only if the others seldom go without it.
        scores = total(words.scores[at] * shares**_SHARE_POWER)
        scores = scores * tightness ** (n_terms - total(words.is_common[at]))
        least = _PHRASE_SHARE * (n_terms - 1) * (members @ self._summary.sizes)[groups]
        scores *= (uses.data >= np.maximum(least, _PHRASE_DOCUMENTS)) | (tightness >= _TIGHT_SHARE)
        # What stands in for one word goes just ahead of it, the commonest first.
        ahead = words.scores[at] * (1 + shares / 100)
        scores = np.where(phrases.is_form[uses.indices], total(ahead), scores)
        # A phrase must agree with the topic on whether its words are negated.
        is_true = phrases.is_negative[uses.indices] == (total(words.is_negated[at]) > 0)
        is_pair = is_true & (n_terms <= 2) & ~phrases.is_form[uses.indices]
        is_pair &= uses.data >= _PHRASE_DOCUMENTS
        tight = np.flatnonzero((shares >= _TIGHT_SHARE) & is_pair[entries])
        entries, at = entries[tight], at[tight]
        terms = words.terms[at]
        return (
            _Candidates(
                groups, labels, scores * is_true, tightness > 0, np.full(uses.nnz, _ALL_WORDS)
            ),
            _Candidates(
                groups[entries], labels[entries], ahead[tight] * 1.02, words.is_common[at], terms
            ),
        )

    def _chosen(self, labels: list[int], terms: list[int], is_strong: list[bool]) -> Wording:
        """Take candidates in order, unless an earlier keyword holds a word that they are for."""
        chosen: list[int] = []
        seen: set[int | str] = set()
        n_strong = 0
        for label, term, strong in zip(labels, terms, is_strong, strict=True):
            parts = self._parts.get(label) or self._parts_of(label)
            if seen.isdisjoint(parts):
                chosen.append(label)
                n_strong += strong
            elif term == _ALL_WORDS or not seen.isdisjoint(self._parts_of(term)):
                continue
            elif within := [i for i, other in enumerate(chosen) if self._parts[other] < parts]:
                # "Pin" and then "change my pin" say no more than the second does.
                if strong:
                    chosen[within[0]] = label
            else:
                chosen.append(label)
                n_strong += strong
            seen |= parts
            if len(chosen) == N_KEYWORDS:
                break
        strong, others = chosen[: max(n_strong, 1)], chosen[max(n_strong, 1) :]
        strong = self._joined(strong[:_NAME_PARTS], labels) + strong[_NAME_PARTS:]
        keywords = [self._labels[label] for label in strong + others]
        return Wording(keywords, _n_fitting(keywords[: len(strong)]))

    def _joined(self, chosen: list[int], labels: list[int]) -> list[int]:
        """Put a phrase in place of the keywords that it is made of: "transfer failed"."""
        if len(chosen) < 2:
            return chosen
        words = frozenset().union(*map(self._parts_of, chosen))
        for label in labels:
            if label >= 2 * self._n_terms and (parts := self._parts_of(label)) <= words:
                within = [other for other in chosen if self._parts[other] <= parts]
                if len(within) > 1:
                    kept = [other for other in chosen if other not in within[1:]]
                    return [label if other == within[0] else other for other in kept]
        return chosen

    def _parts_of(self, label: int) -> frozenset[int | str]:
        """What two keywords must not share. "Israel" and "Israeli" count apart, but read alike."""
        if label not in self._parts:
            row, held = label - 2 * self._n_terms, self._phrase_terms
            if row < 0:
                term = label % self._n_terms
                start = singular(self._labels[term])[:_START_LETTERS]
                self._parts[label] = frozenset([int(self.scorer.families[term]), start])
            else:
                terms = held.indices[held.indptr[row] : held.indptr[row + 1]].tolist()
                self._parts[label] = frozenset().union(*map(self._parts_of, terms))
        return self._parts[label]


def short_name(words: list[str], fallback: str) -> str:
    """A name from the leading `words`, of which nothing else is known."""
    firsts: dict[str, str] = {}
    for word in words:
        firsts.setdefault(singular(word), word)
    distinct = list(firsts.values())
    return ", ".join(distinct[: _n_fitting(distinct)]) or fallback


def _n_fitting(keywords: list[str]) -> int:
    """How many of the leading keywords make a name that is read at a glance."""
    for n in range(min(len(keywords), _NAME_PARTS), 1, -1):
        name = ", ".join(keywords[:n])
        if len(name) <= _NAME_LENGTH and name.count(" ") < _NAME_WORDS:
            return n
    return min(len(keywords), 1)
