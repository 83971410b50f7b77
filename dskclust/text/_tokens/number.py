"""Numbering the distinct words of a text with an exact hash table."""

import secrets

import numpy as np
from numpy.typing import NDArray

from dskclust._numeric.bits import eight_bytes
from dskclust._numeric.jit import inner_kernel, lean_kernel
from dskclust.text._tokens.scan import Bytes, Positions

_0, _1, _2, _8, _15, _16, _32 = (np.uint64(n) for n in (0, 1, 2, 8, 15, 16, 32))
_LOW_BYTES = np.array([2 ** (8 * n) - 1 for n in range(9)], np.uint64)
# A key is two numbers: a word's first 15 bytes, and then its length up to 16.
_HEADS = _LOW_BYTES[np.arange(17).clip(0, 8)]
_TAILS = _LOW_BYTES[np.arange(17).clip(8, 15) - 8]
_TO_LAST_BYTE = np.uint64(56)
_CACHED_BITS = 18
GOLDEN = np.uint64(0x9E3779B97F4A7C15)
"""An odd multiplier that mixes bits well."""


def number_words(
    text: Bytes, starts: Positions, stops: Positions, expected: int = 0
) -> tuple[Positions, Positions]:
    """Number words from 0 by first appearance. Also give the first word with each number.

    The table starts large enough for the `expected` count of distinct words, and grows.
    """
    numbers = np.empty(len(starts), np.uint32)
    # The multiplier is random so that no text can be written to collide. Results ignore it.
    multiplier = np.uint64(secrets.randbits(64) | 1)
    bits = max(min(len(starts).bit_length() + 2, _CACHED_BITS), expected.bit_length() + 1)
    while True:
        table, firsts = np.zeros(2**bits, np.uint32), np.empty(2 ** (bits - 1), np.uint32)
        keys = np.empty(2 * len(firsts) + 2, np.uint64)
        # No word has the key that an empty slot leads to.
        keys[:2] = ~_0
        hashing = multiplier, np.uint64(64 - bits)
        n_distinct = _number_words(text, starts, stops, *hashing, table, keys, firsts, numbers)
        if n_distinct < len(firsts):
            return numbers, firsts[:n_distinct].copy()
        bits += 2


@lean_kernel
def _number_words(
    text: Bytes,
    starts: Positions,
    stops: Positions,
    multiplier: np.uint64,
    shift: np.uint64,
    table: Positions,
    keys: NDArray[np.uint64],
    firsts: Positions,
    numbers: Positions,
) -> np.uint64:
    """Open addressing. `table` and `keys` count words from 1.

    Returns the count of distinct words, early if `firsts` is full.
    """
    n_distinct, last = _0, np.uint64(len(table) - 1)
    word, n_words = _0, np.uint64(len(starts))
    while word < n_words:
        start = np.uint64(starts[word])
        length = np.uint64(stops[word]) - start
        size = min(length, _16)
        head = eight_bytes(text, start) & _HEADS[size]
        tail = eight_bytes(text, start + _8) & _TAILS[size] | size << _TO_LAST_BYTE
        code = _mixed(_mixed(head, multiplier) ^ tail, multiplier)
        known = np.uint64(table[code >> shift])
        # Nearly every word is short, has been seen before, and is in the first slot tried.
        if keys[_2 * known] ^ head | keys[_2 * known + _1] ^ tail | size & _16:
            j = _15
            while j < length:
                code = _mixed(code ^ _part(text, start + j, length - j), multiplier)
                j += _8
            slot = code >> shift
            while table[slot]:
                known = np.uint64(table[slot])
                differs = keys[_2 * known] ^ head | keys[_2 * known + _1] ^ tail
                if not differs and size == _16:
                    other, j = np.uint64(starts[firsts[known - _1]]), _15
                    differs = stops[firsts[known - _1]] - other ^ length
                    while j < length and not differs:
                        differs = _part(text, start + j, length - j)
                        differs ^= _part(text, other + j, length - j)
                        j += _8
                if not differs:
                    break
                slot = slot + _1 & last
            if not table[slot]:
                firsts[n_distinct] = word
                n_distinct += _1
                known = n_distinct
                table[slot], keys[_2 * known], keys[_2 * known + _1] = known, head, tail
                if n_distinct == np.uint64(len(firsts)):
                    break
        numbers[word] = known - _1
        word += _1
    return n_distinct


@inner_kernel
def _mixed(code: np.uint64, multiplier: np.uint64) -> np.uint64:
    return (code ^ code >> _32) * multiplier


@inner_kernel
def _part(text: Bytes, start: np.uint64, length: np.uint64) -> np.uint64:
    """Up to eight of the `length` bytes from `start`."""
    return eight_bytes(text, start) & _LOW_BYTES[min(length, _8)]


def hash_words(text: Bytes, starts: Positions, stops: Positions) -> NDArray[np.uint64]:
    """A hash of each span of bytes. Saved models hold these, so the function must never change."""
    hashes = np.empty(len(starts), np.uint64)
    _hash_words(text, starts, stops, hashes)
    return hashes


@lean_kernel
def _hash_words(
    text: Bytes, starts: Positions, stops: Positions, hashes: NDArray[np.uint64]
) -> None:
    for word in range(len(starts)):
        i, stop = np.uint64(starts[word]), np.uint64(stops[word])
        code = (stop - i) * GOLDEN
        while i < stop:
            code = (code ^ code >> _32 ^ _part(text, i, stop - i)) * GOLDEN
            i += _8
        hashes[word] = _mixed(code, GOLDEN)
