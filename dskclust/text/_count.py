"""From numbered tokens to counts, and the vote on each document's language."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._numeric.bits import lowest_bit
from dskclust._numeric.jit import kernel
from dskclust._numeric.matrix import csr

Numbers = NDArray[np.uint32]
Pointers = NDArray[np.int64]
Masks = NDArray[np.uint64]
"""Sets of up to 64 languages, one bit each."""

_0, _1, _6, _63 = (np.uint64(n) for n in (0, 1, 6, 63))


class Entries(NamedTuple):
    """The CSR arrays of a block's counts, over the block's own terms."""

    counts: NDArray[Any]
    terms: NDArray[Any]
    indptr: NDArray[Any]


def count_tokens(numbers: Numbers, indptr: Pointers, n_terms: int) -> Entries:
    """Count each row's tokens, with the terms in order of appearance."""
    counts, terms = np.empty(len(numbers) + 1, np.float32), np.empty(len(numbers) + 1, np.uint32)
    pointers = np.zeros_like(indptr)
    _count_tokens(numbers, indptr, np.zeros(n_terms, np.uint32), counts, terms, pointers)
    return Entries(counts[: pointers[-1]], terms[: pointers[-1]], pointers)


@kernel
def _count_tokens(
    numbers: Numbers,
    indptr: Pointers,
    seen: Numbers,
    counts: NDArray[np.float32],
    terms: Numbers,
    pointers: Pointers,
) -> None:
    size = _0
    for row in range(len(indptr) - 1):
        first = size
        for i in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            # Always write, and advance for a new term only: a branch would be mispredicted.
            term = numbers[i]
            terms[size] = term
            size += np.uint64(seen[term] == 0)
            seen[term] += 1
        for i in range(first, size):
            counts[i] = seen[terms[i]]
            seen[terms[i]] = 0
        pointers[row + 1] = size


def language_votes(terms: Numbers, indptr: Pointers, listed_in: Masks) -> NDArray[np.uint8]:
    """For each row and language, how many of the row's distinct terms it lists, up to 255."""
    n_languages = int(np.bitwise_or.reduce(listed_in, initial=0)).bit_length()
    votes = np.zeros((len(indptr) - 1, n_languages), np.uint8)
    found = np.empty(np.diff(indptr).max(initial=0) + 1, np.uint64)
    _language_votes(terms, indptr, listed_in, found, votes)
    return votes


@kernel
def _language_votes(
    terms: Numbers, indptr: Pointers, listed_in: Masks, found: Masks, votes: NDArray[np.uint8]
) -> None:
    for row in range(len(votes)):
        n_found = _0
        for i in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            found[n_found] = listed_in[terms[i]]
            n_found += np.uint64(found[n_found] != 0)
        for i in range(n_found):
            mask = found[i]
            while mask:
                language: int = lowest_bit(mask)
                votes[row, language] += votes[row, language] < 255
                mask &= mask - _1


def select_entries(
    entries: Entries,
    columns: NDArray[np.int32],
    n_columns: int,
    languages: tuple[Masks, Masks] | None = None,
) -> sp.csr_array:
    """Move term `i` to ``columns[i]``, or drop it at -1. Rows keep their order.

    `languages` are those that list each term and those of each row. Where they meet, it goes too.
    """
    counts, terms, pointers = (
        np.require(array, dtype, "W")
        for array, dtype in zip(entries, (np.float32, np.uint32, np.int64), strict=True)
    )
    none = np.zeros(len(columns), np.uint64), np.zeros(len(pointers) - 1, np.uint64)
    data, indices = np.empty(len(counts) + 1, np.float32), np.empty(len(counts) + 1, np.int32)
    indptr = np.zeros_like(pointers)
    _select_entries(counts, terms, pointers, columns, *(languages or none), data, indices, indptr)
    return csr(data[: indptr[-1]], indices[: indptr[-1]], indptr, n_columns)


@kernel
def _select_entries(
    counts: NDArray[np.float32],
    terms: Numbers,
    pointers: Pointers,
    columns: NDArray[np.int32],
    listed_in: Masks,
    spoken: Masks,
    data: NDArray[np.float32],
    indices: NDArray[np.int32],
    indptr: Pointers,
) -> None:
    size = _0
    for row in range(len(spoken)):
        for i in range(np.uint64(pointers[row]), np.uint64(pointers[row + 1])):
            term = terms[i]
            data[size], indices[size] = counts[i], columns[term]
            size += np.uint64((columns[term] >= 0) & (listed_in[term] & spoken[row] == 0))
        indptr[row + 1] = size


def merge_entries(
    entries: Entries,
    words: NDArray[np.int32],
    columns: Numbers,
    languages: tuple[Masks, Masks],
) -> tuple[sp.csr_array, NDArray[np.int64], NDArray[np.int64]]:
    """Canonical counts, the number of rows that hold each column, and the uses of each word.

    Term `i` counts for each word in ``words[:, i]`` that is not -1, and word `j` for
    ``columns[j]``. `languages` are as for `select_entries`.
    """
    n, room = len(columns), len(words) * len(entries.terms)
    # What is dropped goes to a last word and column: a branch would be mispredicted.
    places = np.where(words < 0, n, words).astype(np.uint32)
    columns, sums = np.append(columns, np.uint32(n)), np.zeros(n + 1, np.float32)
    documents, uses = np.zeros((2, n + 1), np.int64)
    bits, groups = np.zeros((2, n // 64 + 1), np.uint64)
    data, indices = np.empty(room, np.float32), np.empty(room, np.int32)
    indptr = np.zeros_like(entries.indptr)
    given = (*entries, places, columns, *languages)
    _merge_entries(*(*given, sums, bits, groups, documents, uses, data, indices, indptr))
    return csr(data[: indptr[-1]], indices[: indptr[-1]], indptr, n), documents[:n], uses[:n]


@kernel
def _merge_entries(
    counts: NDArray[np.float32],
    terms: Numbers,
    pointers: Pointers,
    words: Numbers,
    columns: Numbers,
    listed_in: Masks,
    spoken: Masks,
    sums: NDArray[np.float32],
    bits: NDArray[np.uint64],
    groups: NDArray[np.uint64],
    documents: NDArray[np.int64],
    uses: NDArray[np.int64],
    data: NDArray[np.float32],
    indices: NDArray[np.int32],
    indptr: Pointers,
) -> None:
    """A row is sorted by setting a bit for each column, and one in `groups` for each 64 of them."""
    size, dropped = _0, np.uint64(len(columns) - 1)
    for row in range(len(spoken)):
        for k in range(len(words)):
            for i in range(np.uint64(pointers[row]), np.uint64(pointers[row + 1])):
                word = np.uint64(words[k, terms[i]])
                word = dropped if listed_in[terms[i]] & spoken[row] else word
                column = np.uint64(columns[word])
                uses[word] += np.int64(counts[i])
                sums[column] += counts[i]
                bits[column >> _6] |= _1 << (column & _63)
                groups[column >> _6 >> _6] |= _1 << (column >> _6 & _63)
        bits[dropped >> _6] &= ~(_1 << (dropped & _63))
        for high in range((dropped >> _6 >> _6) + _1):
            while groups[high]:
                group = high << _6 | lowest_bit(groups[high])
                while bits[group]:
                    column = group << _6 | lowest_bit(bits[group])
                    data[size], indices[size], sums[column] = sums[column], column, 0
                    documents[column] += 1
                    size += _1
                    bits[group] &= bits[group] - _1
                groups[high] &= groups[high] - _1
        indptr[row + 1] = size
