"""Removing e-mail addresses and the numbers of cards, accounts and phones, in any script."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dskclust._numeric.bits import lowest_bit
from dskclust._numeric.finder import STEP, finder
from dskclust._numeric.jit import inner_kernel, lean_kernel
from dskclust.text._tokens.codes import ERROR_WORDS
from dskclust.text._tokens.scan import DIGIT, Bytes, Positions, among, decode, read_only
from dskclust.text._tokens.strings import STRING, change_where, narrow_buffers
from dskclust.text._tokens.unicode import NO_SPACES, character_classes

# The scripts that have spaces, with their marks and digits. RE2 is slow to compile `\pL`.
_LETTERS = (
    "a-z\u00c0-\u0dff\u10a0-\u177f\u1e00-\u1fff\u200c\u200d\uac00-\ud7a3"
    "\uff10-\uff19\uff21-\uff3a\uff41-\uff5a"
)
# Where words have no spaces, an address has no clear start. A few characters are taken for it.
_USER = rf"(?:[{_LETTERS}0-9._%+'’．＿－-]+|[{NO_SPACES}]{{1,4}}[0-9]*)"
_HOST = rf"(?:[{_LETTERS}0-9－-]+|[{NO_SPACES}]{{1,8}})"
_AT = r"(?:[@＠]| [@＠] | ?[\[(]at[\])] ?)"
_DOT = r"(?:[.．]| ?[\[(]dot[\])] ?)"
_TOP_LEVEL = f"(?:[{_LETTERS}]{{2,}}|中[国國]|公司|网络|香港|台[湾灣]|みんな|ไทย)"
ADDRESS = rf"(?:mailto:)?{_USER}{_AT}(?:{_HOST}{_DOT})+{_TOP_LEVEL}"

_LEAST_DIGITS = 7
# Spaces, dashes, and the invisible marks that come along when a number is copied.
_SPACING = "\u00a0\u00ad\u2000-\u2015\u202a-\u202f\u2060-\u2069\u2212\u3000\u30fc\uff0d"
_GAP = rf"[\s{_SPACING}./_()．（）-]*"
_NEXT = rf"(?:{_GAP}\p{{Nd}})"
# RE2's `\b` knows only ASCII.
_OTHER_DIGIT = r"[^\P{Nd}0-9]"
_FIRST = rf"(?:\b[0-9]|_[0-9]|{_OTHER_DIGIT})"
_LAST = rf"{_GAP}(?:[0-9](?:x[0-9]+)?(?:\b|_)|{_OTHER_DIGIT})"
_YEAR = "(?:19|20)[0-9]{2}"
_DATE = rf"{_YEAR}-[01][0-9]-[0-3][0-9]\b"
# The first alternative that matches wins. Text in a capturing group is kept, and the rest removed.
_NUMBERS = "|".join(
    [
        rf"(\b0x[0-9a-f]+|\b{_DATE}|\b[0-9]{{3,5}} {_DATE}"
        rf"|(?:^|\b|\s)(?:{'|'.join(ERROR_WORDS)})(?: code)?[\s:=#(-]+[0-9]{{3,10}}\b)",
        # An IBAN
        rf"\b[a-z]{{2}}[0-9]{{2}}(?:{_GAP}[a-z]{{4}})?(?:{_GAP}[a-z0-9]{{2}}[0-9]{{2}}){{2}}"
        rf"(?:{_GAP}(?:(?-i:[A-Z]{{4}}) )?[a-z]{{0,3}}[0-9][a-z0-9]{{0,3}})*\b",
        # A card with all but its ends hidden
        rf"(?:\b[0-9]{{4}}{_NEXT}{{0,2}}{_GAP})?(?:[*x•]{{2,}}{_GAP})*[*x•]{{4}}[ -]?[0-9]{{4}}\b",
        rf"{_FIRST}{_NEXT}{{7,}}{_LAST}",
        # As in "Peugeot 308 2019"
        rf"(\b[0-9]{{3,4}} {_YEAR}\b|\b{_YEAR} [0-9]{{3}}\b)",
        rf"{_FIRST}{_NEXT}{{{_LEAST_DIGITS - 2},}}{_LAST}",
        # Joined to a word. With fewer digits, this may be a code such as "KB5034441".
        rf"[a-z]*[0-9]{{8,}}[a-z]*|[0-9]{{4}}(?:{_GAP}[0-9]{{4}}){{3,}}",
    ]
)

# The first bytes of all digits
_find_digit = finder(r"[0-9\xd9\xdb\xdf-\xe1\xea\xef\xf0]")
_IN_GAP = among(" \t\n\f\r-./_()") | (np.arange(256) >= 128)
_IN_MASK = among("*xX•")
_0, _1, _2, _3, _4 = (np.uint64(n) for n in range(5))


def without_numbers(texts: pa.Array) -> pa.Array:
    """Blank out numbers of seven digits or more, however they are grouped, but not error codes."""
    return change_where(texts, may_hold_numbers(texts), _strip_between_commas)


def _strip_between_commas(texts: pa.Array) -> pa.Array:
    """No number spans a comma, so the slow pattern need only read the parts that hold one."""
    lists = pc.split_pattern(texts, ",")
    parts = change_where(lists.values, may_hold_numbers(lists.values), strip_numbers)
    return pc.binary_join(pa.ListArray.from_arrays(lists.offsets, parts), pa.scalar(",", STRING))


def strip_numbers(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(texts, f"(?i){_NUMBERS}", r"\1\2 ")


def may_hold_numbers(texts: pa.Array) -> NDArray[np.bool_]:
    """A quick check, since the regular expression is many times slower than the scanner."""
    data, offsets = narrow_buffers(texts)
    classes = character_classes(ascii_only=bool(data.max(initial=0) < 128))
    found = np.zeros(len(texts), np.bool_)
    _flag_numbers(read_only(data), offsets, classes, found)
    return found


@lean_kernel
def _flag_numbers(
    data: Bytes, offsets: Positions, classes: Bytes, found: NDArray[np.bool_]
) -> None:
    for row in range(len(found)):
        first, end = np.uint64(offsets[row]), np.uint64(offsets[row + 1])
        i, after_digit, n_digits = first, first, _0
        while i < end and not found[row]:
            places = _find_digit(data, i, end)
            if not places:
                i += STEP
                continue
            i += lowest_bit(places)
            point, width = decode(data, i)
            if classes[point] == DIGIT:
                n_digits = n_digits + _1 if _may_be_gap(data, after_digit, i) else _1
                after_digit = i + width
                found[row] = n_digits >= _LEAST_DIGITS or (i > first + _3 and _ends_mask(data, i))
            i += width


@inner_kernel
def _may_be_gap(data: Bytes, start: np.uint64, stop: np.uint64) -> bool:
    while start < stop and _IN_GAP[data[start]]:
        start += _1
    return bool(start == stop)


@inner_kernel
def _ends_mask(data: Bytes, i: np.uint64) -> bool:
    """Whether what comes before byte `i` may be "****" and a gap."""
    return bool(_IN_MASK[data[i - _2]] & _IN_MASK[data[i - _3]] & _IN_MASK[data[i - _4]])
