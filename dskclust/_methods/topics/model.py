"""A fitted model: profiles of leaves, a tree over them, and the cluster that each belongs to."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from dskclust._methods.topics.profiles import Profiles, Scores
from dskclust._methods.topics.sums import Sums
from dskclust._methods.topics.weighting import Weighting
from dskclust._numeric import tree
from dskclust._numeric.matrix import NOISE, Block, Floats, Ints, csr
from dskclust._numeric.rows import heaviest, row_totals, unit_rows

_NOISE_QUANTILE = 0.02
_COMPARED_ENTRIES = 500_000


class Assignment(NamedTuple):
    """For each row of a block: its leaf, or -1, and a confidence from 0 to 1."""

    leaves: Ints
    confidence: Floats


@dataclass(frozen=True)
class Calibration:
    """What scores look like for documents that the model has not seen, but that belong."""

    threshold: float
    typical_score: float
    typical_margin: float

    @classmethod
    def of(cls, best: Floats, surprise: Floats, margins: Floats, terms: bool) -> "Calibration":
        lowest, low, high = np.quantile(best - surprise, [_NOISE_QUANTILE, 0.25, 0.75])
        # In a tidy collection even the lowest scores are good, and nothing should be noise.
        fence = low - 0.5 if terms else low - 3 * (high - low) - 0.01
        margin = np.median(np.minimum(margins, 1e6))
        return cls(float(min(lowest, fence)), float(np.median(best)), float(max(margin, 1e-3)))

    def accepts(self, best: Floats, surprise: Floats) -> Any:
        return best - surprise >= self.threshold


@dataclass(frozen=True)
class Model:
    """`offsets` shift each leaf's scores; they are 0 but for leaves that needed a nudge."""

    weighting: Weighting
    sums: Sums
    offsets: Floats
    calibration: Calibration
    linkage: Floats
    leaf_clusters: Ints

    @cached_property
    def profiles(self) -> Profiles:
        return Profiles.of(self.sums, self.weighting.terms, self.offsets)

    @property
    def n_clusters(self) -> int:
        return int(self.leaf_clusters.max()) + 1

    def assign(self, block: Block, assign_all: bool = False) -> Assignment:
        """Each row's result is a function of the model and that row."""
        points = self.weighting.points(self.weighting.raw(block))
        scores = self.profiles.score(points)
        placed = scores.labels != NOISE
        if not assign_all:
            placed &= self.calibration.accepts(scores.best, self.profiles.surprise(points))
        # 1 - 1 / (1 + x)^2 needs no library function, whose rounding could depend on the batch.
        lead = (
            1 + margins_of(points, scores, self.weighting.terms) / self.calibration.typical_margin
        )
        confidence = np.where(placed, 1 - 1 / (lead * lead), 0).astype(np.float32)
        return Assignment(np.where(placed, scores.labels, NOISE).astype(np.int32), confidence)

    def arranged(self, linkage: Floats, leaf_clusters: Ints) -> "Model":
        """The same profiles, not built again, under another tree."""
        model = replace(self, linkage=linkage, leaf_clusters=leaf_clusters)
        model.__dict__["profiles"] = self.profiles
        return model


def margins_of(points: sp.csr_array, scores: Scores, terms: bool) -> Floats:
    """The lead over the runner-up. The same lead means more in a longer text."""
    lead = scores.best.astype(np.float64) - scores.second
    return lead * np.sqrt(np.maximum(row_totals(points), 1e-9)) if terms else lead


def clusters_of(leaves: Ints, leaf_clusters: Ints) -> Ints:
    return np.append(leaf_clusters, NOISE).astype(np.int32)[leaves]


def directions(sums: Sums, terms: bool) -> sp.csr_array:
    """Unit vectors by which groups are compared. Roots keep a few frequent terms from deciding."""
    if not terms:
        return unit_rows(sums.vectors)
    vectors = heaviest(sums.vectors, max(300, min(2_000, _COMPARED_ENTRIES // len(sums))))
    return unit_rows(csr(np.sqrt(vectors.data), vectors.indices, vectors.indptr, vectors.shape[1]))


def link(sums: Sums, terms: bool, method: str = "average", n_apart: int = 0) -> Floats:
    """The tree over the groups. The last `n_apart` of them join it one by one at the very top."""
    n_linked = max(1, len(sums) - n_apart)
    linked = sums.take(np.arange(n_linked))
    # Without centring, every linkage but Ward's peels off odd leaves one at a time.
    weights, centered = np.maximum(linked.sizes, 1), method != "ward"
    linkage = tree.agglomerate(directions(linked, terms), weights, method, centered=centered)
    pairs, apart = tree.children(linkage), np.arange(n_linked, len(sums))
    pairs[pairs >= n_linked] += len(apart)
    roots = np.where(apart > 1, len(sums) + apart - 2, 0)
    top = np.full(len(apart), 1.05 * linkage[:, 2].max(initial=1))
    return tree.from_merges(np.vstack([pairs, np.c_[roots, apart]]), np.r_[linkage[:, 2], top])


def relink(model: Model, sums: Sums, leaf_clusters: Ints, method: str) -> Floats:
    """A tree for a model that gained leaves, each a cluster. Old clusters keep their insides."""
    n_old, n_leaves = len(model.leaf_clusters), len(leaf_clusters)
    pairs: list[tuple[int, int]] = []
    heights: list[float] = []
    owner, node = model.leaf_clusters.tolist(), list(range(n_old))
    roots = dict(zip(leaf_clusters.tolist(), range(n_leaves), strict=True))
    for (left, right), height in zip(
        tree.children(model.linkage), model.linkage[:, 2], strict=True
    ):
        inside = owner[left] == owner[right] != NOISE
        owner.append(owner[left] if inside else NOISE)
        node.append(n_leaves + len(pairs))
        if inside:
            roots[owner[left]] = node[-1]
            pairs.append((node[left], node[right]))
            heights.append(height)
    top = link(sums.regroup(leaf_clusters, len(roots)), model.weighting.terms, method)
    names = [roots[cluster] for cluster in range(len(roots))]
    names += range(n_leaves + len(pairs), 2 * n_leaves - 1)
    merges = np.vstack(
        [np.array(pairs, np.intp).reshape(-1, 2), np.take(names, tree.children(top))]
    )
    above = np.maximum(top[:, 2], np.nextafter(max(heights, default=0.0), np.inf))
    return tree.from_merges(merges, np.concatenate([heights, above]))
