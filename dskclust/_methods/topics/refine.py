"""Hard EM: move each point to its best cluster, then rebuild the profiles."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from dask.delayed import Delayed, delayed

from dskclust._methods.topics.graph import Neighborhood
from dskclust._methods.topics.model import Calibration
from dskclust._methods.topics.partitions import Partitions
from dskclust._methods.topics.profiles import Profiles
from dskclust._methods.topics.space import Space, TermSpace
from dskclust._methods.topics.sums import Sums, add_sums
from dskclust._numeric.matrix import NOISE, Floats, Ints, stack
from dskclust._numeric.rows import row_totals, walk_step
from dskclust._runtime import Stage
from dskclust._runtime.blocks import constant
from dskclust._runtime.reduce import tree_reduce

# With more clusters than this, neighbours often belong to another one, and their say stops paying.
_MAX_SMOOTHED = 32
_CALIBRATING_POINTS = 8_000
_LEAST_DRAW, _DRAW_PER_CLUSTER = 50_000, 300
_FAN_IN = 4


@dataclass(frozen=True)
class Groups:
    """Sums to refine from. `labels` are known only if the master saw the one partition whole."""

    sums: Sums
    witnesses: Delayed
    labels: Ints | None = None
    bytes_sent: int = 0


def refine_groups(parts: Partitions, groups: Groups) -> tuple[Sums, Calibration]:
    """Each pass is its own graph: one graph would keep every partition alive until the end."""
    labels: list[Delayed | None] = [None] * len(parts.blocks)
    if groups.labels is not None:
        labels = [constant(groups.labels)]
    profiles = delayed(build_profiles)(Stage("refine").share(groups.sums), parts.space)
    for n_blocks in _schedule(parts, groups):
        stage = Stage("refine")
        moved, sums = _pass(parts, profiles, labels[:n_blocks])
        rebuilt = delayed(build_profiles)(sums, parts.space, profiles)
        slots, _ = stage.store([rebuilt, *moved])
        profiles, labels[:n_blocks] = slots[0].lazy(), [slot.lazy() for slot in slots[1:]]

    # Evenly spaced, for partitions that are sites with topics of their own.
    n_chosen = min(len(parts.sizes), -(-_CALIBRATING_POINTS * len(parts.sizes) // parts.n_points))
    chosen = np.linspace(0, len(parts.sizes) - 1, n_chosen).astype(int)
    scores = [delayed(score_held_out)(parts.blocks[i], profiles, labels[i]) for i in chosen]
    sums, scores = Stage("calibrate").compute(profiles.sums, scores)
    best, surprise, margins = (np.concatenate(arrays) for arrays in zip(*scores, strict=True))
    return sums, Calibration.of(best, surprise, margins, parts.space)


def _schedule(parts: Partitions, groups: Groups) -> list[int]:
    """How many partitions each pass reads. Random ones are a fair draw, so a few do at first."""
    n_blocks = len(parts.blocks)
    if groups.labels is not None:
        return [n_blocks] * 2
    enough = max(_LEAST_DRAW, _DRAW_PER_CLUSTER * len(groups.sums)) * n_blocks / parts.n_points
    is_partial = not parts.on_sites and enough < n_blocks
    sizes = [enough] * 4 + [2 * enough] * 2 if is_partial else [n_blocks] * 4
    return [min(n_blocks, math.ceil(size)) for size in sizes] + [n_blocks] * 2


def _pass(
    parts: Partitions, profiles: Delayed, labels: Sequence[Delayed | None]
) -> tuple[list[Delayed], Delayed]:
    """New labels for the first partitions, whose last `labels` are given, and their sums."""
    blocks = parts.blocks[: len(labels)]
    # One task takes several blocks, which spares sending them and merging their sums.
    step = 1 if parts.on_sites else min(max(len(blocks) // 8, 1), _FAN_IN)
    move = reassign if len(blocks) > 1 else reassign_all
    moved, sums = [], []
    for start in range(0, len(blocks), step):
        group = blocks[start : start + step]
        result = delayed(reassign_blocks)(move, profiles, group, labels[start : start + step])
        moved += [delayed(keep_labels)(result, i) for i in range(len(group))]
        sums.append(delayed(keep_sums)(result))
    return moved, tree_reduce(sums, add_sums, split_every=_FAN_IN)


def reassign_blocks(
    move: Callable[..., Ints],
    profiles: Profiles,
    blocks: Sequence[Neighborhood],
    labels: Sequence[Ints | None],
) -> tuple[list[Ints], Sums]:
    moved = [move(block, profiles, old) for block, old in zip(blocks, labels, strict=True)]
    points = stack([block.points for block in blocks])
    return moved, Sums.of(points, np.concatenate(moved), len(profiles.sums))


def keep_labels(result: tuple[list[Ints], Sums], block: int) -> Ints:
    return result[0][block]


def keep_sums(result: tuple[list[Ints], Sums]) -> Sums:
    return result[1]


def build_profiles(sums: Sums, space: Space, earlier: Profiles | None = None) -> Profiles:
    """A cluster that lost all its points keeps its `earlier` profile, and may win some back."""
    if earlier is not None and not sums.sizes.all():
        source = np.arange(len(sums)) + len(sums) * (sums.sizes == 0)
        sums = Sums.join(sums, earlier.sums).take(source)
    return space.profiles(sums.bounded())


def score_held_out(block: Neighborhood, profiles: Profiles, labels: Ints) -> tuple[Floats, ...]:
    scores = profiles.score(block.points, labels)
    margins = profiles.margins(block.points, scores)
    return scores.best, profiles.surprise(block.points), margins


def reassign(block: Neighborhood, profiles: Profiles, labels: Ints | None) -> Ints:
    """Move each point to the cluster that it and its neighbours score best.

    `labels` say where the points went into the profiles; None if they did not.
    """
    n_clusters = len(profiles.sums)
    if n_clusters > _MAX_SMOOTHED:
        return profiles.score(block.points, labels).labels
    scores = np.maximum(profiles.all_scores(block.points, labels), -1e3)
    # A point counts as much as all its neighbours together.
    mixed = scores * -(row_totals(block.graph) + 1e-3).astype(np.float32)[:, None]
    walk_step(block.graph, scores, 1, 0, mixed)
    return mixed[:, :n_clusters].argmax(axis=1).astype(np.int32)


def reassign_all(block: Neighborhood, profiles: Profiles, labels: Ints | None) -> Ints:
    """`reassign` for a block that holds every point. A cluster that all would leave keeps them."""
    moved = reassign(block, profiles, labels)
    if labels is not None:
        moved = np.where(moved == NOISE, labels, moved)
        while (stranded := np.bincount(moved, minlength=len(profiles.sums))[labels] == 0).any():
            moved[stranded] = labels[stranded]
    return moved


def refine(block: Neighborhood, space: Space, labels: Ints, n_passes: int) -> Ints:
    """Improve the labels of points that fit in memory, leaving no cluster empty that was not."""
    n_clusters = int(labels.max()) + 1
    for _ in range(n_passes):
        profiles = space.profiles(Sums.of(block.points, labels, n_clusters))
        moved = reassign_all(block, profiles, labels)
        labels, n_moved = moved, np.count_nonzero(moved != labels)
        if n_moved <= len(labels) // 200:
            break
    return labels


def held_out_fit(block: Neighborhood, space: Space, labels: Ints) -> float:
    """How well the clusters predict their own points, each left out in turn.

    For directions, the squared cosine is the share of the variance explained.
    """
    sums = Sums.of(block.points, labels, int(labels.max()) + 1)
    fit = float(space.profiles(sums).held_out(block.points, labels).mean())
    return fit if isinstance(space, TermSpace) else fit * abs(fit)
