"""Cluster profiles, and the scores of points against them.

For terms, a profile is a cluster's term distribution mixed with the corpus's, and a score is a
point's mean log-likelihood ratio against the corpus. A term that a cluster lacks then adds only
a constant, so profiles stay sparse. For other data a score is the cosine with the centroid.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from dskclust._core.jit import kernel
from dskclust._core.matrix import NOISE, Floats, Ints, csr
from dskclust._core.rows import by_group, row_totals, unit_rows
from dskclust._core.sums import Sums

_SMOOTHING = 0.35
"""The corpus's share in every profile."""
_PSEUDO_MASS = 10.0
"""Further corpus mass in every profile, which matters only to small clusters."""
_PRIOR = 0.01
"""The weight of a cluster's log size."""
_MAX_DENSE_ENTRIES = 4_000_000
_ODDS = (1 - _SMOOTHING) / _SMOOTHING


class Scores(NamedTuple):
    """Each point's best cluster (-1 for an empty point), its score, and the runner-up's."""

    labels: Ints
    best: Floats
    second: Floats


@dataclass(frozen=True)
class Profiles:
    """A table of terms by clusters: dense rows for widespread terms, sparse ones for the rest."""

    sums: Sums
    terms: bool
    rarity: Floats
    bias: Floats
    dense_row: Ints
    dense: Floats
    sparse: sp.csr_array

    @classmethod
    def of(cls, sums: Sums, terms: bool, offsets: Floats | float = 0.0) -> Self:
        vectors = sums.vectors
        if terms:
            totals = np.bincount(vectors.indices, vectors.data, vectors.shape[1])
            rarity = (sums.masses.sum() / np.maximum(totals, 1e-20)).astype(np.float32)
            gain, bias = _gain_and_bias(sums.masses)
            values = vectors.data * rarity[vectors.indices]
            values *= np.repeat(gain.astype(np.float32), np.diff(vectors.indptr))
            np.log1p(values, out=values)
            bias += _prior(sums)
        else:
            rarity, bias = np.empty(0, np.float32), np.zeros(len(sums))
            values = unit_rows(vectors).data
        bias = np.where(sums.sizes > 0, bias + offsets, -np.inf).astype(np.float32)
        return cls(sums, terms, rarity, bias, *_by_term(vectors, values))

    def score(self, points: sp.csr_array, labels: Ints | None = None) -> Scores:
        """Each point's two best scores. `labels` say where the points are in these profiles."""
        return self._run(points, labels, 0)[0]

    def all_scores(self, points: sp.csr_array, labels: Ints | None = None) -> Floats:
        """Like `score`, but as a matrix of points by clusters, padded with columns of zeros."""
        return self._run(points, labels, points.shape[0])[1]

    def column(self, points: sp.csr_array, cluster: int) -> Floats:
        """Each point's score for one cluster, to rounding."""
        values = self.sparse[:, [cluster]].toarray().ravel()
        values[self.dense_row >= 0] = self.dense[self.dense_row[self.dense_row >= 0], cluster]
        norms = row_totals(points) if self.terms else np.sqrt(row_totals(points, points.data**2))
        return points @ values / norms + self.bias[cluster]

    def _run(self, points: sp.csr_array, labels: Ints | None, n_kept: int) -> tuple[Scores, Floats]:
        n_points = points.shape[0]
        if labels is None:
            own = np.empty(0, np.int32), np.empty(0, np.float32)
        else:
            own = labels.astype(np.int32), self.held_out(points, labels)
        scores = Scores(np.empty(n_points, np.int32), *np.empty((2, n_points), np.float32))
        matrix = np.zeros((n_kept, self.dense.shape[1]), np.float32)
        table = self.bias, self.dense_row, self.dense
        rare = self.sparse.indptr, self.sparse.indices, self.sparse.data
        rows = points.indptr, points.indices, points.data
        _score(rows, self.terms, table, rare, own, (*scores, matrix))
        return scores, matrix

    def held_out(self, points: sp.csr_array, labels: Ints) -> Floats:
        """Each point's score for its own cluster, as if it had not been added to that cluster.

        Without this, a document's rare terms would hold it wherever it was put first.
        """
        vectors, others = self.sums.vectors, np.zeros(points.nnz, np.float32)
        _own_entries(
            (points.indptr, points.indices),
            (vectors.indptr, vectors.indices, vectors.data),
            *by_group(labels, len(self.sums)),
            np.zeros(vectors.shape[1], np.float32),
            others,
        )
        if not self.terms:
            dots, own = (row_totals(points, points.data * x) for x in (others, points.data))
            rest = row_totals(vectors, vectors.data**2)[labels] - 2 * dots + own
            return ((dots - own) / np.sqrt(np.maximum(own * rest, 1e-4))).astype(np.float32)
        mass = row_totals(points)
        gain, bias = _gain_and_bias(np.maximum(self.sums.masses[labels] - mass, 0))
        np.maximum(np.subtract(others, points.data, out=others), 0, out=others)
        others *= self.rarity[points.indices]
        others *= np.repeat(gain.astype(np.float32), np.diff(points.indptr))
        np.log1p(others, out=others)
        means = row_totals(points, others * points.data) / np.maximum(mass, 1e-30)
        return (means + bias + _prior(self.sums)[labels]).astype(np.float32)


def nudges(profiles: Profiles, points: sp.csr_array, floor: float) -> Floats:
    """Offsets under which each cluster that wins none of `points` wins the one it came nearest."""
    offsets = np.zeros(len(profiles.sums))
    scores = profiles.score(points)
    winners = np.where(scores.best >= floor, scores.labels, NOISE)
    wins = np.bincount(winners + 1, minlength=len(offsets) + 1)[1:]
    for cluster in np.flatnonzero(wins == 0):
        gaps = np.maximum(scores.best, floor) - profiles.column(points, cluster)
        gaps[(winners != NOISE) & (wins[winners] == 1)] = np.inf
        row = gaps.argmin()
        wins[winners[row]] -= winners[row] != NOISE
        winners[row], wins[cluster], offsets[cluster] = cluster, 1, gaps[row] + 1e-5
    return offsets


