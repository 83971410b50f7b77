"""D-SNN's master step: broad groups of a sample of core points, to which all points are routed."""

import math
from collections.abc import Sequence

import numpy as np
from dask.delayed import Delayed

from dskclust._methods.topics.choosing import joined_down
from dskclust._methods.topics.copies import Distinct
from dskclust._methods.topics.graph import quick_neighborhood
from dskclust._methods.topics.partitions import Partitions
from dskclust._methods.topics.plan import Plan, Step
from dskclust._methods.topics.settling import settled, without_crumbs
from dskclust._methods.topics.space import Descent, Sums, add_sums
from dskclust._numeric.communities import communities
from dskclust._numeric.matrix import NOISE, Floats, Ints, mapped
from dskclust._runtime import Stage, lazy
from dskclust._runtime.shuffle import Delivered, deliver

_REGION_ROWS, _REGION_ENTRIES = 5_000, 800_000
"""The usual size of a region's graph."""
_TOO_LARGE = 3
"""A region of this many times the usual size is divided again."""
_SAMPLED_PARTITIONS, _SAMPLED_ROWS = 2, 4_500
_MOST_PARTS, _MOST_ROUNDS = 64, 3
_PILOT_SHARE, _LEAST_PILOT = 1 / 8, 2
"""The partitions that try out the regions, before any row is moved."""


def route_to_regions(parts: Partitions) -> tuple[Delivered, Ints]:
    """Lazy parts of bounded size, each within one region, and the region of each."""
    plan, usual = parts.plan, _usual_size(parts)
    n_pilots = max(_LEAST_PILOT, round(_PILOT_SHARE * len(parts.parts)))
    pilot, scale = parts.parts[:n_pilots], plan.n_points / sum(parts.sizes[:n_pilots])

    stage = Stage("sample", "find regions")
    shared = stage.share(plan)
    cores = [lazy(sample_core_points, part, shared) for part in pilot[:_SAMPLED_PARTITIONS]]
    count = min(math.ceil(plan.n_points / usual), _MOST_PARTS)
    (regions,) = stage.compute(lazy(group_sample, shared, count, *cores))
    regions, _ = _tried(pilot, plan, regions)
    for _ in range(_MOST_ROUNDS):
        regions, sizes = _tried(pilot, plan, regions)
        if not (large := scale * sizes > _TOO_LARGE * usual).any():
            break
        counts = np.minimum(np.ceil(scale * sizes / usual), _MOST_PARTS).astype(int) * large
        regions = _divided(pilot, plan, regions, counts, _TOO_LARGE * usual / sizes)
    else:
        regions, sizes = _tried(pilot, plan, regions)

    # What cannot be divided by content is dealt out at random, and its twins are merged later.
    shards = np.ceil(scale * sizes / (_TOO_LARGE * usual)).astype(int).clip(min=1)
    stage = Stage("route", "route to regions")
    router = stage.share((plan, _flat(plan, regions), shards))
    sources = [lazy(route_to_region, part, router) for part in parts.parts]
    return deliver(stage, sources, int(shards.sum())), np.repeat(np.arange(len(shards)), shards)


def _usual_size(parts: Partitions) -> int:
    plan = parts.plan
    if parts.n_regions:
        return math.ceil(plan.n_points / parts.n_regions)
    linked = np.clip(_REGION_ENTRIES * plan.n_points / plan.frequency.sum(), 200, _REGION_ROWS)
    return int(linked / plan.linked_share)


def _flat(plan: Plan, regions: Sums) -> Descent:
    return Descent(plan.space, regions, np.zeros(len(regions), np.int32))


def _tried(pilot: Sequence[Delayed], plan: Plan, regions: Sums) -> tuple[Sums, Floats]:
    """The regions that the pilot's points choose, made of those points, and how many they are."""
    common = {"plan": plan, "regions": _flat(plan, regions)}
    stage = Stage("try_regions", "find regions")
    counts, sums = stage.map_reduce(try_regions, add_sums, pilot, **common)
    sizes = np.sum(counts, axis=0)
    return sums.take(np.flatnonzero(sizes)), sizes[sizes > 0]


def _divided(
    pilot: Sequence[Delayed], plan: Plan, regions: Sums, counts: Ints, shares: Floats
) -> Sums:
    """Replace each region that has a count by that many, found in a share of its pilot points."""
    stage, large = Stage("divide_regions", "find regions"), np.flatnonzero(counts)
    router = stage.share((plan, _flat(plan, regions), large, shares))
    samples = deliver(stage, [lazy(sample_regions, part, router) for part in pilot], len(large))
    filled = np.flatnonzero(samples.lengths)
    columns = [samples.parts[i] for i in filled], counts[large[filled]].tolist()
    divided = stage.map(divide_region, *columns, plan=plan)
    return Sums.join(regions.take(np.setdiff1d(np.arange(len(counts)), large[filled])), *divided)


def sample_core_points(part: Distinct, plan: Plan) -> Distinct:
    part = part.take(np.arange(min(len(part), _SAMPLED_ROWS)))
    is_core = quick_neighborhood(plan.points(part), plan).is_core
    return part.take(np.flatnonzero(is_core)) if is_core.any() else part


def group_sample(plan: Plan, count: int, *samples: Distinct) -> Sums:
    """Up to `count` groups of about equal weight."""
    distinct = Distinct.join(*samples)
    # A text with many copies is one point, and takes no more room than any other.
    points = plan.points(Distinct(distinct.rows, distinct.keys, np.ones_like(distinct.copies)))
    block = quick_neighborhood(points, plan)
    labels = communities(block.graph, max(1.0, count / 10), plan.rng(Step.REGIONS))
    labels = without_crumbs(points, labels, min(10, len(block) // count // 4), count)
    labels = mapped(labels, joined_down(points.sums(labels), plan.space, count))
    return points.sums(settled(block, plan, labels, 2))


def divide_region(sample: tuple, count: int, plan: Plan) -> Sums:
    return group_sample(plan, count, Distinct(*sample))


def try_regions(part: Distinct, plan: Plan, regions: Descent) -> tuple[Ints, Sums]:
    points = plan.points(part)
    labels, n_regions = regions.score(points.vectors).labels, len(regions.sums)
    return np.bincount(labels + 1, minlength=n_regions + 1)[1:], points.sums(labels, n_regions)


def sample_regions(
    part: Distinct, router: tuple[Plan, Descent, Ints, Floats]
) -> tuple[Ints, tuple]:
    plan, regions, large, shares = router
    labels = regions.score(plan.points(part).vectors).labels
    drawn = np.isin(labels, large) & (part.keys / 2.0**64 < shares[labels])
    destinations = np.where(drawn, np.searchsorted(large, labels), NOISE)
    return destinations, (part.rows, part.keys, part.copies)


def route_to_region(part: Distinct, router: tuple[Plan, Descent, Ints]) -> tuple[Ints, tuple]:
    plan, regions, shards = router
    labels = np.maximum(regions.score(plan.points(part).vectors).labels, 0)
    shard = (part.keys >> np.uint64(32)).astype(np.int64) % shards[labels]
    return (np.cumsum(shards) - shards)[labels] + shard, (part.rows, part.keys, part.copies)
