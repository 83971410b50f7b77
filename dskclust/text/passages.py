"""Cutting long texts into passages, at paragraphs, sentences or turns, in any script."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dskclust._numeric.jit import inner_kernel, lean_kernel
from dskclust._numeric.matrix import Ints
from dskclust.text._tokens.scan import decode
from dskclust.text._tokens.strings import buffers, from_buffers, strings

LENGTH = 300
"""The letters in a usual passage (ci/benchmarks/passages.py). An ideograph counts as three."""
_ANYWHERE, _WORD, _LINE, _SENTENCE, _PARAGRAPH = range(5)
_STOPS = tuple(map(ord, ".!?…؟۔।॥։።"))
"""These end a sentence if a space follows."""
_FULL_STOPS = tuple(map(ord, "。！？"))
_CLOSING = tuple(map(ord, "\"')]»”’」』）"))


class Cuts(NamedTuple):
    """For each passage: its text's position, its offsets there in characters, and its own text."""

    rows: Ints
    starts: Ints
    ends: Ints
    texts: pa.Array


def cut_passages(texts: pa.Array | pa.ChunkedArray) -> Cuts:
    """The passages tile their texts, and are from half to one and a half times `LENGTH` long.

    A shorter text, even a blank one, is one passage. O(bytes) time, and no text is copied.
    """
    data, offsets = buffers(strings(texts))
    found = np.empty((len(texts) + 2 * len(data) // LENGTH + 1, 4), np.int64)
    rows, starts, ends, last_bytes = found[: _cut(data, offsets, LENGTH, found)].T.copy()
    return Cuts(rows, starts, ends, from_buffers(data, np.append(0, last_bytes)))


@lean_kernel
def _cut(data: NDArray[np.uint8], offsets: Ints, length: int, found: Ints) -> int:
    count = 0
    for row in range(len(offsets) - 1):
        at, start = offsets[row], 0
        while True:
            at, n_characters = _next_cut(data, at, offsets[row + 1], length)
            found[count, 0], found[count, 1] = row, start
            start += n_characters
            found[count, 2], found[count, 3] = start, at
            count += 1
            if at == offsets[row + 1]:
                break
    return count


@inner_kernel
def _next_cut(data: NDArray[np.uint8], at: int, stop: int, length: int) -> tuple[int, int]:
    """The strongest break within reach, and of equal ones the nearest to `length`.

    Gives its byte, and the characters before it. A cut lies after any spaces.
    """
    best, best_merit, letters, characters = (at, 0), -length, 0, 0
    n_spaces = n_lines = ended = 0
    while at < stop:
        point, size = decode(data, np.uint64(at))
        sign = int(np.int64(point))
        if sign <= 32 or sign == 0x3000:
            n_spaces, n_lines = n_spaces + 1, n_lines + (sign == 10)
        else:
            is_closing = not n_spaces and ended and sign in _CLOSING
            if 2 * letters >= length and 2 * (stop - at) >= length and not is_closing:
                merit = _strength(n_spaces, n_lines, ended) * length - abs(letters - length)
                if merit > best_merit:
                    best, best_merit = (at, characters), merit
            if 2 * letters >= 3 * length and best[1]:
                return best
            letters += (3 if sign >= 0x2E80 else 1) + (n_spaces > 0)
            n_spaces = n_lines = 0
            if not is_closing:
                is_sign = sign < 64 or sign > 0x500
                ended = is_sign and (sign in _STOPS) + 2 * (sign in _FULL_STOPS)
        at, characters = at + int(np.int64(size)), characters + 1
    return stop, characters


@inner_kernel
def _strength(n_spaces: int, n_lines: int, ended: int) -> int:
    """`ended` is 1 after one of the `_STOPS`, and 2 after one of the `_FULL_STOPS`."""
    if n_lines > 1:
        return _PARAGRAPH
    if ended == 2 or (ended and n_spaces):
        return _SENTENCE
    return _LINE if n_lines else _WORD if n_spaces else _ANYWHERE
