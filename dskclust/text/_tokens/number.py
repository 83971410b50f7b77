"""Numbering the distinct words of a text with an exact hash table."""

import secrets

import numpy as np
from numpy.typing import NDArray

from dskclust._numeric.jit import kernel
from dskclust.text._tokens.scan import Bytes, Positions, eights_of

_0, _1, _8, _16, _32 = (np.uint64(n) for n in (0, 1, 8, 16, 32))
_LOW_BYTES = np.array([2 ** (8 * n) - 1 for n in range(9)], np.uint64)
_CACHED_BITS = 18
GOLDEN = np.uint64(0x9E3779B97F4A7C15)
"""An odd multiplier that mixes bits well."""


def number_words(
    text: Bytes, starts: Positions, stops: Positions, expected: int = 0
) -> tuple[Positions, Positions]:
    """Number words from 0 by first appearance. Also give the first word with each number.

    The table starts large enough for the `expected` count of distinct words, and grows.
    """
    eights, numbers = eights_of(text), np.empty(len(starts), np.uint32)
    # The multiplier is random so that no text can be written to collide. Results ignore it.
    multiplier = np.uint64(secrets.randbits(64) | 1)
    bits = max(min(len(starts).bit_length() + 2, _CACHED_BITS), expected.bit_length() + 1)
    while True:
        table, keys = np.zeros(2**bits, np.uint32), np.empty((2 ** (bits - 1), 3), np.uint64)
        shift = np.uint64(64 - bits)
        n_distinct = _number_words(eights, starts, stops, multiplier, shift, table, keys, numbers)
        if n_distinct < len(keys):
            return numbers, (keys[:n_distinct, 2] >> _32).astype(np.uint32)
        bits += 2


@kernel
def _number_words(
    eights: NDArray[np.uint64],
    starts: Positions,
    stops: Positions,
    multiplier: np.uint64,
    shift: np.uint64,
    table: Positions,
    keys: NDArray[np.uint64],
    numbers: Positions,
) -> np.uint64:
    """Open addressing. A key is a word's first 16 bytes, then its first place and its length.

    Returns the count of distinct words, early if `keys` is full.
    """
    n_distinct, last = _0, np.uint64(len(table) - 1)
    for word in range(np.uint64(len(starts))):
        start = np.uint64(starts[word])
        length = np.uint64(stops[word]) - start
        head = eights[start] & _LOW_BYTES[min(length, _8)]
        tail = eights[start + _8] & _LOW_BYTES[min(max(length, _8), _16) - _8]
        code, j = (head ^ head >> _32) * multiplier ^ tail, _16
        while j < length:
            code = (code ^ code >> _32) * multiplier
            code ^= eights[start + j] & _LOW_BYTES[min(length - j, _8)]
            j += _8
        slot = (code ^ code >> _32) * multiplier >> shift
        while True:
            if not table[slot]:
                keys[n_distinct, 0], keys[n_distinct, 1] = head, tail
                keys[n_distinct, 2] = word << _32 | length
                n_distinct += _1
                table[slot] = n_distinct
                if n_distinct == np.uint64(len(keys)):
                    return n_distinct
            known, j = table[slot] - _1, _16
            differs = keys[known, 0] ^ head | keys[known, 1] ^ tail
            differs |= (keys[known, 2] ^ length) << _32
            while j < length and not differs:
                other = eights[starts[keys[known, 2] >> _32] + j]
                differs = (eights[start + j] ^ other) & _LOW_BYTES[min(length - j, _8)]
                j += _8
            if not differs:
                break
            slot = slot + _1 & last
        numbers[word] = known
    return n_distinct


def hash_words(text: Bytes, starts: Positions, stops: Positions) -> NDArray[np.uint64]:
    """A hash of each span of bytes. Saved models hold these, so the function must never change."""
    hashes = np.empty(len(starts), np.uint64)
    _hash_words(eights_of(text), starts, stops, hashes)
    return hashes


@kernel
def _hash_words(
    eights: NDArray[np.uint64], starts: Positions, stops: Positions, hashes: NDArray[np.uint64]
) -> None:
    for word in range(len(starts)):
        i, stop = np.uint64(starts[word]), np.uint64(stops[word])
        code = (stop - i) * GOLDEN
        while i < stop:
            code = (code ^ code >> _32 ^ eights[i] & _LOW_BYTES[min(stop - i, _8)]) * GOLDEN
            i += _8
        hashes[word] = (code ^ code >> _32) * GOLDEN


def gather_words(
    text: Bytes, starts: Positions, stops: Positions
) -> tuple[Bytes, NDArray[np.int64]]:
    """Some words end to end, and their offsets."""
    lengths = (stops - starts).astype(np.int64)
    return text[ranges(starts.astype(np.int64), lengths)], pointers(lengths)


def ranges(starts: NDArray[np.int64], lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """``arange(start, start + length)`` for each pair, end to end."""
    indptr = pointers(lengths)
    return np.repeat(starts - indptr[:-1], lengths) + np.arange(indptr[-1])


def pointers(lengths: NDArray[np.generic] | list[int]) -> NDArray[np.int64]:
    """Where each of some consecutive runs starts, and where the last one stops."""
    indptr = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=indptr[1:], dtype=np.int64)
    return indptr
