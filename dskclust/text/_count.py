"""From numbered tokens to sparse counts."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._numeric.bits import LANES, rank_among
from dskclust._numeric.jit import lean_kernel
from dskclust._numeric.matrix import csr

Numbers = NDArray[np.uint32]
Pointers = NDArray[np.int64]
Masks = NDArray[np.uint64]
"""Sets of up to 64 languages, one bit each."""

_0 = np.uint64(0)
# Rows up to this length are sorted by counting the smaller columns with vector instructions.
_SHORT_ROW, _AT_ONCE = 512, np.uint64(LANES)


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


@lean_kernel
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


def select_entries(entries: Entries, columns: NDArray[np.int32], n_columns: int) -> sp.csr_array:
    """Move term `i` to ``columns[i]``, or drop it at -1. Rows keep their order."""
    counts, terms, pointers = (
        np.require(array, dtype, "W")
        for array, dtype in zip(entries, (np.float32, np.uint32, np.int64), strict=True)
    )
    data, indices = np.empty(len(counts) + 1, np.float32), np.empty(len(counts) + 1, np.int32)
    indptr = np.zeros_like(pointers)
    _select_entries(counts, terms, pointers, columns, data, indices, indptr)
    return csr(data[: indptr[-1]], indices[: indptr[-1]], indptr, n_columns)


@lean_kernel
def _select_entries(
    counts: NDArray[np.float32],
    terms: Numbers,
    pointers: Pointers,
    columns: NDArray[np.int32],
    data: NDArray[np.float32],
    indices: NDArray[np.int32],
    indptr: Pointers,
) -> None:
    size = _0
    for row in range(len(pointers) - 1):
        for i in range(np.uint64(pointers[row]), np.uint64(pointers[row + 1])):
            column = columns[terms[i]]
            data[size], indices[size] = counts[i], column
            size += np.uint64(column >= 0)
        indptr[row + 1] = size


def merge_entries(
    entries: Entries,
    words: NDArray[np.int32],
    columns: Numbers,
    languages: tuple[Masks, Masks],
) -> tuple[sp.csr_array, NDArray[np.int64], NDArray[np.int64]]:
    """Canonical counts, the number of rows that hold each column, and the uses of each word.

    Term `i` counts for each of the one or two ``words[:, i]`` that is not -1, and word `j` for
    ``columns[j]``. `languages` are those in which each term is a function word, and those of each
    row. A term is dropped from the rows with which it shares a language.
    """
    n, room = len(columns), len(words) * len(entries.terms)
    pairs = np.full((words.shape[1], 2), -1, np.int32)
    pairs[:, : len(words)] = words.T
    most = 2 * int(np.diff(entries.indptr).max(initial=0)) + LANES
    held, ranks = np.zeros((2, most), np.uint32)
    scratch = held, ranks, np.empty(most, np.float32), np.zeros(n, np.float32)
    documents, uses = np.zeros((2, n), np.int64)
    data, indices = np.empty(room, np.float32), np.empty(room, np.int32)
    indptr = np.zeros_like(entries.indptr)
    given = (*entries, pairs.ravel(), columns, *languages)
    _merge_entries(*given, *scratch, documents, uses, data, indices, indptr)
    for row in np.flatnonzero(np.diff(indptr) > _SHORT_ROW):
        long = slice(indptr[row], indptr[row + 1])
        order = np.argsort(indices[long])
        data[long], indices[long] = data[long][order], indices[long][order]
    return csr(data[: indptr[-1]], indices[: indptr[-1]], indptr, n), documents, uses


@lean_kernel
def _merge_entries(
    counts: NDArray[np.float32],
    terms: Numbers,
    pointers: Pointers,
    pairs: NDArray[np.int32],
    columns: Numbers,
    listed_in: Masks,
    spoken: Masks,
    held: Numbers,
    ranks: Numbers,
    amounts: NDArray[np.float32],
    sums: NDArray[np.float32],
    documents: NDArray[np.int64],
    uses: NDArray[np.int64],
    data: NDArray[np.float32],
    indices: NDArray[np.int32],
    indptr: Pointers,
) -> None:
    """For each row: list its words in `held`, sum them by column, and write the columns in order.

    Each step always writes and only sometimes advances, since a branch would be mispredicted.
    """
    size = _0
    for row in range(len(spoken)):
        n_words, n_held = _0, _0
        for i in range(np.uint64(pointers[row]), np.uint64(pointers[row + 1])):
            term, count = np.uint64(terms[i]), counts[i]
            is_kept = listed_in[term] & spoken[row] == _0
            for k in range(2):
                word = pairs[term + term + np.uint64(k)]
                held[n_words], amounts[n_words] = word, count
                n_words += np.uint64(is_kept & (word >= 0))
        for i in range(n_words):
            uses[held[i]] += np.int64(amounts[i])
            column = held[n_held] = columns[held[i]]
            n_held += np.uint64(sums[column] == 0)
            sums[column] += amounts[i]
        is_short = n_held <= _SHORT_ROW
        if is_short:
            for i in range(_0, n_held, _AT_ONCE):
                rank_among(held, n_held, i, ranks)
        for i in range(n_held):
            column, rank = held[i], np.uint64(ranks[i] if is_short else i)
            data[size + rank], indices[size + rank], sums[column] = sums[column], column, 0
            documents[column] += 1
        size += n_held
        indptr[row + 1] = size
