"""The master's side of Euclidean D-SNN: cut the sample's neighbour graph at its density valleys."""

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet
from scipy.ndimage import median
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from dskclust._methods.method import TreeMethod
from dskclust._methods.model import flat_levels
from dskclust._methods.shapes.model import ShapeModel
from dskclust._methods.shapes.sample import PointSample, nearest, neighborhoods
from dskclust._numeric import tree
from dskclust._numeric.levels import Levels
from dskclust._numeric.matrix import Block, Floats, Ints
from dskclust.neighbors import shared_neighbor_counts

_SIGNIFICANT = 2.8
"""Valleys in a single uniform or Gaussian cloud are seldom this deep."""
_MAX_DIMENSION = 30
_SPARE_LEAVES = 32
_PROTOTYPES = 4_000


def cluster_sample(sample: PointSample, method: TreeMethod) -> ShapeModel:
    """Cluster a sample, into fewer clusters than asked for if it has fewer points."""
    points, n_points = sample.points, len(sample.keys)
    if n_points == 1:
        zero = np.zeros(1, np.int32)
        return ShapeModel(flat_levels(1), points.shape[1], points, zero, zero, np.zeros(1))
    neighbors, distances = neighborhoods(points, method.k)
    radii, dimension = distances.mean(axis=1), _dimension(distances)
    ends, levels = _connected(points, radii, *_forest(neighbors, _spans(neighbors, distances)))
    ends, depths = _valleys(ends, levels, np.log(radii), dimension, neighbors.shape[1])
    found = 1 + int(np.count_nonzero(depths > _SIGNIFICANT))
    n_clusters = min(method.scaled(found, n_points), n_points)
    clusters = tree.cut(_linkage(ends, depths), n_clusters=n_clusters)
    inside = _foreground(radii, neighbors, clusters, sample.is_core)

    # Spare leaves let the tree be cut finer. None is spent on a patch of background.
    depths[: n_points - n_clusters] *= inside[ends[: n_points - n_clusters]].all(axis=1)
    linkage = _linkage(ends, depths)
    leaves = tree.cut(linkage, n_clusters=min(n_points, n_clusters + _SPARE_LEAVES))
    chosen = np.union1d(np.flatnonzero(inside)[:_PROTOTYPES], _densest(radii, leaves))
    chosen = chosen[np.argsort(leaves[chosen], kind="stable")]
    # In many dimensions even the nearest point is almost a radius away.
    slack = np.clip(4 * np.median(distances[:, 0] / radii), 1, 2)
    reach = radii[chosen] * slack * max(inside.sum() / len(chosen), 1) ** (1 / max(dimension, 2))
    leaf_clusters = clusters[np.unique(leaves, return_index=True)[1]]
    top = Levels(tree.collapse(linkage, leaves), leaf_clusters, leaf_clusters)
    return ShapeModel(top, points.shape[1], points[chosen], leaves[chosen], clusters[chosen], reach)


def _dimension(distances: Floats) -> float:
    """Levina and Bickel's estimate. Density is a radius to the power of minus this."""
    growth = np.log(distances[:, -1:] / distances).sum(axis=1).mean()
    return float(np.clip((distances.shape[1] - 1) / max(growth, 1e-9), 1, _MAX_DIMENSION))


