"""Keywords and names for any set of leaves."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import numpy as np

from dskclust._describe.rows import best_columns, per_entry, truncated, values_at, with_data
from dskclust._describe.summary import Summary
from dskclust._numeric.matrix import Block, Floats
from dskclust.text._tokens.unicode import NO_SPACES

N_KEYWORDS = 10
_N_CANDIDATES = 24
# A term is shown as a phrase when this share of its uses are in that phrase. Three words and
# more need a larger share, or they would often be the subject line of one long thread.
_PAIR_SHARE, _LONG_SHARE = 1 / 3, 0.55
_NAME_LENGTH = 48
_STEM_LENGTH = 6
_UNSPACED = re.compile(f"[{NO_SPACES}]")
_PLURAL = re.compile(r"(?<=\w{3})(ies?|y|[es]+|x)$|^ال(?=\w{3})")


class KeywordFinder:
    """Ranks terms by how common they are in a group, and how much less so elsewhere."""

    def __init__(self, summary: Summary) -> None:
        self._summary = summary
        columns = summary.vocabulary.columns
        self._counts = summary.counts[:, columns]
        self._totals = summary.term_totals[columns].astype(np.float64)
        self._phrase_terms = np.searchsorted(columns, summary.phrases.terms)
        is_long = [name.count(" ") > 1 for name in summary.phrases.names]
        self._phrase_shares = np.where(is_long, _LONG_SHARE, _PAIR_SHARE)
        # Words such as "writes" are a little more common in many leaves; topical words are
        # much more common in a few. This is the information that a use gives about the leaf.
        lifts = self._log_lifts(self._counts, summary.leaf_totals)
        gains = np.bincount(self._counts.indices, self._counts.data * lifts, len(columns))
        self._weights = summary.vocabulary.weights * np.minimum(0.02 + gains / self._totals, 1)

    def __call__(self, members: Block) -> list[list[str]]:
        """The keywords of each group; `members` is groups x leaves."""
        counts, totals = members @ self._counts, members @ self._summary.leaf_totals
        counts = truncated(counts, _N_CANDIDATES, self._scores(counts, totals))
        ranked = best_columns(with_data(counts, self._scores(counts, totals)), _N_CANDIDATES)
        names = self._summary.vocabulary.names
        return [
            _distinct([(names[term], phrases.get(term)) for term in terms])
            for terms, phrases in zip(ranked, self._phrases(members, counts), strict=True)
        ]

    def _scores(self, counts: Block, totals: Floats) -> Floats:
        weights = self._weights[counts.indices]
        # The small addend ranks the most topical terms first in a group of all documents.
        lifts = self._log_lifts(counts, totals) + 0.01 * weights
        return (counts.data - 0.5).clip(0.01) * lifts * weights

    def _log_lifts(self, counts: Block, totals: Floats) -> Floats:
        """The log of how much more often each term is used than by chance, or 0 if less."""
        shares = per_entry(counts, totals / max(self._summary.leaf_totals.sum(), 1e-30))
        return np.log(np.maximum(counts.data / (self._totals[counts.indices] * shares), 1))

    def _phrases(self, members: Block, counts: Block) -> Iterator[dict[int, str]]:
        """For each group, the phrase to show for each term in `counts` that has one."""
        uses = members @ self._summary.phrases.counts
        groups = per_entry(uses, np.arange(uses.shape[0]))
        terms = self._phrase_terms[uses.indices]
        wholes = values_at(counts, groups, terms)
        needed = self._phrase_shares[uses.indices] * wholes
        keep = np.flatnonzero((wholes > 0) & (uses.data >= needed))
        keep = keep[np.lexsort((uses.indices[keep], uses.data[keep], groups[keep]))]
        names = self._summary.phrases.names
        pairs = list(zip(terms[keep].tolist(), [names[j] for j in uses.indices[keep]], strict=True))
        for start, stop in pairwise(np.searchsorted(groups[keep], np.arange(uses.shape[0] + 1))):
            yield dict(pairs[start:stop])


def _distinct(candidates: list[tuple[str, str | None]]) -> list[str]:
    """Take terms, or their phrases, in order, unless earlier keywords already hold them."""
    keywords: list[str] = []
    seen: set[str] = set()
    for term, phrase in candidates:
        if not _parts(term) <= seen:
            keywords.append(phrase or term)
            seen |= _parts(term) | _parts(keywords[-1])
            if len(keywords) == N_KEYWORDS:
                break
    return keywords


@lru_cache(maxsize=1 << 15)
def _parts(keyword: str) -> frozenset[str]:
    """The words without their plural endings or, in a script without spaces, all substrings."""
    if _UNSPACED.match(keyword):
        n = len(keyword)
        return frozenset([keyword, *(keyword[i:j] for i in range(n) for j in range(i + 2, n + 1))])
    return frozenset(_PLURAL.sub("", word) for word in re.split("[ -]", keyword.lower()))


def short_name(keywords: list[str], fallback: str) -> str:
    """Up to three leading keywords that share no word, nor the start of a long one."""
    chosen: list[str] = []
    seen: set[str] = set()
    for keyword in keywords[:6]:
        stems = {part[:_STEM_LENGTH] for part in _parts(keyword)}
        if seen.isdisjoint(stems):
            if len(chosen) == 3 or (chosen and len(", ".join([*chosen, keyword])) > _NAME_LENGTH):
                break
            chosen.append(keyword)
            seen |= stems
    return ", ".join(chosen) or fallback
