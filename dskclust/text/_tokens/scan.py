"""Finding the words in UTF-8 bytes.

Positions are unsigned throughout, which spares numba's check for negative indices.
"""

from string import ascii_lowercase, ascii_uppercase

import numpy as np
from numpy.typing import NDArray

from dskclust._numeric.bits import lowest_bit
from dskclust._numeric.finder import STEP, finder
from dskclust._numeric.jit import inner_kernel, lean_kernel

Bytes = NDArray[np.uint8]
Positions = NDArray[np.uint32]

# The classes of code points. A word is a run of LETTER, DIGIT and MARK, or of UNSPACED and MARK.
SEPARATOR, LETTER, DIGIT, MARK, UNSPACED = range(5)
REFINED = 1
"""Flag: keep "c++" and "c#" whole, and skip numbers, identifiers and the "don" of "don't"."""
SYMBOLS = 2
"""Flag: also keep emoji, letters that stand alone, and numbers that may be codes."""
NO_COMMANDS = 4
"""Flag: skip LaTeX's commands."""
MAX_DIGITS = 4
_LONGEST_CODE = 12
MAX_LETTERS = 50
# Unicode's own bound on the marks of one letter. Normalising more takes quadratic time.
_MAX_MARK_BYTES = 30 * 4
PADDING = 24
"""Zero bytes that must follow the text, so that kernels may read ahead."""

_0, _1, _2 = (np.uint64(n) for n in (0, 1, 2))
_BACKSLASH, _SPACE = b"\\ "
_FIRST_OF_CJK = "ぁ".encode()[0]


def among(characters: str) -> NDArray[np.bool_]:
    """For each of the 256 byte values, whether it occurs in `characters`."""
    return np.isin(np.arange(256), list(characters.encode()))


_SMALL, _CAPITAL, _DIGIT = map(among, (ascii_lowercase, ascii_uppercase, "0123456789"))
_MAY_BE_NAME = (_SMALL | _CAPITAL) & ~among("aiI")
_BLANK, _PAUSE = among(" \t\r\n"), among(" \t\r\n,;:!?.")
_OPERATOR, _IN_NUMBER = among("=+*/<>^_$\\{}|"), among(".,:/-")
_find_small, _find_name_letter = finder("[a-z]"), finder("[b-hj-zA-HJ-Z]")
# The bytes that may be part of a word or change how it is read. Any other only ends a word.
_find_in_word = finder(r"[a-zA-Z0-9_#\\\x80-\xff]", "'t", r"\+\+")
_find_spaced = finder("[\0- ].[\0- ,;:!?.]")
_find_break = finder("\n")


def scannable(data: Bytes, *, lowercase: bool) -> Bytes:
    """Copy `data` with padding, and with A to Z made small if `lowercase`."""
    text = np.empty(len(data) + PADDING, np.uint8)
    text[len(data) :] = 0
    _copy(read_only(data), 32 * lowercase, text)
    return text


@lean_kernel
def _copy(data: Bytes, to_small: int, text: Bytes) -> None:
    for i in range(len(data)):
        text[i] = data[i] + (to_small if np.uint8(data[i] - 65) < 26 else 0)


def read_only(data: Bytes) -> Bytes:
    # Arrow's buffers may or may not be writable, and each kind would be compiled for.
    view = data.view()
    view.flags.writeable = False
    return view