def _gain_and_bias(masses: Floats) -> tuple[Floats, Floats]:
    """Split a term's log-likelihood ratio into ``bias + log1p(gain * sum * rarity)``."""
    gain = _ODDS / (masses + _PSEUDO_MASS * (1 + _ODDS))
    return gain, np.log(_SMOOTHING) + np.log1p(_ODDS * _PSEUDO_MASS / (masses + _PSEUDO_MASS))


def _prior(sums: Sums) -> Floats:
    return _PRIOR * np.log(np.maximum(sums.sizes, 1) / max(sums.sizes.mean(), 1))


def _by_term(vectors: sp.csr_array, values: Floats) -> tuple[Ints, Floats, sp.csr_array]:
    n_clusters, n_terms = vectors.shape
    width = 16 * -(-n_clusters // 16)
    spread = np.bincount(vectors.indices, minlength=n_terms)
    wide = np.flatnonzero(spread >= width // 16)
    if len(wide) * width > _MAX_DENSE_ENTRIES:
        wide = wide[np.argsort(-spread[wide], kind="stable")[: _MAX_DENSE_ENTRIES // width]]
    dense_row = np.full(n_terms, -1, np.int32)
    dense_row[wide] = np.arange(len(wide))
    spread[wide] = 0
    indptr = np.concatenate([[0], np.cumsum(spread)]).astype(np.int32)
    dense = np.zeros((len(wide), width), np.float32)
    out = indptr[:-1].copy(), np.empty(indptr[-1], np.int32), np.empty(indptr[-1], np.float32)
    _transpose((vectors.indptr, vectors.indices, values), dense_row, dense, out)
    return dense_row, dense, csr(out[2], out[1], indptr, n_clusters)


@kernel
def _transpose(rows: tuple, dense_row: Ints, dense: Floats, out: tuple) -> None:
    (indptr, indices, values), (free, clusters, data) = rows, out
    for cluster in range(len(indptr) - 1):
        for at in range(np.uint32(indptr[cluster]), np.uint32(indptr[cluster + 1])):
            term = np.uint32(indices[at])
            if dense_row[term] >= 0:
                dense[dense_row[term], cluster] = values[at]
            else:
                clusters[free[term]], data[free[term]] = cluster, values[at]
                free[term] += 1


@kernel
def _own_entries(
    points: tuple, sums: tuple, order: Ints, starts: Ints, lookup: Floats, out: Floats
) -> None:
    """For each entry of each point, the same column of the sum of the point's cluster."""
    (indptr, indices), (sum_indptr, sum_indices, sum_data) = points, sums
    for cluster in range(len(starts) - 1):
        if starts[cluster] == starts[cluster + 1]:
            continue
        for at in range(np.uint32(sum_indptr[cluster]), np.uint32(sum_indptr[cluster + 1])):
            lookup[np.uint32(sum_indices[at])] = sum_data[at]
        for row in order[starts[cluster] : starts[cluster + 1]]:
            for at in range(np.uint32(indptr[row]), np.uint32(indptr[row + 1])):
                out[at] = lookup[np.uint32(indices[at])]
        for at in range(np.uint32(sum_indptr[cluster]), np.uint32(sum_indptr[cluster + 1])):
            lookup[np.uint32(sum_indices[at])] = 0


@kernel
def _score(points: tuple, terms: bool, table: tuple, rare: tuple, own: tuple, out: tuple) -> None:
    (indptr, indices, data), (bias, _, dense) = points, table
    (own_labels, own_scores), (labels, best, second, matrix) = own, out
    total = np.empty(dense.shape[1], np.float32)
    for row in range(len(labels)):
        total[:] = 0
        norm = _add_terms(indices, data, indptr[row], indptr[row + 1], terms, table, rare, total)
        if norm == 0:
            labels[row], best[row], second[row] = NOISE, 0, 0
            continue
        for cluster in range(len(bias)):
            total[cluster] = total[cluster] / norm + bias[cluster]
        if len(own_labels) and own_labels[row] != NOISE:
            total[own_labels[row]] = own_scores[row]
        if len(matrix):
            for cluster in range(len(bias)):
                matrix[row, cluster] = total[cluster]
        label, top, next_ = 0, np.float32(-np.inf), np.float32(-np.inf)
        for cluster in range(len(bias)):
            if total[cluster] > next_:
                if total[cluster] > top:
                    label, top, next_ = cluster, total[cluster], top
                else:
                    next_ = total[cluster]
        labels[row], best[row], second[row] = label, top, next_


@kernel
def _add_terms(
    indices: Ints,
    data: Floats,
    start: int,
    stop: int,
    terms: bool,
    table: tuple,
    rare: tuple,
    total: Floats,
) -> np.float32:
    (_, dense_row, dense), (rare_indptr, rare_clusters, rare_data) = table, rare
    norm = np.float32(0)
    for at in range(np.uint32(start), np.uint32(stop)):
        term, weight = np.uint32(indices[at]), data[at]
        norm += weight if terms else weight * weight
        if dense_row[term] >= 0:
            row = np.uint32(dense_row[term])
            for cluster in range(len(total)):
                total[cluster] += weight * dense[row, cluster]
        else:
            for entry in range(np.uint32(rare_indptr[term]), np.uint32(rare_indptr[term + 1])):
                total[np.uint32(rare_clusters[entry])] += weight * rare_data[entry]
    return norm if terms else np.sqrt(norm)
