"""Texts as one sequence of hashed units: words, or letters where a script has no spaces."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dskclust._numeric.jit import lean_kernel
from dskclust._numeric.matrix import Ints
from dskclust.io._arrow import as_numpy
from dskclust.text._tokens.scan import DIGIT, LETTER, MARK, UNSPACED
from dskclust.text._tokens.strings import beyond_ascii, change_where, strings
from dskclust.text._tokens.unicode import character_classes, fold

Hashes = NDArray[np.uint64]

_STOP, _SPACE, _LETTER, _SIGN, _MARK = range(5)
_KINDS = {LETTER: _LETTER, DIGIT: _LETTER, UNSPACED: _SIGN, MARK: _MARK}
_PRIME = np.uint64(0x9E3779B97F4A7C15)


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

    def spelled(self, first: int, length: int) -> str:
        written = self.text[self.starts[first] : self.stops[first + length - 1]]
        return " ".join(written.split()).replace("\u2019", "'")

    def continued(self, firsts: Ints, length: int) -> Ints:
        """The runs of `length` units that the next unit is joined to."""
        return firsts[np.append(self.joined, False)[firsts + length]]

    def run_hashes(self, firsts: Ints, length: int) -> Hashes:
        """Hash the `length` units from each of `firsts`."""
        hashes = np.empty(len(firsts), np.uint64)
        _hash_runs(self.hashes, firsts, length, hashes)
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
    ends = np.searchsorted(starts, np.cumsum(as_numpy(pc.utf8_length(array)) + 1))
    owners = np.repeat(np.arange(len(array)), np.diff(ends, prepend=0))
    nearby = initials, codes[starts - 1], kinds.take(initials) == _SIGN
    return Units(text, starts, stops, hashes[:n], owners, joined[:n], *nearby)


@dataclass(frozen=True)
class Uses:
    """Where some strings stand among units: the first unit, the last, and which string it is."""

    firsts: Ints
    lasts: Ints
    numbers: Ints

    def where(self, keep: NDArray[np.bool_] | Ints) -> "Uses":
        at = np.flatnonzero(keep) if keep.dtype == np.bool_ else keep
        return Uses(self.firsts[at], self.lasts[at], self.numbers[at])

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
    firsts: Ints = np.arange(len(units))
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
    none = np.zeros(0, np.int64)
    uses = Uses(
        np.concatenate([none, *(part.firsts for part in parts)]),
        np.concatenate([none, *(part.lasts for part in parts)]),
        np.concatenate([none, *(part.numbers for part in parts)]),
    )
    keys = np.sort(uses.firsts << 32 | np.arange(len(uses.firsts)))
    return uses.where(keys & 2**32 - 1)


def between(starts: Ints, stops: Ints, n_units: int) -> NDArray[np.bool_]:
    """Flag the units in any of some ranges."""
    reaches, flags = np.zeros(n_units + 1, np.int32), np.empty(n_units, np.bool_)
    _flag_ranges(starts, stops, reaches, flags)
    return flags


def first_places(hashes: Hashes) -> Ints:
    """For each hash, the position of the first that equals it."""
    places = np.empty(len(hashes), np.int64)
    _look_up(hashes, hashes, np.full(2 << len(hashes).bit_length(), -1, np.int32), True, places)
    return places


def _find(known: Hashes, hashes: Hashes) -> Ints:
    """The position of each hash among `known`, or -1."""
    table = np.full(16 << len(known).bit_length(), -1, np.int32)
    places = np.empty(max(len(known), len(hashes)), np.int64)
    _look_up(known, known, table, True, places)
    _look_up(known, hashes, table, False, places)
    return places[: len(hashes)]


@lean_kernel
def _look_up(known: Hashes, hashes: Hashes, table: Ints, adding: bool, places: Ints) -> None:
    """Open addressing. The length of `table` is a power of two, and more than that of `known`."""
    mask = np.uint64(len(table) - 1)
    for i in range(len(hashes)):
        slot = hashes[i] * _PRIME >> np.uint64(32) & mask
        while table[slot] >= 0 and known[table[slot]] != hashes[i]:
            slot = slot + np.uint64(1) & mask
        if adding and table[slot] < 0:
            table[slot] = i
        places[i] = table[slot]


@lean_kernel
def _hash_runs(of_units: Hashes, firsts: Ints, length: int, hashes: Hashes) -> None:
    for i in range(len(firsts)):
        code = np.uint64(0)
        for unit in range(firsts[i], firsts[i] + length):
            code = (code ^ code >> np.uint64(29)) * _PRIME + of_units[np.uint64(unit)]
        hashes[i] = code


@lean_kernel
def _flag_ranges(starts: Ints, stops: Ints, reaches: Ints, flags: NDArray[np.bool_]) -> None:
    for i in range(len(starts)):
        reaches[starts[i]] = max(reaches[starts[i]], stops[i])
    reach = 0
    for unit in range(len(flags)):
        reach = max(reach, reaches[unit])
        flags[unit] = unit < reach


def _folded(texts: pa.Array) -> pa.Array:
    """Spell the words beyond ASCII as the vectorizer does, and put a tab between all words."""
    lists = pc.utf8_split_whitespace(texts)
    words = change_where(lists.values, beyond_ascii(lists.values), fold)
    return pc.binary_join(pa.ListArray.from_arrays(lists.offsets, words), strings(["\t"])[0])


@lean_kernel
def _scan(
    codes: Ints, kinds: Ints, starts: Ints, stops: Ints, hashes: Hashes, joined: NDArray[np.bool_]
) -> int:
    """Fill in the units and count them. The last code must be a stop."""
    n, i, gap, previous = 0, 0, 2, _STOP
    while i < len(codes):
        kind = kinds[codes[i]]
        if kind != _LETTER and kind != _SIGN:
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
