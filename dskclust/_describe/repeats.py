"""How many of each leaf's documents repeat another, from a sketch of bounded size."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._describe.rows import padded_sum, rank_in_group
from dskclust._numeric.jit import lean_kernel
from dskclust._numeric.matrix import Block, Floats, Ints
from dskclust._numeric.rows import content_keys, mix
from dskclust._runtime.blocks import register_sizes

NO_KEY = -1
_KEY_BITS = 40
_ALL_KEYS = 1 << _KEY_BITS
_KEYS_IN_ALL, _FEWEST_KEYS, _MOST_KEYS = 500_000, 256, 4096
# The more terms make up a key, the fewer unrelated texts share it, and the likelier it is that
# a changed word is among them.
_FEWEST_TERMS, _MOST_TERMS, _ONE_TERM_IN = 5, 16, 8
_LANES, _HIGHEST = 32, np.uint32(2**32 - 1)


def copy_keys(block: Block) -> Ints:
    """A number for each row that its copies share, or `NO_KEY` if it has no terms.

    This is one band of a bottom-k MinHash: a hash of the few terms whose own hashes are lowest.
    Dense rows must be equal.
    """
    if not sp.issparse(block):
        return (content_keys(block, 0) % np.uint64(_ALL_KEYS)).astype(np.int64)
    keys = np.full(block.shape[0], NO_KEY, np.int64)
    hashes = np.empty(np.diff(block.indptr).max(initial=0) + _LANES, np.uint32)
    _hash_lowest_terms(block.indptr, block.indices, hashes, keys)
    return keys


@lean_kernel
def _hash_lowest_terms(indptr: Ints, indices: Ints, hashes: NDArray[np.uint32], keys: Ints) -> None:
    """A row's `hashes` are padded to whole `_LANES`, so that a pass over them is all SIMD."""
    for row in range(len(keys)):
        terms = indices[indptr[row] : indptr[row + 1]]
        padded = hashes[: -(-len(terms) // _LANES) * _LANES]
        padded[:] = _HIGHEST
        for at in range(len(terms)):
            padded[at] = mix(np.uint64(terms[at] + 1)) >> np.uint64(32)
        n_kept = min(max(len(terms) // _ONE_TERM_IN, _FEWEST_TERMS), _MOST_TERMS, len(terms))
        key, floor = np.uint64(0), np.uint32(0)
        for _ in range(n_kept):
            # The hashes under the floor are taken, and wrap around to beyond all others.
            step = _HIGHEST
            for at in range(len(padded)):
                step = min(step, np.uint32(padded[at] - floor))
            floor = np.uint32(floor + step + 1)
            key = mix(key + np.uint64(floor))
        if n_kept:
            keys[row] = key >> np.uint64(64 - _KEY_BITS)


@dataclass(frozen=True)
class Repeats:
    """Each leaf's lowest `copy_keys`, with their rows. Sketches add up alike in any order.

    Attributes
    ----------
    entries, counts
        Sorted numbers with a leaf in their high bits and a key in the low, and the rows with each.
    limits
        For each leaf, the key below which all are kept.
    totals
        For each leaf, the rows that have a key, kept or not.
    """

    entries: Ints
    counts: Ints
    limits: Ints
    totals: Ints

    @classmethod
    def of(cls, keys: Ints, leaves: Ints, n_leaves: int) -> "Repeats":
        is_counted = (leaves >= 0) & (keys != NO_KEY)
        keys, leaves = keys[is_counted], leaves[is_counted].astype(np.int64)
        entries, counts = np.unique(leaves << _KEY_BITS | keys, return_counts=True)
        limits = np.full(n_leaves, _ALL_KEYS, np.int64)
        return cls(entries, counts, limits, np.bincount(leaves, minlength=n_leaves))._bounded()

    def __add__(self, other: "Repeats") -> "Repeats":
        """`other` may have further leaves."""
        n_added = len(other.totals) - len(self.totals)
        both = np.append(self.entries, other.entries)
        # A stable sort merges the two sorted runs in one pass.
        order = np.argsort(both, stable=True)
        firsts = np.flatnonzero(np.diff(both[order], prepend=-1))
        entries = both[order[firsts]]
        counts = np.add.reduceat(np.append(self.counts, other.counts)[order], firsts)
        limits = np.minimum(np.append(self.limits, np.full(n_added, _ALL_KEYS)), other.limits)
        totals = padded_sum(self.totals, other.totals).clip(0)
        return Repeats(entries, counts, limits, totals)._bounded()

    def __sub__(self, other: "Repeats") -> "Repeats":
        return self + Repeats(other.entries, -other.counts, other.limits, -other.totals)

    def renumbered(self, ids: Ints) -> "Repeats":
        """With leaf i as leaf ``ids[i]``."""
        leaves, keys = self.entries >> _KEY_BITS, self.entries & (_ALL_KEYS - 1)
        entries = ids[leaves].astype(np.int64) << _KEY_BITS | keys
        order, old = np.argsort(entries), np.argsort(ids)
        return Repeats(entries[order], self.counts[order], self.limits[old], self.totals[old])

    def by_leaf(self) -> Floats:
        """The rows beyond the first with each key: exact until a leaf has had to drop keys."""
        leaves, n_leaves = self.entries >> _KEY_BITS, len(self.totals)
        n_keys = np.bincount(leaves, minlength=n_leaves)
        n_rows = np.bincount(leaves, self.counts, n_leaves)
        # The rows per kept key give the distinct keys closely, and exactly if there are no copies.
        by_ratio = self.totals * n_keys / np.maximum(n_rows, 1)
        # But that fails if one key has many of the rows, whether it is kept or not. Then it is
        # over three standard errors from the estimate by how densely the kept keys lie.
        by_density = n_keys * (_ALL_KEYS / np.maximum(self.limits, 1))
        agree = np.abs(by_ratio - by_density) * np.sqrt(n_keys) <= 3 * by_density
        return (self.totals - np.where(agree, by_ratio, by_density)).clip(0)

    def _bounded(self) -> "Repeats":
        leaves, keys = self.entries >> _KEY_BITS, self.entries & (_ALL_KEYS - 1)
        kept = np.flatnonzero((self.counts > 0) & (keys < self.limits[leaves]))
        quota = np.clip(_KEYS_IN_ALL // max(len(self.totals), 1), _FEWEST_KEYS, _MOST_KEYS)
        ranks, limits = rank_in_group(leaves[kept]), self.limits.copy()
        first_dropped, kept = kept[ranks == quota], kept[ranks < quota]
        limits[leaves[first_dropped]] = keys[first_dropped]
        return Repeats(self.entries[kept], self.counts[kept], limits, self.totals)


register_sizes(Repeats)
