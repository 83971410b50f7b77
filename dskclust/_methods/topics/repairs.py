"""Clusters that refinement cannot make: for rare topics, and in place of empty ones."""

import numpy as np
import scipy.sparse as sp

from dskclust._methods.topics.graph import Neighborhood
from dskclust._methods.topics.model import ProfileModel
from dskclust._methods.topics.profiles import Profiles
from dskclust._methods.topics.space import Space, TermSpace
from dskclust._methods.topics.sums import Sums
from dskclust._numeric.communities import communities, group_weights, renumber
from dskclust._numeric.matrix import NOISE, Floats, Ints

LEAST_TOPIC = 10
_RARE_SHARE, _RESOLUTION, _FOLDS = 0.02, 4.0, 4
_NOVELTY = 0.3
# A long thread is nearly as foreign to its cluster as a rare topic is, but less cut off from it.
_INNER_SHARES, _RARE_NOVELTIES = (0.8, 0.86), (0.15, 0.5)
_LEAST_LOOSE = 45
"""The fewest points of a rare topic that is not cut off from the rest of the graph."""
_NUDGES = 20


def unexplained(
    points: sp.csr_array,
    groups: Ints,
    known: Profiles,
    space: Space,
    usual: float,
    floor: float,
    novelty: float | Floats = _NOVELTY,
) -> Ints:
    """The groups of points that hang together, and to which no `known` cluster gives much score.

    `usual` is the score of a point that belongs, and `floor` that of one that does not.
    A group must score under `novelty` times the usual, which may be given for each group.
    """
    sums = Sums.of(points, groups, int(groups.max()) + 1)
    own = space.profiles(Sums.join(known.sums, sums)).held_out(points, groups + len(known.sums))
    old, own = (
        np.bincount(groups, scores - floor) / np.maximum(sums.sizes, 1)
        for scores in (known.score(points).best, own)
    )
    novel = (own > 0) & (old < novelty * np.minimum(usual - floor, own))
    return np.flatnonzero(novel & (sums.sizes >= LEAST_TOPIC))


def with_rare_topics(block: Neighborhood, space: Space, labels: Ints) -> Ints:
    """Give new labels to small, foreign communities, which add too little to the overall fit."""
    groups = communities(block.graph, _RESOLUTION)
    sizes = np.bincount(groups)
    within, degrees = group_weights(block.graph, groups)
    inner = within / np.maximum(degrees, 1e-9)
    least = np.where(inner > _INNER_SHARES[1], LEAST_TOPIC, _LEAST_LOOSE)
    small = np.flatnonzero((sizes >= least) & (sizes <= _RARE_SHARE * len(block)))
    if not len(small):
        return labels
    n_clusters = labels.max() + 1
    scores = space.profiles(Sums.of(block.points, labels, n_clusters)).score(block.points)
    usual = float(np.median(scores.best))
    floor = 0.0 if isinstance(space, TermSpace) else float(np.median(np.maximum(scores.second, 0)))
    novelty = np.interp(inner, _INNER_SHARES, _RARE_NOVELTIES)
    novel: list[int] = []
    # A group is judged by clusters that have not seen it, so a few are left out at a time.
    for fold in np.array_split(small, min(_FOLDS, len(small))):
        held = np.isin(groups, fold)
        known = space.profiles(Sums.of(block.points, np.where(held, NOISE, labels), n_clusters))
        points, own = block.points[held], renumber(groups[held])
        novel.extend(fold[unexplained(points, own, known, space, usual, floor, novelty[fold])])
    return renumber(np.where(np.isin(groups, novel), n_clusters + groups, labels))


def refilled(model: ProfileModel, empty: Ints, points: sp.csr_array) -> tuple[Sums, Floats]:
    """Restart each `empty` cluster from a badly fitting point, and see that it wins that point."""
    profiles, offsets, threshold = model.profiles, model.offsets, model.calibration.threshold
    scores = profiles.score(points)
    sizes = np.bincount(scores.labels)
    seeds: list[int] = []
    for row in np.argsort(scores.best, kind="stable"):
        if len(seeds) < len(empty) and sizes[scores.labels[row]] > 1:
            sizes[scores.labels[row]] -= 1
            seeds.append(row)
    empty, points, own = empty[: len(seeds)], points[seeds], np.arange(len(seeds), dtype=np.int32)
    source, offsets = np.arange(len(offsets)), offsets.copy()
    source[empty], offsets[empty] = len(offsets) + own, 0
    sums = Sums.join(profiles.sums, Sums.of(points, own, len(own))).take(source)
    for _ in range(_NUDGES):
        profiles = model.space.profiles(sums, offsets)
        matrix = profiles.all_scores(points)[:, : len(sums)]
        gaps = (
            np.maximum(matrix.max(axis=1), threshold + profiles.surprise(points))
            - matrix[own, empty]
        )
        losing = (gaps > 0) | (matrix.argmax(axis=1) != empty)
        if not losing.any():
            break
        offsets[empty[losing]] += gaps[losing] + 1e-4
    return sums, offsets
