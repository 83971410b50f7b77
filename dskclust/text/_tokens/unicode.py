"""What counts as a word in each script, and which spellings are the same word."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dskclust.text._tokens.scan import DIGIT, LETTER, MARK, SEPARATOR, UNSPACED
from dskclust.text._tokens.strings import strings

HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
HIRAGANA = "\u3041-\u309f"
# Thai and Lao, Myanmar, Khmer, kana of full and half width, and Han with its radicals.
NO_SPACES = f"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\uff66-\uff9d\u2f00-\u2fd5{HAN}"
# Soft hyphen, Hebrew points, Arabic vowels and tatweel, joiners, variation selectors.
_SILENT = (
    "\u00ad\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670"
    "\u06d6-\u06dc\u200c\u200d\u2060\ufe00-\ufe0f\U000e0100-\U000e01ef"
)
# Korean vowel and final jamo, and half-width voicing signs, compose with what precedes them.
_COMPOSING = "\u1160-\u11ff\uff9e\uff9f"
# Letters to Unicode, but apostrophes, ordinal signs and Thai "ditto" and "etc." to readers.
_PUNCTUATING = "\u02bc\u00aa\u00ba\u0e2f\u0e46"
_CLASS_OF_CATEGORY = {"Nl": LETTER, "Mn": MARK, "Mc": MARK, "Nd": DIGIT}
_N_POINTS = 0x110000
_TWO_PLANES = 0x20000


@cache
def character_classes(*, ascii_only: bool) -> NDArray[np.uint8]:
    """The class of each code point, for the default tokenizer."""
    points = np.arange(128 if ascii_only else _TWO_PLANES, dtype=np.uint32)
    is_letter = np.strings.isalpha(points.view("U1"))
    classes = np.zeros(_N_POINTS, np.uint8)
    classes[points[is_letter]] = LETTER
    for other in filter(str.isprintable, map(chr, points[~is_letter].tolist())):
        if kind := _CLASS_OF_CATEGORY.get(unicodedata.category(other)):
            classes[ord(other)] = kind
    classes[0x2F00:0x2FD6] = classes[_TWO_PLANES : 2 * _TWO_PLANES] = LETTER
    for span in spans(NO_SPACES):
        classes[span][classes[span] == LETTER] = UNSPACED
    for members, kind in ((_SILENT + _COMPOSING, MARK), (_PUNCTUATING, SEPARATOR)):
        for span in spans(members):
            classes[span] = kind
    return classes


@cache
def regex_classes(*, ascii_only: bool) -> NDArray[np.uint8]:
    r"""LETTER for what ``\w`` matches in Python, which is scikit-learn's idea of a word."""
    points = np.arange(128 if ascii_only else _N_POINTS, dtype=np.uint32)
    classes = np.zeros(_N_POINTS, np.uint8)
    classes[: len(points)] = np.strings.isalnum(points.view("U1")) * LETTER
    classes[ord("_")] = LETTER
    return classes


def spans(members: str) -> Iterator[slice]:
    """The ranges of code points in the inside of a regular expression's ``[...]``."""
    for first, last in re.findall("(.)(?:-(.))?", members):
        yield slice(ord(first), ord(last or first) + 1)


def fold(words: pa.Array, *, lowercase: bool = True) -> pa.Array:
    """Give the spellings of each word one form. The words hold no line break."""
    text = "\n".join([unicodedata.normalize("NFKC", word) for word in words.to_pylist()])
    if lowercase:
        # Unlike `casefold`, this leaves Greek its final sigma, so keywords read as they should.
        text = text.replace("İ", "i").lower().replace("ß", "ss")
    # NFKC splits the Thai and Lao vowel "am", which their dictionaries hold whole.
    text = text.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")
    text = re.sub(f"[ {_SILENT}]", "", text)
    return strings(text.split("\n"))
