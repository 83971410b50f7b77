"""Hard EM: move each point to the group that scores it best, and rebuild the groups' profiles."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from dskclust._methods.topics.collection import Collection, large_enough
from dskclust._methods.topics.points import Mask, Points
from dskclust._methods.topics.space import Descent, Ranking, Sums, add_sums
from dskclust._numeric.matrix import NOISE, Floats, Ints, csr, mapped
from dskclust._numeric.rows import add_product, group_sums, row_totals

_NEIGHBORS_WEIGHT = 0.5
"""What a point's neighbours count together, beside the point itself."""
_MOST_SMOOTHED = 128
"""With more groups than this, neighbours often belong to another one, and have no say."""
_BEAM = 3
_LINK_POWER = 3
"""A runner-up with half of the best score makes an eighth of a link."""


class Reassigned(NamedTuple):
    """Each point's group and each group's sum. Groups keep their numbers, though some may be empty.

    `links` is groups by groups: how close the other came for the points of the one.
    """

    labels: Ints
    sums: Sums
    links: sp.csr_array


def reassign(
    collection: Collection,
    labels: Ints,
    n_passes: int = 1,
    *,
    sums: Sums | None = None,
    fixed: Mask | None = None,
    branches: Ints | None = None,
    within: Ints | None = None,
    min_size: float = 0,
    keep_groups: bool = False,
    n_linked: int = 1,
    offsets: Floats | None = None,
) -> Reassigned:
    """Improve the `labels`. A point at -1 joins a group too.

    Parameters
    ----------
    sums
        Those of the groups under `labels`, if they are at hand.
    fixed
        The points that keep their labels.
    branches
        A branch for each group. A point is then scored only in the branches that suit it best.
    within
        For each point, the one branch in which it has to stay.
    min_size, keep_groups
        A group that is left with fewer documents is dissolved, or else keeps those that it had.
    n_linked
        How many of each point's best groups count in the `links`.
    offsets
        What is added to each group's scores.
    """
    sums = collection.sums(labels) if sums is None else sums
    n_groups = len(sums)
    branches = np.zeros(n_groups, np.int32) if branches is None else branches
    links = sp.csr_array((n_groups, n_groups), dtype=np.float32)
    for _ in range(n_passes):
        groups = Descent(collection.space, sums, branches, offsets=offsets, beam=_BEAM)
        options = {"groups": groups, "graph": collection.graph, "n_linked": n_linked}
        pieces, (sums, links) = collection.map_reduce(
            "reassign documents", move_points, add_moves, labels, fixed, within, **options
        )
        moved = np.concatenate(pieces)
        if not keep_groups:
            moved, sums = _without_small_groups(moved, sums, min_size)
        elif (kept := _without_emptying(collection, labels, moved, min_size)) is not moved:
            moved, sums = kept, collection.sums(kept, n_groups)
        if np.array_equal(moved, labels):
            break
        labels = moved
    return Reassigned(labels, sums, links)


def move_points(
    points: Points,
    labels: Ints,
    fixed: Mask | None,
    within: Ints | None,
    groups: Descent,
    graph: sp.csr_array | None,
    n_linked: int,
) -> tuple[Ints, tuple[Sums, sp.csr_array]]:
    """One pass over one region."""
    own, n_groups = points.held_out(labels), len(groups.sums)
    if within is not None:
        best = groups.score_within(points.vectors, own, within)
    elif graph is not None and n_groups <= _MOST_SMOOTHED and not groups.branches.any():
        best = _with_neighbors(points, own, groups, graph)
    else:
        best = groups.score(points.vectors, own, n_linked)
    stays = ~groups.overlap(best) if within is None else best.labels == NOISE
    if fixed is not None:
        stays |= fixed
    if graph is not None and within is None:
        # A point that is like no other has no reason to move.
        stays |= np.diff(graph.indptr) == 0
    moved = np.where(stays, labels, best.labels).astype(np.int32)
    return moved, (points.sums(moved, n_groups), _links(moved, best, n_groups))


def add_moves(*parts: tuple[Sums, sp.csr_array]) -> tuple[Sums, sp.csr_array]:
    sums, links = zip(*parts, strict=True)
    return add_sums(*sums), sum(links[1:], links[0])


def _with_neighbors(points: Points, own: Ints, groups: Descent, graph: sp.csr_array) -> Ranking:
    """The best group by the point's own scores and those of its neighbours."""
    scores = groups.profiles.all_scores(points.vectors, own)
    weights = (row_totals(graph) + 1e-3) / _NEIGHBORS_WEIGHT
    mixed = scores * weights.astype(np.float32)[:, None]
    add_product(graph, scores, mixed)
    best = mixed[:, : len(groups.sums)].argmax(axis=1, keepdims=True)
    alone = np.take_along_axis(scores, best, axis=1)
    return Ranking(best.astype(np.int32), alone, alone)


def _links(labels: Ints, best: Ranking, n_groups: int) -> sp.csr_array:
    is_linked = (best.groups != NOISE) & (best.alone > 0)
    counts = is_linked.sum(axis=1)
    shares = best.alone[is_linked] / np.repeat(
        np.where(is_linked, best.alone, 0).max(axis=1), counts
    )
    indptr = np.append(0, counts.cumsum())
    return group_sums(
        csr(shares**_LINK_POWER, best.groups[is_linked], indptr, n_groups), labels, n_groups
    )


def _without_small_groups(labels: Ints, sums: Sums, min_size: float) -> tuple[Ints, Sums]:
    kept = large_enough(sums.sizes, min_size, 1) | (sums.sizes == 0)
    if kept.all():
        return labels, sums
    groups = np.where(kept, np.arange(len(sums)), NOISE).astype(np.int32)
    return mapped(labels, groups), sums.regroup(groups, len(sums))


def _without_emptying(collection: Collection, before: Ints, moved: Ints, min_size: float) -> Ints:
    """Undo the moves out of each group that they would leave with under `min_size` documents."""
    while True:
        sizes = collection.sizes(moved, before.max() + 1)
        stranded = (sizes[before] < min_size) & (before != NOISE) & (moved != before)
        if not stranded.any():
            return moved
        moved = np.where(stranded, before, moved)
