"""Which uses of a term are negated. Negations are stop words, so the counts cannot tell."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dskclust._describe.wording.units import Units, Uses, between, find_uses
from dskclust._numeric.matrix import Ints
from dskclust.text import function_words, negations

# Languages in which a negation often follows its word: "funktioniert nicht", "marche pas".
_NEGATION_FOLLOWS = "af bn br da de fr gu hi ja ko mr nl no sv ta te tr ur"
# A negation reaches past these to the word that matters: "not able to log in".
_PASSED_OVER = """
    able actually allow allowed currently fully letting let longer really want
"""
# Not all are negations to a grammarian, but "stopped working" is as far from "working".
_DENIALS = ("can not", "stopped", "failed to", "fails to", "refuses to")
_REACH_AHEAD, _REACH_BACK = 4, 3


class Scopes(NamedTuple):
    """The uses of terms, and for each the first and last unit of it together with its negation.

    `negations` are the first and last unit of that negation alone, or of the term if it has none.
    """

    terms: Uses
    wholes: Uses
    negations: Uses

    @property
    def is_negated(self) -> NDArray[np.bool_]:
        return self.negations.firsts != self.terms.firsts

    def cuts(self, n_units: int) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """The units at which a phrase cannot start, and end, without losing a negation."""
        terms, wholes = self.terms.where(self.is_negated), self.wholes.where(self.is_negated)
        return (
            between(wholes.firsts + 1, terms.firsts + 1, n_units),
            between(terms.lasts, wholes.lasts, n_units),
        )


def find_scopes(units: Units, terms: Uses, languages: Sequence[str]) -> Scopes:
    """A negation bears on the next term in its clause and, in some languages, on the one before.

    A term that is itself a negation, or a part of one ("don" in "don't"), is no use of a term.
    """
    n, words = len(units), _negations(languages)
    found = find_uses(units, words)
    if not len(found.firsts) or not len(terms.firsts):
        return Scopes(terms, terms, terms)
    is_negation = found.covered(n)
    terms = terms.where(~(is_negation[terms.firsts] & is_negation[terms.lasts]))
    is_passed = find_uses(units, _PASSED_OVER.split()).covered(n)
    is_content = terms.covered(n) & ~is_passed & ~is_negation
    clauses, contents = np.cumsum(~units.joined), np.cumsum(is_content)

    def reaches(lasts: Ints, firsts: Ints, reach: int) -> NDArray[np.bool_]:
        is_near = (lasts < firsts) & (firsts - lasts <= reach) & (clauses[lasts] == clauses[firsts])
        return is_near & (contents[firsts - 1] == contents[lasts])

    # Of negations that end together, or start together, the longest is taken.
    by_last = found.where(np.lexsort((-found.firsts, found.lasts)))
    before = by_last.where(np.searchsorted(by_last.lasts, terms.firsts) - 1)
    by_first = found.where(np.lexsort((-found.lasts, found.firsts)))
    after = by_first.where(np.searchsorted(by_first.firsts, terms.lasts + 1) % len(found.firsts))
    is_led = reaches(before.lasts, terms.firsts, _REACH_AHEAD)
    codes = set(languages).intersection(_NEGATION_FOLLOWS.split())
    may_follow = np.isin(words, [word for code in codes for word in negations(code)])
    is_trailed = reaches(terms.lasts, after.firsts, _REACH_BACK) & may_follow[after.numbers]

    firsts = np.where(is_led, before.firsts, terms.firsts)
    lasts = np.where(is_trailed, after.lasts, terms.lasts)
    signs = (
        np.where(is_trailed, trailing, np.where(is_led, leading, plain))
        for trailing, leading, plain in zip(after, before, terms, strict=True)
    )
    return Scopes(terms, Uses(firsts, lasts, terms.numbers), Uses(*signs))


def _negations(languages: Sequence[str]) -> list[str]:
    """English strays into most corpora, so its words count unless they mean something else."""
    taken = frozenset().union(*map(function_words, languages))
    english = {*negations("en"), *_DENIALS} - taken
    return sorted(english.union(*map(negations, languages)))
