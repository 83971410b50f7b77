"""Copies and near-copies of a document become one point."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._numeric.jit import kernel
from dskclust._numeric.matrix import Ints, stack
from dskclust._numeric.minhash import add_item
from dskclust._numeric.rows import document_frequency

_ROUNDS, _BAND = 4, 3
"""MinHash: the rounds of bucketing, and the hashes that make up a bucket."""
_MIN_OVERLAP, _LOOSE_OVERLAP = 0.6, 0.5
"""The Jaccard index of two near-copies, and of a row with a template that is already found."""
_MIN_TERMS = 8
_LEAST_NEAR_COPIES = 30
"""Fewer near-copies than this in a block, such as replies that quote one post, stay apart."""
_MOST_TEMPLATES = 100
_LEAST_OTHERS = 20
"""With fewer rows than this outside all templates, those are topics of a small vocabulary."""


@dataclass(frozen=True)
class Distinct:
    """Rows that differ, in order of their content keys, and how many documents each stands for."""

    rows: sp.csr_array
    keys: NDArray[np.uint64]
    copies: Ints

    @classmethod
    def of(cls, rows: sp.csr_array, keys: NDArray[np.uint64], copies: Ints) -> "Distinct":
        """Merge equal rows, and drop empty ones."""
        keys, first, totals = distinct_keys(keys, copies)
        filled = np.diff(rows.indptr)[first] > 0
        return cls(rows[first[filled]], keys[filled], totals[filled])

    @classmethod
    def join(cls, *parts: "Distinct") -> "Distinct":
        together = cls.concatenate(*parts)
        return cls.of(together.rows, together.keys, together.copies)

    @classmethod
    def concatenate(cls, *parts: "Distinct") -> "Distinct":
        """One part after another, so that only each part's keys are in order."""
        keys = np.concatenate([part.keys for part in parts])
        copies = np.concatenate([part.copies for part in parts])
        return cls(stack([part.rows for part in parts]), keys, copies)

    def __len__(self) -> int:
        return len(self.keys)

    def take(self, rows: Ints) -> "Distinct":
        return Distinct(self.rows[rows], self.keys[rows], self.copies[rows])

    def with_templates_joined(self, everywhere: NDArray[np.bool_] | None) -> "Distinct":
        """Merge the rows that different partitions have kept for the same template."""
        is_frequent = self.copies >= _LEAST_NEAR_COPIES
        if everywhere is None or np.count_nonzero(is_frequent) < 2:
            return self
        joined = self.take(np.flatnonzero(is_frequent)).without_templates(everywhere, 0)
        copies = self.copies * ~is_frequent
        copies[np.searchsorted(self.keys, joined.keys)] = joined.copies
        return Distinct(self.rows, self.keys, copies).take(np.flatnonzero(copies))

    def without_templates(
        self, everywhere: NDArray[np.bool_], least_others: int = _LEAST_OTHERS
    ) -> "Distinct":
        """Keep one row of each large group of rows that share most of their terms.

        Terms marked `everywhere`, such as those of a signature, do not count as shared.
        """
        own = np.arange(len(self.keys))
        leaders = _bucket_leaders(self.rows, everywhere)
        sizes = np.bincount(leaders, self.copies, len(own))
        heads = np.argsort(-sizes, kind="stable")[:_MOST_TEMPLATES]
        heads = heads[sizes[heads] >= _LEAST_NEAR_COPIES]
        leaders = np.where(np.isin(leaders, heads), leaders, own)
        for head in heads:
            if leaders[head] == head:
                alike = _alike(self.rows, everywhere, own, np.full(len(own), head), _LOOSE_OVERLAP)
                members = np.flatnonzero(alike[leaders] | (leaders == head))
                is_template = self.take(members)._n_fixed_terms(everywhere) >= _MIN_TERMS
                leaders[members] = head if is_template else members
        kept, sizes = np.unique(leaders, return_counts=True)
        if len(kept) == len(own) or np.count_nonzero(sizes == 1) < least_others:
            return self
        copies = np.bincount(leaders, self.copies)[kept].astype(np.int64)
        return Distinct(self.rows[kept], self.keys[kept], copies)

    def _n_fixed_terms(self, everywhere: NDArray[np.bool_]) -> int:
        """The terms that nearly all rows hold: a template has many, and a narrow topic has few."""
        fixed = document_frequency(self.rows) >= 0.95 * len(self)
        return int(np.count_nonzero(fixed & ~everywhere))


