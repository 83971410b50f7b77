"""Adaptive D-SNN and RACHET, stage by stage. They differ only in the reduction and the tree."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from dask.delayed import Delayed, delayed

from dskclust._methods.topics import tasks
from dskclust._methods.topics.copies import LEAST_COPIES
from dskclust._methods.topics.leaves import natural_count
from dskclust._methods.topics.model import Calibration, Model, link
from dskclust._methods.topics.profiles import Profiles
from dskclust._methods.topics.sums import Sums
from dskclust._numeric import tree
from dskclust._numeric.levels import by_size
from dskclust._numeric.matrix import Floats, Ints
from dskclust._runtime import Stage
from dskclust._runtime.blocks import RowBlocks
from dskclust.estimators._grouping import master_groups, merged_leaves
from dskclust.estimators._partitions import Partitions, PartitionSettings, partition
from dskclust.estimators._refining import Assignments, refine_groups, without_empty_leaves


@dataclass(frozen=True)
class Fit:
    """`core_rows` finds the rows that are core points. It costs a pass, so it is left lazy."""

    model: Any
    assignments: Assignments
    core_rows: Callable[[], Ints] | None = None
    bytes_sent: int = 0


def fit_dsnn(
    blocks: RowBlocks, settings: PartitionSettings, n_clusters: int | None, granularity: float
) -> Fit:
    parts = partition(blocks, settings, n_clusters)
    _check_enough(parts, n_clusters)
    crowds = _crowds(parts)
    n_others = n_clusters and n_clusters - len(crowds)
    groups = master_groups(parts, settings, n_others, granularity)
    sums, calibration = refine_groups(parts, groups, settings.shuffle)
    sums, offsets = _with_crowds(sums, crowds, parts.terms)
    model = _flat_model(parts, sums, offsets, calibration)

    model, assigned, sizes = without_empty_leaves(blocks, model, groups.witnesses, n_clusters or 1)
    if n_clusters and len(sizes) < n_clusters:
        raise _too_many(n_clusters, len(sizes), "groups of documents can be told apart")

    linkage = link(model.sums, parts.terms, n_apart=len(crowds))
    model = model.arranged(linkage, by_size(model.leaf_clusters, sizes))
    core_rows = partial(_core_rows, blocks, parts, settings.seed)
    return Fit(model, Assignments(assigned, model.leaf_clusters), core_rows)


def fit_rachet(
    blocks: RowBlocks,
    settings: PartitionSettings,
    n_clusters: int | None,
    granularity: float,
    n_leaves: int | str,
    method: str,
) -> Fit:
    parts = partition(blocks, settings, n_clusters)
    _check_enough(parts, n_clusters)
    n_leaves = _usual_leaves(parts.n_points, n_clusters or 1) if n_leaves == "auto" else n_leaves
    groups = merged_leaves(parts, min(int(n_leaves), parts.n_points))
    sums, calibration = refine_groups(parts, groups, settings.shuffle)
    crowds = _crowds(parts)
    sums, offsets = _with_crowds(sums, crowds, parts.terms)
    model = _flat_model(parts, sums, offsets, calibration)

    model, assigned, sizes = without_empty_leaves(blocks, model, groups.witnesses, n_clusters or 1)
    if n_clusters and len(sizes) < n_clusters:
        raise _too_many(n_clusters, len(sizes), "leaves hold documents (see n_leaves)")

    linkage = link(model.sums, parts.terms, method, len(crowds))
    if n_clusters is None:
        found = natural_count(model.sums, parts.terms, len(crowds))
        n_clusters = int(np.clip(round(found * granularity), 1, len(sizes)))
    model = model.arranged(linkage, by_size(tree.cut(linkage, n_clusters=n_clusters), sizes))
    return Fit(model, Assignments(assigned, model.leaf_clusters), bytes_sent=groups.bytes_sent)


def _usual_leaves(n_points: int, n_clusters: int) -> int:
    """Smaller leaves have noisier centroids, which costs the whole tree."""
    by_points = max(min(int(0.5 * math.sqrt(n_points)), 256), min(math.ceil(n_points / 2), 20))
    return max(by_points, min(2 * n_clusters, math.ceil(1.1 * n_clusters) + 50))


def _check_enough(parts: Partitions, n_clusters: int | None) -> None:
    if n_clusters and n_clusters > (most := parts.n_points + len(parts.crowds)):
        raise _too_many(n_clusters, most, "distinct documents have any terms")


def _too_many(n_clusters: int, most: int, what: str) -> ValueError:
    return ValueError(f"n_clusters={n_clusters}, but only {most} {what}. Ask for {most} or fewer.")


def _crowds(parts: Partitions) -> Sums:
    own = np.arange(len(parts.crowds))
    weights = np.full(len(own), float(LEAST_COPIES))
    points = parts.weighting.points(parts.crowds.rows, weights)
    return replace(Sums.of(points, own, len(own)), sizes=weights)


def _with_crowds(sums: Sums, crowds: Sums, terms: bool) -> tuple[Sums, Floats]:
    """Add a leaf for each crowd, with scores lowered so that only its near-copies choose it."""
    joined, offsets = Sums.join(sums, crowds), np.zeros(len(sums) + len(crowds))
    if len(crowds) and terms:
        offsets[len(sums) :] = -0.3 * Profiles.of(joined, terms).score(crowds.vectors).best
    return joined, offsets


def _flat_model(parts: Partitions, sums: Sums, offsets: Floats, calibration: Calibration) -> Model:
    leaves = np.arange(len(sums), dtype=np.int32)
    return Model(parts.weighting, sums, offsets, calibration, np.empty((0, 4)), leaves)


def _core_rows(blocks: RowBlocks, parts: Partitions, seed: int) -> Ints:
    keys = blocks.map(tasks.row_keys, Stage("find core points").share(parts.weighting), seed)
    return find_core_rows(keys, [delayed(tasks.core_keys)(block) for block in parts.blocks])


def find_core_rows(keys: list[Delayed], core_keys: list[Delayed]) -> Ints:
    """The rows whose content keys are among those of the core points."""
    every, core = Stage("find core points").compute(keys, core_keys)
    return np.flatnonzero(np.isin(np.concatenate(every), np.concatenate(core)))
