"""Binary trees as SciPy linkage matrices: building, cutting and summing, without recursion.

A tree over n leaves is an (n - 1, 4) array. Row i makes node n + i from the two nodes in its
first columns, at the height in the third; the fourth counts its leaves. One leaf is (0, 4).
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._numeric.blas import single_threaded_blas
from dskclust._numeric.jit import kernel
from dskclust._numeric.matrix import Block, Floats, Ints, arrays_of
from dskclust._parameters import option

METHODS = ("ward", "average", "complete", "single")
_WARD, _AVERAGE, _COMPLETE, _SINGLE = range(4)
_ROWS_PER_PRODUCT = 512
_MAX_DENSE_COLUMNS = 1024
_FEW_PRODUCTS = 30_000_000
"""Up to this many rows times entries, a plain loop beats setting up a matrix product."""


def children(linkage: Floats) -> NDArray[np.intp]:
    """The two nodes that each row joins."""
    return linkage[:, :2].astype(np.intp)


def parents(linkage: Floats) -> NDArray[np.int32]:
    """The parent of each of the 2n - 1 nodes; -1 for the root."""
    n = len(linkage) + 1
    parent = np.full(2 * n - 1, -1, dtype=np.int32)
    parent[children(linkage)] = np.arange(n, 2 * n - 1)[:, None]
    return parent


def cut(
    linkage: Floats, *, n_clusters: int | None = None, height: float | None = None
) -> NDArray[np.int32]:
    """The cluster of each leaf of a monotonic tree, numbered in order of their first leaves.

    Merges at exactly `height` are made. Tied merges are made in row order, so there are
    always exactly `n_clusters`.
    """
    n = len(linkage) + 1
    if height is not None and n_clusters is None:
        if np.isnan(height):
            raise ValueError(f"{option('height')} must be a number, not nan.")
        n_clusters = n - int(np.searchsorted(linkage[:, 2], height, side="right"))
    elif height is not None or n_clusters is None:
        raise ValueError(f"Give either {option('n_clusters')} or {option('height')}, and not both.")
    if not 1 <= n_clusters <= n:
        raise ValueError(
            f"{option('n_clusters')} must be from 1 to the tree's {n} leaves, not {n_clusters}."
        )
    parent = parents(linkage)
    top = np.where((parent < 0) | (parent >= 2 * n - n_clusters), np.arange(len(parent)), parent)
    for _ in range(n.bit_length()):
        top = top[top]
    _, first, cluster = np.unique(top[:n], return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first)).astype(np.int32)[cluster]


def node_sums(linkage: Floats, leaf_values: Any) -> Any:
    """Sum `leaf_values` (a number, dense row or sparse row for each leaf) under every node."""
    n = len(linkage) + 1
    if sp.issparse(leaf_values):
        start, size = spans(linkage)
        indptr = np.concatenate([[0], np.cumsum(size)])
        leaves = leaf_order(linkage)[np.arange(indptr[-1]) - np.repeat(indptr[:-1] - start, size)]
        ones = np.ones(len(leaves), dtype=leaf_values.dtype)
        return sp.csr_array((ones, leaves, indptr), shape=(2 * n - 1, n)) @ leaf_values
    values = np.asarray(leaf_values)
    # Small integers are widened, as `np.sum` does.
    sums = np.empty((2 * n - 1, *values.shape[1:]), dtype=values[:0].sum().dtype)
    sums[:n] = values
    for node, (left, right) in enumerate(children(linkage).tolist(), n):
        sums[node] = sums[left] + sums[right]
    return sums


def leaf_order(linkage: Floats) -> NDArray[np.int32]:
    """The leaves from left to right, as a dendrogram draws them."""
    return np.argsort(spans(linkage)[0][: len(linkage) + 1]).astype(np.int32)


def collapse(linkage: Floats, leaf_clusters: Ints) -> Floats:
    """The top of the tree, whose leaves are the clusters of a cut, however they are numbered."""
    n, n_clusters = len(linkage) + 1, int(np.max(leaf_clusters)) + 1
    names = np.asarray(leaf_clusters).tolist()
    pairs: list[tuple[int, int]] = []
    rows: list[int] = []
    for row, (left, right) in enumerate(children(linkage).tolist()):
        if names[left] == names[right]:
            names.append(names[left])
        else:
            names.append(n_clusters + len(rows))
            pairs.append((names[left], names[right]))
            rows.append(row)
    if len(rows) != n_clusters - 1:
        raise ValueError(f"leaf_clusters must come from a cut of this tree of {n} leaves.")
    return from_merges(np.array(pairs, dtype=np.intp).reshape(-1, 2), linkage[rows, 2])


def constrained(linkage: Floats, levels: Sequence[Ints]) -> Floats:
    """The nearest tree in which each group of each level, finest first, is a subtree.

    Parts of a group join in the order and at the height at which `linkage` joins them.
    """
    n = len(linkage) + 1
    merges: list[tuple[int, int]] = []
    heights: list[float] = []
    # One leaf stands for each part that is built already, and `tops` gives that part's node.
    tops = dict(enumerate(range(n)))
    for groups in (*levels, np.zeros(n, np.int32)):
        below = [{int(groups[leaf]): leaf} if leaf in tops else {} for leaf in range(n)]
        for (left, right), height in zip(children(linkage).tolist(), linkage[:, 2], strict=True):
            fewer, more = sorted((below[left], below[right]), key=len)
            for group, leaf in fewer.items():
                if (kept := more.setdefault(group, leaf)) != leaf:
                    merges.append((tops[kept], tops.pop(leaf)))
                    heights.append(height)
                    tops[kept] = n + len(merges) - 1
            below.append(more)
    return from_merges(np.array(merges, np.intp).reshape(-1, 2), np.array(heights))


def pruned(linkage: Floats, kept: NDArray[np.bool_]) -> tuple[Floats, Ints]:
    """The tree over the `kept` leaves, and for every leaf a kept one: itself, or a near one."""
    n_kept = int(kept.sum())
    stand_ins = np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)
    # For each node: its number in the new tree, one kept leaf, and the leaves that wait for one.
    nodes, leaves = stand_ins.tolist(), stand_ins.tolist()
    waiting = [[] if keep else [leaf] for leaf, keep in enumerate(kept)]
    merges: list[tuple[int, int]] = []
    rows = []
    for row, (left, right) in enumerate(children(linkage).tolist()):
        nodes.append(max(nodes[left], nodes[right]))
        leaves.append(max(leaves[left], leaves[right]))
        waiting.append(waiting[left] + waiting[right])
        if leaves[-1] >= 0 and waiting[-1]:
            stand_ins[waiting[-1]], waiting[-1] = leaves[-1], []
        if min(nodes[left], nodes[right]) >= 0:
            nodes[-1] = n_kept + len(merges)
            merges.append((nodes[left], nodes[right]))
            rows.append(row)
    return from_merges(np.array(merges, np.intp).reshape(-1, 2), linkage[rows, 2]), stand_ins


def flat(n_leaves: int) -> Floats:
    """A tree that says nothing: all its leaves join at height 1."""
    leaves = np.arange(1, max(n_leaves, 1))
    below = np.where(leaves > 1, n_leaves + leaves - 2, 0)
    return from_merges(np.c_[below, leaves], np.ones(len(leaves)))


def renamed(linkage: Floats, ids: Ints) -> Floats:
    """The same tree, in which leaf i has become ``ids[i]``."""
    nodes = np.r_[ids, len(ids) : 2 * len(ids) - 1]
    return np.c_[np.sort(nodes[children(linkage)], axis=1), linkage[:, 2:]]


def from_merges(pairs: Ints, heights: Floats) -> Floats:
    """A valid, monotonic linkage from merges that are listed children first.

    Merge i makes node n + i. One that lies below a child is raised to the child's height.
    """
    n = len(pairs) + 1
    height, size = [0.0] * n + np.asarray(heights).tolist(), [1] * n
    for node, (left, right) in enumerate(pairs.tolist(), n):
        height[node] = max(height[node], height[left], height[right])
        size.append(size[left] + size[right])
    order = np.argsort(height[n:], kind="stable")
    names = np.concatenate([np.arange(n), n + np.argsort(order)])
    rows = np.column_stack([np.sort(names[pairs], axis=1), height[n:], size[n:]])
    return rows[order].astype(np.float64)


def agglomerate(vectors: Block, weights: Any, method: str, *, centered: bool = False) -> Floats:
    """Join groups of unit-length documents, given each group's mean vector and positive weight.

    "ward" and "average" give the heights that SciPy would give on the documents themselves
    (Euclidean and cosine). "complete" and "single" use the cosine distance between the means.
    If `centered`, the vectors are first made unit vectors that point away from their mean.
    O(n^2) time after the products, and 4 n^2 bytes.
    """
    code = METHODS.index(method)
    weights = np.array(weights, dtype=np.float64)
    pairs = np.empty((len(weights) - 1, 2), dtype=np.int64)
    heights = np.empty(len(pairs))
    if len(pairs):
        products = centered_products(gram(vectors), weights) if centered else gram(vectors)
        _make_distances(products, weights, code)
        nodes = np.arange(len(weights), dtype=np.int64)
        _follow_chains(products, weights, code, nodes, nodes.copy(), pairs, heights)
    return from_merges(pairs, np.sqrt(heights) if code == _WARD else heights)


def gram(vectors: Block) -> NDArray[np.float32]:
    """All dot products between rows, as an exactly symmetric matrix, summed in float64."""
    n = vectors.shape[0]
    products = np.empty((n, n), dtype=np.float32)
    if sp.issparse(vectors) and n * vectors.nnz <= _FEW_PRODUCTS and vectors.dtype == np.float32:
        _multiply_pairs(*arrays_of(vectors), np.zeros(vectors.shape[1], np.float32), products)
        return products
    dense, rare = _split_by_frequency(vectors.astype(np.float64))
    for start in range(0, n, _ROWS_PER_PRODUCT):
        stop = min(start + _ROWS_PER_PRODUCT, n)
        with single_threaded_blas():
            band = dense[start:] @ dense[start:stop].T
        if rare is not None:
            band += (rare[start:] @ rare[start:stop].T).toarray()
        corner = band[: stop - start]
        corner[:] = np.maximum(corner, corner.T)
        products[start:, start:stop] = band
        products[start:stop, start:] = band.T
    return products


@kernel
def _multiply_pairs(indptr: Ints, indices: Ints, data: Floats, spread: Floats, out: Floats) -> None:
    for row in range(len(out)):
        for at in range(np.uint32(indptr[row]), np.uint32(indptr[row + 1])):
            spread[np.uint32(indices[at])] = data[at]
        for other in range(row + 1):
            total = 0.0
            for at in range(np.uint32(indptr[other]), np.uint32(indptr[other + 1])):
                total += np.float64(data[at]) * spread[np.uint32(indices[at])]
            out[row, other] = out[other, row] = total
        for at in range(np.uint32(indptr[row]), np.uint32(indptr[row + 1])):
            spread[np.uint32(indices[at])] = 0


def centered_products(products: NDArray[np.float32], weights: Floats) -> NDArray[np.float32]:
    """Overwrite dot products with the cosines as seen from the weighted mean."""
    shares = weights / weights.sum()
    with_mean = np.array([(row * shares).sum() for row in products])
    shift = with_mean - (with_mean * shares).sum() / 2
    lengths = np.sqrt(np.maximum(products.diagonal() - 2 * shift, 1e-6))
    for i, row in enumerate(products):
        row[:] = np.clip((row - (shift[i] + shift)) / (lengths[i] * lengths), -1, 1)
    return products


def _split_by_frequency(vectors: Block) -> tuple[Floats, sp.csr_array | None]:
    """Frequent columns cause most of a sparse product's work, and are quicker as dense ones."""
    if not sp.issparse(vectors):
        return vectors, None
    frequency = np.bincount(vectors.indices, minlength=vectors.shape[1])
    used = np.flatnonzero(frequency)
    used = used[np.argsort(-frequency[used], kind="stable")]
    n_dense = min(np.count_nonzero(frequency > vectors.shape[0] / 16), _MAX_DENSE_COLUMNS)
    return vectors[:, used[:n_dense]].toarray(), vectors[:, used[n_dense:]]