def distinct_keys(keys: NDArray[np.uint64], copies: Ints) -> tuple[NDArray[np.uint64], Ints, Ints]:
    """The distinct keys in order, any one row with each key, and each key's total of copies."""
    keys, inverse = np.unique(keys, return_inverse=True)
    rows = np.empty(len(keys), np.int64)
    rows[inverse] = np.arange(len(inverse))
    return keys, rows, np.bincount(inverse, copies, len(keys)).astype(np.int64)


def _bucket_leaders(rows: sp.csr_array, everywhere: NDArray[np.bool_]) -> Ints:
    """For each row, the first row of its group of near-copies.

    MinHash puts similar rows in one bucket. Each is compared only with the bucket's first row,
    which takes linear time.
    """
    own = np.arange(rows.shape[0])
    leaders, hashes = own.copy(), np.empty((_ROUNDS + _BAND - 1, len(own)), np.uint32)
    salts = np.arange(len(hashes), dtype=np.uint32)
    _min_hashes(rows.indptr, rows.indices, everywhere, salts, np.empty_like(salts), hashes)
    for round_ in range(_ROUNDS):
        free = np.flatnonzero(leaders == own)
        buckets = hashes[round_ : round_ + _BAND, free].sum(axis=0)
        inverse, first = np.unique(buckets, return_inverse=True)[1], np.full(len(free), len(own))
        np.minimum.at(first, inverse, free)
        candidates = first[inverse]
        alike = _alike(rows, everywhere, free, candidates, _MIN_OVERLAP)
        leaders[free[alike]] = candidates[alike]
        leaders = leaders[leaders]
    return leaders


def _alike(
    rows: sp.csr_array, everywhere: NDArray[np.bool_], left: Ints, right: Ints, least: float
) -> NDArray[np.bool_]:
    """Which pairs of different rows share several terms, and have a Jaccard index of `least`."""
    out = np.zeros(len(left), np.bool_)
    _jaccard(rows.indptr, rows.indices, everywhere, left, right, least, out)
    return out


@kernel
def _min_hashes(
    indptr: Ints, indices: Ints, everywhere: NDArray[np.bool_], salts: Ints, minima: Ints, out: Ints
) -> None:
    for row in range(out.shape[1]):
        minima[:] = 2**32 - 1
        for at in range(np.uint32(indptr[row]), np.uint32(indptr[row + 1])):
            if not everywhere[np.uint32(indices[at])]:
                add_item(np.uint64(indices[at] + 1), salts, minima)
        for i in range(len(minima)):
            out[i, row] = minima[i]


@kernel
def _jaccard(
    indptr: Ints,
    indices: Ints,
    everywhere: NDArray[np.bool_],
    left: Ints,
    right: Ints,
    least: float,
    out: NDArray[np.bool_],
) -> None:
    for pair in range(len(left)):
        a, a_stop = indptr[left[pair]], indptr[left[pair] + 1]
        b, b_stop = indptr[right[pair]], indptr[right[pair] + 1]
        shorter, longer = min(a_stop - a, b_stop - b), max(a_stop - a, b_stop - b)
        if left[pair] == right[pair] or 2 * shorter < longer:
            continue
        # Most pairs differ, so stop once more terms are unshared than `least` allows.
        most_apart = (shorter + longer) * (1 - least) / (1 + least) + 1
        shared = either = 0
        while (a < a_stop or b < b_stop) and either - shared <= most_apart:
            one = indices[a] if a < a_stop else len(everywhere)
            other = indices[b] if b < b_stop else len(everywhere)
            if not everywhere[min(one, other)]:
                shared += one == other
                either += 1
            a += one <= other
            b += other <= one
        is_whole = a == a_stop and b == b_stop
        out[pair] = is_whole and shared >= _MIN_TERMS and shared / either >= least
