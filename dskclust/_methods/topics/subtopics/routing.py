"""D-SNN's master step: broad groups of a sample of core points, to which all points are routed."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from dask.delayed import Delayed

from dskclust._methods.topics.collection import OneRegion
from dskclust._methods.topics.copies import Distinct
from dskclust._methods.topics.linking import joined_down
from dskclust._methods.topics.partitions import Partitions
from dskclust._methods.topics.points import SMALLEST_TOPIC, Points, Statistics
from dskclust._methods.topics.reassign import reassign
from dskclust._methods.topics.settings import Settings, Step
from dskclust._methods.topics.space import Descent, Sums, add_sums
from dskclust._methods.topics.subtopics.graph import core_points, neighbor_graph, quick_neighbors
from dskclust._methods.topics.subtopics.local import linked_share
from dskclust._numeric.communities import communities, renumber
from dskclust._numeric.matrix import NOISE, Floats, Ints, mapped
from dskclust._runtime import Stage, lazy
from dskclust._runtime.shuffle import deliver

_REGION_ROWS, _REGION_ENTRIES = 5_000, 800_000
"""The usual size of a region's graph."""
_TOO_LARGE = 3
"""A region of this many times the usual size is divided again."""
_SAMPLED_PARTITIONS, _SAMPLED_ROWS = 2, 4_500
_MOST_PARTS, _MOST_ROUNDS = 64, 3
_PILOT_SHARE = 1 / 8
"""The partitions that try out the regions, before any row is moved."""


class Router(NamedTuple):
    statistics: Statistics
    regions: Descent

    @classmethod
    def to(cls, regions: Sums, statistics: Statistics) -> "Router":
        return cls(statistics, Descent.flat(statistics.space, regions))

    def route(self, part: Distinct) -> tuple[Points, Ints]:
        points = self.statistics.points(part)
        return points, np.maximum(self.regions.score(points.vectors).labels, 0)


def route_to_regions(parts: Partitions) -> tuple[list[Delayed], Ints]:
    """Lazy parts of bounded size, each within one region, and the region of each."""
    settings, statistics, usual = parts.settings, parts.statistics, _usual_size(parts)
    n_pilots = max(_SAMPLED_PARTITIONS, round(_PILOT_SHARE * len(parts.parts)))
    pilot, scale = parts.parts[:n_pilots], statistics.n_points / sum(parts.sizes[:n_pilots])

    stage = Stage("sample", "find regions")
    shared = settings, stage.share(statistics)
    cores = [lazy(sample_core_points, part, *shared) for part in pilot[:_SAMPLED_PARTITIONS]]
    count = min(math.ceil(statistics.n_points / usual), _MOST_PARTS)
    (regions,) = stage.compute(lazy(group_sample, lazy(Distinct.join, *cores), count, *shared))
    regions, _ = _tried(pilot, Router.to(regions, statistics))
    regions, sizes = _tried(pilot, Router.to(regions, statistics))
    for _ in range(_MOST_ROUNDS):
        if not (large := scale * sizes > _TOO_LARGE * usual).any():
            break
        counts = np.minimum(np.ceil(scale * sizes / usual), _MOST_PARTS).astype(int) * large
        shares = _TOO_LARGE * usual / sizes
        regions = _divided(pilot, settings, Router.to(regions, statistics), counts, shares)
        regions, sizes = _tried(pilot, Router.to(regions, statistics))

    # What cannot be divided by content is dealt out at random, and its twins are merged later.
    shards = np.ceil(scale * sizes / (_TOO_LARGE * usual)).astype(int).clip(min=1)
    stage = Stage("route", "route to regions")
    router = stage.share(Router.to(regions, statistics))
    sources = [lazy(route_to_region, part, router, shards) for part in parts.parts]
    routed = deliver(stage, sources, int(shards.sum()))
    filled, region_of_shard = np.flatnonzero(routed.lengths), np.repeat(range(len(shards)), shards)
    return [routed.parts[i] for i in filled], region_of_shard[filled].astype(np.int32)


