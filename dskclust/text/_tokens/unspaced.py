"""Terms for scripts with no spaces between words, such as Chinese, Japanese and Thai."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dskclust.text._tokens.scan import scannable
from dskclust.text._tokens.spans import pointers
from dskclust.text._tokens.tokens import Tokens
from dskclust.text._tokens.unicode import HAN, spans

# ICU reads the mark "ー" differently until it has met Han or kana, so every text starts with some.
_PRIMER = "世界\n"


def word_lengths(text: str) -> NDArray[np.int64]:
    """The characters in each word of `text`, by ICU's dictionaries. A line break is a word."""
    from icu4py.breakers import WordBreaker

    return np.fromiter(map(len, WordBreaker(_PRIMER + text, "und")), np.int64)[2:]


def split_runs(runs: pa.Array) -> Tokens:
    """A row of terms for each run: its words of two characters or more, then Han 1- and 2-grams.

    The n-grams join up words that the dictionary lacks or cuts in different ways, such as names,
    and cluster better than words alone.
    """
    text = "\n".join([*runs.to_pylist(), ""])
    points = np.frombuffer(text.encode("utf-32-le"), "<u4")
    is_han = np.any([(points >= s.start) & (points < s.stop) for s in spans(HAN)], axis=0)
    lengths = word_lengths(text)
    words, lengths = pointers(lengths)[:-1][lengths > 1], lengths[lengths > 1]
    starts_pair = is_han[:-1] & is_han[1:]
    starts_pair[words[lengths == 2]] = False
    singles, pairs = np.flatnonzero(is_han), np.flatnonzero(starts_pair)

    starts = np.concatenate([words, singles, pairs])
    stops = np.concatenate([words + lengths, singles + 1, pairs + 2])
    rows = np.cumsum(points == ord("\n"))[starts]
    order = np.argsort(rows, kind="stable")
    data = scannable(np.frombuffer(text.encode(), np.uint8), lowercase=False)
    positions = np.flatnonzero(data & 0xC0 != 0x80).astype(np.uint32)
    indptr = pointers(np.bincount(rows, minlength=len(runs)))
    return Tokens.from_spans(data, positions[starts[order]], positions[stops[order]], indptr)


def are_words(pairs: pa.Array) -> NDArray[np.bool_]:
    """Which pairs of Han characters the dictionary leaves whole."""
    breaks = np.cumsum(word_lengths("\n".join(pairs.to_pylist())))
    return ~np.isin(3 * np.arange(len(pairs)) + 1, breaks)
