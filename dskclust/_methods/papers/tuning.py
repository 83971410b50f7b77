"""The D-SNN paper's heuristic for its three parameters, with no one reading a plot.

A point's *k-sim* of rank r is the number of neighbours it shares with the r-th closest point.
Sorted downwards over all points, these form one curve for each rank. A point is a core point
exactly when its k-sim of rank `min_samples` reaches `min_shared`.
"""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from dskclust._methods.papers.snn_clusters import Thresholds
from dskclust._numeric.matrix import Floats, Ints
from dskclust.neighbors import SharedGraph

Auto: TypeAlias = int | Literal["auto"]

# The paper's rule grows linearly with the corpus: keep it within the range of the paper's grid.
_FEWEST_NEIGHBORS, _MOST_NEIGHBORS = 15, 110
_RANK_STEP = 10
# A curve is convex when it lies this far under its chord on average, as a share of its height.
_CONVEX = 0.1
# Copies and outliers at a curve's very ends would decide its chord, so those are left off.
_TRIM = 0.025


def choose_n_neighbors(n_values: int, n_features: int, partition_size: float) -> int:
    """The paper's ``n * density * ln(partition size)``, to the nearest 5.

    `n_values` counts the non-zero values of the whole matrix.
    """
    rule = 5 * round(n_values / n_features * math.log(max(partition_size, 1)) / 5)
    return capped_n_neighbors(min(max(rule, _FEWEST_NEIGHBORS), _MOST_NEIGHBORS), partition_size)


def capped_n_neighbors(k: int, n_points: float) -> int:
    """Neighbourhoods that span much of a small set would all look alike."""
    return max(2, min(k, int(n_points) // 5))


@dataclass(frozen=True)
class Curves:
    """Sorted k-sim curves: ``reaching[i, s]`` points have a k-sim of `ranks[i]` of at least s."""

    ranks: Ints
    reaching: Ints

    def plus(self, other: "Curves") -> "Curves":
        return Curves(self.ranks, self.reaching + other.reaching)


def k_similarity_curves(graph: SharedGraph, min_samples: Auto) -> Curves:
    """The curves of rank k, k - 10, k - 20 and so on, or only that of a given `min_samples`."""
    k = graph.neighbors.shape[1]
    searched = np.arange(k, min(k, _RANK_STEP) - 1, -_RANK_STEP)[::-1]
    ranks = searched if min_samples == "auto" else np.array([min_samples])
    densities, weights = graph.densities(), graph.weights.astype(np.int64)
    reaching = np.array([weights @ (densities >= rank) for rank in ranks])
    reaching[:, 0] = weights.sum()
    return Curves(ranks, reaching)


def choose_thresholds(curves: Curves, min_shared: Auto) -> Thresholds:
    """The lowest rank whose curve is convex, and the height of that curve's knee.

    If every curve is convex, or none is, the paper takes the middle of the ranks.
    """
    shapes = [_sag(reaching) for reaching in curves.reaching]
    convex = [sag.mean() >= _CONVEX for _, sag in shapes]
    chosen = convex.index(True) if any(convex) and not all(convex) else len(convex) // 2
    heights, sag = shapes[chosen]
    knee = max(1, int(heights[np.abs(sag).argmax()]))
    return Thresholds(knee if min_shared == "auto" else int(min_shared), int(curves.ranks[chosen]))


def _sag(reaching: Ints) -> tuple[Ints, Floats]:
    """A curve's heights at even steps, and how far under its chord each lies."""
    shares = np.linspace(_TRIM, 1 - _TRIM, 200)
    heights = (reaching[1:, None] >= shares * reaching[0]).sum(axis=0)
    chord = np.linspace(heights[0], heights[-1], len(heights))
    return heights, (chord - heights) / max(1, heights[0] - heights[-1])


def tuned_thresholds(graph: SharedGraph, min_shared: Auto, min_samples: Auto) -> Thresholds:
    if min_shared == "auto" or min_samples == "auto":
        return choose_thresholds(k_similarity_curves(graph, min_samples), min_shared)
    return Thresholds(int(min_shared), int(min_samples))
