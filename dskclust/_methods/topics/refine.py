"""Hard EM: move each point to its best cluster, then rebuild the profiles."""

import numpy as np

from dskclust._methods.topics.graph import Neighborhood
from dskclust._methods.topics.profiles import Profiles
from dskclust._methods.topics.sums import Sums
from dskclust._numeric.matrix import NOISE, Ints
from dskclust._numeric.rows import row_totals, walk_step

# With more clusters than this, neighbours often belong to another one, and their say stops paying.
_MAX_SMOOTHED = 32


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


def refine(block: Neighborhood, terms: bool, labels: Ints, n_passes: int) -> Ints:
    """Improve the labels of points that fit in memory, leaving no cluster empty that was not."""
    n_clusters = int(labels.max()) + 1
    for _ in range(n_passes):
        profiles = Profiles.of(Sums.of(block.points, labels, n_clusters), terms)
        moved = reassign_all(block, profiles, labels)
        labels, n_moved = moved, np.count_nonzero(moved != labels)
        if n_moved <= len(labels) // 200:
            break
    return labels


def held_out_fit(block: Neighborhood, terms: bool, labels: Ints) -> float:
    """How well the clusters predict their own points, each left out in turn.

    For directions, the squared cosine is the share of the variance explained.
    """
    sums = Sums.of(block.points, labels, int(labels.max()) + 1)
    fit = float(Profiles.of(sums, terms).held_out(block.points, labels).mean())
    return fit if terms else fit * abs(fit)
