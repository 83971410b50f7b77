"""Keywords for any set of leaves: words and phrases that are common there, and rarer elsewhere."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dskclust._describe.rows import entry_rows, ranks_by, truncated, values_at
from dskclust._describe.summary import Summary
from dskclust._describe.wording.words import FILLER, singular
from dskclust._numeric.matrix import Block, Floats, Ints

N_KEYWORDS = 10
_N_TERMS, _N_CANDIDATES = 32, 28
_FILLER_WEIGHT = 0.15
# A word is shown only with its negation if this share of its uses have one. It is under a half
# because the other uses are often questions about the same trouble: "when will it arrive?"
_NEGATED_SHARE = 0.4
# A word is common in a topic if this share of its documents hold it, or half as many as hold
# the topic's best word.
_COMMON_SHARE = 0.12
# A phrase scores what its words do, each times this bonus and the root of its share of them.
_PHRASE_BONUS = 1.25
# A name takes further keywords while they score this part of the first.
_NAME_SHARE = 0.2
_NAME_PARTS, _NAME_WORDS, _NAME_LENGTH = 3, 6, 48


class Wording(NamedTuple):
    """A topic's keywords, best first, and how many of them make its name."""

    keywords: list[str]
    n_in_name: int


class _Words(NamedTuple):
    """For each group and family of forms, sorted by `codes`. `terms` are the commonest forms."""

    codes: Ints
    groups: Ints
    terms: Ints
    counts: Floats
    scores: Floats
    is_negated: NDArray[np.bool_]
    is_common: NDArray[np.bool_]


class _Candidates(NamedTuple):
    """`labels` number the terms, then the negated terms, and then the phrases."""

    groups: Ints
    labels: Ints
    scores: Floats
    is_common: NDArray[np.bool_]


