"""The merger site of classic RACHET: the paper's `global_dendrogram` and `merge_dendrogram`.

The paper's two procedures call each other. Here a procedure yields the call that it would make
and is sent the result, so the depth of a tree never touches Python's stack.
"""

import math
from collections.abc import Generator, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from dskclust._methods.papers.rachet_site import Dendrogram
from dskclust._methods.papers.rachet_statistics import (
    SIZE,
    SPREAD,
    absorb,
    approximate_distance,
    approximate_distances,
    contains,
    overlap,
)
from dskclust._numeric.jit import kernel
from dskclust._numeric.matrix import Floats, Ints
from dskclust._numeric.tree import from_merges

Call: TypeAlias = Generator[Any, int, int]
_NONE = -1
_FIRST_CHILD, _NEXT_SIBLING = range(2)


def merge_dendrograms(sites: Sequence[Dendrogram]) -> Floats:
    """One binary linkage over the leaves of all the sites, numbered site by site."""
    forest = _Dendrograms(sites)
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


class _Dendrograms:
    """Nodes with any number of children, as rows of two arrays. The leaves come first."""

    def __init__(self, sites: Sequence[Dendrogram]) -> None:
        leaves = [site.statistics[: site.n_leaves] for site in sites]
        inner = [site.statistics[site.n_leaves :] for site in sites]
        self.statistics = np.concatenate(leaves + inner, dtype=np.float64)
        self.links = np.full((len(self.statistics), 2), _NONE, dtype=np.int64)
        self.n_leaves = self.n_nodes = sum(map(len, leaves))
        self.roots: list[int] = []
        first_leaf = 0
        for site in sites:
            nodes = [*range(first_leaf, first_leaf + site.n_leaves)]
            for left, right in site.pairs.tolist():
                self._adopt(self.n_nodes, [nodes[left], nodes[right]])
                nodes.append(self.n_nodes)
                self.n_nodes += 1
            self.roots.append(nodes[-1])
            first_leaf += site.n_leaves
        self._first_new = self.n_nodes

    def merge_closest(self, nodes: list[int], *, outermost: bool = False) -> Call:
        """`global_dendrogram`: merge the two closest trees until one is left."""
        nodes, table = list(nodes), self.statistics[nodes]
        distances = approximate_distances(table, table)
        np.fill_diagonal(distances, np.inf)
        merged = np.zeros(len(nodes), dtype=bool)
        for _ in range(len(nodes) - 1):
            i, j = sorted(divmod(int(distances.argmin()), len(nodes)))
            if outermost:
                self._first_new = self.n_nodes
            nodes[i] = yield self._merge(nodes[i], nodes[j])
            table[i], merged[j] = self.statistics[nodes[i]], True
            row = np.where(merged, np.inf, approximate_distances(table[i : i + 1], table)[0])
            distances[i] = distances[:, i] = row
            distances[j] = distances[:, j] = distances[i, i] = np.inf
        return nodes[0]

    def _merge(self, a: int, b: int) -> Call:
        """`merge_dendrogram`: the clusters are apart, one within the other, or intersecting."""
        if not self._intersect([a], [b]).item():
            return self._parent_of([a, b])
        for node, host in ((a, b), (b, a)):
            if host >= self.n_leaves and contains(self.statistics[host], self.statistics[node]):
                return (yield self._insert(node, host))
        # As written, the paper would reopen what it has just built, and could do so for ever.
        if all(self.n_leaves <= node < self._first_new for node in (a, b)):
            return (yield self._regroup(a, b))
        return self._parent_of([a, b])

    def _insert(self, node: int, host: int) -> Call:
        """Merge `node` with the child of `host` that covers most of it, if any does."""
        parent, best = _descend(self.statistics, self.links, node, host)
        children = self._children(parent)
        if best == _NONE:
            children.append(node)
        else:
            children[children.index(best)] = yield self._merge(node, best)
        self._adopt(parent, children)
        return host

    def _regroup(self, a: int, b: int) -> Call:
        """Take the children that intersect out of both trees, and merge those anew."""
        ours, theirs = np.array(self._children(a)), np.array(self._children(b))
        meet = self._intersect(ours, theirs)
        parts, moved = [], []
        for node, children, moves in ((a, ours, meet.any(axis=1)), (b, theirs, meet.any(axis=0))):
            moved += children[moves].tolist()
            if not moves.any():
                parts.append(node)
            elif not moves.all():
                parts.append(self._parent_of(children[~moves].tolist()))
        if moved:
            parts.append((yield self.merge_closest(moved)))
        return self._parent_of(parts)

    def _intersect(self, ours: Any, theirs: Any) -> Any:
        rows, columns = self.statistics[ours], self.statistics[theirs]
        reach = np.sqrt(rows[:, SPREAD, None]) + np.sqrt(columns[:, SPREAD])
        return approximate_distances(rows, columns) <= reach

    def _parent_of(self, nodes: list[int]) -> int:
        if len(nodes) == 1:
            return nodes[0]
        if self.n_nodes == len(self.links):
            self.statistics = np.concatenate([self.statistics, np.empty_like(self.statistics)])
            self.links = np.concatenate([self.links, np.full_like(self.links, _NONE)])
        self.statistics[self.n_nodes] = self._running_totals(nodes)[-1]
        self._adopt(self.n_nodes, nodes)
        self.n_nodes += 1
        return self.n_nodes - 1

    def _running_totals(self, nodes: list[int]) -> Floats:
        totals = self.statistics[nodes]
        for before, total in pairwise(totals):
            absorb(total, before, approximate_distance(total, before))
        return totals

    def _children(self, node: int) -> list[int]:
        children = [int(self.links[node, _FIRST_CHILD])]
        while children[-1] != _NONE:
            children.append(int(self.links[children[-1], _NEXT_SIBLING]))
        return children[:-1]

    def _adopt(self, node: int, children: list[int]) -> None:
        self.links[node, _FIRST_CHILD] = children[0]
        self.links[children, _NEXT_SIBLING] = [*children[1:], _NONE]

    def linkage(self, root: int) -> Floats:
        """Join each node's children one by one, at the root of their summed squared deviation."""
        order = [root]
        for node in order:
            order += self._children(node)
        renamed = {leaf: leaf for leaf in range(self.n_leaves)}
        pairs, heights = [], []
        for node in (node for node in reversed(order) if node >= self.n_leaves):
            children = self._children(node)
            totals = self._running_totals(children)
            totals[-1], renamed[node] = self.statistics[node], renamed[children[0]]
            for child, total in zip(children[1:], totals[1:], strict=True):
                pairs.append((renamed[node], renamed[child]))
                heights.append(math.sqrt(total[SIZE] * total[SPREAD]))
                renamed[node] = self.n_leaves + len(pairs) - 1
        return from_merges(np.array(pairs, dtype=np.intp).reshape(-1, 2), np.array(heights))


@kernel
def _descend(statistics: Floats, links: Ints, node: int, host: int) -> tuple[int, int]:
    """Count `node` into `host`, and on down while the best child is a subtree that contains it.

    Return the last host and its best child: the one that covers most of `node`, then the nearest.
    Single link makes trees thousands of levels deep, where nearly all the time goes here.
    """
    own = statistics[node]
    while True:
        absorb(statistics[host], own, approximate_distance(statistics[host], own))
        best, most, nearest, child = _NONE, 0.0, 0.0, links[host, _FIRST_CHILD]
        while child != _NONE:
            distance = approximate_distance(own, statistics[child])
            share = overlap(math.sqrt(own[SPREAD]), math.sqrt(statistics[child, SPREAD]), distance)
            if share > most or (share == most and distance < nearest):
                best, most, nearest = child, share, distance
            child = links[child, _NEXT_SIBLING]
        if best == _NONE or links[best, _FIRST_CHILD] == _NONE:
            return host, best
        if not contains(statistics[best], own):
            return host, best
        host = best
