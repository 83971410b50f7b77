"""What is known of the columns' words, and of the language that they are in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dskclust._describe.rows import used_columns
from dskclust._numeric.matrix import Block, Ints

# Common in every topic of conversation or of research. They name one only if nothing else does.
_FILLER = """
    able actually ago approach article ask asked asking back bad based believe best better big bit
    case consider considered currently day days different does doing earlier edit feel feeling feels
    fine fully gets getting given goes going got great guess guy guys happen happened happening
    happens hello help hey hi high idea im instead issue issues ive keep keeps kind know known large
    let letting like likely little lol long longer look looked looking looks lot love makes making
    maybe mean means need needed needs new nice obtain obtained ok okay old paper people possible
    present pretty probably problem problems propose proposed prove proved provide question
    questions quite really reason recently result results right said saw say saying says seen shown
    similar small studied study stuff sure takes taking tell thank thanks thing things think
    thinking thought time times today told took tried try trying understand uses using want wanted
    wanting wants way ways week weeks went wondering writes wrote year years yes yesterday
"""
# "Not working" says what is wrong, where "don't know" says no more than "know".
_TELLING_IF_NEGATED = """
    came come comes coming gone good make showing shows start started use used work worked working
    works
"""
TELLING_IF_NEGATED = frozenset(_TELLING_IF_NEGATED.split())
FILLER = TELLING_IF_NEGATED.union(_FILLER.split())
_PLURAL = re.compile(r"(?<=\w{3})(ies?|y|[es]+|x)$|^ال(?=\w{3})")


@dataclass(frozen=True)
class Words:
    """The columns' `terms`, and the fitted vectorizer that made them, if one did.

    There may be fewer terms than columns, as when an update brings more columns and no names.
    """

    terms: Sequence[str] | NDArray[np.object_]
    vectorizer: Any = None

    @classmethod
    def of(cls, vectorizer: Any) -> Self:
        return cls(vectorizer.words(), vectorizer)

    def names(self, columns: Ints) -> list[str]:
        return [str(self.terms[column]) for column in columns.tolist()]

    def allowed(self, n_columns: int) -> NDArray[np.bool_]:
        """Which columns may be keywords."""
        if self.vectorizer is None:
            return np.arange(n_columns) < len(self.terms)
        return self.vectorizer.keyword_mask()

    def families(self, counts: Block) -> Ints:
        """A number that the forms of one word share, at least for the columns used in `counts`."""
        if self.vectorizer is None:
            columns = used_columns(counts)
            return plural_families(columns, self.names(columns), counts.shape[1])
        return self.vectorizer.families().astype(np.int32)


def plural_families(columns: Ints, names: list[str], n_columns: int) -> Ints:
    """Join singular and plural by their usual endings, where nothing better is known."""
    families = np.arange(n_columns, dtype=np.int32)
    firsts: dict[str, int] = {}
    pairs = zip(names, columns.tolist(), strict=True)
    families[columns] = [firsts.setdefault(singular(name), column) for name, column in pairs]
    return families


@lru_cache(maxsize=1 << 16)
def singular(word: str) -> str:
    return _PLURAL.sub("", word.lower())
