"""Taking known boilerplate out of texts.

A *repeat* is a stretch of words that many texts share. It is recognised by its *windows*: for
each word, the hash of the five words that end with it. Windows are shorter at the edge of a line
and at the end of a text, so that a sign-off of a word or two is found too.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dskclust._numeric.bits import count_bits, lowest_bit
from dskclust._numeric.jit import lean_kernel
from dskclust.text._tokens.codes import error_codes
from dskclust.text._tokens.number import GOLDEN
from dskclust.text._tokens.spans import gathered, ranges
from dskclust.text._tokens.strings import (
    byte_lengths,
    from_buffers,
    has_digit,
    hash_strings,
)
from dskclust.text._tokens.tokens import Places, Scan, Tokens

Hashes = NDArray[np.uint64]

# Saved models hold windows, so nothing that goes into their hashes may change.
_WINDOW, _SHORTEST = 5, 3
_BYTES_TO_A_WORD = 8
# A repeat ends between two words if either recurs this many times as often as both do together.
_SPLIT_RATIO, _SPLIT_RATIO_IN_SENTENCE = 1.5, 4.0
_MOST_ACCIDENTAL_WORDS = 4
_POWERS = np.array([pow(int(GOLDEN), n, 2**64) for n in range(_WINDOW + 1)], np.uint64)
_INVERSE = np.uint64(pow(int(GOLDEN), -1, 2**64))
_0, _1, _7 = (np.uint64(n) for n in (0, 1, 7))

_FILTER_BITS = 18
_TO_FILTER = np.uint64(64 - _FILTER_BITS)


class Windows(NamedTuple):
    """Some windows of a scan: the hash of each, its last token, and its number of tokens."""

    hashes: Hashes
    ends: NDArray[np.int64]
    lengths: NDArray[np.int64]

    @classmethod
    def of(cls, scan: Scan, wanted: NDArray[np.bool_] | None = None) -> "Windows":
        """All windows, or those whose first bits are flagged in `wanted`."""
        terms, numbers, indptr = scan.tokens
        # Numbers change from one signature to the next.
        hashes = np.where(has_digit(terms), GOLDEN, hash_strings(terms))
        found = cls(
            *(np.empty(len(numbers) + 2 * len(indptr), kind) for kind in ("u8", "i8", "i8"))
        )
        wanted = np.ones(2**_FILTER_BITS, np.bool_) if wanted is None else wanted
        rows = numbers, indptr, scan.line_starts()
        sums = np.zeros(8, np.uint64)
        out = found.hashes, found.ends, found.lengths
        n_found = _find_windows(*rows, hashes, sizes_in_words(terms), wanted, sums, *out)
        return found.take(slice(n_found))

    def take(self, which: slice | NDArray[np.bool_]) -> "Windows":
        return Windows(self.hashes[which], self.ends[which], self.lengths[which])

    def places(self) -> Places:
        """The tokens that lie in any window. Windows are in order of their ends."""
        starts = np.minimum.accumulate((self.ends + 1 - self.lengths)[::-1])[::-1]
        starts[1:] = np.maximum(starts[1:], self.ends[:-1] + 1)
        return ranges(starts, self.ends + 1 - starts)


class Repeats(NamedTuple):
    """Stretches of a scan that recur as a whole: the first token, last token and row of each."""

    firsts: NDArray[np.int64]
    lasts: NDArray[np.int64]
    rows: NDArray[np.int64]

    @classmethod
    def of(cls, scan: Scan, found: Windows) -> "Repeats":
        """Join windows into repeats. Neighbours that also occur apart stay separate."""
        _, numbers, counts = np.unique(found.hashes, return_inverse=True, return_counts=True)

        def commonest(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
            """For each token, the top count of the windows that have it in their last `lengths`."""
            most = np.zeros(len(scan.starts) + 1, np.int64)
            inside = ranges(found.ends + 1 - lengths, lengths)
            np.maximum.at(most, inside, np.repeat(counts[numbers], lengths))
            return most

        uses, with_previous = commonest(found.lengths), commonest(found.lengths - 1)
        ratios = np.where(scan.sentence_starts(), _SPLIT_RATIO, _SPLIT_RATIO_IN_SENTENCE)
        begins = np.maximum(uses, np.roll(uses, 1)) > ratios * with_previous
        edges = np.flatnonzero(begins)
        covered = uses[edges[:-1]] > 0
        firsts = edges[:-1][covered]
        return cls(firsts, edges[1:][covered] - 1, scan.tokens.rows_of(firsts))

    def at(self, places: Places) -> NDArray[np.int64]:
        """The repeat that each of some tokens lies in."""
        return np.searchsorted(self.firsts, places, "right") - 1

    def accidental(self, scan: Scan) -> NDArray[np.bool_]:
        """Flag the writer's own first or last words, which recur beside a repeat by chance.

        They touch a longer repeat on one side, and go on in the same sentence on the other.
        """
        lengths, begins = self.lasts + 1 - self.firsts, scan.sentence_starts()
        touch = (self.firsts[1:] == self.lasts[:-1] + 1) & (self.rows[1:] == self.rows[:-1])
        before, after = np.append(0, touch * lengths[:-1]), np.append(touch * lengths[1:], 0)
        ends_own = (after >= lengths) & (before == 0) & ~begins[self.firsts]
        starts_own = (before >= lengths) & (after == 0) & ~begins[self.lasts + 1]
        return (lengths <= _MOST_ACCIDENTAL_WORDS) & (ends_own | starts_own)

    def texts(self, scan: Scan) -> pa.Array:
        return from_buffers(*gathered(scan.data, scan.starts[self.firsts], scan.stops[self.lasts]))


def sizes_in_words(terms: pa.Array) -> NDArray[np.uint8]:
    """About how many words each term is: a run of Chinese is one token, but several words."""
    sizes = byte_lengths(terms) // _BYTES_TO_A_WORD
    return np.clip(sizes, 1, _WINDOW).astype(np.uint8)


@lean_kernel
def _find_windows(
    numbers: NDArray[np.uint32],
    indptr: NDArray[np.int64],
    line_starts: NDArray[np.bool_],
    term_hashes: Hashes,
    term_sizes: NDArray[np.uint8],
    wanted: NDArray[np.bool_],
    sums: Hashes,
    hashes: Hashes,
    ends: NDArray[np.int64],
    lengths: NDArray[np.int64],
) -> int:
    """Write the windows, and return their number. An edge of a line counts as a word.

    A window's hash is the sum of its tokens' hashes, each times `GOLDEN` to the power of its
    place from 1. That is the difference of two running sums, of which `sums` keeps the last 8.
    """
    n_found, total = _0, _0
    for row in range(len(indptr) - 1):
        # Bit `n` is set if the latest tokens, taken together, have the size `n`.
        reached, stop = _1, np.uint64(indptr[row + 1])
        i = np.uint64(indptr[row])
        while i < stop:
            sums[i & _7] = total
            total = total * _INVERSE + term_hashes[numbers[i]]
            edges = np.uint64(line_starts[i]) + np.uint64(line_starts[i + _1])
            reached = reached << term_sizes[numbers[i]] + edges | _1
            i += _1
            least = np.uint64(_SHORTEST if i == stop else _WINDOW)
            while least <= _WINDOW and reached >> least:
                length = np.uint64(count_bits(reached & (_1 << least) - _1))
                code = total * _POWERS[length] - sums[i - length & _7]
                if wanted[code >> _TO_FILTER]:
                    hashes[n_found], ends[n_found], lengths[n_found] = code, i - _1, length
                    n_found += _1
                if i < stop:
                    break
                least += lowest_bit(reached >> least) + _1
    return int(n_found)


@dataclass(frozen=True, eq=False)
class Boilerplate:
    """The sorted hashes of the windows that are not counted. It holds no text."""

    windows: Hashes = field(default_factory=lambda: np.zeros(0, np.uint64))

    def found_in(self, scan: Scan) -> Windows:
        likely = Windows.of(scan, self._filter)
        places = np.searchsorted(self.windows, likely.hashes)
        return likely.take(self.windows.take(places, mode="clip") == likely.hashes)

    def repeats_in(self, scan: Scan) -> Repeats:
        """The repeats that are removed from a scan. Error codes in them stay."""
        return Repeats.of(scan, self._removable(scan))

    def removed(self, scan: Scan) -> Tokens:
        return scan.tokens.dropped(self._covered(scan)) if len(self.windows) else scan.tokens

    def blanked(self, scan: Scan) -> pa.Array:
        """The texts, with spaces from each covered word up to the next word or the end."""
        data = scan.data.copy()
        if len(self.windows):
            covered = self._covered(scan)
            following = np.append(scan.starts[1:], len(data))[covered]
            stops = np.minimum(following, scan.offsets[scan.tokens.rows_of(covered) + 1])
            starts = scan.starts[covered].astype(np.int64)
            data[ranges(starts, stops.astype(np.int64) - starts)] = ord(" ")
        return from_buffers(data, scan.offsets.astype(np.int64))

    def _covered(self, scan: Scan) -> Places:
        covered = self._removable(scan).places()
        # An error code stays, since it tells one stock message from another.
        return np.delete(covered, np.searchsorted(covered, error_codes(scan.tokens, covered)))

    def _removable(self, scan: Scan) -> Windows:
        """The windows to remove. A text that is all boilerplate stays, to join its copies."""
        tokens, found = scan.tokens, self.found_in(scan)
        has_more = tokens.per_row(found.places()) < np.diff(tokens.indptr)
        return found.take(has_more[tokens.rows_of(found.ends)])

    @cached_property
    def _filter(self) -> NDArray[np.bool_]:
        """Flag the windows' leading bits, which rule out most other windows without a search."""
        wanted = np.zeros(2**_FILTER_BITS, np.bool_)
        wanted[self.windows >> _TO_FILTER] = True
        return wanted
