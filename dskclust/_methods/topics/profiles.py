"""Cluster profiles, and the scores of points against them.

For terms, a profile is a cluster's term distribution mixed with the corpus's, and a score is a
point's mean log-likelihood ratio against the corpus. A term that a cluster lacks then adds only
a constant, so profiles stay sparse. For other data a score is the cosine with the centroid.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from dskclust._methods.topics.sums import Sums
from dskclust._numeric.jit import kernel
from dskclust._numeric.lanes import add_rows, padded
from dskclust._numeric.matrix import NOISE, Floats, Ints, csr
from dskclust._numeric.rows import (
    by_group,
    column_totals,
    document_frequency,
    row_totals,
    unit_rows,
)

_SMOOTHING = 0.35
"""The corpus's share in every profile."""
_PSEUDO_MASS = 10.0
"""Further corpus mass in every profile, which matters only to small clusters."""
_PRIOR = 0.02
"""The weight of a cluster's log size."""
_MAX_DENSE_BYTES = 32_000_000
_RUN = 256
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
    log_rarity: Floats
    bias: Floats
    dense_row: Ints
    dense: Any
    step: float
    sparse: sp.csr_array

    @classmethod
    def of(cls, sums: Sums, terms: bool, offsets: Floats | float = 0.0) -> Self:
        vectors = sums.vectors
        if terms:
            totals = column_totals(vectors, vectors.data)
            rarity = (sums.masses.sum() / np.maximum(totals, 1e-20)).astype(np.float32)
            gain, bias = _gain_and_bias(sums.masses)
            values = vectors.data * rarity.take(vectors.indices)
            values *= np.repeat(gain.astype(np.float32), np.diff(vectors.indptr))
            np.log1p(values, out=values)
            bias += _prior(sums)
        else:
            rarity, bias = np.empty(0, np.float32), np.zeros(len(sums))
            values = unit_rows(vectors).data
        bias = np.where(sums.sizes > 0, bias + offsets, -np.inf).astype(np.float32)
        # A term that no profile holds is about as rare as one that a single document does.
        logs = np.log(np.minimum(rarity, np.float32(10 * sums.masses.sum())))
        return cls(sums, terms, rarity, logs, bias, *_by_term(vectors, values, terms))

    def score(self, points: sp.csr_array, labels: Ints | None = None) -> Scores:
        """Each point's two best scores. `labels` say where the points are in these profiles."""
        return self._run(points, labels, 0)[0]

    def all_scores(self, points: sp.csr_array, labels: Ints | None = None) -> Floats:
        """Like `score`, but as a matrix of points by clusters, padded with columns of zeros."""
        return self._run(points, labels, points.shape[0])[1]

    def surprise(self, points: sp.csr_array) -> Floats:
        """Each point's mean negative log-likelihood in the corpus; 0 for data other than terms.

        A score less this is the log-likelihood in the cluster, which tells off-topic text apart.
        """
        if not self.terms:
            return np.zeros(points.shape[0])
        weighted = points.data * self.log_rarity.take(points.indices)
        return row_totals(points, weighted) / np.maximum(row_totals(points), 1e-30)

    def _run(self, points: sp.csr_array, labels: Ints | None, n_kept: int) -> tuple[Scores, Floats]:
        n_points = points.shape[0]
        if labels is None:
            own = np.empty(0, np.int32), np.empty(0, np.float32)
        else:
            own = labels.astype(np.int32), self.held_out(points, labels)
        scores = Scores(np.empty(n_points, np.int32), *np.empty((2, n_points), np.float32))
        matrix = np.zeros((n_kept, self.dense.shape[1]), np.float32)
        table = self.bias, self.dense_row, self.dense, np.float32(self.step)
        rare = self.sparse.indptr, self.sparse.indices, self.sparse.data
        rows = points.indptr, points.indices, points.data
        _score(rows, self.terms, table, rare, own, (*scores, matrix))
        return scores, matrix

    def held_out(self, points: sp.csr_array, labels: Ints) -> Floats:
        """Each point's score for its own cluster, as if it had not been added to that cluster.

        Without this, a document's rare terms would hold it wherever it was put first.
        """
        vectors, others = self.sums.vectors, np.zeros(points.nnz, np.float32)
        gain = np.empty(0, np.float32)
        if self.terms:
            mass = row_totals(points)
            gain, bias = _gain_and_bias(np.maximum(self.sums.masses[labels] - mass, 0))
        _others_entries(
            (points.indptr, points.indices, points.data),
            (vectors.indptr, vectors.indices, vectors.data),
            by_group(labels, len(self.sums)),
            (self.rarity, gain.astype(np.float32), np.zeros(vectors.shape[1], np.float32)),
            others,
        )
        if self.terms:
            np.log1p(others, out=others)
        totals = row_totals(points, np.multiply(others, points.data, out=others))
        if self.terms:
            return (totals / np.maximum(mass, 1e-30) + bias + _prior(self.sums)[labels]).astype(
                np.float32
            )
        own = row_totals(points, points.data**2)
        rest = row_totals(vectors, vectors.data**2)[labels] - 2 * totals - own
        return (totals / np.sqrt(np.maximum(own * rest, 1e-4))).astype(np.float32)


def _gain_and_bias(masses: Floats) -> tuple[Floats, Floats]:
    """Split a term's log-likelihood ratio into ``bias + log1p(gain * sum * rarity)``."""
    gain = _ODDS / (masses + _PSEUDO_MASS * (1 + _ODDS))
    return gain, np.log(_SMOOTHING) + np.log1p(_ODDS * _PSEUDO_MASS / (masses + _PSEUDO_MASS))


