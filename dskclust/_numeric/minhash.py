"""MinHash: short signatures of sets, which agree about as often as the sets overlap."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dskclust._numeric.jit import inner_kernel, kernel, lean_kernel
from dskclust._numeric.matrix import Ints
from dskclust._numeric.rows import mix

Hashes = NDArray[np.uint64]
Signatures = NDArray[np.uint16]

N_HASHES = 96
_N_BANDS = 20
"""A band is four hashes. Sets with a Jaccard index of 0.7 have one in common 99.6% of the time."""
_1, _16, _32 = (np.uint64(n) for n in (1, 16, 32))
_SCRAMBLER = np.uint32(0x9E3779B1)


@inner_kernel
def add_item(item: np.uint64, salts: Ints, minima: Ints) -> None:
    """Lower each of a set's `minima` to the item's hash under that salt, if this is less."""
    bits = mix(item)
    low, high = np.uint32(bits), np.uint32(bits >> _32)
    for i in range(len(salts)):
        minima[i] = min(minima[i], np.uint32(low + salts[i] * high))


def signatures_of(items: Hashes, indptr: NDArray[np.int64]) -> Signatures:
    """A row of `N_HASHES` for each set ``items[indptr[i] : indptr[i + 1]]``."""
    signatures = np.empty((len(indptr) - 1, N_HASHES), np.uint16)
    _sign(items, indptr, signatures)
    return signatures


@kernel
def _sign(items: Hashes, indptr: NDArray[np.int64], signatures: Signatures) -> None:
    salts, minima = np.empty(N_HASHES, np.uint32), np.empty(N_HASHES, np.uint32)
    for i in range(N_HASHES):
        # With salts in a row, such as 1, 2, 3, one item could be the least under all of them.
        salts[i] = mix(np.uint64(i + 1))
    for row in range(len(signatures)):
        minima[:] = 2**32 - 1
        for at in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            add_item(items[at], salts, minima)
        for i in range(N_HASHES):
            signatures[row, i] = np.uint32(minima[i] * _SCRAMBLER) >> _16


def buckets_of(signatures: Signatures) -> Hashes:
    """The buckets of each row, in shape (bands, rows). Similar rows are likely to share one.

    The last band is the whole signature, so equal rows meet however crowded their other buckets.
    """
    bands = signatures.view(np.uint64)
    return np.vstack([bands[:, :_N_BANDS].T, bands.sum(axis=1, dtype=np.uint64)]).copy(order="C")


def bucket_leaders(buckets: Hashes, ranks: Hashes) -> NDArray[np.int32]:
    """For each entry, the first entry of lowest rank in its bucket. Linear time."""
    table = np.full(2 ** (2 * len(buckets)).bit_length(), -1, np.int32)
    leaders = np.empty(len(buckets), np.int32)
    _lead(_writable(buckets), _writable(ranks), table, leaders)
    return leaders


@lean_kernel
def _lead(
    buckets: Hashes, ranks: Hashes, table: NDArray[np.int32], leaders: NDArray[np.int32]
) -> None:
    """Open addressing. `leaders` holds each entry's slot until all entries are in the table."""
    last = np.uint64(len(table) - 1)
    for entry in range(len(buckets)):
        slot = mix(buckets[entry]) & last
        while table[slot] >= 0 and buckets[table[slot]] != buckets[entry]:
            slot = slot + _1 & last
        if table[slot] < 0 or ranks[entry] < ranks[table[slot]]:
            table[slot] = entry
        leaders[entry] = slot
    for entry in range(len(buckets)):
        leaders[entry] = table[leaders[entry]]


def overlaps(left: Signatures, left_rows: Ints, right: Signatures, right_rows: Ints) -> Ints:
    """In how many hashes each pair agrees. Over `N_HASHES`, that estimates its Jaccard index."""
    counts = np.empty(len(left_rows), np.int32)
    left, right = _writable(left), _writable(right)
    _count_equal(left, left_rows.astype(np.int64), right, right_rows.astype(np.int64), counts)
    return counts


@lean_kernel
def _count_equal(
    left: Signatures, left_rows: Ints, right: Signatures, right_rows: Ints, counts: Ints
) -> None:
    for pair in range(len(counts)):
        one, other, count = left[left_rows[pair]], right[right_rows[pair]], 0
        for i in range(N_HASHES):
            count += one[i] == other[i]
        counts[pair] = count


def _writable(array: NDArray[Any]) -> NDArray[Any]:
    """A staged array may be read-only, for which a kernel would be compiled again."""
    return np.require(array, requirements=["C", "W"])