def find_words(
    data: Bytes, text: Bytes, offsets: Positions, classes: Bytes, rules: int
) -> tuple[Positions, Positions, NDArray[np.int64]]:
    """Give the start and stop of each word, and each row's first word.

    `text` is `data` made `scannable`, and `classes` has the class of every code point. With no
    `rules`, a word is any run of two characters or more.
    """
    # Only the pages that are written to cost memory. A word takes two bytes, or ends its row.
    starts, stops = (np.empty(len(text) // 2 + len(offsets), np.uint32) for _ in range(2))
    indptr = np.zeros(len(offsets), np.int64)
    _find_words(read_only(data), text, offsets, classes, rules, starts, stops, indptr)
    return starts[: indptr[-1]], stops[: indptr[-1]], indptr


@lean_kernel
def _find_words(
    data: Bytes,
    text: Bytes,
    offsets: Positions,
    classes: Bytes,
    rules: int,
    starts: Positions,
    stops: Positions,
    indptr: NDArray[np.int64],
) -> None:
    n_words, longest = _0, np.uint64(MAX_LETTERS) if rules & REFINED else STEP
    for row in range(len(offsets) - 1):
        first, end = np.uint64(offsets[row]), np.uint64(offsets[row + 1])
        i = first
        while i < end:
            # Most words are only a to z, and are read from bit masks of the next 64 bytes. The
            # first word with a special byte, such as a digit, is left to `_read_word`.
            in_word = _find_in_word(text, i, end)
            begins, ends = in_word & ~(in_word << _1), ~in_word & in_word << _1
            special = in_word & ~_find_small(text, i, end)
            if rules & SYMBOLS:
                lone = begins & ~(in_word >> _1) & _find_name_letter(data, i, end)
                # A letter can be a name only between spaces, or next to another script.
                may_lead = np.uint64((i == first) | (np.int8(text[np.int64(i) - 1]) <= _SPACE))
                special |= lone & (_find_spaced(text, i, end) << _1 | may_lead)
            ends &= ~special & special - _1
            is_special = special != _0 or in_word == ~_0
            while ends:
                start, stop = i + lowest_bit(begins), i + lowest_bit(ends)
                starts[n_words], stops[n_words] = start, stop
                n_words += np.uint64(stop - start - _2 <= longest - _2)
                begins, ends = begins & begins - _1, ends & ends - _1
            i += lowest_bit(begins)
            if is_special:
                keep, stop, following = _read_word(text, first, i, end, classes, rules)
                if rules & SYMBOLS and (stop == i + _1) & _MAY_BE_NAME[data[i]]:
                    keep = _is_named_letter(data, first, i, end)
                starts[n_words], stops[n_words] = i, stop
                n_words += np.uint64(keep)
                i = following
        indptr[row + 1] = n_words


def after_breaks(data: Bytes, starts: Positions) -> NDArray[np.bool_]:
    """Whether a line break comes before each word since the last, and then after them all."""
    flags = np.zeros(len(starts) + 1, np.bool_)
    _flag_breaks(read_only(data), starts, flags)
    return flags


@lean_kernel
def _flag_breaks(data: Bytes, starts: Positions, flags: NDArray[np.bool_]) -> None:
    word, n_words, end = _0, np.uint64(len(starts)), np.uint64(len(data))
    for i in range(_0, end, STEP):
        breaks = _find_break(data, i, end)
        while breaks:
            while word < n_words and starts[word] < i + lowest_bit(breaks):
                word += _1
            flags[word] = True
            breaks &= breaks - _1


@inner_kernel
def _read_word(
    text: Bytes, first: np.uint64, start: np.uint64, end: np.uint64, classes: Bytes, rules: int
) -> tuple[bool, np.uint64, np.uint64]:
    """Whether a word begins at `start`, where it stops, and where the next one may begin."""
    if rules & NO_COMMANDS and text[start] == _BACKSLASH:
        return False, start, _after_command(text, first, start, end)
    i, letters, digits, marks, unspaced, skip = start, _0, _0, _0, _0, _0
    base = start
    while i < end:
        point, width = decode(text, i)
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
    if rules & NO_COMMANDS and text[i] == _BACKSLASH and (letters < 2 or digits):
        # As in "x\in" and "2\pi". After a whole word, it is more likely part of a path.
        skip = _0
    if rules & REFINED and letters and i < end:
        suffix = _suffix_length(text, i, end, letters + digits)
        keep = (keep or bool(suffix)) and not _is_negation(text, i, end, classes)
        i, skip = i + suffix, _0 if suffix else skip
    if rules & REFINED:
        keep &= bool((letters > 0) & (letters <= MAX_LETTERS) & (digits <= MAX_DIGITS))
    if rules & SYMBOLS and not keep:
        if i == start:
            return _is_emoji(decode(text, i)[0]), i + skip, i + skip
        if digits > MAX_DIGITS or not letters:
            keep = _is_code(text, first, start, i, end, letters, digits)
        else:
            keep = bool(letters == 1 and text[start] >= 128)
    return keep or bool(unspaced), i, i + skip


@inner_kernel
def decode(text: Bytes, i: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The code point at byte `i`, and its width."""
    lead = np.uint64(text[i])
    if lead < 0x80:
        return lead, _1
    width = _2 + np.uint64(lead >= 0xE0) + np.uint64(lead >= 0xF0)
    point = lead & (np.uint64(0x7F) >> width)
    for j in range(i + _1, i + width):
        point = point << np.uint64(6) | np.uint64(text[j] & 0x3F)
    return min(point, np.uint64(0x10FFFF)), width


@inner_kernel
def _suffix_length(text: Bytes, i: np.uint64, end: np.uint64, length: np.uint64) -> np.uint64:
    """2 for the end of "c++" or "notepad++", 1 for that of "c#", else 0."""
    if text[i] == 43 and text[i + _1] == 43 and i + _2 <= end:
        return _2
    return np.uint64(text[i] == 35 and length == 1)


@inner_kernel
def _is_negation(text: Bytes, i: np.uint64, end: np.uint64, classes: Bytes) -> bool:
    """Whether byte `i` is the apostrophe in a final "n't"."""
    point, width = decode(text, i)
    t = i + width
    if text[i - _1] != 110 or (point != 0x27 and point != 0x2019) or t >= end or text[t] != 116:
        return False
    return t + _1 == end or classes[decode(text, t + _1)[0]] == SEPARATOR


@inner_kernel
def _byte(
    text: Bytes, first: np.uint64, end: np.uint64, i: np.uint64, step: int | np.int64
) -> np.uint8:
    """The byte `step` places from `i`. A row is taken to have spaces around it."""
    at = np.int64(i) + step
    return text[at] if np.int64(first) <= at < np.int64(end) else np.uint8(_SPACE)


@inner_kernel
def _after_command(text: Bytes, first: np.uint64, i: np.uint64, end: np.uint64) -> np.uint64:
    """Skip a backslash, and the name after it unless this is a path such as "C:\\Users"."""
    before = text[i - _1] if i > first else _SPACE
    i += _1
    while i < end and before != 58 and before != _BACKSLASH and _SMALL[text[i] | 32]:
        i += _1
    return i


@inner_kernel
def _is_named_letter(data: Bytes, first: np.uint64, i: np.uint64, end: np.uint64) -> bool:
    """Whether a lone letter is a name, as in "vitamin C", but not "e-mail", "U.S." or "x = y"."""
    # With literal steps, numba would compile `_byte` once for each value.
    back, ahead = np.int64(-1), np.int64(1)
    before, after = _byte(data, first, end, i, back), _byte(data, first, end, i, ahead)
    earlier, later = _byte(data, first, end, i, 2 * back), _byte(data, first, end, i, 2 * ahead)
    if data[i] == 65 and not (_SMALL[earlier] and before == _SPACE and not _CAPITAL[later]):
        return False  # "A" is an article at the start of a sentence, and in a title.
    if _CAPITAL[data[i]] and max(after, _byte(data, first, end, i, 3 * back)) >= _FIRST_OF_CJK:
        return True
    alone = _BLANK[before] and (_BLANK[after] or (_PAUSE[after] and _PAUSE[later]))
    return alone and not (_OPERATOR[earlier] or _OPERATOR[later])


@inner_kernel
def _is_code(
    text: Bytes,
    first: np.uint64,
    start: np.uint64,
    stop: np.uint64,
    end: np.uint64,
    letters: np.uint64,
    digits: np.uint64,
) -> bool:
    """Whether a number may be a code such as "404": no year, price or part of a longer number."""
    if digits < 3 or letters + digits > _LONGEST_CODE:
        return False
    century = (text[start] - 48) * 10 + text[start + _1] - 48
    is_year = digits == 4 and (century == 19 or century == 20)
    back, here = np.int64(-1), np.int64(0)
    before, after = _byte(text, first, end, start, back), _byte(text, first, end, stop, here)
    earlier = _byte(text, first, end, start, 2 * back)
    later = _byte(text, first, end, stop, here + 1)
    is_part = (_IN_NUMBER[before] and _DIGIT[earlier]) or (_IN_NUMBER[after] and _DIGIT[later])
    return not (is_year or is_part or before == 36 or after == 37)  # $ and %


@inner_kernel
def _is_emoji(point: np.uint64) -> bool:
    """Skin tones and the signs for female and male only modify another."""
    modifies = 0x1F3FB <= point <= 0x1F3FF or point == 0x2640 or point == 0x2642
    return (0x1F300 <= point <= 0x1FAFF or 0x2600 <= point <= 0x27BF or point == 0x2B50) and (
        not modifies
    )
