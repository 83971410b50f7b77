"""All that differs between the kinds of data that topics are found in, and the kind for terms."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from dskclust._methods.survey import Survey
from dskclust._methods.topics.space.counts import log_counts, weighted
from dskclust._methods.topics.space.levels import LevelRule, Likeness
from dskclust._methods.topics.space.profiles import Profiles, TermProfiles
from dskclust._methods.topics.space.sums import Sums
from dskclust._numeric.columns import split
from dskclust._numeric.matrix import Block, Floats, Ints, as_block, csr
from dskclust._numeric.rows import document_frequency, heaviest, per_entry, smooth_idf, unit_rows
from dskclust._store.schema.methods import SpaceRecord
from dskclust.neighbors import Table, block_neighbors

_COMPARED_ENTRIES = 500_000
_SIGNATURE_TERMS = 100
_LEAST_OWN_SHARE = 0.15
_DAMPING = 0.01
_SHORT_TEXT, _SHORT_TEXT_DAMPING = 16, 0.03
_FOCUSED_SMOOTHING = 0.1
_MOST_PRIOR_MASS = 500.0
"""That of about 100 documents. More would drown a rare topic among large ones."""


class View(NamedTuple):
    """A way to search for neighbours among terms.

    Terms in less than the share `damping` of the documents are played down, and each document
    counts only `max_terms` of its common ones.
    """

    damping: float
    max_terms: int


QUICK_VIEW: View = View(0.0, 12)
"""One heavily pruned view, for the many regions of a large collection."""


class Space(ABC):
    """How points of one kind are compared, summed up and scored."""

    has_near_copies: ClassVar[bool]
    """Whether rows that fill mostly the same columns are versions of one document."""
    thorough_views: ClassVar[tuple[View, ...]]
    twin_likeness: ClassVar[float]
    """The cosine between `signatures` from which two subtopics are one."""
    explained_shares: ClassVar[tuple[float, float]]
    """A cluster or subtopic is new if old ones give its points under this share of its score."""
    levels: ClassVar[LevelRule]

    @property
    def dimension(self) -> int:
        """How many columns, from the first, hold a dense vector."""
        return 0

    def around(self, center: Floats) -> Self:
        """The space in which `center` is taken from each unit vector."""
        return self

    def vectors_of(self, points: sp.csr_array) -> Block:
        """The dense columns as an array, or the points as they are if there are none."""
        return split(points, self.dimension)[0] if self.dimension else points

    def terms_of(self, points: sp.csr_array) -> sp.csr_array:
        """The columns that count terms, which are the last ones."""
        return sp.csr_array((points.shape[0], 0), dtype=np.float32)

    def focused(self) -> "Space":
        """The space for terms that are weighted by how well they tell some groups apart."""
        return self

    def quick_views(self, n_terms: float) -> tuple[View, ...]:
        """The views for a region, among points that have `n_terms` entries on average."""
        return (QUICK_VIEW,)

    def for_subtopics(self, subtopics: Sums) -> "Space":
        """The space in which to choose among very many groups, such as these."""
        return self

    @abstractmethod
    def points(
        self, rows: sp.csr_array, idf: Floats | None, columns: Floats, lengths: Floats | None
    ) -> sp.csr_array:
        """The weighted rows. `Weighting` explains the arguments."""

    @abstractmethod
    def column_weights(self, distinct: Survey) -> Floats:
        """How much each column counts, given a survey of the distinct rows."""

    @abstractmethod
    def neighbors(self, points: sp.csr_array, k: int, view: View) -> Table:
        """Each point's `k` nearest others."""

    @abstractmethod
    def profiles(self, sums: Sums, offsets: Floats | float = 0.0) -> Profiles:
        """What scores points against the groups, with `offsets` added to each group's scores."""

    @abstractmethod
    def directions(self, sums: Sums) -> sp.csr_array:
        """Unit vectors by which groups are compared with each other."""

    @abstractmethod
    def signatures(self, sums: Sums, frequency: Ints | Floats) -> sp.csr_array:
        """Short unit vectors of what sets each group apart, given each column's `frequency`."""

    @abstractmethod
    def to_record(self) -> SpaceRecord:
        """The space as it is saved."""

    @abstractmethod
    def truncated(self, sums: Sums, n_terms: int) -> Sums:
        """The sums, made small enough to send."""

    @abstractmethod
    def fence(self, low: float, high: float) -> float:
        """The score under which a point is an outlier, given the quartiles of all scores."""


