"""The points of a fit, wherever they lie: in memory as one region, or staged as many.

The steps of the method see only `Collection`. They hold a few numbers for each point, such as its
label, and hand functions to the collection to run where the points' vectors are.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from dask.delayed import Delayed

from dskclust._methods.topics.copies import Distinct
from dskclust._methods.topics.points import SMALLEST_TOPIC, Keys, Mask, Points, Statistics
from dskclust._methods.topics.settings import Settings
from dskclust._methods.topics.space import Space, Sums, Weighting, add_sums
from dskclust._methods.topics.space.term_weights import Spread, add_spreads
from dskclust._numeric.communities import largest_members, renumber
from dskclust._numeric.matrix import NOISE, Floats, Ints
from dskclust._numeric.rows import by_group
from dskclust._runtime import Stage, lazy

Function = Callable[..., Any]

_GATHERED_ENTRIES = 1_500_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Collection(ABC):
    """`keys`, `copies` and `is_core` have an entry for each point, region after region.

    Under `weighting` the rows become points. It starts out as that of the `statistics`.
    """

    settings: Settings
    statistics: Statistics
    weighting: Weighting
    keys: Keys
    copies: Ints
    is_core: Mask

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def space(self) -> Space:
        return self.weighting.space

    @property
    def min_size(self) -> int:
        return self.statistics.min_size(self.settings.n_clusters)

    @property
    def graph(self) -> sp.csr_array | None:
        """The neighbour graph, if one links all the points."""
        return None

    @abstractmethod
    def map_reduce(
        self, title: str, function: Function, combine: Function, *arrays: Any, **common: Any
    ) -> tuple[list[Any], Any]:
        """Call ``function(points, *arrays, **common)`` for each region, as `Stage.map_reduce` does.

        `arrays` have an entry for each point, and each call gets those of its own points.
        """

    def only(self, chosen: Mask) -> Self:
        """The same collection with only some of its points."""
        arrays = {name: getattr(self, name)[chosen] for name in ("keys", "copies", "is_core")}
        return replace(self, **arrays)

    def gathered(self) -> Self:
        """The same points, laid out for a sample that is visited many times."""
        return self

    def drawn(self, n_points: float) -> Mask:
        """A random sample of about this many points."""
        return self.keys / 2.0**64 <= n_points / len(self)

    def sample(self, n_points: float, labels: Ints, least: int = 2 * SMALLEST_TOPIC) -> Mask:
        """As `drawn`, but with the `least` that keeps a rare group from being lost."""
        order, starts = by_group(labels, labels.max() + 1)
        ranks = np.arange(len(order)) - np.append(0, starts)[labels[order] + 1]
        chosen = self.drawn(n_points)
        chosen[order[ranks < least]] = True
        return chosen

    def sums(self, labels: Ints, n_groups: int | None = None) -> Sums:
        n_groups = int(labels.max()) + 1 if n_groups is None else n_groups
        return self.map_reduce("add up topics", sum_groups, add_sums, labels, n_groups=n_groups)[1]

    def sizes(self, labels: Ints, n_groups: int = 0) -> Floats:
        """The documents in each group."""
        return np.bincount(labels + 1, self.copies, n_groups + 1)[1:].astype(np.float64)

    def central_points(self, labels: Ints) -> Ints:
        """A point of each group, which is a core point if the group has any."""
        return largest_members(labels, self.is_core.astype(np.float32))

    def without_small_groups(self, labels: Ints, min_size: float, n_kept: int = 1) -> Ints:
        """Label -1 the groups of under `min_size` documents, but keep the `n_kept` largest."""
        kept = large_enough(self.sizes(labels), min_size, n_kept)
        return renumber(np.where(np.append(kept, False)[labels], labels, NOISE))

    def anchors(self, labels: Ints) -> Mask:
        """Flag the `central_points`. While those are held fixed, no group runs empty."""
        anchors = np.zeros(len(self), bool)
        anchors[self.central_points(labels)] = True
        return anchors

    def weighted(self, weighting: Weighting) -> Self:
        return self if weighting is self.weighting else replace(self, weighting=weighting)

    def focused(self, labels: Ints) -> Self:
        """The collection in which terms count by how well they tell these groups apart."""
        _, spread = self.map_reduce(
            "weigh terms", measure_spread, add_spreads, labels, space=self.space
        )
        return self.weighted(self.weighting.focused(spread))

    def among_subtopics(self, subtopics: Sums) -> Self:
        """The collection in the space that suits a choice among very many small groups."""
        # Where a given count has kept twins apart, that space would let the larger empty the other.
        if not self.settings.may_reweight or len(subtopics) < 2 * (self.settings.n_clusters or 0):
            return self
        return self.weighted(replace(self.weighting, space=self.space.for_subtopics(subtopics)))


@dataclass(frozen=True, kw_only=True, eq=False)
class OneRegion(Collection):
    distinct: Distinct
    neighbors: sp.csr_array | None

    @classmethod
    def of(
        cls,
        distinct: Distinct,
        settings: Settings,
        statistics: Statistics,
        is_core: Mask,
        neighbors: sp.csr_array | None = None,
    ) -> Self:
        return cls(
            settings=settings,
            statistics=statistics,
            weighting=statistics.weighting,
            keys=distinct.keys,
            copies=distinct.copies,
            is_core=is_core,
            distinct=distinct,
            neighbors=neighbors,
        )

    @property
    def graph(self) -> sp.csr_array | None:
        return self.neighbors

    @cached_property
    def points(self) -> Points:
        return self.statistics.points(self.distinct, self.weighting)

    def map_reduce(
        self, title: str, function: Function, combine: Function, *arrays: Any, **common: Any
    ) -> tuple[list[Any], Any]:
        note, part = function(self.points, *arrays, **common)
        return [note], part

    def only(self, chosen: Mask) -> Self:
        if chosen.all():
            return self
        distinct = self.distinct.take(np.flatnonzero(chosen))
        return replace(super().only(chosen), distinct=distinct, neighbors=None)


@dataclass(frozen=True, kw_only=True, eq=False)
class ManyRegions(Collection):
    """`regions` are lazy `Distinct` rows, of which `chosen` marks those that belong."""

    regions: Sequence[Delayed]
    chosen: Sequence[Mask]
    on_sites: bool = False

    def map_reduce(
        self, title: str, function: Function, combine: Function, *arrays: Any, **common: Any
    ) -> tuple[list[Any], Any]:
        filled = [i for i, chosen in enumerate(self.chosen) if chosen.any()]
        columns = self.regions, self.chosen, *map(self._by_region, arrays)
        return Stage(function.__name__, title).map_reduce(
            visit_region,
            combine,
            *([column[i] for i in filled] for column in columns),
            visit=function,
            statistics=self.statistics,
            weighting=self.weighting,
            **common,
        )

    def only(self, chosen: Mask) -> Self:
        masks = [mask.copy() for mask in self.chosen]
        for mask, kept in zip(masks, self._by_region(chosen), strict=True):
            mask[mask] = kept
        return replace(super().only(chosen), chosen=masks)

    def gathered(self) -> Self:
        """Copy the chosen points of adjacent regions into a few parts, unless they must stay."""
        counts = np.array([np.count_nonzero(mask) for mask in self.chosen])
        if self.on_sites or all(mask.all() for mask in self.chosen):
            return self
        n_entries = len(self) * self.statistics.entries_per_point
        n_parts = 2 * math.ceil(n_entries / _GATHERED_ENTRIES / 2)
        part_of_region = (np.cumsum(counts) - counts / 2) * n_parts // len(self)
        taken = [lazy(take_chosen, *pair) for pair in zip(self.regions, self.chosen, strict=True)]
        parts = [
            lazy(Distinct.concatenate, *compress(taken, part_of_region == part))
            for part in np.unique(part_of_region[counts > 0])
        ]
        slots, lengths = Stage("gather_sample", "find clusters").store(parts, len)
        chosen = [np.ones(length, bool) for length in lengths]
        return replace(self, regions=[slot.lazy() for slot in slots], chosen=chosen)

    def _by_region(self, array: Any) -> list[Any]:
        if array is None:
            return [None] * len(self.chosen)
        return np.split(
            array, np.cumsum([np.count_nonzero(mask) for mask in self.chosen[:-1]], dtype=int)
        )


def large_enough(sizes: Floats | Ints, min_size: float, n_kept: int) -> Mask:
    """Flag the sizes of `min_size` or more, and the `n_kept` largest in any case."""
    kept = sizes >= min_size
    kept[np.argsort(-sizes, stable=True)[:n_kept]] = True
    return kept


def visit_region(
    distinct: Distinct,
    chosen: Mask,
    *arrays: Any,
    visit: Function,
    statistics: Statistics,
    weighting: Weighting,
    **common: Any,
) -> Any:
    return visit(statistics.points(take_chosen(distinct, chosen), weighting), *arrays, **common)


def take_chosen(distinct: Distinct, chosen: Mask) -> Distinct:
    return distinct if chosen.all() else distinct.take(np.flatnonzero(chosen))


def sum_groups(points: Points, labels: Ints, n_groups: int) -> tuple[None, Sums]:
    return None, points.sums(labels, n_groups)


def measure_spread(points: Points, labels: Ints, space: Space) -> tuple[None, Spread]:
    return None, Spread.of(space.terms_of(points.vectors), labels)
