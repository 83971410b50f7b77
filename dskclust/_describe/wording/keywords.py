"""Keywords for any set of leaves: its best words, in the phrases and forms that it has them in."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dskclust._describe.rows import truncated
from dskclust._describe.summary import Summary
from dskclust._describe.wording.candidates import ALL_WORDS, PhraseUses, joined, single_words
from dskclust._describe.wording.scores import N_TERMS, Scorer
from dskclust._describe.wording.words import singular
from dskclust._numeric.matrix import Block, Floats, Ints

N_KEYWORDS = 10
_START_LETTERS = 6
# A keyword may be in the name if it has this share of the score of the topic's best word.
_NAME_SHARE = 0.12
_NAME_PARTS, _NAME_WORDS, _NAME_LENGTH = 3, 6, 48
_LARGE_PART = 0.25


class Wording(NamedTuple):
    """A topic's keywords, best first, and how many of them make its name."""

    keywords: list[str]
    n_in_name: int


class KeywordFinder:
    def __init__(self, summary: Summary, hidden: Sequence[str] = ()) -> None:
        self._sizes, self.scorer, vocabulary = summary.n_rows, Scorer(summary), summary.vocabulary
        self._n_terms = len(vocabulary.names)
        self._labels = vocabulary.names + vocabulary.negated + summary.phrases.names
        self._phrases = replace(summary.phrases, terms=summary.phrases.terms[:, vocabulary.columns])
        rows = np.flatnonzero(np.diff(self._phrases.terms.indptr) > 1)
        self._compounds = set((rows + 2 * self._n_terms).tolist())
        self._parts: dict[int, frozenset[int | str]] = {}
        # Lists are quicker than arrays to read an item at a time.
        self._families, held = self.scorer.families.tolist(), self._phrases.terms
        self._terms, self._starts = held.indices.tolist(), held.indptr.tolist()
        self._is_shown = ~self._matches(hidden)

    def __call__(self, members: Block, peaks: Floats | None) -> list[Wording]:
        """Word each group. The arguments are as for `Scorer`."""
        words = self.scorer(members, peaks)
        singles = single_words(words, self._n_terms)
        counts = truncated(members @ self._phrases.counts, 4 * N_TERMS)
        uses = PhraseUses(counts, self._phrases, self.scorer, words)
        found = joined(singles, uses.for_all_words(members @ self._sizes), uses.for_one_word())
        kept = np.flatnonzero(found.scores * self._is_shown[found.labels] > 0)
        kept = kept[np.lexsort((-found.scores[kept], ~found.is_common[kept], found.groups[kept]))]
        best = np.zeros(members.shape[0])
        is_fit = words.is_common & self._is_shown[singles.labels]
        np.maximum.at(best, words.groups, words.scores * is_fit)
        is_strong = found.is_common & (found.scores >= _NAME_SHARE * best[found.groups])
        edges = np.searchsorted(found.groups[kept], np.arange(members.shape[0] + 1)).tolist()
        columns = [column[kept].tolist() for column in (found.labels, found.terms, is_strong)]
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
        forms = np.flatnonzero(matches[2 * self._n_terms :] & self._phrases.is_form)
        terms = np.append(
            np.flatnonzero(matches[: self._n_terms]), self._phrases.terms[forms].indices
        )
        is_same_word = np.isin(self.scorer.families, self.scorer.families[terms])
        return matches | np.concatenate(
            [is_same_word, is_same_word, self._phrases.terms @ is_same_word > 0]
        )

    def _chosen(self, labels: list[int], terms: list[int], is_strong: list[bool]) -> Wording:
        """Take candidates in order, unless an earlier keyword holds a word that they are for."""
        chosen: list[int] = []
        seen: set[int | str] = set()
        n_strong = 0
        for label, term, may_name in zip(labels, terms, is_strong, strict=True):
            parts = self._parts.get(label) or self._parts_of(label)
            if seen.isdisjoint(parts):
                chosen.append(label)
                n_strong += may_name
            elif term == ALL_WORDS or not seen.isdisjoint(self._parts_of(term)):
                continue
            elif within := [i for i, other in enumerate(chosen) if self._parts[other] < parts]:
                # "Pin" and then "change my pin" say no more than the second does.
                if may_name:
                    chosen[within[0]] = label
            else:
                chosen.append(label)
                n_strong += may_name
            seen |= parts
            if len(chosen) == N_KEYWORDS:
                break
        strong, others = chosen[: max(n_strong, 1)], chosen[max(n_strong, 1) :]
        strong = self._joined_into_phrase(strong[:_NAME_PARTS], labels) + strong[_NAME_PARTS:]
        keywords = [self._labels[label] for label in strong + others]
        return Wording(keywords, _n_fitting(keywords[: len(strong)]))

    def _joined_into_phrase(self, chosen: list[int], labels: list[int]) -> list[int]:
        """Put a phrase in place of the keywords that it is made of: "transfer failed"."""
        if len(chosen) < 2:
            return chosen
        words = frozenset().union(*map(self._parts_of, chosen))
        for label in filter(self._compounds.__contains__, labels):
            if (parts := self._parts_of(label)) <= words:
                within = [other for other in chosen if self._parts[other] <= parts]
                if len(within) > 1:
                    kept = [other for other in chosen if other not in within[1:]]
                    return [label if other == within[0] else other for other in kept]
        return chosen

    def _parts_of(self, label: int) -> frozenset[int | str]:
        """What two keywords must not share. "Israel" and "Israeli" count apart, but read alike."""
        if label in self._parts:
            return self._parts[label]
        row = label - 2 * self._n_terms
        if row < 0:
            term = label % self._n_terms
            start = singular(self._labels[term])[:_START_LETTERS]
            parts = frozenset([self._families[term], start])
        else:
            terms = self._terms[self._starts[row] : self._starts[row + 1]]
            parts = frozenset().union(*map(self._parts_of, terms))
        self._parts[label] = parts
        return parts


def covering_parts(whole: Wording, parts: Sequence[Wording], sizes: Ints) -> Wording:
    """If the name says nothing of one of the large `parts`, end it with a keyword of that part."""
    keywords, n = whole
    for part in np.argsort(-sizes, stable=True):
        if sizes[part] >= _LARGE_PART * sizes.sum() and n > 1:
            words = set(map(singular, " ".join(parts[part].keywords).split()))
            own = [each for each in keywords if words.issuperset(map(singular, each.split()))]
            if own and own[0] not in keywords[:n]:
                others = [each for each in keywords[n - 1 :] if each != own[0]]
                return Wording([*keywords[: n - 1], own[0], *others], n)
    return whole


def _n_fitting(keywords: list[str]) -> int:
    """How many of the leading keywords make a name that is read at a glance."""
    for n in range(min(len(keywords), _NAME_PARTS), 1, -1):
        name = ", ".join(keywords[:n])
        if len(name) <= _NAME_LENGTH and name.count(" ") < _NAME_WORDS:
            return n
    return min(len(keywords), 1)
