"""The tokens of a block of documents, as numbers. Strings are touched once per distinct term."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dskclust._core.tokens_number import pointers, ranges
from dskclust.text._strings import STRING, number_strings, strings


class Tokens(NamedTuple):
    """Row `i` is ``terms[numbers[indptr[i] : indptr[i + 1]]]``. The terms are distinct."""

    terms: pa.Array
    numbers: NDArray[np.uint32]
    indptr: NDArray[np.int64]

    @classmethod
    def of(cls, flat: pa.Array, indptr: NDArray[np.int64]) -> "Tokens":
        numbers, first = number_strings(flat)
        return cls(flat.take(first), numbers, indptr)

    @classmethod
    def from_lists(cls, rows: Iterable[Iterable[str]]) -> "Tokens":
        lists = [list(row) for row in rows]
        return cls.of(strings(list(chain.from_iterable(lists))), pointers(list(map(len, lists))))

    def renamed(self, terms: pa.Array) -> "Tokens":
        """Give each term a new name. Those that get the same name become one."""
        merged = Tokens.of(terms, self.indptr)
        if len(merged.terms) == len(terms):
            return self._replace(terms=terms)
        return merged._replace(numbers=merged.numbers.take(self.numbers))

    def expanded(self, pieces: "Tokens") -> "Tokens":
        """Replace term `i` by the tokens in row `i` of `pieces`."""
        lengths = np.diff(pieces.indptr)[self.numbers]
        numbers = pieces.numbers[ranges(pieces.indptr[self.numbers], lengths)]
        return Tokens(pieces.terms, numbers, pointers(lengths)[self.indptr])

    def without(self, unwanted: NDArray[np.bool_]) -> "Tokens":
        """Drop the tokens of the terms that `unwanted` flags."""
        wanted = ~unwanted.take(self.numbers)
        numbers = (np.cumsum(~unwanted) - 1).astype(np.uint32).take(self.numbers[wanted])
        return Tokens(self.terms.filter(~unwanted), numbers, pointers(wanted)[self.indptr])

    def ngrams(self, shortest: int, longest: int) -> "Tokens":
        """Join neighbours by spaces. In each row the shorter n-grams come first."""
        rows = np.repeat(np.arange(len(self.indptr) - 1), np.diff(self.indptr))
        remaining = self.indptr[rows + 1] - np.arange(len(rows))
        grams, owners = [], []
        for n in range(shortest, longest + 1):
            first = np.flatnonzero(remaining >= n)
            words = [self.terms.take(self.numbers[first + i]) for i in range(n)]
            grams.append(pc.binary_join_element_wise(*words, pa.scalar(" ", STRING)))
            owners.append(rows[first])
        owner = np.concatenate(owners)
        indptr = pointers(np.bincount(owner, minlength=len(self.indptr) - 1))
        tokens = Tokens.of(pa.concat_arrays(grams), indptr)
        return tokens._replace(numbers=tokens.numbers[np.argsort(owner, kind="stable")])
