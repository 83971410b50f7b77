"""Finding the words in UTF-8 bytes, and numbering the distinct ones.

Positions are unsigned throughout, which spares numba's check for negative indices.
"""

import secrets

import numpy as np
from numpy.typing import NDArray

from dskclust._core.jit import kernel

Bytes = NDArray[np.uint8]
Positions = NDArray[np.uint32]

# The classes of code points. A word is a run of LETTER, DIGIT and MARK, or of UNSPACED and MARK.
SEPARATOR, LETTER, DIGIT, MARK, UNSPACED = range(5)
MAX_DIGITS = 4
MAX_LETTERS = 50
PADDING = 16
"""Zero bytes that must follow the text, so that kernels may read ahead."""

_0, _1, _2, _3, _8, _16 = (np.uint64(n) for n in (0, 1, 2, 3, 8, 16))
_LOW_BYTES = np.array([2 ** (8 * n) - 1 for n in range(9)], np.uint64)


def padded(data: Bytes) -> Bytes:
    return np.concatenate([data, np.zeros(PADDING, np.uint8)])


def may_hold_markup(text: Bytes, offsets: Positions) -> NDArray[np.bool_]:
    """Flag the documents with any of ``< @ &``, ``://``, ``ww.`` or a few top-level domains."""
    flags = np.zeros(len(offsets) - 1, np.bool_)
    _flag_markup(text, offsets, flags)
    return flags


@kernel
def _flag_markup(text: Bytes, offsets: Positions, flags: NDArray[np.bool_]) -> None:
    for row in range(len(flags)):
        found = False
        # No early exit and no short circuit, so that the loop is vectorised.
        for i in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            a, b, c = text[i], text[i + _1], text[i + _2]
            domain = (b == 99) & (c == 111) | (b == 111) & (c == 114)  # co, or
            domain |= (b == 101) & (c == 100) | (b == 103) & (c == 111)  # ed, go
            found |= (a == 60) | (a == 64) | (a == 38) | (a == 46) & domain
            found |= (a == 58) & (b == 47) | (a == 119) & (b == 119) & (c == 46)
        flags[row] = found


