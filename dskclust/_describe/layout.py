"""The map: a disc for each leaf, drawn towards similar ones, with its documents inside."""

import numpy as np

from dskclust._describe.rows import (
    first_of_groups,
    highest,
    product_bands,
    rank_in_group,
    with_norms,
)
from dskclust._describe.summary import Summary, shortened
from dskclust._numeric import tree
from dskclust._numeric.jit import kernel
from dskclust._numeric.matrix import Floats, Ints

_N_LINKS = 4
# The share of the starting rectangle, of area 1 and shaped like a screen, that the discs cover.
_COVER = 0.3


def place_points(summary: Summary, linkage: Floats, leaf_clusters: Ints) -> Floats:
    """The x and y of each of ``summary.points``, within the unit square.

    A document lies the nearer to its disc's middle the more typical it is, on the side
    that faces the other leaf it most resembles.
    """
    points = summary.points
    if not len(points.leaves):
        return np.zeros((0, 2))
    counts = np.bincount(points.leaves, minlength=len(leaf_clusters))
    areas = (counts + 0.01) / (counts + 0.01).sum()
    radii = np.sqrt(areas * _COVER / np.pi)
    centers = _tiled(linkage, areas)
    links, pulls = _links(summary, leaf_clusters)
    n_steps = int(np.clip(2e8 // len(radii) ** 2, 1, 200))
    _settle(centers, radii, leaf_clusters.astype(np.int64), links, pulls, n_steps)

    order = first_of_groups(points.leaves, -points.scores, len(points.leaves))
    depths = np.empty(len(order))
    depths[order] = rank_in_group(points.leaves[order]) / counts[points.leaves[order]]
    toward = centers[points.neighbors] - centers[points.leaves]
    # The low bits of a key are random, whichever documents were sampled.
    turns = (points.keys % np.uint64(4096)) / 2048 - 1
    spread = np.where(points.neighbors < 0, turns, 0.4 * turns + 0.6 * turns**3)
    angles = np.arctan2(toward[:, 1], toward[:, 0]) + np.pi * spread
    offsets = radii[points.leaves] * depths**0.6 * np.array([np.cos(angles), np.sin(angles)])
    places = centers[points.leaves] + offsets.T
    low, high = places.min(axis=0), places.max(axis=0)
    return 0.5 + (places - (low + high) / 2) / max((high - low).max(), 1e-9)


def _tiled(linkage: Floats, areas: Floats) -> Floats:
    """The middles of a treemap's tiles: a start in which every subtree is in one piece."""
    n, sums = len(areas), tree.node_sums(linkage, areas)
    boxes = np.tile([[-0.65, -0.385], [0.65, 0.385]], (2 * n - 1, 1, 1))
    for node, (left, right) in reversed(list(enumerate(tree.children(linkage).tolist(), n))):
        boxes[left] = boxes[right] = low, high = boxes[node]
        axis = int(high[1] - low[1] > high[0] - low[0])
        edge = low[axis] + (high[axis] - low[axis]) * sums[left] / sums[node]
        boxes[left, 1, axis] = boxes[right, 0, axis] = edge
    return boxes[:n].mean(axis=1)


def _links(summary: Summary, leaf_clusters: Ints) -> tuple[Ints, Floats]:
    """Each leaf's most similar leaves, those of its own cluster first, and how hard they pull."""
    directions = with_norms(shortened(summary.centers, 48))
    parts = []
    for rows, band in product_bands(directions, directions):
        band *= np.where(leaf_clusters[rows, None] == leaf_clusters, np.float32(4), np.float32(1))
        band[np.arange(len(band)), np.arange(len(leaf_clusters))[rows]] = 0
        parts.append(highest(band, _N_LINKS))
    links, cosines = (np.concatenate(column) for column in zip(*parts, strict=True))
    return links, (cosines / np.maximum(cosines[:, :1], 1e-9)) ** 2


@kernel
def _settle(
    centers: Floats, radii: Floats, clusters: Ints, links: Ints, pulls: Floats, n_steps: int
) -> None:
    """Pull linked discs together, ever more weakly, and push apart those that overlap."""
    n = len(radii)
    for step in range(n_steps):
        heat = 1 - step / n_steps
        heat *= heat
        for i in range(n):
            for axis in range(2):
                centers[i, axis] *= 1 - (0.006 if axis else 0.002) * heat
                for k in range(links.shape[1]):
                    move = (
                        0.06 * heat * pulls[i, k] * (centers[links[i, k], axis] - centers[i, axis])
                    )
                    centers[i, axis] += move
                    centers[links[i, k], axis] -= move
            for j in range(i):
                dx, dy = centers[i, 0] - centers[j, 0], centers[i, 1] - centers[j, 1]
                room = (radii[i] + radii[j]) * (0.95 if clusters[i] == clusters[j] else 1.25)
                if dx * dx + dy * dy < room * room:
                    push = room / (np.sqrt(dx * dx + dy * dy) + 1e-9) - 1
                    share = radii[j] / (radii[i] + radii[j])
                    centers[i, 0] += dx * push * share
                    centers[i, 1] += dy * push * share
                    centers[j, 0] -= dx * push * (1 - share)
                    centers[j, 1] -= dy * push * (1 - share)
