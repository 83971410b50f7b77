"""The kernels behind profiles: a table of columns by groups, and points' scores against it."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from dskclust._numeric.jit import kernel
from dskclust._numeric.lanes import add_rows, padded
from dskclust._numeric.matrix import NOISE, Floats, Ints, csr
from dskclust._numeric.rows import by_group, document_frequency

_MAX_DENSE_BYTES = 32_000_000
_RUN = 256


class Scores(NamedTuple):
    """Each point's best cluster (-1 for an empty point), its score, and the runner-up's."""

    labels: Ints
    best: Floats
    second: Floats


@dataclass(frozen=True)
class ScoreTable:
    """Columns by groups: dense rows for widespread columns, and sparse ones for the rest.

    A score is a point's product with a group's column, over the point's L1 or L2 `norm`, plus
    the group's `bias`. Dense rows are in units of `step`.
    """

    norm: int
    bias: Floats
    dense_row: Ints
    dense: Any
    step: float
    sparse: sp.csr_array

    @classmethod
    def of(
        cls, vectors: sp.csr_array, values: Floats, bias: Floats, *, norm: int, dtype: type
    ) -> Self:
        """`values` stand in for the entries of `vectors`.

        Scoring waits on memory, so values from 0 up are best rounded to a `dtype` of uint8.
        """
        n_groups, n_columns = vectors.shape
        width, is_rounded = padded(n_groups), dtype is np.uint8
        step = float(values.max(initial=1e-6)) / 255 if is_rounded else 1.0
        spread = document_frequency(vectors)
        wide = np.flatnonzero(spread > width // 64)
        if len(wide) > (most := _MAX_DENSE_BYTES // (width * np.dtype(dtype).itemsize)):
            wide = wide[np.argsort(-spread[wide], kind="stable")[:most]]
        dense_row = np.full(n_columns, -1, np.int32)
        dense_row[wide] = np.arange(len(wide))
        spread[wide] = 0
        indptr = np.concatenate([[0], np.cumsum(spread)]).astype(np.int32)
        dense: Any = np.zeros((len(wide), width), dtype)
        groups, data = np.empty(indptr[-1], np.int32), np.empty(indptr[-1], np.float32)
        table = dense_row, dense, 1 / step, 0.5 if is_rounded else 0.0
        rows = vectors.indptr, vectors.indices, values
        _transpose(rows, table, (indptr[:-1].copy(), groups, data))
        sparse = csr(data, groups, indptr, n_groups)
        return cls(norm, bias.astype(np.float32), dense_row, dense, step, sparse)

    def score(
        self, points: sp.csr_array, own: tuple[Ints, Floats], n_kept: int
    ) -> tuple[Scores, Floats]:
        """The two best scores, and all scores if `n_kept` is the number of points and not 0.

        `own` is empty, or gives each point a group and the score to take for that group.
        """
        n_points = points.shape[0]
        scores = Scores(np.empty(n_points, np.int32), *np.empty((2, n_points), np.float32))
        matrix = np.zeros((n_kept, self.dense.shape[1]), np.float32)
        table = self.bias, self.dense_row, self.dense, np.float32(self.step)
        rare = self.sparse.indptr, self.sparse.indices, self.sparse.data
        rows = points.indptr, points.indices, points.data
        _score(rows, self.norm == 1, table, rare, own, (*scores, matrix))
        return scores, matrix


def others_entries(
    points: sp.csr_array, labels: Ints, sums: sp.csr_array, scales: tuple[Floats, Floats] | None
) -> Floats:
    """For each entry of each point, that column's sum over the rest of the point's group.

    With `scales`, one for each column and one for each point, it is clipped at 0 and scaled.
    """
    by_column, by_point = scales or (np.empty(0, np.float32), np.empty(0, np.float32))
    others = np.zeros(points.nnz, np.float32)
    _others_entries(
        (points.indptr, points.indices, points.data),
        (sums.indptr, sums.indices, sums.data),
        by_group(labels, sums.shape[0]),
        (by_column, by_point.astype(np.float32), np.zeros(sums.shape[1], np.float32)),
        others,
    )
    return others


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
def _score(points: tuple, is_l1: bool, table: tuple, rare: tuple, own: tuple, out: tuple) -> None:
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
                norm += data[at] if is_l1 else data[at] * data[at]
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
        scale = np.float32(1) / (norm if is_l1 else np.sqrt(norm))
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