def _usual_size(parts: Partitions) -> int:
    n_points, n_entries = parts.statistics.n_points, parts.statistics.frequency.sum()
    if parts.n_regions:
        return math.ceil(n_points / parts.n_regions)
    linked = np.clip(_REGION_ENTRIES * n_points / n_entries, 200, _REGION_ROWS)
    return int(linked / linked_share(parts.settings, parts.statistics))


def _tried(pilot: Sequence[Delayed], router: Router) -> tuple[Sums, Floats]:
    """The regions that the pilot's points choose, made of those points, and how many they are."""
    stage = Stage("try_regions", "find regions")
    counts, sums = stage.map_reduce(try_regions, add_sums, pilot, router=router)
    sizes = np.sum(counts, axis=0)
    return sums.take(np.flatnonzero(sizes)), sizes[sizes > 0]


def _divided(
    pilot: Sequence[Delayed], settings: Settings, router: Router, counts: Ints, shares: Floats
) -> Sums:
    """Replace each region that has a count by that many, found in a share of its pilot points."""
    stage, large = Stage("divide_regions", "find regions"), np.flatnonzero(counts)
    shared = stage.share(router)
    sources = [lazy(sample_regions, part, shared, large, shares) for part in pilot]
    samples = deliver(stage, sources, len(large))
    filled = np.flatnonzero(samples.lengths)
    columns = [samples.parts[i] for i in filled], counts[large[filled]].tolist()
    divided = stage.map(divide_region, *columns, settings=settings, statistics=router.statistics)
    others = np.setdiff1d(np.arange(len(counts)), large[filled])
    return Sums.join(router.regions.sums.take(others), *divided)


def sample_core_points(part: Distinct, settings: Settings, statistics: Statistics) -> Distinct:
    part = part.take(np.arange(min(len(part), _SAMPLED_ROWS)))
    is_core = core_points(quick_neighbors(statistics.points(part), settings, statistics)[0])
    return part.take(np.flatnonzero(is_core)) if is_core.any() else part


def group_sample(sample: Distinct, count: int, settings: Settings, statistics: Statistics) -> Sums:
    """Up to `count` groups of about equal weight."""
    # A text with many copies is one point, and takes no more room than any other.
    sample = Distinct(sample.rows, sample.keys, np.ones_like(sample.copies))
    points = statistics.points(sample)
    graph = neighbor_graph(points, statistics, *quick_neighbors(points, settings, statistics))
    region = OneRegion.of(sample, settings, statistics, np.ones(len(sample), bool), graph)
    labels = communities(graph, max(1.0, count / 10), settings.rng(Step.REGIONS))
    labels = region.without_small_groups(
        labels, min(SMALLEST_TOPIC, len(sample) // count // 4), count
    )
    labels = mapped(labels, joined_down(points.sums(labels), statistics.space, count))
    return points.sums(renumber(reassign(region.focused(labels), labels, 2).labels))


def divide_region(sample: tuple, count: int, settings: Settings, statistics: Statistics) -> Sums:
    return group_sample(Distinct.of(*sample), count, settings, statistics)


def try_regions(part: Distinct, router: Router) -> tuple[Ints, Sums]:
    (points, labels), n_regions = router.route(part), len(router.regions.sums)
    return np.bincount(labels, minlength=n_regions), points.sums(labels, n_regions)


def sample_regions(
    part: Distinct, router: Router, large: Ints, shares: Floats
) -> tuple[Ints, tuple]:
    _, labels = router.route(part)
    drawn = np.isin(labels, large) & (part.keys / 2.0**64 < shares[labels])
    destinations = np.where(drawn, np.searchsorted(large, labels), NOISE)
    return destinations, (part.rows, part.keys, part.copies)


def route_to_region(part: Distinct, router: Router, shards: Ints) -> tuple[Ints, tuple]:
    _, labels = router.route(part)
    shard = (part.keys >> np.uint64(32)).astype(np.int64) % shards[labels]
    return (np.cumsum(shards) - shards)[labels] + shard, (part.rows, part.keys, part.copies)