class KeywordFinder:
    def __init__(self, summary: Summary, hidden: Sequence[str] = ()) -> None:
        self._summary, vocabulary = summary, summary.vocabulary
        columns = vocabulary.columns
        self._counts, self._negated = summary.counts[:, columns], summary.negated[:, columns]
        self._totals = summary.term_totals[columns].astype(np.float64)
        self._families = summary.families[columns].astype(np.int64)
        self._phrase_terms = summary.phrases.terms[:, columns]
        self._labels = vocabulary.names + vocabulary.negated + summary.phrases.names
        self._parts: dict[int, frozenset[int]] = {}
        self._is_filler = np.array([name in FILLER for name in vocabulary.names], bool)
        self._is_shown = self._shown(hidden)
        # Words such as "writes" are a little more common in many leaves; topical words are
        # much more common in a few. This is the information that a use gives about the leaf.
        lifts = self._log_lifts(self._counts, summary.leaf_totals)
        gains = np.bincount(self._counts.indices, self._counts.data * lifts, len(columns))
        self._weights = vocabulary.weights * np.minimum(0.02 + gains / self._totals, 1)

    def __call__(self, members: Block) -> list[Wording]:
        """Word each group; `members` is groups x leaves."""
        words = self._words(members)
        singles = words.terms + words.is_negated * len(self._families)
        # A term's usual negation is that of all topics, so a phrase from this one comes first.
        scores = words.scores * np.where(words.is_negated, 0.8, 1)
        found = (
            _Candidates(words.groups, singles, scores, words.is_common),
            self._phrases(members, words),
        )
        groups, labels, scores, is_common = map(np.concatenate, zip(*found, strict=True))
        scores = scores * self._is_shown[labels]
        ranks = ranks_by(groups, ~is_common, -scores, labels)
        kept = np.flatnonzero((ranks < _N_CANDIDATES) & (scores > 0))
        kept = kept[np.argsort(groups[kept] * _N_CANDIDATES + ranks[kept])]
        edges = np.searchsorted(groups[kept], np.arange(members.shape[0] + 1)).tolist()
        ranked, worth = labels[kept].tolist(), (scores * is_common)[kept].tolist()
        return [self._chosen(ranked[a:b], worth[a:b]) for a, b in pairwise(edges)]

    def _shown(self, hidden: Sequence[str]) -> NDArray[np.bool_]:
        """Hiding a word hides its other forms, and the phrases that hold any of them."""
        if not hidden:
            return np.ones(len(self._labels), bool)
        either = "|".join(re.escape(word) for word in hidden)
        pattern = re.compile(rf"(?<!\w)(?:{either})(?!\w)", re.IGNORECASE)
        is_hidden = np.array([bool(pattern.search(label)) for label in self._labels], bool)
        n = len(self._families)
        is_form = np.isin(self._families, self._families[is_hidden[:n]])
        return ~(is_hidden | np.concatenate([is_form, is_form, self._phrase_terms @ is_form > 0]))

    def _log_lifts(self, counts: Block, totals: Floats) -> Floats:
        """The log of how much more often each term is used than by chance, or 0 if less."""
        shares = totals / max(self._summary.leaf_totals.sum(), 1e-30)
        expected = self._totals[counts.indices] * np.repeat(shares, np.diff(counts.indptr))
        return np.log(np.maximum(counts.data / expected, 1))

    def _scores(self, counts: Block, totals: Floats) -> Floats:
        weights = self._weights[counts.indices]
        # The small addend ranks the most topical terms first in a group of all documents.
        lifts = self._log_lifts(counts, totals) + 0.01 * weights
        return (counts.data - 0.5).clip(0.01) * lifts * weights

    def _words(self, members: Block) -> _Words:
        counts, totals = members @ self._counts, members @ self._summary.leaf_totals
        counts = truncated(counts, _N_TERMS, self._scores(counts, totals))
        groups, terms = entry_rows(counts), counts.indices
        negated = values_at(members @ self._negated, groups, terms)
        codes, forms = np.unique(self._codes(groups, terms), return_inverse=True)
        order = np.lexsort((-counts.data, forms))
        best = order[np.searchsorted(forms[order], np.arange(len(codes)))]
        pooled = np.bincount(forms, counts.data)
        # Of the form that is shown, or of them all.
        is_negated = negated[best] >= _NEGATED_SHARE * counts.data[best]
        is_negated |= (np.bincount(forms, negated) >= _NEGATED_SHARE * pooled) & (negated[best] > 0)
        groups, terms = groups[best], terms[best]
        sizes = (members @ self._summary.sizes)[groups]
        # Forms share documents, as if by chance.
        shares = np.minimum(counts.data / np.maximum(sizes[forms], 1), 1 - 1e-6)
        holders = sizes * -np.expm1(np.bincount(forms, np.log1p(-shares)))
        scores = np.bincount(forms, self._scores(counts, totals)) * holders / pooled
        scores[self._is_filler[terms] & ~is_negated] *= _FILLER_WEIGHT
        tops = np.flatnonzero(ranks_by(groups, -scores) == 0)
        bars = np.minimum(
            _COMMON_SHARE * sizes, holders[tops][np.searchsorted(groups[tops], groups)] / 2
        )
        return _Words(codes, groups, terms, holders, scores, is_negated, holders >= bars)

    def _codes(self, groups: Ints, terms: Ints) -> Ints:
        return groups * np.int64(2**32) + self._families[terms]

    def _phrases(self, members: Block, words: _Words) -> _Candidates:
        phrases = self._summary.phrases
        uses = truncated(members @ phrases.counts, 2 * _N_TERMS)
        groups, held = entry_rows(uses), self._phrase_terms[uses.indices]
        entries = entry_rows(held)
        codes = self._codes(groups[entries], held.indices)
        at = np.searchsorted(words.codes, codes)
        is_known = np.append(words.codes, -1)[at] == codes
        entries, at = entries[is_known], at[is_known]

        def total(values: Floats | NDArray[np.bool_]) -> Floats:
            return np.bincount(entries, values, uses.nnz)

        shares = np.minimum(uses.data[entries] / words.counts[at], 1)
        scores = _PHRASE_BONUS * total(words.scores[at] ** 2 * shares) ** 0.5
        # A phrase must agree with the topic on whether its words are negated.
        scores *= phrases.is_negative[uses.indices] == (total(words.is_negated[at]) > 0)
        is_common = total(words.is_common[at] & (shares >= 0.2)) > 0
        labels = uses.indices + 2 * len(self._families)
        return _Candidates(groups, labels, scores * is_common, is_common)

    def _chosen(self, labels: list[int], scores: list[float]) -> Wording:
        """Take candidates in order, unless an earlier keyword holds one of their words."""
        keywords: list[str] = []
        seen: set[int] = set()
        n_strong = 0
        for label, score in zip(labels, scores, strict=True):
            parts = self._parts.get(label) or self._parts_of(label)
            if seen.isdisjoint(parts):
                keywords.append(self._labels[label])
                seen |= parts
                n_strong += score >= _NAME_SHARE * scores[0]
                if len(keywords) == N_KEYWORDS:
                    break
        return Wording(keywords, _n_fitting(keywords[:n_strong]))

    def _parts_of(self, label: int) -> frozenset[int]:
        n, held = len(self._families), self._phrase_terms
        row = label - 2 * n
        terms = [label % n] if row < 0 else held.indices[held.indptr[row] : held.indptr[row + 1]]
        self._parts[label] = frozenset(self._families[terms].tolist())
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
