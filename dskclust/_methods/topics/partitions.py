"""The first stages: from row blocks to random partitions of distinct documents."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from dask.delayed import Delayed
from numpy.typing import NDArray

from dskclust._methods.method import TreeMethod, seed_from
from dskclust._methods.survey import Survey, merge_surveys, survey_block, survey_matrix
from dskclust._methods.topics.copies import Distinct, distinct_keys
from dskclust._methods.topics.points import Keys, Statistics
from dskclust._methods.topics.settings import Settings
from dskclust._methods.topics.space import Weighting
from dskclust._methods.topics.space.vectors import center_of
from dskclust._numeric.columns import split, unit_vectors
from dskclust._numeric.matrix import Block, Floats, Ints, as_csr
from dskclust._numeric.rows import content_keys
from dskclust._runtime import Stage, active_client, lazy
from dskclust._runtime.blocks import RowBlocks, register_sizes
from dskclust._runtime.cluster.sites import kept_in_memory
from dskclust._runtime.shuffle import deliver

# These sizes shape the result, so they follow from the data alone, never from a memory limit.
_ONE_GRAPH_ROWS, _ONE_GRAPH_ENTRIES = 50_000, 4_000_000
_DENSE_COST = 1 / 3
"""The cost of a dense entry relative to a term's: dense vectors are searched without an index."""
_PARTITION_ROWS, _PARTITION_ENTRIES = 8_000, 1_500_000
_FEW_PARTITIONS, _MOST_GROWTH = 8, 3
"""Every block writes a piece for each partition, so beyond 8 they first grow up to threefold."""
_LEARNED_ROWS, _LEARNED_PER_CLUSTER = 1_000_000, 50
"""Topics are learned from about this many distinct documents. Any others are only assigned."""
_EVERYWHERE = 0.98
"""A term in this share of the rows, such as one of a signature, makes no two rows alike."""

register_sizes(Distinct)


@dataclass(frozen=True)
class Partitions:
    """Lazy `Distinct` rows, none empty, and their lengths.

    If `on_sites`, each part holds one site's rows instead of a random draw, and no task may take
    two of them. `n_regions` is set if the user chose it.
    """

    parts: list[Delayed]
    sizes: list[int]
    settings: Settings
    statistics: Statistics
    fit_one_graph: bool
    on_sites: bool
    n_regions: int | None

    def with_count(self, n_clusters: int) -> "Partitions":
        count = int(np.clip(n_clusters, 1, self.statistics.n_points))
        return replace(self, settings=replace(self.settings, n_clusters=count, granularity=1))


def partition(blocks: RowBlocks, method: TreeMethod, known: Weighting | None = None) -> Partitions:
    """Split the rows by content, and merge copies. `known` is the weighting of an earlier fit."""
    seed, survey = seed_from(method.random_state), survey_matrix(blocks)
    if not survey.n_filled:
        raise ValueError("Every document is empty (each row of X is 0): nothing can be clustered.")
    weighting, everywhere = known or Weighting.of(survey, method.holds, blocks.dimension), None
    if weighting.space.has_near_copies:
        everywhere = survey.frequency >= _EVERYWHERE * survey.n_filled
    if method.on_sites:
        hashed = blocks.map(hash_rows, seed, min(1.0, learned_rows(method) / survey.n_filled))
        parts, counts, distinct = _merged(hashed, everywhere, on_sites=True)
    else:
        parts, counts, distinct = _drawn(blocks, survey, everywhere, method, seed)
    if known is None:
        weighting = _fitted(weighting, parts, distinct)

    filled = np.flatnonzero(counts[:, 0])
    sizes, n_documents, usual_copies = counts[filled].T
    statistics = Statistics(
        weighting=weighting,
        frequency=distinct.frequency,
        everywhere=everywhere,
        n_documents=int(n_documents.sum()),
        n_points=distinct.n_filled,
        usual_copies=float(np.median(usual_copies)),
    )
    n_regions = None if method.n_partitions == "auto" else int(method.n_partitions)
    is_small = n_regions == 1 if n_regions else _is_small(distinct, weighting.space.dimension)
    return Partitions(
        parts=[parts[i] for i in filled],
        sizes=sizes.tolist(),
        settings=Settings(method.k, method.n_clusters, method.granularity, seed, known is None),
        statistics=statistics,
        fit_one_graph=is_small and not method.on_sites,
        on_sites=method.on_sites,
        n_regions=n_regions,
    )


def _is_small(distinct: Survey, dimension: int) -> bool:
    n_entries = distinct.n_entries - (1 - _DENSE_COST) * distinct.frequency[:dimension].sum()
    return bool(distinct.n_filled <= _ONE_GRAPH_ROWS and n_entries <= _ONE_GRAPH_ENTRIES)


