"""Groups of points, summarised by their sizes and truncated sums."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from dskclust._numeric.matrix import Floats, Ints, csr, stack
from dskclust._numeric.rows import group_sums, heaviest, row_totals

_MAX_ENTRIES = 3_000_000
_LEAST_TERMS = 200
_STRIDE = 61
"""One entry in this many is enough to find a quantile."""


@dataclass(frozen=True)
class Sums:
    """For each group: the sum of its points, how many they are, and that sum before truncation."""

    vectors: sp.csr_array
    sizes: Floats
    masses: Floats

    def __len__(self) -> int:
        return len(self.sizes)

    @classmethod
    def of(cls, points: sp.csr_array, labels: Ints, n_groups: int, copies: Ints) -> Self:
        """`copies` are the documents that each point stands for."""
        vectors = group_sums(points, labels, n_groups)
        sizes = np.bincount(labels + 1, copies, n_groups + 1)[1:].astype(np.float64)
        return cls(vectors, sizes, row_totals(vectors))

    @classmethod
    def join(cls, *parts: "Sums") -> Self:
        """The groups of all the parts, one after another."""
        return cls(
            stack([part.vectors for part in parts]),
            np.concatenate([part.sizes for part in parts]),
            np.concatenate([part.masses for part in parts]),
        )

    def regroup(self, labels: Ints, n_groups: int | None = None) -> "Sums":
        """Merge the groups that share a label, and drop those labelled -1."""
        n_groups = int(labels.max()) + 1 if n_groups is None else n_groups
        sizes, masses = (
            np.bincount(labels + 1, values, n_groups + 1)[1:].astype(np.float64)
            for values in (self.sizes, self.masses)
        )
        return Sums(group_sums(self.vectors, labels, n_groups), sizes, masses)

    def take(self, groups: Ints) -> "Sums":
        return Sums(self.vectors[groups], self.sizes[groups], self.masses[groups])

    def truncated(self, n_terms: int | Ints) -> "Sums":
        return Sums(heaviest(self.vectors, n_terms), self.sizes, self.masses)

    def bounded(self) -> "Sums":
        """Drop the lightest entries of all. An equal cut would cost large groups most of theirs."""
        vectors = self.vectors
        if vectors.nnz <= max(_MAX_ENTRIES, _LEAST_TERMS * len(self)):
            return self
        weights = np.abs(vectors.data)
        cut = np.quantile(weights[::_STRIDE], 1 - _MAX_ENTRIES / vectors.nnz)
        n_heavy = row_totals(vectors, weights > cut).astype(np.int64)
        # Every group keeps some entries, and the rest of the room goes by the heavy ones.
        least = max(_LEAST_TERMS, _MAX_ENTRIES // len(self) // 2)
        room = max(_MAX_ENTRIES - np.minimum(np.diff(vectors.indptr), least).sum(), 0)
        extra = (n_heavy - least).clip(min=0)
        return self.truncated(least + extra * room // max(extra.sum(), room, 1))

    def widened(self, n_features: int) -> "Sums":
        vectors = csr(self.vectors.data, self.vectors.indices, self.vectors.indptr, n_features)
        return Sums(vectors, self.sizes, self.masses)

    @property
    def nbytes(self) -> int:
        arrays = self.vectors.data, self.vectors.indices, self.vectors.indptr
        return sum(array.nbytes for array in (*arrays, self.sizes, self.masses))


def add_sums(*parts: Sums) -> Sums:
    """Add the parts group by group. The result's size is bounded, whatever theirs."""
    n_groups = len(parts[0])
    labels = np.tile(np.arange(n_groups, dtype=np.int32), len(parts))
    return Sums.join(*parts).regroup(labels, n_groups).bounded()
