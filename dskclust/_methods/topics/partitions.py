"""The first stages: from row blocks to partitions of distinct points, each with its graph."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from dask.delayed import Delayed, delayed
from numpy.typing import NDArray

from dskclust._methods.method import (
    TreeMethod,
    find_core_rows,
    seed_from,
)
from dskclust._methods.survey import Survey, merge_surveys, survey_block, survey_matrix
from dskclust._methods.topics.copies import Distinct
from dskclust._methods.topics.graph import KeyedPoints, Neighborhood, neighborhood
from dskclust._methods.topics.space import Space, Weighting
from dskclust._numeric.matrix import Block, Ints
from dskclust._numeric.rows import content_keys
from dskclust._runtime import Stage, active_client
from dskclust._runtime.blocks import RowBlocks, register_sizes
from dskclust._runtime.reduce import tree_reduce
from dskclust._runtime.shuffle import Routed, shuffle
from dskclust._runtime.sites import kept_in_memory
from dskclust._runtime.workspace import discard

# These sizes shape the result, so they follow from the data alone, never from a memory limit.
_LONE_PARTITION_ROWS, _LONE_PARTITION_ENTRIES = 24_000, 4_000_000
_PARTITION_ROWS, _PARTITION_ENTRIES = 8_000, 1_500_000
_EVERYWHERE = 0.98
"""A term in this share of the rows, such as one of a signature, makes no two rows alike."""

register_sizes(Distinct)


@dataclass(frozen=True)
class Partitions:
    """Lazy `Neighborhood`s, none empty, of the distinct rows, and what was learned on the way.

    `crowds` are texts so often repeated that they were set aside. If `on_sites`, the partitions
    are no random draws, and no task may take two of them.
    """

    blocks: list[Delayed]
    sizes: list[int]
    n_entries: int
    weighting: Weighting
    crowds: Distinct
    on_sites: bool
    seed: int

    @property
    def n_points(self) -> int:
        return sum(self.sizes)

    @property
    def space(self) -> Space:
        return self.weighting.space

    def core_rows(self, rows: RowBlocks) -> Ints:
        """Which of the rows that were partitioned are core points. It costs a pass."""
        keys = rows.map(row_keys, Stage("find core points").share(self.weighting), self.seed)
        return find_core_rows(keys, [delayed(core_keys)(block) for block in self.blocks])


class _Merged(NamedTuple):
    """Lazy `Distinct` rows, their lengths, a survey of them all, and the most repeated."""

    parts: list[Delayed]
    sizes: list[int]
    survey: Survey
    crowds: Distinct


def partition(blocks: RowBlocks, method: TreeMethod, known: Weighting | None = None) -> Partitions:
    """Split by content, merge copies, set large crowds aside, and build each partition's graph.

    With the `known` weighting of an earlier fit, crowds stay in, as they may belong to its
    clusters. They also stay in at sites, which no text may leave.
    """
    seed, survey = seed_from(method.random_state), survey_matrix(blocks)
    if not survey.n_filled:
        raise ValueError("Every document is empty (each row of X is 0): nothing can be clustered.")
    weighting = known or Weighting.of(survey, method.holds)
    merged = _merged_copies(blocks, survey, weighting, method, seed)
    discard("partition by content")
    crowds = Distinct.none(blocks.n_features)
    if known is None:
        weighting = replace(weighting, columns=weighting.space.column_weights(merged.survey))
        crowds = merged.crowds.large(sum(merged.sizes), method.n_clusters)
    graphs, sizes = _graphs(merged, weighting, crowds, method)
    if method.shuffle:
        discard("merge copies")
    n_entries = merged.survey.n_entries
    return Partitions(graphs, sizes, n_entries, weighting, crowds, method.on_sites, seed)


def _merged_copies(
    blocks: RowBlocks, survey: Survey, weighting: Weighting, method: TreeMethod, seed: int
) -> _Merged:
    stage = Stage("merge copies")
    shared = stage.share(weighting), seed
    if method.on_sites:
        routed = blocks.map(hash_rows, *shared)
    else:
        count = method.partition_count(_usual_count(survey), survey.n_filled)
        routed = shuffle("partition by content", blocks, partition_by_content, count, *shared)
    everywhere = None
    if weighting.space.has_near_copies:
        everywhere = stage.share(survey.frequency >= _EVERYWHERE * survey.n_filled, "everywhere")
    parts = [delayed(merge_copies)(part, everywhere) for part in routed]
    distinct = tree_reduce(
        [delayed(survey_distinct)(part) for part in parts], merge_surveys, split_every=8
    )
    if method.on_sites:
        kept, (sizes, total) = _keep(stage, parts, True, distinct)
        return _Merged(kept, sizes, total, Distinct.none(blocks.n_features))
    found = [delayed(Distinct.crowds)(part) for part in parts]
    crowds = tree_reduce(found, merge_crowds, split_every=8, everywhere=everywhere)
    kept, results = _keep(stage, parts, False, distinct, crowds)
    return _Merged(kept, *results)


def _graphs(
    merged: _Merged, weighting: Weighting, crowds: Distinct, method: TreeMethod
) -> tuple[list[Delayed], list[int]]:
    filled, usual = np.flatnonzero(merged.sizes), _usual_count(merged.survey)
    # Where copies were many, fewer partitions are left to fill.
    may_join = method.shuffle and method.n_partitions == "auto"
    groups = np.array_split(filled, min(usual, len(filled)) if may_join else len(filled))
    stage = Stage("build neighbour graphs")
    shared = stage.share(weighting), stage.share(crowds, "crowds")
    points = [delayed(weigh_points)(*shared, *(merged.parts[i] for i in group)) for group in groups]
    graphs = [neighborhood(each, weighting.space, method.k, thorough=usual == 1) for each in points]
    kept, (sizes,) = _keep(stage, graphs, method.on_sites)
    return [kept[i] for i in np.flatnonzero(sizes)], [size for size in sizes if size]


def _keep(
    stage: Stage, parts: Sequence[Delayed], on_sites: bool, *also: Delayed
) -> tuple[list[Delayed], tuple[Any, ...]]:
    """Compute `parts` once. Return tasks that give them again, their lengths, and `also`."""
    if on_sites and active_client() is not None:
        # A site's rows must not reach shared storage, so they stay in their worker's memory.
        kept = kept_in_memory([*parts, *also])
        parts, totals = kept[: len(parts)], kept[len(parts) :]
        return parts, stage.compute([delayed(len)(part) for part in parts], *totals)
    slots, saves = stage.saving(parts, len)
    return [slot.lazy() for slot in slots], stage.compute(saves, *also)


def _usual_count(survey: Survey) -> int:
    n_rows, n_entries = survey.n_filled, survey.n_entries
    if n_rows <= _LONE_PARTITION_ROWS and n_entries <= _LONE_PARTITION_ENTRIES:
        return 1
    return math.ceil(max(n_rows / _PARTITION_ROWS, n_entries / _PARTITION_ENTRIES))


def row_keys(block: Block, weighting: Weighting, seed: int) -> NDArray[np.uint64]:
    return content_keys(weighting.raw(block), seed)


def core_keys(block: Neighborhood) -> NDArray[np.uint64]:
    return block.keys[block.is_core]


def hash_rows(block: Block, weighting: Weighting, seed: int) -> Routed:
    """A block's distinct rows, each tagged with its number of copies."""
    rows = weighting.raw(block)
    distinct = Distinct.of(rows, content_keys(rows, seed), np.ones(rows.shape[0]))
    return Routed(distinct.rows, distinct.keys, distinct.copies)


def partition_by_content(block: Block, offset: int, weighting: Weighting, seed: int) -> Routed:
    return hash_rows(block, weighting, seed)


def merge_copies(part: Routed, everywhere: NDArray[np.bool_] | None) -> Distinct:
    """`everywhere` is None in a space that has no near-copies."""
    distinct = Distinct.of(*part)
    return distinct if everywhere is None else distinct.without_templates(everywhere)


def survey_distinct(part: Distinct) -> Survey:
    return survey_block(part.rows)


def merge_crowds(*parts: Distinct, everywhere: NDArray[np.bool_] | None) -> Distinct:
    crowds = Distinct.join(*parts)
    return (crowds if everywhere is None else crowds.without_templates(everywhere, 0)).crowds()


def weigh_points(weighting: Weighting, crowds: Distinct, *parts: Distinct) -> KeyedPoints:
    """Copies count, but only by their logarithm, so that no one text can take over a cluster."""
    distinct = Distinct.join(*parts).without(crowds, near=weighting.space.has_near_copies)
    points = weighting.points(distinct.rows, 1 + np.log(distinct.copies) / 4)
    return KeyedPoints(points, distinct.keys)