@kernel
def _make_distances(products: NDArray[np.float32], weights: Floats, code: int) -> None:
    """Overwrite dot products with distances (squared, for Ward), and infinity on the diagonal."""
    for i in range(len(weights)):
        for j in range(i):
            value, left, right = (
                np.float64(products[i, j]),
                np.float64(products[i, i]),
                np.float64(products[j, j]),
            )
            if code == _WARD:
                scale = 2 * (weights[i] * weights[j]) / (weights[i] + weights[j])
                value = scale * (left + right - 2 * value)
            elif code == _AVERAGE or left * right <= 0:
                value = 1 - value
            else:
                value = 1 - value / np.sqrt(left * right)
            products[i, j] = products[j, i] = max(value, 0)
    for i in range(len(weights)):
        products[i, i] = np.inf


@kernel
def _follow_chains(
    distances: NDArray[np.float32],
    weights: Floats,
    code: int,
    nodes: Ints,
    chain: Ints,
    pairs: Ints,
    heights: Floats,
) -> None:
    """The nearest-neighbour chain. `nodes` names the node in each row, or -1 once it is merged."""
    n, length = len(nodes), 0
    for step in range(n - 1):
        if length == 0:
            # A merge keeps the lower row, so row 0 is always in use.
            chain[0], length = 0, 1
        while True:
            a = chain[length - 1]
            b = chain[length - 2] if length > 1 else a
            nearest = distances[a, b]
            for k in range(n):
                if distances[a, k] < nearest and nodes[k] >= 0:
                    b, nearest = k, distances[a, k]
            if length > 1 and b == chain[length - 2]:
                break
            chain[length] = b
            length += 1
        length -= 2
        if a > b:
            a, b = b, a
        pairs[step, 0], pairs[step, 1], heights[step] = nodes[a], nodes[b], nearest
        nodes[a], nodes[b] = n + step, -1
        wa, wb = weights[a], weights[b]
        weights[a] = wa + wb
        for k in range(n):
            if nodes[k] < 0 or k == a:
                continue
            da, db, wk = distances[a, k], distances[b, k], weights[k]
            least = da if da < db else db
            if code == _WARD:
                joined = ((wa + wk) * da + (wb + wk) * db - wk * nearest) / (wa + wb + wk)
            elif code == _AVERAGE:
                joined = (wa * da + wb * db) / (wa + wb)
            else:
                joined = least if code == _SINGLE else (db if da < db else da)
            # Rounding must not bring a merged group nearer than its parts, or chains could loop.
            distances[a, k] = distances[k, a] = joined if joined > least else least


def spans(linkage: Floats) -> tuple[Ints, Ints]:
    """Where each node's leaves start in `leaf_order`, and how many they are."""
    n = len(linkage) + 1
    size = [1] * n + linkage[:, 3].astype(np.intp).tolist()
    start = [0] * len(size)
    for node, (left, right) in reversed(list(enumerate(children(linkage).tolist(), n))):
        start[left], start[right] = start[node], start[node] + size[left]
    return np.array(start), np.array(size)
