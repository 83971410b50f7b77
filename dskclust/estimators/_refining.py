"""The last stages of the adaptive variants: refine the groups on all points, and assign."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from dask.delayed import Delayed, delayed

from dskclust._core.graph import Neighborhood
from dskclust._core.matrix import Floats, Ints
from dskclust._core.model import Assignment, Calibration, Model, clusters_of
from dskclust._core.profiles import Profiles, nudges
from dskclust._core.sums import Sums
from dskclust._stages import Stage
from dskclust._tasks import adaptive as tasks
from dskclust._tasks.blocks import RowBlocks, constant
from dskclust.estimators._grouping import Groups
from dskclust.estimators._partitions import Partitions

_CALIBRATING_POINTS = 8_000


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


def refine_groups(parts: Partitions, groups: Groups, n_passes: int) -> tuple[Sums, Calibration]:
    """Each pass is its own graph: one graph would keep every partition alive until the end."""
    labels: Sequence[Delayed | None] = [None] * len(parts.blocks)
    if groups.labels is not None:
        labels = [constant(groups.labels)]
    profiles = delayed(tasks.build_profiles)(Stage("refine").share(groups.sums), parts.terms)
    for _ in range(n_passes):
        stage = Stage("refine")
        moved, sums = tasks.refinement_pass(parts.blocks, profiles, labels)
        rebuilt = delayed(tasks.build_profiles)(sums, parts.terms, profiles)
        slots, _ = stage.store([rebuilt, *moved])
        profiles, *labels = (slot.lazy() for slot in slots)

    # Evenly spaced, for partitions that are sites with topics of their own.
    count = min(len(parts.sizes), -(-_CALIBRATING_POINTS * len(parts.sizes) // parts.n_points))
    chosen = np.linspace(0, len(parts.sizes) - 1, count).astype(int)
    scores = [delayed(tasks.score_held_out)(parts.blocks[i], profiles, labels[i]) for i in chosen]
    sums, scores = Stage("calibrate").compute(profiles.sums, scores)
    best, margins = (np.concatenate(arrays) for arrays in zip(*scores, strict=True))
    return sums, Calibration.of(best, margins, parts.terms)


def assign_lazily(blocks: RowBlocks, model: Any, assign_all: bool) -> list[Delayed]:
    """The model travels with its profiles built, so that no worker builds them again."""
    getattr(model, "profiles", None)
    return blocks.map(tasks.assign_block, Stage("assign").share(model), assign_all)


def assign_and_count(blocks: RowBlocks, model: Any) -> tuple[list[Delayed], Ints]:
    """Staged assignments, and the number of rows in each leaf."""
    stage, n_leaves = Stage("assign"), len(model.leaf_clusters)
    slots, counts = stage.store(assign_lazily(blocks, model, False), partial(_count, n_leaves))
    return [slot.lazy() for slot in slots], np.sum(counts, axis=0)


def nudged(model: Model, witnesses: Delayed) -> Model:
    """Raise the scores of leaves that no document chose, until one of the `witnesses` does."""
    stage = Stage("fill empty clusters")
    floor = model.calibration.threshold
    (raised,) = stage.compute(
        delayed(nudge_clusters)(stage.share(model.profiles), witnesses, floor)
    )
    return replace(model, offsets=model.offsets + raised)


def nudge_clusters(profiles: Profiles, witnesses: Neighborhood, floor: float) -> Floats:
    return nudges(profiles, witnesses.points, floor)


def _count(n_leaves: int, assignment: Assignment) -> Ints:
    return np.bincount(assignment.leaves + 1, minlength=n_leaves + 1)[1:].astype(np.int32)
