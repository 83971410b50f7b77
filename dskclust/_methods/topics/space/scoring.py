"""The kernels behind profiles: a table of columns by groups, and points' scores against it."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from dskclust._numeric import bits
from dskclust._numeric.jit import inner_kernel, lean_kernel
from dskclust._numeric.lanes import LANES, add_rows, padded
from dskclust._numeric.matrix import NOISE, Floats, Ints, csr
from dskclust._numeric.rows import by_group, document_frequency

_MAX_DENSE_BYTES = 32_000_000
_RUN = 256


class Scores(NamedTuple):
    """Each point's best groups and their scores, best first, padded with -1 and -infinity."""

    groups: Ints
    values: Floats

    @property
    def labels(self) -> Ints:
        return self.groups[:, 0]

    @property
    def best(self) -> Floats:
        return self.values[:, 0]


class Choices(NamedTuple):
    """The groups that each point may choose among: runs from `starts` to `stops`, in order.

    All three arrays are points by runs. `bonuses` are added to the scores in a run.
    """

    starts: Ints
    stops: Ints
    bonuses: Floats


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
        self,
        points: sp.csr_array,
        own: tuple[Ints, Floats],
        n_best: int,
        choices: Choices | None = None,
        families: Ints | None = None,
    ) -> Scores:
        """The `n_best` scores, at most one from each of the groups' `families`.

        `own` is empty, or gives each point a group and the score to take for that group.
        """
        return self._run(points, own, n_best, choices, families, 0)[0]

    def all_scores(self, points: sp.csr_array, own: tuple[Ints, Floats]) -> Floats:
        """Points by groups, padded with columns of zeros."""
        return self._run(points, own, 1, None, None, points.shape[0])[1]

    def _run(
        self,
        points: sp.csr_array,
        own: tuple[Ints, Floats],
        n_best: int,
        choices: Choices | None,
        families: Ints | None,
        n_kept: int,
    ) -> tuple[Scores, Floats]:
        n_points, n_groups = points.shape[0], len(self.bias)
        if choices is None:
            first = np.zeros((n_points, 1), np.int32)
            choices = Choices(first, first + np.int32(n_groups), first.astype(np.float32))
        if families is None:
            families = np.empty(0, np.int32)
        shape = n_points, n_best
        scores = Scores(np.full(shape, NOISE, np.int32), np.full(shape, -np.inf, np.float32))
        matrix = np.zeros((n_kept, self.dense.shape[1]), np.float32)
        table = self.bias, families, self.dense_row, self.dense, np.float32(self.step), self.norm
        rare = self.sparse.indptr, self.sparse.indices, self.sparse.data
        rows = points.indptr, points.indices, points.data
        size = max(n_groups + bits.LANES, _RUN)
        room = *np.empty((3, size), np.float32), *np.empty((3, size), np.int32)
        _score(rows, table, rare, tuple(choices), own, room, (*scores, matrix))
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


@lean_kernel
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


@lean_kernel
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
        for at in range(np.uint32(sum_indptr[cluster]), np.uint32(sum_indptr[cluster + 1])):
            lookup[np.uint32(sum_indices[at])] = 0


@lean_kernel
def _score(
    points: tuple, table: tuple, rare: tuple, choices: tuple, own: tuple, room: tuple, out: tuple
) -> None:
    (indptr, indices, data), (bias, families, dense_row, dense, step, power) = points, table
    (starts, stops, bonuses), (own_labels, own_scores) = choices, own
    (total, weights, scores, wide, narrow, listed), (groups, values, matrix) = room, out
    for row in range(len(groups)):
        total[: dense.shape[1]] = 0
        norm = np.float32(0)
        for start in range(indptr[row], indptr[row + 1], _RUN):
            # Sorting the terms into two lists, without a branch, lets their loads overlap.
            n_wide = n_narrow = done = np.int64(0)
            for at in range(np.uint32(start), np.uint32(min(start + _RUN, indptr[row + 1]))):
                norm += data[at] if power == 1 else data[at] * data[at]
                place = dense_row[np.uint32(indices[at])]
                wide[np.uint32(n_wide)], weights[np.uint32(n_wide)] = place, data[at] * step
                narrow[np.uint32(n_narrow)] = at
                n_wide += place >= 0
                n_narrow += place < 0
            for run in range(starts.shape[1]):
                first = max(done, starts[row, run] // LANES * LANES)
                done = max(done, (stops[row, run] + LANES - 1) // LANES * LANES)
                add_rows(total, dense, wide, weights, (np.int64(0), n_wide, first, done))
            for i in range(n_narrow):
                term, weight = np.uint32(indices[np.uint32(narrow[i])]), data[np.uint32(narrow[i])]
                for entry in range(np.uint32(rare[0][term]), np.uint32(rare[0][term + 1])):
                    total[np.uint32(rare[1][entry])] += weight * rare[2][entry]
        if norm == 0:
            continue
        scale = np.float32(1) / (norm if power == 1 else np.sqrt(norm))
        n_listed = np.uint64(0)
        for run in range(starts.shape[1]):
            first, count = (
                np.uint64(starts[row, run]),
                np.uint64(stops[row, run] - starts[row, run]),
            )
            bonus = bonuses[row, run]
            for at in range(count):
                scores[n_listed + at] = total[first + at] * scale + bias[first + at] + bonus
                listed[n_listed + at] = first + at
            if len(own_labels) and starts[row, run] <= own_labels[row] < stops[row, run]:
                scores[n_listed + np.uint64(own_labels[row]) - first] = own_scores[row] + bonus
            n_listed += count
        if len(matrix):
            for at in range(n_listed):
                matrix[row, at] = scores[at]
            continue
        _take_best(scores, int(n_listed), listed, families, groups[row], values[row])


@inner_kernel
def _take_best(
    scores: Floats, length: int, listed: Ints, families: Ints, groups: Ints, values: Floats
) -> None:
    """Of the `listed` groups, with one at most of each family, if any. Ties go to the first."""
    scores[length : length + bits.LANES] = -np.inf
    for place in range(len(groups)):
        top, chunk = np.float32(-np.inf), 0
        for start in range(0, length, bits.LANES):
            value = bits.largest(scores, start)
            top, chunk = (value, start) if value > top else (top, chunk)
        if top == -np.inf:
            break
        best = np.uint64(chunk + bits.lowest_bit(~bits.below(scores, top, chunk)))
        groups[place], values[place], scores[best] = listed[best], top, -np.inf
        if len(families) and place + 1 < len(groups):
            family = families[listed[best]]
            for at in range(np.uint64(length)):
                is_kin = families[np.uint32(listed[at])] == family
                scores[at] = np.float32(-np.inf) if is_kin else scores[at]
