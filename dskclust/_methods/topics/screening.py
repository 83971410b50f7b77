"""Which documents of an update may be on a new topic, to judge by their terms alone."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import scipy.sparse as sp

from dskclust._methods.topics.copies import Distinct
from dskclust._methods.topics.finishing import Draft
from dskclust._methods.topics.model import ProfileModel
from dskclust._methods.topics.partitions import Partitions, keep
from dskclust._methods.topics.points import Mask, Points, Statistics
from dskclust._methods.topics.space import Descent, Sums, add_sums
from dskclust._methods.topics.space.kinds import TermSpace
from dskclust._numeric.matrix import Floats, Ints
from dskclust._numeric.rows import column_totals, row_totals
from dskclust._runtime import Stage, lazy

LEAST_NEW = 10
"""The fewest documents that make a new cluster."""
_PRIOR_USES = 2
"""Uses that are added to both a term's count and its expected count."""
_LEAST_LOG_RATIO = 0.16
"""The mean log ratio of found to expected use at which a point's terms are over-represented."""
_SEARCHED_LOG_RATIO = 0.05
"""From this lower ratio on, a point is searched. ci/benchmarks/reuse.py scores these numbers."""
_ALL_SEARCHED, _LEAST_SEARCHED = 1_000, 0.15
"""Of the other points, about the first number are searched too, and at least the second share."""


@dataclass(frozen=True)
class TermUse:
    """Each term's total weight in a batch, as `found` and as `expected` from the old subtopics.

    Each old subtopic counts by the batch's points that choose it, so the two agree for any mix of
    old topics. The terms of a new topic are found more often than expected.
    """

    found: Floats
    expected: Floats
    prior: float

    @classmethod
    def of(cls, old: ProfileModel, parts: Partitions) -> "TermUse | None":
        """None for points that are not terms."""
        if not isinstance(parts.statistics.space, TermSpace):
            return None
        stage = Stage("term_use", "look for new topics")
        totals = stage.reduce(total_uses, np.add, parts.parts, statistics=parts.statistics, old=old)
        found, (n_entries,), masses = np.split(totals, [old.n_features, old.n_features + 1])
        # A small subtopic's terms are partly chance, so its cluster gives half of the prediction.
        by_cluster = _scaled_total(
            old.sums.regroup(old.families), np.bincount(old.families, masses)
        )
        expected = (_scaled_total(old.sums, masses) + by_cluster) / 2
        return cls(found, expected, _PRIOR_USES * found.sum() / n_entries)

    def are_overrepresented(self, points: sp.csr_array, least: float = _LEAST_LOG_RATIO) -> Mask:
        """Flag the points whose terms the rest of the batch uses more than expected."""
        others = np.maximum(self.found[points.indices] - points.data, 0)
        logs = np.log((others + self.prior) / (self.expected[points.indices] + self.prior))
        return row_totals(points, logs * points.data) > least * row_totals(points)


def _scaled_total(sums: Sums, masses: Floats | Ints) -> Floats:
    """Each column's total if the groups had these `masses`."""
    return sums.vectors.T @ (masses / np.maximum(sums.masses, 1e-9))


def total_uses(part: Distinct, statistics: Statistics, old: ProfileModel) -> Floats:
    """Each column's total, the number of entries, and the mass that each old profile wins."""
    points = statistics.points(part).vectors
    masses = np.bincount(
        old.descent.score(points).labels + 1, row_totals(points), len(old.sums) + 1
    )
    return np.concatenate([column_totals(points, points.data), [points.nnz], masses[1:]])


@dataclass(frozen=True)
class Screen:
    """Which points are searched for new topics: those that could join one, and a `share` of others.

    The others give old topics their place in the draft. They are weighted up in the tests of
    novelty, which would else see only the odd points of each old topic.
    """

    term_use: TermUse | None
    share: float

    @classmethod
    def of(cls, old: ProfileModel, parts: Partitions) -> "Screen":
        share = np.clip(_ALL_SEARCHED / parts.statistics.n_points, _LEAST_SEARCHED, 1)
        return cls(TermUse.of(old, parts), float(share))

    @property
    def passes_all(self) -> bool:
        return self.term_use is None or self.share == 1

    def suspects(self, points: Points, least: float = _LEAST_LOG_RATIO) -> Mask:
        """Flag the points that may be on a new topic. Only terms can tell that one is not."""
        if self.term_use is None:
            return np.ones(len(points.keys), bool)
        return self.term_use.are_overrepresented(points.vectors, least) | (
            points.copies >= LEAST_NEW
        )

    def weights(self, points: Points) -> Floats:
        """For how many points each one stands in the search, or 0 if it is left out."""
        # A key's lowest bits choose its partition, and its highest ones the method's samples.
        lots = (points.keys >> np.uint64(32)).astype(np.uint16) / 2**16
        return np.where(
            self.suspects(points, _SEARCHED_LOG_RATIO), 1, (lots < self.share) / self.share
        )

    def searched(self, parts: Partitions) -> Partitions:
        if self.passes_all:
            return parts
        stage = Stage("screen", "look for new topics")
        shared = stage.share(self), stage.share(parts.statistics, "statistics")
        tasks = [lazy(searched_rows, part, *shared) for part in parts.parts]
        kept, sizes = keep(stage, tasks, parts.on_sites, len)
        return replace(
            parts,
            parts=list(compress(kept, sizes)),
            sizes=list(filter(None, sizes)),
            statistics=replace(parts.statistics, n_points=sum(sizes)),
        )

    def completed(self, draft: Draft, parts: Partitions) -> Draft:
        """Add the other points to their best leaves, as small sums make poor profiles."""
        if self.passes_all:
            return draft
        drafted = Descent(parts.statistics.space, draft.sums, draft.clusters)
        common = {"screen": self, "statistics": parts.statistics, "drafted": drafted}
        stage = Stage("complete", "look for new topics")
        others = stage.reduce(sum_others, add_sums, parts.parts, **common)
        return replace(draft, sums=add_sums(draft.sums, others))


def sum_others(part: Distinct, screen: Screen, statistics: Statistics, drafted: Descent) -> Sums:
    points = statistics.points(part)
    others = points.take(np.flatnonzero(screen.weights(points) == 0))
    return others.sums(drafted.score(others.vectors).labels, len(drafted.sums))


def searched_rows(part: Distinct, screen: Screen, statistics: Statistics) -> Distinct:
    return part.take(np.flatnonzero(screen.weights(statistics.points(part))))
