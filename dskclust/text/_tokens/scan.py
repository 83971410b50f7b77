"""Finding the words in UTF-8 bytes.

Positions are unsigned throughout, which spares numba's check for negative indices.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from dskclust._numeric.jit import kernel

Bytes = NDArray[np.uint8]
Positions = NDArray[np.uint32]

# The classes of code points. A word is a run of LETTER, DIGIT and MARK, or of UNSPACED and MARK.
SEPARATOR, LETTER, DIGIT, MARK, UNSPACED = range(5)
MAX_DIGITS = 4
MAX_LETTERS = 50
# Unicode's own bound on the marks of one letter. Normalising more takes quadratic time.
_MAX_MARK_BYTES = 30 * 4
PADDING = 24
"""Zero bytes that must follow the text, so that kernels may read ahead."""

_0, _1, _2, _3, _8 = (np.uint64(n) for n in (0, 1, 2, 3, 8))
# Adding _FROM_A to a byte sets its top bit from "a" on, and adding _PAST_Z does so after "z".
_TOP_BITS, _FROM_A, _PAST_Z = (np.uint64(0x0101010101010101 * n) for n in (128, 31, 5))
_ENDS_WORD = np.array([n < 128 and not (chr(n).isalnum() or chr(n) in "_'+#") for n in range(256)])


def scannable(data: Bytes, *, lowercase: bool) -> Bytes:
    """Copy `data` with padding, and with A to Z made small if `lowercase`."""
    text = np.zeros(len(data) + PADDING, np.uint8)
    _copy(_read_only(data), 32 * lowercase, text)
    return text


@kernel
def _copy(data: Bytes, to_small: int, text: Bytes) -> None:
    for i in range(len(data)):
        text[i] = data[i] + (to_small if np.uint8(data[i] - 65) < 26 else 0)


def _read_only(data: Bytes) -> Bytes:
    # Arrow's buffers may or may not be writable, and each kind would be compiled for.
    view = data.view()
    view.flags.writeable = False
    return view


def eights_of(text: Bytes) -> NDArray[np.uint64]:
    """A view whose item `i` is the 8 bytes from `i` on."""
    return np.ndarray(len(text) - 7, "<u8", text, strides=(1,))


def may_hold_markup(data: Bytes, offsets: Positions) -> NDArray[np.bool_]:
    """Flag the documents with a sign of a tag, an entity, a link or an e-mail address."""
    flags = np.zeros(len(offsets) - 1, np.bool_)
    _flag_markup(_read_only(data), offsets, flags)
    return flags


@kernel
def _flag_markup(data: Bytes, offsets: Positions, flags: NDArray[np.bool_]) -> None:
    for row in range(len(flags)):
        found = False
        # No early exit and no short circuit, so that the loop is vectorised.
        for i in range(np.uint64(offsets[row]) + _2, np.uint64(offsets[row + 1])):
            a, b, c = data[i - _2], data[i - _1] | 32, data[i] | 32
            opens = (np.uint8(b - 97) < 26) | (b == 33) | (b == 35) | (b == 47) | (b == 63)
            found |= ((a == 60) | (a == 38)) & opens | (a == 64)  # <a <! </ <? &a &# @
            domain = (b == 99) & (c == 111) | (b == 111) & (c == 114)  # .co .or
            domain |= (b == 101) & (c == 100) | (b == 103) & (c == 111)  # .ed .go
            found |= (a == 46) & domain | (a == 58) & (b == 47)  # :/
            found |= (a | 32 == 119) & (b == 119) & (c == 46)  # ww.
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
    _find_words(text, eights_of(text), offsets, classes, refined, starts, stops, indptr)
    return starts[: indptr[-1]], stops[: indptr[-1]], indptr


@kernel
def _find_words(
    text: Bytes,
    eights: NDArray[np.uint64],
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
            # Most words are a to z and then a space or comma. They take no branch per letter.
            length, more = _count_small(eights[i]), _count_small(eights[i + _8])
            length += more if length == _8 else _0
            stop = i + length
            keep, following = bool(length > 1), stop + _1
            if not (_ENDS_WORD[text[stop]] & (stop < end)):
                keep, stop, following = _read_word(text, i, end, classes, refined)
            starts[n_words], stops[n_words] = i, stop
            n_words += np.uint64(keep)
            i = following
        indptr[row + 1] = n_words


@kernel
def _count_small(eight: np.uint64) -> np.uint64:
    """How many of eight bytes are a to z before the first that is not."""
    low = eight & ~_TOP_BITS
    others = ~((low + _FROM_A) & ~(low + _PAST_Z) & ~eight) & _TOP_BITS
    return trailing_zeros(others) >> _3  # type: ignore[call-arg]


@kernel
def _read_word(
    text: Bytes, start: np.uint64, end: np.uint64, classes: Bytes, refined: bool
) -> tuple[bool, np.uint64, np.uint64]:
    """Whether a word begins at `start`, where it stops, and where the next one may begin."""
    i, letters, digits, marks, unspaced, skip = start, _0, _0, _0, _0, _0
    base = start
    while i < end:
        point, width = _decode(text, i)
        kind = classes[point]
        if kind == LETTER and not unspaced:
            letters += _1
        elif kind == DIGIT and not unspaced:
            digits += _1
        elif kind == UNSPACED and not letters + digits:
            unspaced += _1
        elif kind == MARK and i > start and i - base < _MAX_MARK_BYTES:
            marks += _1
        else:
            skip = width * np.uint64((kind == SEPARATOR) | (kind == MARK))
            break
        base = base if kind == MARK else i
        i += width
    keep = bool(letters + marks + digits > 1)
    if refined and letters and i < end:
        suffix = _suffix_length(text, i, end, letters + digits)
        keep = (keep or bool(suffix)) and not _is_negation(text, i, end, classes)
        i, skip = i + suffix, _0 if suffix else skip
    if refined:
        keep &= bool((letters > 0) & (letters <= MAX_LETTERS) & (digits <= MAX_DIGITS))
    return keep or bool(unspaced), i, i + skip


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