def find_words(
    text: Bytes, offsets: Positions, classes: Bytes, *, refined: bool
) -> tuple[Positions, Positions, NDArray[np.int64]]:
    """Give the start and stop of each word of two characters or more, and each row's first word.

    `classes` has the class of every code point. With `refined`, "c++" and "c#" are words, and
    numbers, identifiers and the verb of "don't" are not.
    """
    # Only the pages that are written to cost memory.
    starts, stops = (np.empty(len(text) // 2, np.uint32) for _ in range(2))
    indptr = np.zeros(len(offsets), np.int64)
    _find_words(text, offsets, classes, refined, starts, stops, indptr)
    return starts[: indptr[-1]], stops[: indptr[-1]], indptr


@kernel
def _find_words(
    text: Bytes,
    offsets: Positions,
    classes: Bytes,
    refined: bool,
    starts: Positions,
    stops: Positions,
    indptr: NDArray[np.int64],
) -> None:
    n_words = _0
    for row in range(len(offsets) - 1):
        i, end = np.uint64(offsets[row]), np.uint64(offsets[row + 1])
        while i < end:
            start, digits, marks, unspaced = i, _0, _0, _0
            while i < end and np.uint8(text[i] - 97) < 26:
                i += _1
            letters, skip = i - start, _0
            while i < end:
                point, width = _decode(text, i)
                kind = classes[point]
                if kind == LETTER and not unspaced:
                    letters += _1
                elif kind == DIGIT and not unspaced:
                    digits += _1
                elif kind == UNSPACED and not letters + digits:
                    unspaced += _1
                elif kind == MARK and i > start:
                    marks += _1
                else:
                    skip = _0 if kind in (LETTER, DIGIT, UNSPACED) else width
                    break
                i += width
            keep = letters + marks + digits > 1
            if refined and letters and i < end and text[i] != 32:
                suffix = _suffix_length(text, i, end, letters + digits)
                keep = (keep or suffix > 0) and not _is_negation(text, i, end, classes)
                i, skip = i + suffix, _0 if suffix else skip
            if refined:
                keep = keep and 0 < letters <= MAX_LETTERS and digits <= MAX_DIGITS
            starts[n_words], stops[n_words] = start, i
            n_words += np.uint64(keep or unspaced > 0)
            i += skip
        indptr[row + 1] = n_words


@kernel
def _decode(text: Bytes, i: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The code point at byte `i`, and its width."""
    lead = np.uint64(text[i])
    if lead < 0x80:
        return lead, _1
    width = _2 + np.uint64(lead >= 0xE0) + np.uint64(lead >= 0xF0)
    point = lead & (np.uint64(0x7F) >> width)
    for j in range(i + _1, i + width):
        point = point << np.uint64(6) | np.uint64(text[j] & 0x3F)
    return min(point, np.uint64(0x10FFFF)), width


@kernel
def _suffix_length(text: Bytes, i: np.uint64, end: np.uint64, length: np.uint64) -> np.uint64:
    """2 for the end of "c++" or "notepad++", 1 for that of "c#", else 0."""
    if text[i] == 43 and text[i + _1] == 43 and i + _2 <= end:
        return _2
    return np.uint64(text[i] == 35 and length == 1)


@kernel
def _is_negation(text: Bytes, i: np.uint64, end: np.uint64, classes: Bytes) -> bool:
    """Whether byte `i` is the apostrophe in a final "n't"."""
    point, width = _decode(text, i)
    t = i + width
    if text[i - _1] != 110 or (point != 0x27 and point != 0x2019) or t >= end or text[t] != 116:
        return False
    return t + _1 == end or classes[_decode(text, t + _1)[0]] == SEPARATOR


def number_words(
    text: Bytes, starts: Positions, stops: Positions
) -> tuple[Positions, Bytes, NDArray[np.int64]]:
    """Number words by first appearance. Return the numbers, and the distinct words end to end."""
    eights = np.ndarray(len(text) - 7, "<u8", text, strides=(1,))
    numbers = np.empty(len(starts), np.uint32)
    # The multiplier is random so that no text can be written to collide. Results ignore it.
    multiplier = np.uint64(secrets.randbits(64) | 1)
    bits, n_distinct = min(len(starts).bit_length() + 2, 19), -1
    while n_distinct < 0:
        table, keys = np.zeros(2**bits, np.uint32), np.empty((2 ** (bits - 1), 3), np.uint64)
        shift = np.uint64(64 - bits)
        n_distinct = _number_words(eights, starts, stops, multiplier, shift, table, keys, numbers)
        bits += 2
    first, lengths = np.divmod(keys[:n_distinct, 2].astype(np.int64, copy=False), 2**31)
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    return numbers, text[ranges(first, lengths)], offsets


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
) -> int:
    """Open addressing. A key is a word's first 16 bytes, then its first position and length.

    ``eights[i]`` is the 8 bytes from `i` on. Returns -1 if the table is too small.
    """
    n_distinct, last, length_bits = _0, np.uint64(len(table) - 1), np.uint64(31)
    for word in range(len(starts)):
        start = np.uint64(starts[word])
        length = np.uint64(stops[word]) - start
        head = eights[start] & _LOW_BYTES[min(length, _8)]
        tail = eights[start + _8] & _LOW_BYTES[min(max(length, _8), _16) - _8]
        code = (head * multiplier >> length_bits ^ head) * multiplier ^ tail
        for j in range(_16, length, _8):
            code = code * multiplier ^ code >> length_bits
            code ^= eights[start + j] & _LOW_BYTES[min(length - j, _8)]
        slot = (code ^ code >> length_bits) * multiplier >> shift
        while table[slot]:
            known = table[slot] - _1
            first = keys[known, 2] >> length_bits
            differs = keys[known, 0] ^ head | keys[known, 1] ^ tail
            differs |= keys[known, 2] ^ (first << length_bits | length)
            if not differs:
                for j in range(_16, length, _8):
                    wanted = _LOW_BYTES[min(length - j, _8)]
                    differs |= (eights[start + j] ^ eights[first + j]) & wanted
                if not differs:
                    break
            slot = slot + _1 & last
        if not table[slot]:
            if n_distinct == np.uint64(len(keys)):
                return -1
            keys[n_distinct, 0], keys[n_distinct, 1] = head, tail
            keys[n_distinct, 2] = start << length_bits | length
            n_distinct += _1
            table[slot] = n_distinct
        numbers[word] = table[slot] - _1
    return np.int64(n_distinct)  # type: ignore[return-value]


def ranges(starts: NDArray[np.int64], lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """``arange(start, start + length)`` for each pair, end to end."""
    stops = np.cumsum(lengths)
    return np.repeat(starts - (stops - lengths), lengths) + np.arange(lengths.sum())
