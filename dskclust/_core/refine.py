"""Hard EM: move each point to its best cluster, then rebuild the profiles."""

import numpy as np

from dskclust._core.graph import Neighborhood
from dskclust._core.matrix import NOISE, Ints
from dskclust._core.profiles import Profiles
from dskclust._core.rows import row_totals, walk_step
from dskclust._core.sums import Sums

# With more clusters than this, neighbours often belong to another one, and their say stops paying.
_MAX_SMOOTHED = 64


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


def refine(block: Neighborhood, terms: bool, labels: Ints, n_passes: int) -> Ints:
    """Improve the labels of points that fit in memory, leaving no cluster empty that was not."""
    n_clusters = int(labels.max()) + 1
    for _ in range(n_passes):
        profiles = Profiles.of(Sums.of(block.points, labels, n_clusters), terms)
        moved = _without_emptying(labels, reassign(block, profiles, labels), n_clusters)
        labels, n_moved = moved, np.count_nonzero(moved != labels)
        if n_moved <= len(labels) // 200:
            break
    return labels


def held_out_fit(block: Neighborhood, terms: bool, labels: Ints) -> float:
    """How well the clusters predict their own points, each left out in turn."""
    sums = Sums.of(block.points, labels, int(labels.max()) + 1)
    return float(Profiles.of(sums, terms).held_out(block.points, labels).mean())


def _without_emptying(before: Ints, after: Ints, n_clusters: int) -> Ints:
    after = np.where(after == NOISE, before, after)
    while (stranded := np.bincount(after, minlength=n_clusters)[before] == 0).any():
        after[stranded] = before[stranded]
    return after
