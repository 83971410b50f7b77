"""Texts as one sequence of hashed units: words, or letters where a script has no spaces."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dskclust._numeric.jit import lean_kernel
from dskclust._numeric.matrix import Ints
from dskclust.text._tokens.scan import DIGIT, LETTER, MARK, UNSPACED
from dskclust.text._tokens.spans import ranges
from dskclust.text._tokens.strings import (
    beyond_ascii,
    change_where,
    from_buffers,
    number_strings,
    strings,
)
from dskclust.text._tokens.unicode import character_classes, fold

Hashes = NDArray[np.uint64]

_STOP, _SPACE, _LETTER, _UNSPACED, _MARK = range(5)
_KINDS = {LETTER: _LETTER, DIGIT: _LETTER, UNSPACED: _UNSPACED, MARK: _MARK}
_PRIME = np.uint64(0x9E3779B97F4A7C15)


class Numbering(NamedTuple):
    """Values numbered from 0 by first appearance, and where each number first appears."""

    numbers: Ints
    firsts: Ints


@dataclass(frozen=True)
class Units:
    """Unit i is ``text[starts[i]:stops[i]]``, from text number ``owners[i]``.

    It is `joined` if it can continue a phrase: it is of the same kind as the unit before, and
    only a space, hyphen or apostrophe (between words) or nothing (between letters) parts them.
    `initials` are the codes of its first character, and `preceding` of the one before.
    """

    text: str
    starts: Ints
    stops: Ints
    hashes: Hashes
    owners: Ints
    joined: NDArray[np.bool_]
    initials: Ints
    preceding: Ints
    unspaced: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.hashes)

    @cached_property
    def words(self) -> Numbering:
        """Units that are spelt alike are one word."""
        return numbered(self.hashes)

    def having(self, hashes: Hashes) -> Ints:
        """The units that have any of some hashes. Each distinct word is looked up once."""
        is_wanted = _find(hashes, self.hashes[self.words.firsts]) >= 0
        return np.flatnonzero(is_wanted[self.words.numbers])

    def spelled(self, first: int, length: int) -> str:
        written = self.text[self.starts[first] : self.stops[first + length - 1]]
        return " ".join(written.split()).replace("\u2019", "'")

    def continued(self, firsts: Ints, length: int) -> Ints:
        """The runs of `length` units that the next unit is joined to."""
        return firsts[np.append(self.joined, False)[firsts + length]]

    def run_hashes(self, firsts: Ints, length: int) -> Hashes:
        """Hash the `length` units from each of `firsts`."""
        hashes = self.hashes[firsts]
        for step in range(1, length):
            hashes = (hashes ^ hashes >> 29) * _PRIME + self.hashes[firsts + step]
        return hashes


def split_units(texts: Sequence[str] | pa.Array) -> Units:
    array = strings(texts)
    array = pc.ascii_lower(change_where(array, beyond_ascii(array), _folded))
    text = "\0".join([*array.to_pylist(), ""]) or "\0"
    codes = np.frombuffer(text.encode("utf-32-le"), dtype=np.uint32)
    kinds = np.zeros(max(codes.max() + 1, 128), dtype=np.uint8)
    classes = character_classes(ascii_only=text.isascii())[: len(kinds)]
    for theirs, ours in _KINDS.items():
        kinds[classes == theirs] = ours
    kinds[[code for code in map(ord, " \t\n-'\u2019") if code < len(kinds)]] = _SPACE
    starts, stops = np.empty((2, len(codes)), dtype=np.int64)
    hashes, joined = np.empty(len(codes), dtype=np.uint64), np.empty(len(codes), dtype=bool)
    n = _scan(codes, kinds, starts, stops, hashes, joined)
    starts, stops, initials = starts[:n], stops[:n], codes[starts[:n]]
    ends = np.searchsorted(starts, np.cumsum(pc.utf8_length(array).to_numpy() + 1))
    owners = np.repeat(np.arange(len(array)), np.diff(ends, prepend=0))
    nearby = initials, codes[starts - 1], kinds.take(initials) == _UNSPACED
    return Units(text, starts, stops, hashes[:n], owners, joined[:n], *nearby)


class Uses(NamedTuple):
    """Where some strings stand among units: the first unit, the last, and which string it is."""

    firsts: Ints
    lasts: Ints
    numbers: Ints

    def where(self, keep: NDArray[np.bool_] | Ints) -> "Uses":
        at = np.flatnonzero(keep) if keep.dtype == np.bool_ else keep
        return Uses(self.firsts[at], self.lasts[at], self.numbers[at])

    def totals(self, flags: NDArray[np.bool_] | None = None) -> Ints:
        """For each use, how many its string has: in all, or among those flagged."""
        return np.bincount(self.numbers, flags).astype(np.int64)[self.numbers]

    def covered(self, n_units: int) -> NDArray[np.bool_]:
        return between(self.firsts, self.lasts + 1, n_units)


def find_uses(units: Units, sought: Sequence[str], *, exact: bool = False) -> Uses:
    """All uses of the `sought` strings, in order of first unit and then of length.

    Without its punctuation, a term such as "c++" would stand for another word: `exact` skips it.
    """
    spelled = split_units(sought)
    lengths = np.bincount(spelled.owners, minlength=len(sought))
    starts = np.cumsum(lengths) - lengths
    if exact:
        letters = np.bincount(spelled.owners, spelled.stops - spelled.starts, len(sought))
        lengths[letters < [len(string) - string.count(" ") for string in sought]] = 0
    found = []
    firsts = units.having(spelled.hashes[starts[lengths > 0]])
    for length in range(1, lengths.max(initial=0) + 1):
        if length > 1:
            openers = spelled.hashes[starts[lengths >= length]]
            firsts = units.continued(firsts[_find(openers, units.hashes[firsts]) >= 0], length - 1)
        alike = np.flatnonzero(lengths == length)
        places = _find(spelled.run_hashes(starts[alike], length), units.run_hashes(firsts, length))
        at = np.flatnonzero(places >= 0)
        found.append(Uses(firsts[at], firsts[at] + length - 1, alike[places[at]]))
    return in_order(found)


def in_order(parts: Sequence[Uses]) -> Uses:
    """All uses in `parts`, by first unit."""
    uses = Uses(*np.hstack([np.zeros((3, 0), np.int64), *map(np.array, parts)]))
    return uses.where(np.argsort(uses.firsts, stable=True))


def between(starts: Ints, stops: Ints, n_units: int) -> NDArray[np.bool_]:
    """Flag the units in any of some ranges."""
    flags = np.zeros(n_units, np.bool_)
    flags[ranges(starts, stops - starts)] = True
    return flags


def numbered(hashes: Hashes) -> Numbering:
    # As words of eight bytes they are numbered several times faster than by Arrow.
    data, offsets = np.ascontiguousarray(hashes).view(np.uint8), 8 * np.arange(len(hashes) + 1)
    numbers, firsts = number_strings(from_buffers(data, offsets))
    return Numbering(numbers.astype(np.int64), firsts.astype(np.int64))


def _find(known: Hashes, hashes: Hashes) -> Ints:
    """The position of each hash among `known`, or -1."""
    return pc.index_in(hashes, pa.array(known)).fill_null(-1).to_numpy()


def _folded(texts: pa.Array) -> pa.Array:
    """Spell the words beyond ASCII as the vectorizer does, and put a tab between all words."""
    lists = pc.utf8_split_whitespace(texts)
    words = change_where(lists.values, beyond_ascii(lists.values), fold)
    tab = pa.scalar("\t", texts.type)
    return pc.binary_join(pa.ListArray.from_arrays(lists.offsets, words), tab)


@lean_kernel
def _scan(
    codes: Ints, kinds: Ints, starts: Ints, stops: Ints, hashes: Hashes, joined: NDArray[np.bool_]
) -> int:
    """Fill in the units and count them. The last code must be a stop."""
    n, i, gap, previous = 0, 0, 2, _STOP
    while i < len(codes):
        kind = kinds[codes[i]]
        if kind != _LETTER and kind != _UNSPACED:
            gap += 1 if kind == _SPACE else 2
            i += 1
            continue
        starts[n] = i
        value = np.uint64(0)
        while True:
            value = (value + np.uint64(codes[i])) * _PRIME
            i += 1
            following = kinds[codes[i]]
            if following != _MARK and (following != _LETTER or kind != _LETTER):
                break
        stops[n] = i
        hashes[n] = value
        joined[n] = kind == previous and gap == (1 if kind == _LETTER else 0)
        n, gap, previous = n + 1, 0, int(kind)
    return n
