"""Trees over groups."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from dskclust._methods.topics.space import Space, Sums
from dskclust._numeric import tree
from dskclust._numeric.communities import components, renumber
from dskclust._numeric.matrix import Floats, Ints
from dskclust._numeric.rows import by_group, group_sums, unit_rows
from dskclust.neighbors import block_neighbors

_APART, _APART_AFTER_GAP = 0.9, 0.8
"""The height in an average-link tree above which two groups count as unrelated, and the same for
a merge that is twice as high as the one before it."""
_MOST_WEIGHT = 10
"""In median leaves. One huge leaf would else be the mean, and all others alike once centred."""
_NEAREST = 4
_LEAVES_PER_BRANCH, _MOST_BRANCHES = 48, 256
_MOST_AT_ONCE = 2_000
"""Linking takes time and memory in the square of the groups, so more are linked in batches."""


def link(sums: Sums, space: Space, method: str) -> Floats:
    """The tree over the groups, by one of `tree.METHODS`."""
    if method == "ward":
        return link_nested(sums, space, [])
    # Without centring, every other linkage peels off odd leaves one at a time.
    weights = np.clip(sums.sizes, 1, _MOST_WEIGHT * max(float(np.median(sums.sizes)), 1))
    return tree.agglomerate(space.directions(sums), weights, method, centered=True)


def joined_down(groups: Sums, space: Space, count: int) -> Ints:
    """Merge the groups by Ward's rule until `count` are left."""
    return tree.cut(link(groups, space, "ward"), n_clusters=min(count, len(groups)))


def natural_count(sums: Sums, space: Space) -> int:
    """The number of groups that are left when average link has joined all related leaves."""
    heights = link(sums, space, "average")[:, 2]
    follows_gap = heights > 2 * np.append(np.inf, heights[:-1])
    is_apart = heights > np.where(follows_gap, _APART_AFTER_GAP, _APART)
    return 1 + int(np.count_nonzero(np.logical_or.accumulate(is_apart)))


def n_branches(clusters: Ints) -> int:
    """For `Descent`: one for each cluster, unless those are too few or too many to save work."""
    return min(max(int(clusters.max()) + 1, len(clusters) // _LEAVES_PER_BRANCH), _MOST_BRANCHES)


def branches_of(linkage: Floats, clusters: Ints) -> Ints:
    return tree.cut(linkage, n_clusters=n_branches(clusters))


def twin_groups(
    signatures: sp.csr_array, likeness: float, fewest: int = 1, most: int | None = None
) -> Ints:
    """Join groups by average link, while they are alike enough or are more than `most`."""
    count, signatures = signatures.shape[0], unit_rows(signatures)
    is_dense = 4 * signatures.nnz > count * signatures.shape[1]
    nearest, cosines = block_neighbors(signatures.toarray() if is_dense else signatures, _NEAREST)
    if n_spare := max(count - (most or count), 0):
        likeness = min(likeness, np.sort(cosines[:, 0])[-min(2 * n_spare, count)])
    # Twins lie in one component of the graph of close pairs, and most components are tiny.
    rows, places = np.nonzero((cosines >= likeness) & (nearest >= 0))
    parts = _bounded(components(count, rows, nearest[rows, places]))
    merges, heights, _ = _link_within(signatures, np.ones(count), parts, "average")
    n_merges = min(max(np.count_nonzero(heights <= 1 - likeness), n_spare), count - fewest)
    made = np.argsort(heights, stable=True)[: max(n_merges, 0)]
    links = np.repeat(count + made, 2), merges[made].ravel()
    return renumber(components(count + len(merges), *links)[:count])


def link_nested(sums: Sums, space: Space, levels: Sequence[Ints]) -> Floats:
    """Ward's tree within each group of each level, finest first, and then over all.

    A level's merges lie above all those of the level below, so each level is a cut of the tree.
    """
    n_leaves = len(sums)
    means, weights = space.directions(sums), np.maximum(sums.sizes, 1)
    nodes, members = np.arange(n_leaves), np.arange(n_leaves)
    merges, heights = [np.empty((0, 2), np.intp)], [np.zeros(0)]
    for level in (*levels, np.zeros(n_leaves, np.int32)):
        while len(nodes) > len(np.unique(level)):
            groups = _bounded(level[members])
            floor = max(each.max(initial=0) for each in heights)
            pairs, rises, roots = _link_within(means, weights, groups, "ward")
            names = np.concatenate([nodes, 2 * n_leaves - len(nodes) + np.arange(len(pairs))])
            nodes = names[roots]
            merges.append(names[pairs])
            heights.append(floor + rises + 1e-6)
            totals = np.bincount(groups, weights)
            shares = weights / totals[groups] * np.sqrt((means * means).sum(axis=1))
            means = group_sums(unit_rows(means, lengths=shares), groups, len(totals))
            weights, members = totals, members[np.unique(groups, return_index=True)[1]]
    return tree.from_merges(np.concatenate(merges), np.concatenate(heights))


def _bounded(groups: Ints) -> Ints:
    """Cut each large group into batches of consecutive leaves, which tend to share a region."""
    order, starts = by_group(groups, groups.max() + 1)
    ranks = np.empty(len(groups), np.int64)
    ranks[order] = np.arange(len(groups)) - starts[groups[order]]
    batches = groups.astype(np.int64) * len(groups) + ranks // _MOST_AT_ONCE
    return np.unique(batches, return_inverse=True)[1].astype(np.int32)


def _link_within(
    means: sp.csr_array, weights: Floats, groups: Ints, method: str
) -> tuple[Ints, Floats, Ints]:
    """The merges within each group, numbered as in a linkage, their heights, and each root."""
    order, starts = by_group(groups, groups.max() + 1)
    merges: list[Ints] = [np.empty((0, 2), np.intp)]
    heights: list[Floats] = [np.empty(0)]
    roots, first, means = order[starts[:-1]], len(groups), means[order]
    for group in np.flatnonzero(np.diff(starts) > 1):
        span = slice(starts[group], starts[group + 1])
        linkage = tree.agglomerate(means[span], weights[order[span]], method)
        names = np.concatenate([order[span], first + np.arange(len(linkage))])
        merges.append(names[tree.children(linkage)])
        heights.append(linkage[:, 2])
        roots[group], first = names[-1], first + len(linkage)
    return np.concatenate(merges), np.concatenate(heights), roots
