"""The space of words and embeddings together.

A row is a vector's columns, followed by those of the terms. Words know the rare names and codes,
and the vector knows the paraphrases.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy.sparse as sp

from dskclust._methods.survey import Survey
from dskclust._methods.topics.space.kinds import Space, TermSpace, View
from dskclust._methods.topics.space.levels import Silhouette
from dskclust._methods.topics.space.profiles import Profiles
from dskclust._methods.topics.space.scoring import Choices, Scores
from dskclust._methods.topics.space.sums import Sums
from dskclust._methods.topics.space.vectors import DirectionSpace
from dskclust._numeric.columns import joined, split, unit_vectors
from dskclust._numeric.matrix import NOISE, Floats, Ints
from dskclust._numeric.rows import row_totals, unit_rows
from dskclust._store.schema.methods import SpaceRecord
from dskclust.neighbors import Table, block_neighbors

_WORDS_IN_SCORES = 0.2
"""From 0.2 to 0.35 scores alike (ci/benchmarks/embeddings.py --only weights)."""
_SHORTLIST = 12
VECTORS = View(0.0, 0)
"""The view that has no terms."""


@dataclass(frozen=True, eq=False)
class JointSpace(Space):
    """Each side of a point has the length that the whole has in the other spaces."""

    vectors: DirectionSpace
    terms: TermSpace

    twin_likeness = 0.6
    levels = Silhouette()
    explained_shares = (0.8, 0.6)
    has_near_copies = True
    thorough_views = (VECTORS, View(0.01, 48))

    @property
    def dimension(self) -> int:
        return self.vectors.dimension

    def around(self, center: Floats) -> Self:
        return replace(self, vectors=self.vectors.around(center))

    def quick_views(self, n_terms: float) -> tuple[View, ...]:
        return VECTORS, *self.terms.quick_views(n_terms - self.dimension)

    def terms_of(self, points: sp.csr_array) -> sp.csr_array:
        return split(points, self.dimension)[1]

    def focused(self) -> Space:
        return replace(self, terms=self.terms.focused())

    def for_subtopics(self, subtopics: Sums) -> Space:
        return replace(self, terms=self.terms.for_subtopics(self._sides(subtopics)[1]))

    def points(
        self, rows: sp.csr_array, idf: Floats | None, columns: Floats, lengths: Floats | None
    ) -> sp.csr_array:
        vectors, counts = split(rows, self.dimension)
        vectors = self.vectors.centered(vectors)
        if lengths is not None:
            vectors *= lengths[:, None]
        return joined(vectors, self.terms.points(counts, None, columns[self.dimension :], lengths))

    def column_weights(self, distinct: Survey) -> Floats:
        """Those of the vector's columns are not used."""
        return self.terms.column_weights(distinct)

    def neighbors(self, points: sp.csr_array, k: int, view: View) -> Table:
        vectors, terms = split(points, self.dimension)
        if view == VECTORS:
            return block_neighbors(vectors, k)
        return self.terms.neighbors(terms, k, view)

    def profiles(self, sums: Sums, offsets: Floats | float = 0.0) -> Profiles:
        vectors, terms = self._sides(sums)
        by_vector = self.vectors.profiles(replace(sums, vectors=joined(vectors)), offsets)
        return JointProfiles(sums, by_vector.table, offsets, by_vector, self.terms.profiles(terms))

    def directions(self, sums: Sums) -> sp.csr_array:
        vectors, terms = self._sides(sums)
        return _mixed(vectors, self.terms.directions(terms))

    def signatures(self, sums: Sums, frequency: Ints | Floats) -> sp.csr_array:
        vectors, terms = self._sides(sums)
        return _mixed(vectors, self.terms.signatures(terms, frequency[self.dimension :]))

    def to_record(self) -> SpaceRecord:
        return self.terms.to_record() | {"name": "joint", "center": self.vectors.center}

    def truncated(self, sums: Sums, n_terms: int) -> Sums:
        vectors, terms = self._sides(sums)
        return replace(sums, vectors=joined(vectors, terms.truncated(n_terms).vectors))

    def fence(self, low: float, high: float) -> float:
        return self.vectors.fence(low, high)

    def _sides(self, sums: Sums) -> tuple[Floats, Sums]:
        vectors, terms = split(sums.vectors, self.dimension)
        masses = np.maximum(sums.masses - vectors.sum(axis=1), row_totals(terms))
        return vectors, Sums(terms, sums.sizes, masses)


def _mixed(vectors: Floats, terms: sp.csr_array) -> sp.csr_array:
    """Unit rows, whose cosine is the mean of the two sides' cosines."""
    return unit_rows(joined(unit_vectors(vectors), terms))


@dataclass(frozen=True)
class JointProfiles(Profiles):
    """A score is the cosine with a group's centroid, plus the evidence of the words.

    That is their score times their amount, so the words of a long text have more say.
    """

    by_vector: Profiles
    by_terms: Profiles

    def score(
        self,
        points: sp.csr_array,
        labels: Ints | None = None,
        n_best: int = 1,
        choices: Choices | None = None,
        families: Ints | None = None,
    ) -> Scores:
        """The vector draws up a shortlist, in which both sides count."""
        vectors, terms, weights = self._sides(points)
        listed = self.by_vector.score(vectors, labels, max(_SHORTLIST, n_best), choices)
        order = np.argsort(listed.groups, axis=1)
        groups, cosines = (np.take_along_axis(array, order, axis=1) for array in listed)
        scales = np.where(weights > 0, weights, np.float32(1))
        shortlist = Choices(np.maximum(groups, 0), groups + 1, cosines / scales)
        found = self.by_terms.score(terms, labels, n_best, shortlist, families)
        np.multiply(found.values, scales, out=found.values)
        if len(rows := np.flatnonzero(weights == 0)):
            own = None if labels is None else labels[rows]
            among = choices and Choices._make(array[rows] for array in choices)
            alone = self.by_vector.score(vectors[rows], own, n_best, among, families)
            found.groups[rows], found.values[rows] = alone
        return found

    def all_scores(self, points: sp.csr_array, labels: Ints | None = None) -> Floats:
        vectors, terms, weights = self._sides(points)
        scores = self.by_vector.all_scores(vectors, labels)
        return scores + weights * self.by_terms.all_scores(terms, labels)

    def held_out(self, points: sp.csr_array, labels: Ints) -> Floats:
        vectors, terms, weights = self._sides(points)
        scores = self.by_vector.held_out(vectors, labels)
        return scores + weights[:, 0] * self.by_terms.held_out(terms, labels)

    def fit(self, points: sp.csr_array, labels: Ints | None, chosen: Ints, best: Floats) -> Floats:
        """The cosine alone, since a paraphrase belongs though it shares no word."""
        groups = chosen[:, None]
        only = Choices(np.maximum(groups, 0), groups + 1, np.zeros(groups.shape, np.float32))
        cosines = self.by_vector.score(self._sides(points)[0], labels, 1, only).best
        return np.where(chosen == NOISE, 0, cosines).astype(np.float64)

    def _sides(self, points: sp.csr_array) -> tuple[sp.csr_array, sp.csr_array, Floats]:
        """Also a column of weights for the scores of the terms, with 0 where there are none."""
        vectors, terms = split(points, self.by_vector.sums.vectors.shape[1])
        amounts = row_totals(unit_rows(terms))
        return joined(vectors), terms, (_WORDS_IN_SCORES * amounts).astype(np.float32)[:, None]
