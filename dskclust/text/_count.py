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

_0, _1 = np.uint64(0), np.uint64(1)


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


def column_totals(counts: Any) -> NDArray[np.int64]:
    """For each column of CSR counts, a row: its number of entries, and their sum."""
    totals = np.zeros((counts.shape[1], 2), np.int64)
    _column_totals(counts.data, counts.indices.view(np.uint32), totals)
    return totals


@kernel
def _column_totals(data: NDArray[np.float32], indices: Numbers, totals: NDArray[np.int64]) -> None:
    for i in range(len(data)):
        totals[indices[i], 0] += 1
        totals[indices[i], 1] += np.int64(data[i])


def sorted_rows(counts: sp.csr_array) -> sp.csr_array:
    """Put rows in canonical form, adding up any entries in one column."""
    if counts.nnz > counts.shape[1] and not counts.has_sorted_indices:
        # Transposing twice is a counting sort, and much quicker than sorting each row.
        counts = counts.tocsc().tocsr()
    counts.sum_duplicates()
    return counts
