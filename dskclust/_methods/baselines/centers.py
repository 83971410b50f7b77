"""The steps of k-means|| (Bahmani et al., 2012), arranged so that no result depends on order.

Random draws come from a hash of each row, and sums are kept as integers, which add exactly.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._numeric.blas import single_threaded_blas
from dskclust._numeric.jit import kernel
from dskclust._numeric.matrix import NOISE, Block, Floats, Ints, as_block, stack
from dskclust._numeric.rows import content_keys, row_totals, unit_rows

_SCORES_AT_ONCE = 2**19
_SEEDING_ROUNDS = 20


def squared_lengths(rows: Block) -> Floats:
    if sp.issparse(rows):
        return row_totals(rows, np.square(rows.data, dtype=np.float64))
    return np.square(rows, dtype=np.float64).sum(axis=1)


def as_points(block: Block, spherical: bool) -> Block:
    """Sparse float32 or dense float64 rows, of unit length if `spherical`."""
    if sp.issparse(block):
        return unit_rows(block) if spherical else block
    points = block.astype(np.float64)
    if spherical:
        lengths = np.sqrt(squared_lengths(points))
        points /= np.where(lengths > 0, lengths, 1)[:, None]
    return points


@dataclass(frozen=True)
class Centers:
    """Centres as the columns of `table`, which is sparse only for the seeding's many candidates."""

    table: Any
    squares: Floats
    spherical: bool

    @classmethod
    def of(cls, rows: Block, spherical: bool, *, dense: bool = True) -> Self:
        if not sp.issparse(rows):
            table = np.ascontiguousarray(rows.T)
        else:
            table = rows.T.toarray(order="C") if dense else as_block(rows.T)
        return cls(table, squared_lengths(rows), spherical)

    def nearest(self, points: Block, *, strict: bool = False) -> tuple[NDArray[np.int32], Floats]:
        """Each point's nearest centre, and its squared distance.

        On the sphere, a zero row has no centre, nor, if `strict`, has a row that is orthogonal
        to them all.
        """
        lengths = squared_lengths(points)
        labels, gaps = np.empty(len(lengths), np.int32), np.empty(len(lengths))
        step = max(1, _SCORES_AT_ONCE // len(self.squares))
        for start in range(0, len(lengths), step):
            part = slice(start, start + step)
            products = self._products(points, part)
            scores = products if self.spherical else products - self.squares / 2
            best = scores.argmax(axis=1)
            product = products[np.arange(len(best)), best]
            gaps[part] = lengths[part] + self.squares[best] - 2 * product
            if strict and self.spherical:
                best[~products.any(axis=1)] = NOISE
            labels[part] = best
        if self.spherical:
            labels[lengths == 0], gaps[lengths == 0] = NOISE, 0
        return labels, np.maximum(gaps, 0)

    def _products(self, points: Block, part: slice) -> Floats:
        if not sp.issparse(points):
            with single_threaded_blas():
                return points[part] @ self.table
        starts = points.indptr[part.start : part.stop + 1]
        products = np.zeros((len(starts) - 1, len(self.squares)), np.float32)
        rows, table = (starts, points.indices, points.data), self.table
        if sp.issparse(table):
            _multiply_sparse(*rows, table.indptr, table.indices, table.data, products)
        else:
            _multiply(*rows, np.asarray(table, np.float32), products)
        return products


@kernel
def _multiply_sparse(
    starts: Ints, indices: Ints, data: Floats, ends: Ints, centers: Ints, table: Floats, out: Floats
) -> None:
    for row in range(len(out)):
        for at in range(starts[row], starts[row + 1]):
            term, value = indices[at], data[at]
            for entry in range(np.uint32(ends[term]), np.uint32(ends[term + 1])):
                out[row, np.uint32(centers[entry])] += value * table[entry]


@kernel
def _multiply(starts: Ints, indices: Ints, data: Floats, table: Floats, out: Floats) -> None:
    # Four terms at a time let their cache misses overlap.
    for row in range(len(out)):
        at, stop = starts[row], starts[row + 1]
        while at + 4 <= stop:
            a, b, c, d = indices[at], indices[at + 1], indices[at + 2], indices[at + 3]
            p, q, r, s = data[at], data[at + 1], data[at + 2], data[at + 3]
            for j in range(out.shape[1]):
                out[row, j] += p * table[a, j] + q * table[b, j] + r * table[c, j] + s * table[d, j]
            at += 4
        for rest in range(at, stop):
            a, p = indices[rest], data[rest]
            for j in range(out.shape[1]):
                out[row, j] += p * table[a, j]


@dataclass(frozen=True)
class Draw:
    """A weighted sample of distinct points: those whose exponential clocks rang first."""

    points: Block
    keys: NDArray[np.uint64]
    clocks: Floats

    @classmethod
    def of(cls, points: Block, weights: Floats, size: int, seed: int) -> "Draw":
        keys = content_keys(points, seed)
        with np.errstate(divide="ignore"):
            clocks = -np.log((keys + 0.5) / (2.0**64 + 2**12)) / weights
        return cls(points, keys, clocks).first(size)

    @classmethod
    def join(cls, *parts: "Draw", size: int) -> "Draw":
        keys, clocks = zip(*((part.keys, part.clocks) for part in parts), strict=True)
        points = stack([part.points for part in parts])
        return cls(points, np.concatenate(keys), np.concatenate(clocks)).first(size)

    def first(self, size: int) -> "Draw":
        distinct = np.unique(self.keys, return_index=True)[1]
        rows = distinct[np.argsort(self.clocks[distinct], kind="stable")][:size]
        rows = rows[np.isfinite(self.clocks[rows])]
        return Draw(self.points[rows], self.keys[rows], self.clocks[rows])


@dataclass(frozen=True)
class Totals:
    """For each cluster, its size and the sum of its points in whole quanta; or a change in them."""

    sums: Any
    sizes: Ints
    n_moved: int

    @classmethod
    def of_moves(cls, points: Block, old: Ints, new: Ints, n_clusters: int, quantum: float) -> Self:
        moved = np.flatnonzero(old != new)
        points = points[moved]
        if sp.issparse(points):
            points.data = np.rint(points.data.astype(np.float64) / quantum).astype(np.int64)
        else:
            points = np.rint(points / quantum).astype(np.int64)
        signs = _membership(new[moved], n_clusters) - _membership(old[moved], n_clusters)
        sums = signs @ points
        return cls(sums.sorted_indices() if sp.issparse(sums) else sums, signs.sum(1), len(moved))

    def plus(self, other: "Totals") -> "Totals":
        sums, sizes = self.sums + other.sums, self.sizes + other.sizes
        return Totals(sums, sizes, self.n_moved + other.n_moved)

    def centers(self, quantum: float, spherical: bool) -> Block:
        return _centers(self.sums, self.sizes / quantum, spherical)


def quantum_for(largest: float, n_rows: int) -> float:
    """The finest power of two in which `n_rows` values up to `largest` add up within 63 bits."""
    return 2.0 ** (int(np.frexp(largest * n_rows)[1]) - 62)


def _membership(labels: Ints, n_clusters: int) -> sp.csr_array:
    rows = np.flatnonzero(labels != NOISE)
    entries = np.ones(len(rows), np.int64), (labels[rows], rows)
    return sp.csr_array(entries, shape=(n_clusters, len(labels)))


def _centers(sums: Any, divisors: Floats, spherical: bool) -> Block:
    scale = 1 / np.where(divisors > 0, divisors, 1)
    if not sp.issparse(sums):
        return as_points(sums * scale[:, None], spherical)
    data = sums.data * np.repeat(scale, np.diff(sums.indptr))
    return as_points(
        as_block(sp.csr_array((data, sums.indices, sums.indptr), sums.shape)), spherical
    )


def recluster(
    candidates: Block, weights: Floats, n_clusters: int, spherical: bool, seed: int
) -> Block:
    """Reduce weighted candidates to the first centres, by greedy k-means++ and Lloyd's steps."""
    centers = candidates[_plus_plus(candidates, weights, n_clusters, np.random.default_rng(seed))]
    labels = np.empty(0, np.int32)
    for _ in range(_SEEDING_ROUNDS):
        before, labels = labels, Centers.of(centers, spherical, dense=False).nearest(candidates)[0]
        members = sp.csr_array(_membership(labels, n_clusters) * weights)
        sizes = members.sum(axis=1)
        if np.array_equal(before, labels) or not sizes.all():
            break
        centers = _centers(members @ candidates, sizes, spherical)
    return centers


@single_threaded_blas()
def _plus_plus(points: Block, weights: Floats, n_seeds: int, rng: np.random.Generator) -> Ints:
    columns = Centers.of(points, False, dense=False)
    weights, gap = weights.astype(np.float64), np.full(len(weights), np.inf)
    chosen: list[int] = []
    for _ in range(n_seeds):
        odds = weights * gap + 1e-300 if chosen else weights + 1e-300
        odds[chosen] = 0
        tries = rng.choice(
            len(odds), 2 + int(np.log(n_seeds)) if chosen else 1, p=odds / odds.sum()
        )
        products = points[tries] @ columns.table
        products = products.toarray() if sp.issparse(products) else products
        gaps = np.clip(columns.squares[tries, None] + columns.squares - 2 * products, 0, gap)
        best = (gaps @ weights).argmin()
        chosen.append(tries[best])
        gap = gaps[best]
    return np.array(chosen)