def _prior(sums: Sums) -> Floats:
    return _PRIOR * np.log(np.maximum(sums.sizes, 1) / max(sums.sizes.mean(), 1))


def _by_term(
    vectors: sp.csr_array, values: Floats, terms: bool
) -> tuple[Ints, Any, float, sp.csr_array]:
    """Scoring waits on memory, so dense rows of terms are rounded to whole `step`s, a byte each."""
    n_clusters, n_terms = vectors.shape
    width, dtype = padded(n_clusters), np.dtype(np.uint8 if terms else np.float32)
    step = float(values.max(initial=1e-6)) / 255 if terms else 1.0
    spread = document_frequency(vectors)
    wide, most = np.flatnonzero(spread > width // 64), _MAX_DENSE_BYTES // (width * dtype.itemsize)
    if len(wide) > most:
        wide = wide[np.argsort(-spread[wide], kind="stable")[:most]]
    dense_row = np.full(n_terms, -1, np.int32)
    dense_row[wide] = np.arange(len(wide))
    spread[wide] = 0
    indptr = np.concatenate([[0], np.cumsum(spread)]).astype(np.int32)
    dense = np.zeros((len(wide), width), dtype)
    out = indptr[:-1].copy(), np.empty(indptr[-1], np.int32), np.empty(indptr[-1], np.float32)
    rows = vectors.indptr, vectors.indices, values
    _transpose(rows, (dense_row, dense, 1 / step, 0.5 * terms), out)
    return dense_row, dense, step, csr(out[2], out[1], indptr, n_clusters)


@kernel
def _transpose(rows: tuple, table: tuple, out: tuple) -> None:
    (indptr, indices, values), (free, clusters, data) = rows, out
    dense_row, dense, scale, rounding = table
    for cluster in range(len(indptr) - 1):
        for at in range(np.uint32(indptr[cluster]), np.uint32(indptr[cluster + 1])):
            term = np.uint32(indices[at])
            if dense_row[term] >= 0:
                dense[np.uint32(dense_row[term]), cluster] = values[at] * scale + rounding
            else:
                clusters[free[term]], data[free[term]] = cluster, values[at]
                free[term] += 1


@kernel
def _others_entries(points: tuple, sums: tuple, groups: tuple, scales: tuple, out: Floats) -> None:
    """For each entry of each point, that column's sum over the rest of its cluster, scaled."""
    (indptr, indices, data), (sum_indptr, sum_indices, sum_data) = points, sums
    (order, starts), (rarity, gain, lookup) = groups, scales
    for cluster in range(len(starts) - 1):
        if starts[cluster] == starts[cluster + 1]:
            continue
        for at in range(np.uint32(sum_indptr[cluster]), np.uint32(sum_indptr[cluster + 1])):
            lookup[np.uint32(sum_indices[at])] = sum_data[at]
        for row in order[starts[cluster] : starts[cluster + 1]]:
            for at in range(np.uint32(indptr[row]), np.uint32(indptr[row + 1])):
                term = np.uint32(indices[at])
                rest = lookup[term] - data[at]
                out[at] = max(rest, np.float32(0)) * rarity[term] * gain[row] if len(gain) else rest
        lookup[:] = 0


@kernel
def _score(points: tuple, terms: bool, table: tuple, rare: tuple, own: tuple, out: tuple) -> None:
    (indptr, indices, data), (bias, dense_row, dense, step) = points, table
    (own_labels, own_scores), (labels, best, second, matrix) = own, out
    total = np.empty(dense.shape[1], np.float32)
    wide, weights = np.empty(_RUN, np.int32), np.empty(_RUN, np.float32)
    narrow = np.empty(_RUN, np.uint32)
    for row in range(len(labels)):
        total[:] = 0
        norm = np.float32(0)
        for start in range(indptr[row], indptr[row + 1], _RUN):
            # Sorting the terms into two lists, without a branch, lets their loads overlap.
            n_wide = n_narrow = 0
            for at in range(np.uint32(start), np.uint32(min(start + _RUN, indptr[row + 1]))):
                norm += data[at] if terms else data[at] * data[at]
                place = dense_row[np.uint32(indices[at])]
                wide[np.uint32(n_wide)], weights[np.uint32(n_wide)] = place, data[at] * step
                narrow[np.uint32(n_narrow)] = at
                n_wide += place >= 0
                n_narrow += place < 0
            add_rows(total, dense, wide, weights, np.int64(0), np.int64(n_wide))
            for i in range(n_narrow):
                term, weight = np.uint32(indices[narrow[i]]), data[narrow[i]]
                for entry in range(np.uint32(rare[0][term]), np.uint32(rare[0][term + 1])):
                    total[np.uint32(rare[1][entry])] += weight * rare[2][entry]
        if norm == 0:
            labels[row], best[row], second[row] = NOISE, 0, 0
            continue
        scale = np.float32(1) / (norm if terms else np.sqrt(norm))
        for cluster in range(len(bias)):
            total[cluster] = total[cluster] * scale + bias[cluster]
        if len(own_labels) and own_labels[row] != NOISE:
            total[own_labels[row]] = own_scores[row]
        if len(matrix):
            for cluster in range(len(bias)):
                matrix[row, cluster] = total[cluster]
        labels[row], best[row], second[row] = _top_two(total, len(bias))


@kernel
def _top_two(scores: Floats, count: int) -> tuple[int, float, float]:
    label, top, next_ = 0, np.float32(-np.inf), np.float32(-np.inf)
    for at in range(count):
        if scores[at] > next_:
            if scores[at] > top:
                label, top, next_ = at, scores[at], top
            else:
                next_ = scores[at]
    return label, top, next_  # type: ignore[return-value]
