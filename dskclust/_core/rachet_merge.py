"""The merger site of classic RACHET: the paper's `global_dendrogram` and `merge_dendrogram`.

The paper's two procedures call each other. Here a procedure yields the call that it would make
and is sent the result, so the depth of a tree never touches Python's stack.
"""

from collections.abc import Generator, Sequence
from typing import Any, TypeAlias

import numpy as np

from dskclust._core.matrix import Floats
from dskclust._core.rachet_site import Dendrogram
from dskclust._core.rachet_statistics import (
    SIZE,
    SPREAD,
    approximate_distance,
    combine,
    overlap,
    radius,
)
from dskclust._core.tree import from_merges

Call: TypeAlias = Generator[Any, int, int]


def merge_dendrograms(sites: Sequence[Dendrogram]) -> Floats:
    """One binary linkage over the leaves of all the sites, numbered site by site."""
    forest = _Forest(sites)
    calls, result = [forest.merge_closest(forest.roots, outermost=True)], None
    while calls:
        try:
            calls.append(calls[-1].send(result))  # type: ignore[arg-type]
            result = None
        except StopIteration as finished:
            calls.pop()
            result = finished.value
    assert result is not None
    return forest.linkage(result)


class _Forest:
    """Nodes with any number of children, in tables indexed by node. The leaves come first."""

    def __init__(self, sites: Sequence[Dendrogram]) -> None:
        self.statistics = [
            row for site in sites for row in site.statistics[: site.n_leaves].astype(np.float64)
        ]
        self.n_leaves = len(self.statistics)
        self.children: list[list[int]] = [[] for _ in self.statistics]
        self.roots: list[int] = []
        first_leaf = 0
        for site in sites:
            inner = len(self.children) + np.arange(len(site.pairs))
            nodes = np.concatenate([first_leaf + np.arange(site.n_leaves), inner])
            self.children += nodes[site.pairs].tolist()
            self.statistics += list(site.statistics[site.n_leaves :].astype(np.float64))
            self.roots.append(int(nodes[-1]))
            first_leaf += site.n_leaves
        self._first_new = len(self.children)

    def merge_closest(self, nodes: list[int], *, outermost: bool = False) -> Call:
        """`global_dendrogram`: merge the two closest trees until one is left."""
        nodes, table = list(nodes), self._table(nodes)
        distances = approximate_distance(table[:, None], table)
        np.fill_diagonal(distances, np.inf)
        merged = np.zeros(len(nodes), dtype=bool)
        for _ in range(len(nodes) - 1):
            i, j = sorted(divmod(int(distances.argmin()), len(nodes)))
            if outermost:
                self._first_new = len(self.children)
            nodes[i] = yield self._merge(nodes[i], nodes[j])
            table[i], merged[j] = self.statistics[nodes[i]], True
            row = np.where(merged, np.inf, approximate_distance(table[i], table))
            distances[i] = distances[:, i] = row
            distances[j] = distances[:, j] = distances[i, i] = np.inf
        return nodes[0]

    def _merge(self, a: int, b: int) -> Call:
        """`merge_dendrogram`: the clusters are apart, one within the other, or intersecting."""
        small, large = sorted((a, b), key=lambda node: self.statistics[node][SPREAD])
        table = self._table([small, large])
        distance, (inner, outer) = approximate_distance(*table), radius(table)
        if distance > inner + outer:
            return self._parent_of([a, b])
        if distance + inner <= outer:
            return (yield self._insert(small, large))
        return (yield self._regroup(a, b))

    def _insert(self, node: int, host: int) -> Call:
        """Merge `node` with the child of `host` that covers most of it, if any does."""
        children = self.children[host]
        if not children:
            return self._parent_of([node, host])
        own, table = self.statistics[node], self._table(children)
        circles = zip(radius(table), approximate_distance(own, table), strict=True)
        shares = [(overlap(float(radius(own)), r, d), -d) for r, d in circles]
        best = shares.index(max(shares))
        if shares[best][0] > 0:
            children[best] = yield self._merge(node, children[best])
        else:
            children.append(node)
        self.statistics[host] = self._combined(children)
        return host

    def _regroup(self, a: int, b: int) -> Call:
        """Take the children that intersect out of both trees, and merge those anew."""
        # As written, the paper would reopen what it has just built, and could do so for ever.
        if not all(self.n_leaves <= node < self._first_new for node in (a, b)):
            return self._parent_of([a, b])
        ours, theirs = self._table(self.children[a])[:, None], self._table(self.children[b])
        meet = approximate_distance(ours, theirs) <= radius(ours) + radius(theirs)
        parts, moved = [], []
        for node, moves in ((a, meet.any(axis=1)), (b, meet.any(axis=0))):
            children = np.array(self.children[node])
            moved += children[moves].tolist()
            if not moves.any():
                parts.append(node)
            elif not moves.all():
                parts.append(self._parent_of(children[~moves].tolist()))
        if moved:
            parts.append((yield self.merge_closest(moved)))
        return self._parent_of(parts)

    def _parent_of(self, nodes: list[int]) -> int:
        if len(nodes) == 1:
            return nodes[0]
        self.children.append(nodes)
        self.statistics.append(self._combined(nodes))
        return len(self.children) - 1

    def _combined(self, nodes: list[int]) -> Floats:
        total = self.statistics[nodes[0]]
        for node in nodes[1:]:
            total = _joined(total, self.statistics[node])
        return total

    def _table(self, nodes: list[int]) -> Floats:
        return np.array([self.statistics[node] for node in nodes])

    def linkage(self, root: int) -> Floats:
        """Join each node's children one by one, at the root of their summed squared deviation."""
        order = [root]
        for node in order:
            order += self.children[node]
        renamed = {leaf: leaf for leaf in range(self.n_leaves)}
        pairs, heights = [], []
        for node in (node for node in reversed(order) if self.children[node]):
            first, *others = self.children[node]
            renamed[node], total = renamed[first], self.statistics[first]
            for child in others:
                total = _joined(total, self.statistics[child])
                if child == others[-1]:
                    # A site knew its own nodes exactly.
                    total = self.statistics[node]
                pairs.append((renamed[node], renamed[child]))
                heights.append(np.sqrt(total[SIZE] * total[SPREAD]))
                renamed[node] = self.n_leaves + len(pairs) - 1
        return from_merges(np.array(pairs, dtype=np.intp).reshape(-1, 2), np.array(heights))


def _joined(a: Floats, b: Floats) -> Floats:
    return combine(a, b, float(approximate_distance(a, b)) ** 2)
