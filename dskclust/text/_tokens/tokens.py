"""The tokens of a block of documents, as numbers. Strings are touched once per distinct term."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dskclust._numeric.jit import lean_kernel
from dskclust._numeric.rows import looked_up
from dskclust.text._tokens.number import number_words
from dskclust.text._tokens.scan import Bytes, Positions, after_breaks, among, find_words, scannable
from dskclust.text._tokens.spans import gathered, pointers, spliced
from dskclust.text._tokens.strings import (
    STRING,
    from_buffers,
    narrow_buffers,
    number_strings,
    strings,
)
from dskclust.text._tokens.unicode import character_classes, regex_classes

Places = NDArray[np.int64]
"""Positions among all the tokens of a block, in order."""

_FULL_STOPS = among(".!?")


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

    @classmethod
    def from_spans(
        cls, text: Bytes, starts: Positions, stops: Positions, indptr: NDArray[np.int64]
    ) -> "Tokens":
        numbers, first = number_words(text, starts, stops)
        return cls(from_buffers(*gathered(text, starts[first], stops[first])), numbers, indptr)

    def renamed(self, terms: pa.Array) -> "Tokens":
        """Give each term a new name. Those that get the same name become one."""
        merged = Tokens.of(terms, self.indptr)
        if len(merged.terms) == len(terms):
            return self._replace(terms=terms)
        return merged._replace(numbers=looked_up(merged.numbers, self.numbers))

    def expanded(self, where: NDArray[np.bool_], pieces: "Tokens") -> "Tokens":
        """Replace each term that `where` flags by the tokens in its row of `pieces`."""
        merged = Tokens.of(pa.concat_arrays([self.terms.filter(~where), pieces.terms]), self.indptr)
        of_others = (np.cumsum(~where) - 1).astype(np.uint32)
        of_pieces = merged.numbers[np.count_nonzero(~where) :]
        places = self.places_of(where)
        rows = (np.cumsum(where) - 1)[self.numbers[places]]
        new = gathered(of_pieces[pieces.numbers], pieces.indptr[rows], pieces.indptr[rows + 1])
        others = Tokens(merged.terms, looked_up(of_others, self.numbers), self.indptr)
        return others.replaced(places, *new)

    def without(self, unwanted: NDArray[np.bool_]) -> "Tokens":
        """Drop the tokens of the terms that `unwanted` flags."""
        kept = self.dropped(self.places_of(unwanted))
        numbers = looked_up((np.cumsum(~unwanted) - 1).astype(np.uint32), kept.numbers)
        return Tokens(self.terms.filter(~unwanted), numbers, kept.indptr)

    def dropped(self, places: Places) -> "Tokens":
        """Drop some tokens, and keep all the terms."""
        if not len(places):
            return self
        indptr = self.indptr - np.searchsorted(places, self.indptr)
        return Tokens(self.terms, np.delete(self.numbers, places), indptr)

    def replaced(
        self, places: Places, new: NDArray[np.uint32], offsets: NDArray[np.int64]
    ) -> "Tokens":
        """Put the numbers ``new[offsets[i] : offsets[i + 1]]`` at ``places[i]``."""
        if not len(places):
            return self
        numbers, growth = spliced(self.numbers, places, places + 1, new, offsets)
        indptr = self.indptr + growth[np.searchsorted(places, self.indptr)]
        return Tokens(self.terms, numbers, indptr)

    def places_of(self, flagged: NDArray[np.bool_]) -> Places:
        """The positions of the tokens whose terms are flagged."""
        # Only the pages that are written to cost memory.
        places = np.empty(len(self.numbers) + 1, np.int64)
        flagged = np.require(flagged, requirements=["C", "W"])
        return places[: _find_places(self.numbers, flagged, places)].copy()

    def per_row(self, places: Places) -> NDArray[np.int64]:
        """How many of some tokens each row has."""
        return np.diff(np.searchsorted(places, self.indptr))

    def rows_of(self, places: Places) -> NDArray[np.int64]:
        return np.repeat(np.arange(len(self.indptr) - 1), self.per_row(places))

    def ngrams(self, shortest: int, longest: int) -> "Tokens":
        """Join neighbours by spaces. In each row the shorter n-grams come first."""
        rows = self.rows_of(np.arange(len(self.numbers)))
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


@lean_kernel
def _find_places(numbers: Positions, flagged: NDArray[np.bool_], places: Places) -> int:
    n_found = np.uint64(0)
    for i in range(len(numbers)):
        # Always write, and advance for a flagged term only: a branch would be mispredicted.
        places[n_found] = i
        n_found += np.uint64(flagged[numbers[i]])
    return int(n_found)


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
        begins = after_breaks(self.data, self.starts)
        begins[self.tokens.indptr] = True
        return begins

    def sentence_starts(self) -> NDArray[np.bool_]:
        """As `line_starts`, but also after a word that a full stop or the like follows."""
        following = self.data.take(self.stops, mode="clip")
        return self.line_starts() | np.append(True, _FULL_STOPS[following])