def _spans(neighbors: Ints, distances: Floats) -> Floats:
    """The log radius of each edge: its sparser end's, or more if it is long or little shared."""
    radii = distances.mean(axis=1)
    spans = np.maximum(np.maximum(radii[:, None], radii[neighbors]), distances)
    shared = shared_neighbor_counts(neighbors.astype(np.int32)) + 1
    usual = np.median(shared[:, : (neighbors.shape[1] + 1) // 2])
    unshared = np.log(usual / shared).clip(min=0) / max(_dimension(distances), 4)
    # The last term breaks ties, so that a point on a slope follows its nearest denser neighbour.
    return np.log(spans) + unshared + 1e-4 * distances / spans


def _forest(neighbors: Ints, levels: Floats) -> tuple[Ints, Floats]:
    """The ends and levels of the edges in a table's minimum spanning forest."""
    n, k = neighbors.shape
    floor = levels.min() - 1  # SciPy reads a weight of 0 as no edge.
    arrays = levels.ravel() - floor, neighbors.ravel(), np.arange(n + 1, dtype=np.int32) * k
    forest = minimum_spanning_tree(sp.csr_array(arrays, shape=(n, n), copy=True)).tocoo()
    return np.column_stack([forest.row, forest.col]), forest.data + floor


def _connected(points: Block, radii: Floats, ends: Ints, levels: Floats) -> tuple[Ints, Floats]:
    """Join a forest's trees by their densest points, above every level within them."""
    graph = sp.coo_array((np.ones(len(ends)), ends.T), shape=(len(radii), len(radii)))
    components = connected_components(graph, directed=False)[1]
    peaks = _densest(radii, components)
    if len(peaks) == 1:
        return ends, levels
    tops = np.full(len(peaks), -np.inf)
    np.maximum.at(tops, components[ends[:, 0]], levels)
    others, gaps = nearest(points[peaks], len(peaks) - 1)
    floors = np.maximum(tops[:, None], tops[others])
    links, link_levels = _forest(others, np.logaddexp(np.log(gaps), floors + 1))
    return np.vstack([ends, peaks[links]]), np.concatenate([levels, link_levels])


def _valleys(
    ends: Ints, levels: Floats, log_radii: Floats, dimension: float, k: int
) -> tuple[Ints, Floats]:
    """The edges of a spanning tree and the depths of their valleys, shallowest first.

    Edges are added from dense to sparse. Each joins two groups, and its depth is how far the
    mean log density of the lesser one lies above its own, in rough standard errors.
    """
    order = np.argsort(levels, kind="stable")
    ends, levels = ends[order], levels[order]
    pairs = _merges(ends)
    sums = tree.node_sums(
        pairs.astype(float), np.column_stack([np.ones(len(log_radii)), log_radii])
    )
    sizes, totals = sums[pairs, 0], sums[pairs, 1]
    drops = dimension * (levels[:, None] - totals / sizes)
    # Both factors are empirical. More dimensions give more ways round a chance valley, and a
    # group smaller than a neighbourhood has no density of its own.
    trust = max(dimension / 2, 1) ** 0.55 * np.minimum(sizes / k, 1)
    depths = (trust * drops / np.sqrt(1 / k + 4 / sizes)).min(axis=1).clip(min=0)
    order = np.argsort(depths, kind="stable")
    return ends[order], depths[order]


def _linkage(ends: Ints, depths: Floats) -> Floats:
    order = np.argsort(depths, kind="stable")
    return tree.from_merges(_merges(ends[order]), depths[order])


def _merges(ends: Ints) -> Ints:
    """The two nodes that each edge of a spanning tree joins, when they are added in order."""
    n_points = len(ends) + 1
    sets, nodes, pairs = DisjointSet(range(n_points)), list(range(n_points)), []
    for node, (left, right) in enumerate(ends.tolist(), n_points):
        pairs.append((nodes[sets[left]], nodes[sets[right]]))
        sets.merge(left, right)
        nodes[sets[left]] = node
    return np.array(pairs)


def _densest(radii: Floats, groups: Ints) -> Ints:
    order = np.argsort(radii, kind="stable")
    return order[np.unique(groups[order], return_index=True)[1]]


def _foreground(
    radii: Floats, neighbors: Ints, clusters: Ints, is_core: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Points about as dense as their cluster, and core points denser than the background."""
    typical = median(radii, clusters, np.arange(clusters.max() + 1))[clusters]
    # Weighted by area, a plain of noise sets this radius; without one, the last outliers do.
    areas = (radii / radii.max()) ** 2
    background = np.quantile(radii, 0.75, weights=areas, method="inverted_cdf")
    # A cluster's slope has a much denser neighbour, which a chance clump of noise lacks.
    on_slope = (radii <= background / 1.3) & (radii[neighbors].min(axis=1) <= background / 2)
    return (radii <= 1.6 * typical) | (is_core & on_slope)
