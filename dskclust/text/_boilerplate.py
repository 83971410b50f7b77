"""Taking known boilerplate out of texts.

A passage is known by its *windows*: for each word, the hash of the five words that end with it.
A window is shorter at the edge of a line, and a text's last word has shorter ones as well, so
that a sign-off of a word or two is found too.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dskclust._numeric.jit import kernel
from dskclust.text._tokens.codes import error_codes
from dskclust.text._tokens.number import GOLDEN, ranges
from dskclust.text._tokens.strings import (
    byte_lengths,
    from_buffers,
    has_digit,
    hash_strings,
)
from dskclust.text._tokens.tokens import Scan, Tokens

Hashes = NDArray[np.uint64]

# Saved models hold windows, so nothing that goes into their hashes may change.
_WINDOW, _SHORTEST = 5, 3
_BYTES_TO_A_WORD = 8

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
        out = found.hashes, found.ends, found.lengths
        n_found = _find_windows(*rows, hashes, sizes_in_words(terms), wanted, *out)
        return found.take(slice(n_found))

    def take(self, which: slice | NDArray[np.bool_]) -> "Windows":
        return Windows(self.hashes[which], self.ends[which], self.lengths[which])

    def covering(self, n_tokens: int) -> NDArray[np.bool_]:
        """Flag the tokens that lie in any window."""
        covered = np.zeros(n_tokens, np.bool_)
        covered[ranges(self.ends + 1 - self.lengths, self.lengths)] = True
        return covered


def sizes_in_words(terms: pa.Array) -> NDArray[np.uint8]:
    """A run of Chinese is one token to the scanner, but stands for several words."""
    sizes = byte_lengths(terms) // _BYTES_TO_A_WORD
    return np.clip(sizes, 1, _WINDOW).astype(np.uint8)


@kernel
def _find_windows(
    numbers: NDArray[np.uint32],
    indptr: NDArray[np.int64],
    line_starts: NDArray[np.bool_],
    term_hashes: Hashes,
    term_sizes: NDArray[np.uint8],
    wanted: NDArray[np.bool_],
    hashes: Hashes,
    ends: NDArray[np.int64],
    lengths: NDArray[np.int64],
) -> int:
    """An edge of a line counts as a word. Returns the number of windows written."""
    n_found, none = 0, np.uint64(0)
    for row in range(len(indptr) - 1):
        # The hashes and sizes of the last five tokens, newest first.
        codes, sizes = (none, none, none, none, none), (0, 0, 0, 0, 0)
        for i in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            codes = (term_hashes[numbers[i]], codes[0], codes[1], codes[2], codes[3])
            size = np.int64(term_sizes[numbers[i]]) + line_starts[i] + line_starts[i + np.uint64(1)]
            sizes = (size, sizes[0], sizes[1], sizes[2], sizes[3])
            least = _SHORTEST if i + np.uint64(1) == np.uint64(indptr[row + 1]) else _WINDOW
            code, size = none, 0
            for back in range(_WINDOW):
                if size < _WINDOW and sizes[back]:
                    code, size = (code + codes[back]) * GOLDEN, size + sizes[back]
                    if size >= least and wanted[code >> _TO_FILTER]:
                        hashes[n_found], ends[n_found], lengths[n_found] = code, i, back + 1
                        n_found += 1
    return n_found


@dataclass(frozen=True, eq=False)
class Boilerplate:
    """The sorted hashes of the windows that are not counted. It holds no text."""

    windows: Hashes = field(default_factory=lambda: np.zeros(0, np.uint64))

    def found_in(self, scan: Scan) -> Windows:
        likely = Windows.of(scan, self._filter)
        places = np.searchsorted(self.windows, likely.hashes)
        return likely.take(self.windows.take(places, mode="clip") == likely.hashes)

    def removed(self, scan: Scan) -> Tokens:
        return scan.tokens.only(~self._covered(scan)) if len(self.windows) else scan.tokens

    def blanked(self, scan: Scan) -> pa.Array:
        """The texts, with spaces from each covered word up to the next word or the end."""
        data = scan.data.copy()
        if len(self.windows):
            covered = self._covered(scan)
            following = np.append(scan.starts[1:], len(data))
            stops = np.minimum(following, scan.tokens.spread(scan.offsets[1:]))[covered]
            starts = scan.starts[covered].astype(np.int64)
            data[ranges(starts, stops.astype(np.int64) - starts)] = ord(" ")
        return from_buffers(data, scan.offsets.astype(np.int64))

    def _covered(self, scan: Scan) -> NDArray[np.bool_]:
        """A text that is nothing but boilerplate stays whole, and so finds others of its kind."""
        tokens = scan.tokens
        covered = self.found_in(scan).covering(len(tokens.numbers))
        is_whole = tokens.per_row(covered) == np.diff(tokens.indptr)
        if is_whole.any():
            covered &= ~tokens.spread(is_whole)
        # The code in a stock message is the one word of it that tells something.
        covered[error_codes(tokens, np.flatnonzero(covered))] = False
        return covered

    @cached_property
    def _filter(self) -> NDArray[np.bool_]:
        wanted = np.zeros(2**_FILTER_BITS, np.bool_)
        wanted[self.windows >> _TO_FILTER] = True
        return wanted
