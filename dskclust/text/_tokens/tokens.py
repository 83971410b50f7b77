"""The tokens of a block of documents, as numbers. Strings are touched once per distinct term."""

from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dskclust.text._tokens.number import gather_words, number_words, pointers, ranges
from dskclust.text._tokens.scan import Bytes, Positions, find_words, scannable
from dskclust.text._tokens.strings import (
    from_buffers,
    narrow_buffers,
    number_strings,
    picked,
    strings,
)
from dskclust.text._tokens.unicode import character_classes, regex_classes


class Tokens(NamedTuple):
    """Row `i` is ``terms[numbers[indptr[i] : indptr[i + 1]]]``. The terms are distinct."""

    terms: pa.Array
    numbers: NDArray[np.uint32]
    indptr: NDArray[np.int64]

    @classmethod
    def of(cls, flat: pa.Array, indptr: NDArray[np.int64]) -> "Tokens":
        numbers, first = number_strings(flat)
        return cls(picked(flat, first), numbers, indptr)

    @classmethod
    def from_lists(cls, rows: Iterable[Iterable[str]]) -> "Tokens":
        lists = [list(row) for row in rows]
        return cls.of(strings(list(chain.from_iterable(lists))), pointers(list(map(len, lists))))

    @classmethod
    def from_spans(
        cls, text: Bytes, starts: Positions, stops: Positions, indptr: NDArray[np.int64]
    ) -> "Tokens":
        numbers, first = number_words(text, starts, stops)
        return cls(from_buffers(*gather_words(text, starts[first], stops[first])), numbers, indptr)

    def renamed(self, terms: pa.Array) -> "Tokens":
        """Give each term a new name. Those that get the same name become one."""
        merged = Tokens.of(terms, self.indptr)
        if len(merged.terms) == len(terms):
            return self._replace(terms=terms)
        return merged._replace(numbers=merged.numbers.take(self.numbers))

    def expanded(self, where: NDArray[np.bool_], pieces: "Tokens") -> "Tokens":
        """Replace each term that `where` flags by the tokens in its row of `pieces`."""
        merged = Tokens.of(
            pa.concat_arrays([picked(self.terms, ~where), pieces.terms]), self.indptr
        )
        # The work on all tokens is kept to a few passes: often only a handful are replaced.
        places = np.flatnonzero(where.take(self.numbers))
        rows = (np.cumsum(where) - 1)[self.numbers[places]]
        lengths = np.diff(pieces.indptr)[rows]
        growth = pointers(lengths - 1)
        is_piece = np.zeros(len(self.numbers) + growth[-1], np.bool_)
        is_piece[ranges(places + growth[:-1], lengths)] = True
        numbers = np.empty(len(is_piece), np.uint32)
        of_others = (np.cumsum(~where) - 1).astype(np.uint32)
        numbers[~is_piece] = of_others.take(np.delete(self.numbers, places))
        of_pieces = merged.numbers[np.count_nonzero(~where) :]
        numbers[is_piece] = of_pieces[pieces.numbers[ranges(pieces.indptr[rows], lengths)]]
        indptr = self.indptr + growth[np.searchsorted(places, self.indptr)]
        return Tokens(merged.terms, numbers, indptr)

    def without(self, unwanted: NDArray[np.bool_]) -> "Tokens":
        """Drop the tokens of the terms that `unwanted` flags."""
        kept = self.only(~unwanted.take(self.numbers))
        numbers = (np.cumsum(~unwanted) - 1).astype(np.uint32).take(kept.numbers)
        return Tokens(picked(self.terms, ~unwanted), numbers, kept.indptr)

    def only(self, wanted: NDArray[np.bool_]) -> "Tokens":
        """Keep the tokens that `wanted` flags, and all the terms."""
        dropped = np.searchsorted(np.flatnonzero(~wanted), self.indptr)
        return Tokens(self.terms, self.numbers[wanted], self.indptr - dropped)

    def per_row(self, flagged: NDArray[np.bool_]) -> NDArray[np.int64]:
        """How many tokens of each row are flagged."""
        return np.diff(np.searchsorted(np.flatnonzero(flagged), self.indptr))

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """Give each token the value of its row."""
        return np.repeat(values, np.diff(self.indptr))

    def ngrams(self, shortest: int, longest: int) -> "Tokens":
        """Join neighbours by spaces. In each row the shorter n-grams come first."""
        rows = self.spread(np.arange(len(self.indptr) - 1))
        remaining = self.indptr[rows + 1] - np.arange(len(rows))
        grams, owners = [], []
        for n in range(shortest, longest + 1):
            first = np.flatnonzero(remaining >= n)
            words = [picked(self.terms, self.numbers[first + i]) for i in range(n)]
            grams.append(pc.binary_join_element_wise(*words, strings([" "])[0]))
            owners.append(rows[first])
        owner = np.concatenate(owners)
        indptr = pointers(np.bincount(owner, minlength=len(self.indptr) - 1))
        tokens = Tokens.of(pa.concat_arrays(grams), indptr)
        return tokens._replace(numbers=tokens.numbers[np.argsort(owner, kind="stable")])


class Scan(NamedTuple):
    """Tokens that know their places: token `i` is ``data[starts[i] : stops[i]]``."""

    tokens: Tokens
    data: Bytes
    offsets: Positions
    starts: Positions
    stops: Positions

    @classmethod
    def of(cls, texts: pa.Array, lowercase: bool, rules: int) -> "Scan":
        """With no `rules` (see `find_words`), the words are those of scikit-learn's pattern."""
        data, offsets = narrow_buffers(texts)
        text = scannable(data, lowercase=lowercase)
        classes = (character_classes if rules else regex_classes)(ascii_only=bool(text.max() < 128))
        starts, stops, indptr = find_words(data, text, offsets, classes, rules)
        return cls(Tokens.from_spans(text, starts, stops, indptr), data, offsets, starts, stops)

    def line_starts(self) -> NDArray[np.bool_]:
        """Whether each token is the first of its line, and then True for the end of the last."""
        begins = np.zeros(len(self.starts) + 1, np.bool_)
        breaks = np.flatnonzero(self.data == ord("\n")).astype(np.uint32)
        begins[np.searchsorted(self.starts, breaks)] = begins[self.tokens.indptr] = True
        return begins
