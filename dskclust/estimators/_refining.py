"""The last stages of the adaptive variants: refine the groups on all points, and assign."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from dask.delayed import Delayed, delayed

from dskclust._methods.topics import tasks
from dskclust._methods.topics.graph import Neighborhood
from dskclust._methods.topics.model import Assignment, Calibration, Model, clusters_of
from dskclust._methods.topics.repairs import refilled
from dskclust._methods.topics.sums import Sums
from dskclust._numeric.matrix import Floats, Ints
from dskclust._runtime import Stage
from dskclust._runtime.blocks import RowBlocks, constant
from dskclust.estimators._grouping import Groups
from dskclust.estimators._partitions import Partitions

_CALIBRATING_POINTS = 8_000
_LEAST_DRAW, _DRAW_PER_CLUSTER = 50_000, 300
_REFILLS = 8


@dataclass(frozen=True)
class Assignments:
    """Lazy ``(leaves, confidence)`` pairs of arrays, one pair for each block of the input."""

    parts: Sequence[Delayed]
    leaf_clusters: Ints

    @classmethod
    def of(cls, leaves: Ints, blocks: RowBlocks, leaf_clusters: Ints) -> "Assignments":
        """Wrap the labels of a method that has no confidence: it is 1, or 0 for noise."""
        pieces = np.split(leaves.astype(np.int32), blocks.offsets[1:])
        parts = [constant(Assignment(piece, (piece >= 0).astype(np.float32))) for piece in pieces]
        return cls(parts, leaf_clusters)

    def compute(self) -> tuple[Ints, Ints, Floats]:
        """The cluster, the leaf and the confidence of every row, in memory."""
        parts = Stage("gather labels").compute(*self.parts)
        leaves, confidence = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        return clusters_of(leaves, self.leaf_clusters), leaves, confidence


def refine_groups(parts: Partitions, groups: Groups, shuffled: bool) -> tuple[Sums, Calibration]:
    """Each pass is its own graph: one graph would keep every partition alive until the end."""
    labels: list[Delayed | None] = [None] * len(parts.blocks)
    if groups.labels is not None:
        labels = [constant(groups.labels)]
    profiles = delayed(tasks.build_profiles)(Stage("refine").share(groups.sums), parts.terms)
    for n_blocks in _schedule(parts, groups, shuffled):
        stage = Stage("refine")
        moved, sums = tasks.refinement_pass(parts.blocks[:n_blocks], profiles, labels[:n_blocks])
        rebuilt = delayed(tasks.build_profiles)(sums, parts.terms, profiles)
        slots, _ = stage.store([rebuilt, *moved])
        profiles, labels[:n_blocks] = slots[0].lazy(), [slot.lazy() for slot in slots[1:]]

    # Evenly spaced, for partitions that are sites with topics of their own.
    n_chosen = min(len(parts.sizes), -(-_CALIBRATING_POINTS * len(parts.sizes) // parts.n_points))
    chosen = np.linspace(0, len(parts.sizes) - 1, n_chosen).astype(int)
    scores = [delayed(tasks.score_held_out)(parts.blocks[i], profiles, labels[i]) for i in chosen]
    sums, scores = Stage("calibrate").compute(profiles.sums, scores)
    best, surprise, margins = (np.concatenate(arrays) for arrays in zip(*scores, strict=True))
    return sums, Calibration.of(best, surprise, margins, parts.terms)


def _schedule(parts: Partitions, groups: Groups, shuffled: bool) -> list[int]:
    """How many partitions each pass reads. Random ones are a fair draw, so a few do at first."""
    n_blocks = len(parts.blocks)
    if groups.labels is not None:
        return [n_blocks] * 2
    enough = max(_LEAST_DRAW, _DRAW_PER_CLUSTER * len(groups.sums)) * n_blocks / parts.n_points
    sizes = [enough] * 4 + [2 * enough] * 2 if shuffled and enough < n_blocks else [n_blocks] * 4
    return [min(n_blocks, math.ceil(size)) for size in sizes] + [n_blocks] * 2


def assign_lazily(blocks: RowBlocks, model: Any, assign_all: bool) -> list[Delayed]:
    """The model travels with its profiles built, so that no worker builds them again."""
    getattr(model, "profiles", None)
    return blocks.map(tasks.assign_block, Stage("assign").share(model), assign_all)


def assign_and_count(blocks: RowBlocks, model: Any) -> tuple[list[Delayed], Ints]:
    """Staged assignments, and the number of rows in each leaf."""
    stage, n_leaves = Stage("assign"), len(model.leaf_clusters)
    slots, counts = stage.store(assign_lazily(blocks, model, False), partial(_count, n_leaves))
    return [slot.lazy() for slot in slots], np.sum(counts, axis=0)


def without_empty_leaves(
    blocks: RowBlocks, model: Model, witnesses: Delayed, n_needed: int
) -> tuple[Model, list[Delayed], Ints]:
    """Assign and count. Leaves that no row chose are restarted if needed, else dropped.

    Either changes the other leaves' scores a little, so the rows are then assigned again.
    """
    assigned, sizes = assign_and_count(blocks, model)
    for attempt in count():
        if sizes.all():
            break
        if np.count_nonzero(sizes) < n_needed and attempt < _REFILLS:
            stage = Stage("fill empty clusters")
            task = delayed(refill_clusters)(
                stage.share(model), np.flatnonzero(sizes == 0), witnesses
            )
            ((sums, offsets),) = stage.compute(task)
        else:
            sums, offsets = model.sums.take(np.flatnonzero(sizes)), model.offsets[sizes > 0]
        leaves = np.arange(len(sums), dtype=np.int32)
        model = replace(model, sums=sums, offsets=offsets, leaf_clusters=leaves)
        assigned, sizes = assign_and_count(blocks, model)
    return model, assigned, sizes


def refill_clusters(model: Model, empty: Ints, witnesses: Neighborhood) -> tuple[Sums, Floats]:
    threshold = model.calibration.threshold
    return refilled(model.profiles, model.offsets, empty, witnesses.points, threshold)


def _count(n_leaves: int, assignment: Assignment) -> Ints:
    return np.bincount(assignment.leaves + 1, minlength=n_leaves + 1)[1:].astype(np.int32)