@dataclass(frozen=True)
class TermSpace(Space):
    """Term counts or their tf-idf. A group is a distribution over terms.

    `smoothing` is the corpus's share in every profile. Among more than `many_groups`, that share
    grows, which leaves the choice to the terms that set a group apart. `prior_mass` is
    further corpus mass in every profile, which smooths small groups most.
    """

    smoothing: float = 0.45
    many_groups: int | None = 100
    prior_mass: float = 10.0

    twin_likeness = 0.33
    levels = Likeness()
    explained_shares = (0.85, 0.8)
    has_near_copies = True
    # Rare terms name the subject of a long text and mislead on a short one, so both views vote.
    thorough_views = (View(0.0, 48), View(_DAMPING, 48))

    def points(
        self, rows: sp.csr_array, idf: Floats | None, columns: Floats, lengths: Floats | None
    ) -> sp.csr_array:
        return weighted(log_counts(rows, idf), columns, lengths)

    def terms_of(self, points: sp.csr_array) -> sp.csr_array:
        return points

    def focused(self) -> "TermSpace":
        """Without the noise of terms that all groups use alike, less smoothing will do."""
        return TermSpace(_FOCUSED_SMOOTHING)

    def quick_views(self, n_terms: float) -> tuple[View, ...]:
        damping = _SHORT_TEXT_DAMPING if n_terms < _SHORT_TEXT else 0.0
        return (QUICK_VIEW._replace(damping=damping),)

    def for_subtopics(self, subtopics: Sums) -> "TermSpace":
        """Each is smoothed with a usual one's mass, so the small ones lean most on the corpus."""
        prior_mass = min(float(subtopics.masses.mean()), _MOST_PRIOR_MASS)
        return TermSpace(_FOCUSED_SMOOTHING, None, prior_mass)

    def column_weights(self, distinct: Survey) -> Floats:
        """Play down the terms that most documents hold, such as those of a signature."""
        # The added rows keep a handful of documents from making all their terms common.
        share = distinct.frequency / (distinct.n_filled + 10)
        return np.clip(2 - 2 * share, 0.01, 1).astype(np.float32)

    def neighbors(self, points: sp.csr_array, k: int, view: View) -> Table:
        """Under tf-idf, with idf from these points themselves."""
        n_points, frequency = points.shape[0], np.maximum(document_frequency(points), 1)
        damped = np.sqrt(frequency / (frequency + view.damping * n_points))
        tf_idf = unit_rows(points, smooth_idf(frequency, n_points) * damped)
        return block_neighbors(tf_idf, k, max_terms=view.max_terms)

    def profiles(self, sums: Sums, offsets: Floats | float = 0.0) -> Profiles:
        if self.many_groups is None or len(sums) <= self.many_groups:
            return TermProfiles.of(sums, offsets, self.smoothing, self.prior_mass)
        own_share = (1 - self.smoothing) * (self.many_groups / len(sums)) ** 0.5
        return TermProfiles.of(sums, offsets, 1 - max(own_share, _LEAST_OWN_SHARE), self.prior_mass)

    def directions(self, sums: Sums) -> sp.csr_array:
        """Roots keep a few frequent terms from deciding."""
        top = heaviest(sums.vectors, max(300, min(2_000, _COMPARED_ENTRIES // len(sums))))
        return unit_rows(csr(np.sqrt(top.data), top.indices, top.indptr, top.shape[1]))

    def signatures(self, sums: Sums, frequency: Ints | Floats) -> sp.csr_array:
        """Terms count by their use in the group, and by how much more that is than elsewhere."""
        vectors = sums.vectors
        shares = vectors.data / np.repeat(sums.masses.astype(np.float32), np.diff(vectors.indptr))
        lifts = shares * per_entry(vectors, frequency.sum() / np.maximum(frequency, 1e-9))
        weights = np.sqrt(shares) * np.log(lifts.clip(min=1))
        parts = csr(weights, vectors.indices, vectors.indptr, len(frequency))
        return unit_rows(as_block(heaviest(parts, _SIGNATURE_TERMS)))

    def to_record(self) -> SpaceRecord:
        return {
            "name": "terms",
            "smoothing": self.smoothing,
            "many_groups": self.many_groups,
            "prior_mass": self.prior_mass,
            "center": None,
        }

    def truncated(self, sums: Sums, n_terms: int) -> Sums:
        return sums.truncated(n_terms)

    def fence(self, low: float, high: float) -> float:
        return low - 1.0


TERMS = TermSpace()
