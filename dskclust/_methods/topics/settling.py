"""Tidying the groups of points that are in memory together with their graph."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._methods.topics.graph import Neighborhood
from dskclust._methods.topics.plan import Plan, Points
from dskclust._methods.topics.space import Space
from dskclust._numeric.communities import renumber
from dskclust._numeric.matrix import NOISE, Floats, Ints, as_block
from dskclust._numeric.rows import add_product, row_totals

_NEIGHBORS_WEIGHT = 0.5
"""What a point's neighbours count together, beside the point itself."""
_MOST_SMOOTHED = 128
"""With more groups than this, neighbours often belong to another one, and have no say."""


def without_crumbs(points: Points, labels: Ints, least: int, n_kept: int = 1) -> Ints:
    """Label -1 the groups of under `least` documents, but keep the `n_kept` largest."""
    kept = sizeable(points.sizes(labels), least, n_kept)
    return renumber(np.where(kept[labels], labels, NOISE))


def sizeable(sizes: Floats, least: int, n_kept: int) -> NDArray[np.bool_]:
    """Flag the sizes of `least` or more, and the `n_kept` largest in any case."""
    kept = sizes >= least
    kept[np.argsort(-sizes, stable=True)[:n_kept]] = True
    return kept


def settled(block: Neighborhood, plan: Plan, labels: Ints, n_passes: int) -> Ints:
    """Hard EM: move each point to its best group, and rebuild the profiles.

    A group that is drained to a crumb ends, unless the count is given: then it keeps its points.
    A point at -1 stays there unless some group explains it better than the collection does.
    """
    space, vectors = plan.space.focused(block.points.vectors, labels)
    block = replace(block, points=block.points._replace(vectors=vectors))
    for _ in range(n_passes):
        moved = _moved(block, space, labels, plan.held_out(block.points, labels))
        if plan.n_clusters:
            moved = _undrained(block.points, labels, moved, plan.least)
        n_moved = np.count_nonzero(moved != labels)
        labels = moved if plan.n_clusters else without_crumbs(block.points, moved, plan.least)
        if n_moved <= len(labels) // 200:
            break
    return labels


def _undrained(points: Points, labels: Ints, moved: Ints, least: int) -> Ints:
    """Undo the moves out of each group that they would leave with under `least` documents."""
    while True:
        sizes = np.bincount(moved + 1, points.copies, labels.max() + 2)
        stranded = (sizes[labels + 1] < least) & (labels != NOISE) & (moved != labels)
        if not stranded.any():
            return moved
        moved = np.where(stranded, labels, moved)


def _moved(block: Neighborhood, space: Space, labels: Ints, own: Ints) -> Ints:
    points, n_groups = block.points, int(labels.max()) + 1
    profiles = space.profiles(points.sums(labels, n_groups))
    if n_groups > _MOST_SMOOTHED:
        found = profiles.score(points.vectors, own)
        moved, best, alone = found.labels, found.best, found.best
    else:
        scores = profiles.all_scores(points.vectors, own)
        weights = (row_totals(block.graph) + 1e-3) / _NEIGHBORS_WEIGHT
        mixed = scores * weights.astype(np.float32)[:, None]
        add_product(block.graph, scores, mixed)
        moved = mixed[:, :n_groups].argmax(axis=1)
        best, alone = (table[np.arange(len(moved)), moved] for table in (mixed, scores))
    # A point that shares nothing with any other has no reason to move.
    stays = (np.diff(block.graph.indptr) == 0) | (labels == NOISE) & (best <= 0)
    return np.where(stays | ~profiles.overlap(moved, alone), labels, moved).astype(np.int32)


def overlaps(leaves: Ints, n_leaves: int, copies: Ints, runs: Sequence[Ints]) -> sp.csr_array:
    """Leaves by the groups of all the `runs`, one after another: the documents in both."""
    tables = []
    for run in runs:
        both = (leaves != NOISE) & (run != NOISE)
        entries = copies[both], (leaves[both], run[both])
        tables.append(sp.csr_array(entries, shape=(n_leaves, max(run.max() + 1, 1))))
    return as_block(sp.hstack(tables))
