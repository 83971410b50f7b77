"""Function words. Each document loses those of its own language, among the corpus's languages.

So "war" stays in an English document and goes from a German one, in the same collection.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dskclust.text._count import Entries, Masks, Numbers, Pointers, select_entries
from dskclust.text._languages.word_lists import (
    function_forms,
    function_words,
    language_codes,
    script_of,
)
from dskclust.text._tokens.strings import Index, buffers, strings

_MANY_VOTES = 8


@lru_cache(maxsize=16)
def _table(languages: tuple[str, ...], forms: bool) -> tuple[Index, Masks]:
    """All listed words, and the languages that list each. A last 0 serves for other words."""
    masks: dict[str, int] = {}
    for bit, language in enumerate(languages):
        for word in (function_forms if forms else function_words)(language):
            masks[word] = masks.get(word, 0) | 1 << bit
    return Index(strings(list(masks))), np.array([*masks.values(), 0], np.uint64)


def listed_in(
    terms: pa.Array, languages: Sequence[str], *, lowercase: bool = True, forms: bool = False
) -> Masks:
    """Bit `i` is set for function words of ``languages[i]``, and phrases with one at an end."""
    index, masks = _table(tuple(languages), forms)
    terms = terms if lowercase else pc.utf8_lower(terms)
    if ord(" ") not in buffers(terms)[0]:
        return masks[index.find(terms)]
    words = pc.split_pattern(terms, " ")
    found, offsets = masks[index.find(words.values)], words.offsets.to_numpy()
    return found[offsets[:-1]] | found[offsets[1:] - 1]


def count_languages(terms: Numbers, indptr: Pointers, masks: Masks) -> NDArray[np.int64]:
    """The evidence for each of `language_codes`, summed over documents.

    A document that is clearly in one language gives it 1, or 5 if it has many function words.
    """
    codes = language_codes()
    votes = _votes(terms, indptr, masks, len(codes))
    most = votes.max(axis=1)
    enough = most >= np.clip(np.diff(indptr) / 10, 2, 20)
    clear = enough & (np.count_nonzero(votes == most[:, None], axis=1) == 1)
    evidence = np.where(most >= _MANY_VOTES, 5, 1) * clear
    return np.bincount(votes.argmax(axis=1), evidence, len(codes)).astype(np.int64)


def choose_languages(
    evidence: NDArray[np.int64], n_documents: int, known: Sequence[str]
) -> list[str]:
    """The `known` languages, and those with more evidence than chance gives among titles."""
    present = np.flatnonzero(evidence >= n_documents / 200)
    return sorted({*known, *(language_codes()[i] for i in present)})


def main_languages(
    evidence: NDArray[np.int64], languages: Sequence[str], known: Sequence[str]
) -> list[str]:
    """Of `languages`, the one with most evidence in each script. Those `known` keep their place."""
    codes = language_codes()
    rising = sorted(languages, key=lambda code: (evidence[codes.index(code)], code == "en"))
    return sorted({script_of(code): code for code in (*rising, *known)}.values())


def spoken_in(terms: Numbers, indptr: Pointers, masks: Masks, languages: Sequence[str]) -> Masks:
    """Each row's languages: the best in each script, and any that a good part of it is in."""
    scripts = [script_of(language) for language in languages]
    spoken = np.full(len(indptr) - 1, 2 ** len(languages) - 1, np.uint64)
    if len(set(scripts)) < len(scripts):
        votes = _votes(terms, indptr, masks, len(languages))
        for bit, script in enumerate(scripts):
            same_script = [i for i, other in enumerate(scripts) if other == script]
            best = votes[:, same_script].max(axis=1)
            outvoted = votes[:, bit] < np.minimum(best, np.maximum(best // 2, _MANY_VOTES))
            spoken[outvoted] ^= np.uint64(1 << bit)
    return spoken


def _votes(terms: Numbers, indptr: Pointers, masks: Masks, n_languages: int) -> NDArray[np.float32]:
    """Rows x languages: how many of a row's distinct terms a language lists, up to 255."""
    listed = np.flatnonzero(masks)
    columns = np.full(len(masks), -1, np.int32)
    columns[listed] = np.arange(len(listed))
    entries = Entries(np.ones(len(terms), np.float32), terms, indptr)
    holds = select_entries(entries, columns, len(listed))
    lists = masks[listed, None] >> np.arange(n_languages, dtype=np.uint64) & 1
    return np.minimum(holds @ lists.astype(np.float32), 255)
