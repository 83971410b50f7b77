"""The space of embeddings."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy.sparse as sp

from dskclust._methods.survey import Survey
from dskclust._methods.topics.space.kinds import QUICK_VIEW, Space, View
from dskclust._methods.topics.space.levels import Silhouette
from dskclust._methods.topics.space.profiles import DirectionProfiles, Profiles
from dskclust._methods.topics.space.sums import Sums
from dskclust._numeric.columns import joined, split, unit_vectors
from dskclust._numeric.matrix import Floats, Ints, as_block
from dskclust._numeric.rows import unit_rows
from dskclust._store.schema.methods import SpaceRecord
from dskclust.neighbors import Table, block_neighbors

_LEFT_OF_MEAN = 0.2
"""This much of the mean stays, in units of the spread around it: a dominant topic's direction."""


def is_dense(n_entries: int, n_rows: int, n_columns: int) -> bool:
    return 4 * n_entries > n_rows * n_columns


def center_of(total: Floats, n_vectors: int) -> Floats:
    """From the sum of unit vectors. The added row keeps a few from being their own mean."""
    mean = total / (n_vectors + 1)
    length = max(float(np.linalg.norm(mean)), 1e-9)
    left = _LEFT_OF_MEAN * np.sqrt(1 - length**2)
    return (mean * max(0, 1 - left / length)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class DirectionSpace(Space):
    """Embeddings, or any vectors that are compared by cosine. A group is its centroid.

    Embeddings crowd into a cone, so its axis, `center`, is taken from each, unless that is None.
    """

    center: Floats | None

    twin_likeness = 0.9
    levels = Silhouette()
    explained_shares = (0.85, 0.7)
    has_near_copies = False
    thorough_views = (QUICK_VIEW,)

    @property
    def dimension(self) -> int:
        return 0 if self.center is None else len(self.center)

    def around(self, center: Floats) -> Self:
        return replace(self, center=center)

    def centered(self, vectors: Floats) -> Floats:
        """Unit vectors, as seen from the centre. A row of zeros stays one."""
        assert self.center is not None
        is_filled = vectors.any(axis=1, keepdims=True)
        return unit_vectors((unit_vectors(vectors) - self.center) * is_filled)

    def points(
        self, rows: sp.csr_array, idf: Floats | None, columns: Floats, lengths: Floats | None
    ) -> sp.csr_array:
        if self.center is not None:
            rows = joined(self.centered(split(rows, self.dimension)[0]))
        return unit_rows(rows, columns, lengths)

    def column_weights(self, distinct: Survey) -> Floats:
        return np.ones(len(distinct.frequency), np.float32)

    def neighbors(self, points: sp.csr_array, k: int, view: View) -> Table:
        """Exact in any view."""
        is_full = is_dense(points.nnz, *points.shape)
        return block_neighbors(points.toarray() if is_full else points, k)

    def profiles(self, sums: Sums, offsets: Floats | float = 0.0) -> Profiles:
        return DirectionProfiles.of(sums, offsets)

    def directions(self, sums: Sums) -> sp.csr_array:
        return unit_rows(sums.vectors)

    def signatures(self, sums: Sums, frequency: Ints | Floats) -> sp.csr_array:
        return unit_rows(as_block(sums.vectors))

    def to_record(self) -> SpaceRecord:
        return {
            "name": "directions",
            "smoothing": None,
            "many_groups": None,
            "prior_mass": None,
            "center": self.center,
        }

    def truncated(self, sums: Sums, n_terms: int) -> Sums:
        """Every dimension matters, and they are few."""
        return sums

    def fence(self, low: float, high: float) -> float:
        """A paraphrase belongs, however tight its topic is."""
        return low / 2


DIRECTIONS = DirectionSpace(None)
