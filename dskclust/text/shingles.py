"""Each text as hashes of its word triples, which is what copies have in common."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dskclust._numeric.jit import inner_kernel, lean_kernel
from dskclust._numeric.minhash import Hashes
from dskclust.text._tokens.number import GOLDEN, hash_words
from dskclust.text._tokens.scan import UNSPACED, Bytes, Positions, decode, find_words, scannable
from dskclust.text._tokens.strings import (
    STRING,
    beyond_ascii,
    change_where,
    hash_strings,
    narrow_buffers,
    strings,
)
from dskclust.text._tokens.unicode import character_classes

_LEAST_WORDS = 10
"""In a shorter text one word changes the sense, as in "reset my PIN" and "reset my password"."""
_FIRST_HAN = 0x3400
_SYLLABLE_BYTES = np.uint64(15)
"""Five characters of Thai or kana, which say about as much as a word."""
_SPACE = ord(" ")
_0, _1, _2, _32 = (np.uint64(n) for n in (0, 1, 2, 32))


def shingles(texts: pa.Array) -> tuple[Hashes, NDArray[np.int64]]:
    """Text `i` has ``hashes[indptr[i] : indptr[i + 1]]``, whatever its case and spacing.

    A short text has one hash, of all its characters but spaces. A blank text has none.
    """
    data, offsets = narrow_buffers(change_where(texts, beyond_ascii(texts), _folded))
    text = scannable(data, lowercase=True)
    highest = text.max()
    classes = character_classes(ascii_only=bool(highest < 128))
    starts, stops, indptr = find_words(data, text, offsets, classes, 0)
    # The scripts without spaces take three bytes or more for a character.
    if highest >= 0xE0:
        words = starts, stops
        starts, stops = np.empty((2, len(starts) + len(text) // 2), np.uint32)
        _split_unspaced(text, classes, *words, indptr, starts, stops)
        starts, stops = starts[: indptr[-1]], stops[: indptr[-1]]
    hashes = np.empty(len(starts) + len(texts), np.uint64)
    _hash_triples(text, offsets, hash_words(text, starts, stops), indptr, hashes)
    return hashes[: indptr[-1]], indptr


def hash_values(values: pa.Array) -> Hashes:
    """A hash of each text or id as it is written."""
    if not (values.type in (STRING, pa.string()) or pa.types.is_integer(values.type)):
        # Arrow cannot cast every type of id, such as a UUID, to text.
        values = strings([str(value) for value in values.to_pylist()])
    return hash_strings(values.cast(STRING).fill_null(""))


def _folded(texts: pa.Array) -> pa.Array:
    """Going through capitals makes one letter of the two small sigmas, and of Turkish i and ı."""
    small = pc.utf8_lower(pc.utf8_upper(pc.utf8_normalize(texts, "NFKC")))
    return pc.replace_substring(small, "ß", "ss")


@lean_kernel
def _split_unspaced(
    text: Bytes,
    classes: Bytes,
    word_starts: Positions,
    word_stops: Positions,
    indptr: NDArray[np.int64],
    starts: Positions,
    stops: Positions,
) -> None:
    """Start a word at each character of a run without spaces, and update `indptr`.

    A dictionary would cut the run anew around each edit, and take many times as long.
    """
    word, n_words = _0, _0
    for row in range(1, len(indptr)):
        while word < np.uint64(indptr[row]):
            i, stop = np.uint64(word_starts[word]), np.uint64(word_stops[word])
            while i < stop:
                point, width = decode(text, i)
                if classes[point] != UNSPACED and i == word_starts[word]:
                    width = stop - i
                length = width if point >= _FIRST_HAN else max(width, _SYLLABLE_BYTES)
                starts[n_words], stops[n_words] = i, min(i + length, stop)
                n_words += _1
                i += width
            word += _1
        indptr[row] = n_words


@lean_kernel
def _hash_triples(
    text: Bytes, offsets: Positions, words: Hashes, indptr: NDArray[np.int64], hashes: Hashes
) -> None:
    """`indptr` comes pointing into `words`, and is left pointing into `hashes`."""
    first, n_hashes = _0, _0
    for row in range(len(offsets) - 1):
        stop = np.uint64(indptr[row + 1])
        if stop - first >= _LEAST_WORDS:
            for i in range(first, stop - _2):
                hashes[n_hashes] = _joined(_joined(words[i], words[i + _1]), words[i + _2])
                n_hashes += _1
        else:
            whole = _0
            for i in range(offsets[row], offsets[row + 1]):
                if text[i] > _SPACE:
                    whole = _joined(whole, np.uint64(text[i]))
            hashes[n_hashes] = whole
            n_hashes += np.uint64(whole != _0)
        first, indptr[row + 1] = stop, n_hashes


@inner_kernel
def _joined(code: np.uint64, following: np.uint64) -> np.uint64:
    return (code ^ code >> _32) * GOLDEN + following
