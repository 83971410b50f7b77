"""The first stages of the adaptive variants: from row blocks to partitions with their graphs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import dask
import numpy as np
from dask.delayed import Delayed, delayed

from dskclust._methods.topics import tasks
from dskclust._methods.topics.copies import Distinct
from dskclust._methods.topics.weighting import Survey, Weighting
from dskclust._numeric.matrix import Block
from dskclust._runtime import Stage, active_client
from dskclust._runtime.blocks import RowBlocks
from dskclust._runtime.shuffle import Routed, shuffle
from dskclust._runtime.workspace import discard

# These sizes shape the result, so they follow from the data alone, never from a memory limit.
_LONE_PARTITION_ROWS, _LONE_PARTITION_ENTRIES = 24_000, 4_000_000
_PARTITION_ROWS, _PARTITION_ENTRIES = 8_000, 1_500_000


@dataclass(frozen=True)
class PartitionSettings:
    n_partitions: int | str
    n_neighbors: int
    shuffle: bool
    seed: int


@dataclass(frozen=True)
class Partitions:
    """Lazy `Neighborhood`s, none empty, of the distinct rows, and what was learned on the way."""

    blocks: list[Delayed]
    sizes: list[int]
    n_entries: int
    weighting: Weighting
    crowds: Distinct

    @property
    def n_points(self) -> int:
        return sum(self.sizes)

    @property
    def terms(self) -> bool:
        return self.weighting.terms


def partition(
    blocks: RowBlocks,
    settings: PartitionSettings,
    n_clusters: int | None,
    weighting: Weighting | None = None,
) -> Partitions:
    """Split by content, merge copies, set large crowds aside, and build each partition's graph.

    With the `weighting` of an earlier fit, crowds stay in, as they may belong to its clusters.
    """
    (survey,) = Stage("survey the matrix").compute(tasks.surveyed(blocks.parts))
    if not survey.n_filled:
        raise ValueError("Every document is empty (each row of X is 0): nothing can be clustered.")
    is_first, weighting = weighting is None, weighting or Weighting.of(survey)
    parts, sizes, distinct, crowds = _distinct_parts(blocks, survey, weighting, settings)
    discard("partition by content")
    if is_first:
        weighting = weighting.damped(distinct)
    crowds = (crowds if is_first else crowds.take(np.arange(0))).large(sum(sizes), n_clusters)

    # Where copies were many, fewer partitions are left to fill.
    filled = np.flatnonzero(sizes)
    may_merge = settings.shuffle and settings.n_partitions == "auto"
    groups = np.array_split(
        filled, min(_count(distinct), len(filled)) if may_merge else len(filled)
    )
    stage = Stage("build neighbour graphs")
    shared = stage.share(weighting), stage.share(crowds, "crowds")
    graphs = [
        tasks.neighborhood(
            delayed(tasks.weigh_points)(*shared, *(parts[i] for i in group)),
            weighting.terms,
            settings.n_neighbors,
            thorough=_count(distinct) == 1,
        )
        for group in groups
    ]
    kept, (sizes,) = _keep(stage, graphs, settings)
    kept, sizes = (
        [block for block, size in zip(kept, sizes, strict=True) if size],
        [*filter(None, sizes)],
    )
    if settings.shuffle:
        discard("merge copies")
    return Partitions(kept, sizes, int(distinct.frequency.sum()), weighting, crowds)


def partition_by_content(block: Block, offset: int, weighting: Weighting, seed: int) -> Routed:
    distinct = tasks.hash_rows(block, weighting, seed)
    return Routed(distinct.rows, distinct.keys, distinct.copies)


def _distinct_parts(
    blocks: RowBlocks, survey: Survey, weighting: Weighting, settings: PartitionSettings
) -> tuple[list[Delayed], list[int], Survey, Distinct]:
    stage = Stage("merge copies")
    shared = stage.share(weighting), settings.seed
    if settings.shuffle:
        count = _count(survey) if settings.n_partitions == "auto" else int(settings.n_partitions)
        count = min(count, survey.n_filled)
        routed = shuffle("partition by content", blocks, partition_by_content, count, *shared)
    else:
        routed = blocks.map(tasks.hash_rows, *shared)
    universal = (survey.frequency >= 0.98 * survey.n_filled)[: None if weighting.terms else 0]
    everywhere = stage.share(universal, "everywhere")
    parts = [delayed(tasks.merge_copies)(part, everywhere) for part in routed]
    totals = tasks.surveyed(parts), tasks.crowds_of(parts, everywhere)
    kept, (sizes, distinct, crowds) = _keep(stage, parts, settings, *totals)
    return kept, sizes, distinct, crowds


def _keep(
    stage: Stage, parts: Sequence[Delayed], settings: PartitionSettings, *also: Delayed
) -> tuple[list[Delayed], tuple[Any, ...]]:
    """Compute `parts` once. Return tasks that give them again, their lengths, and `also`."""
    if not settings.shuffle and active_client() is not None:
        # A site's rows must not reach shared storage, so they stay in their worker's memory.
        parts, also = dask.persist(list(parts), also)
        return list(parts), stage.compute([delayed(len)(part) for part in parts], *also)
    slots, saves = stage.saving(parts, len)
    return [slot.lazy() for slot in slots], stage.compute(saves, *also)


def _count(survey: Survey) -> int:
    n_rows, n_entries = survey.n_filled, int(survey.frequency.sum())
    if n_rows <= _LONE_PARTITION_ROWS and n_entries <= _LONE_PARTITION_ENTRIES:
        return 1
    return math.ceil(max(n_rows / _PARTITION_ROWS, n_entries / _PARTITION_ENTRIES))