def learned_rows(method: TreeMethod) -> int:
    return max(_LEARNED_ROWS, _LEARNED_PER_CLUSTER * (method.n_clusters or 1))


def keep(
    stage: Stage, parts: Sequence[Delayed], on_sites: bool, note: Callable[[Any], Any] = type
) -> tuple[list[Delayed], list[Any]]:
    """Compute `parts` once. Return tasks that give them again, and ``note(part)`` for each."""
    if on_sites and active_client() is not None:
        # A site's rows must not reach shared storage, so they stay in their worker's memory.
        kept = kept_in_memory(parts)
        return kept, stage.map(note, kept)
    slots, notes = stage.store(parts, note)
    return [slot.lazy() for slot in slots], notes


def _fitted(weighting: Weighting, parts: Sequence[Delayed], distinct: Survey) -> Weighting:
    """Fit the column weights and the mean vector. Summed by partition, it ignores row order."""
    space = weighting.space
    if space.dimension:
        stage = Stage("center", "merge copies")
        total = stage.reduce(sum_vectors, np.add, parts, dimension=space.dimension)
        space = space.around(center_of(total, distinct.n_filled))
    return replace(weighting, space=space, columns=space.column_weights(distinct))


def sum_vectors(part: Distinct, dimension: int) -> Floats:
    return unit_vectors(split(part.rows, dimension)[0]).sum(axis=0, dtype=np.float64)


def _drawn(
    blocks: RowBlocks, survey: Survey, everywhere: Any, method: TreeMethod, seed: int
) -> tuple[list[Delayed], Ints, Survey]:
    """Partition a share of the rows, by key. Where copies prove many, draw a larger share."""
    wanted = learned_rows(method)
    n_parts = max(survey.n_filled / _PARTITION_ROWS, survey.n_entries / _PARTITION_ENTRIES)
    share = min(1.0, wanted / survey.n_filled)
    count = math.ceil(min(share * n_parts, max(_FEW_PARTITIONS, share * n_parts / _MOST_GROWTH)))
    while True:
        stage = Stage("partition", "merge copies")
        routed = deliver(stage, blocks.map(route_by_key, seed, share, count), count)
        parts, counts, distinct = _merged(routed.parts, everywhere, on_sites=False)
        stage.discard()
        if share == 1 or 4 * distinct.n_filled >= wanted:
            return parts, counts, distinct
        share = min(1.0, share * wanted / max(distinct.n_filled, 1))


def _merged(
    routed: Sequence[Delayed], everywhere: NDArray[np.bool_] | None, *, on_sites: bool
) -> tuple[list[Delayed], Ints, Survey]:
    stage = Stage("merge_copies", "merge copies")
    shared = stage.share(everywhere)
    parts, _ = keep(stage, [lazy(merge_copies, part, shared) for part in routed], on_sites)
    counts, survey = stage.map_reduce(survey_distinct, merge_surveys, parts)
    return parts, np.array(counts), survey


def row_keys(block: Block, seed: int) -> Keys:
    return content_keys(as_csr(block), seed)


def hash_rows(block: Block, seed: int, share: float = 1) -> tuple[Block, Keys, Ints]:
    """A `share` of the rows, chosen by the low bits of their keys, each with one copy."""
    rows = as_csr(block)
    keys = row_keys(rows, seed)
    if share < 1:
        drawn = np.flatnonzero(keys.astype(np.uint32) < share * 2**32)
        rows, keys = rows[drawn], keys[drawn]
    return rows, keys, np.ones(len(keys), np.int64)


def route_by_key(block: Block, seed: int, share: float, count: int) -> tuple[Ints, tuple]:
    """The low bits of a key choose the partition, so that the order of keys stays random."""
    rows, keys, copies = hash_rows(block, seed)
    _, first, copies = distinct_keys(keys, copies)
    places = (keys[first].astype(np.uint32) * (count / share / 2**32)).astype(np.int64)
    destinations, counts = np.full(len(keys), -1), np.zeros(len(keys), np.int64)
    destinations[first], counts[first] = np.where(places < count, places, -1), copies
    return destinations, (rows, keys, counts)


def merge_copies(part: tuple[Block, Keys, Ints], everywhere: NDArray[np.bool_] | None) -> Distinct:
    distinct = Distinct.of(*part)
    return distinct if everywhere is None else distinct.without_templates(everywhere)


def survey_distinct(part: Distinct) -> tuple[tuple[int, int, int], Survey]:
    """The part's points, documents and median copies of a point, and then its survey."""
    usual = int(np.median(part.copies)) if len(part) else 0
    return (len(part), int(part.copies.sum()), usual), survey_block(part.rows)
