"""Exact numbers of documents: by leaf, by period and by group."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dskclust._describe.repeats import Repeats, add_repeats
from dskclust._describe.rows import grouping
from dskclust._describe.sizes import Sizes, are_passages, sizes_by, weights_of
from dskclust._describe.summary import MAX_GROUPS, MAX_GROUPS_IN_TIME, Summary
from dskclust._describe.trends import GroupCounts, Timeline, added
from dskclust._numeric.matrix import Block, Ints, as_block, mapped
from dskclust._numeric.rows import column_totals
from dskclust._runtime.blocks import register_sizes

_MAX_GROUPS = 50_000


@dataclass(frozen=True)
class Census:
    """If the rows are passages, `n_passages` has each leaf's, and all else counts their shares."""

    sizes: Sizes
    n_noise: float
    timeline: Timeline | None
    groups: GroupCounts | None
    n_passages: Ints | None = None
    repeats: Repeats | None = None

    @property
    def n_rows(self) -> Ints:
        return self.sizes if self.n_passages is None else self.n_passages


register_sizes(Census, Timeline, GroupCounts)


def census_of(leaves: Ints, n_leaves: int, table: Any = None, keys: Ints | None = None) -> Census:
    """`table` has any `time` and `group` of the rows, and their `weight` if they are passages.

    Copies are counted if the rows' `copy_keys` are given.
    """
    weights = weights_of(table, len(leaves))
    names = [] if table is None else table.column_names
    timeline = groups = None
    own = table["group"].to_pylist() if "group" in names else None
    if "time" in names:
        timeline = Timeline.of(table["time"].to_numpy(), leaves, n_leaves, own, weights)
    if own is not None:
        groups = GroupCounts.of(own, leaves, n_leaves, weights)
    sizes = sizes_by(leaves + 1, weights, n_leaves + 1)
    n_rows = np.bincount(leaves + 1, minlength=n_leaves + 1)[1:]
    n_passages = n_rows if are_passages(table) else None
    repeats = None if keys is None else Repeats.of(keys, leaves, n_leaves)
    return Census(sizes[1:], sizes[0].item(), timeline, groups, n_passages, repeats)


def add_censuses(*parts: Census) -> Census:
    n_leaves = len(parts[0].sizes)
    groups = added([part.groups for part in parts], n_leaves)
    timeline = added([part.timeline for part in parts], n_leaves)
    has_passages = any(part.n_passages is not None for part in parts)
    return Census(
        sizes=np.sum([part.sizes for part in parts], axis=0),
        n_noise=sum(part.n_noise for part in parts),
        timeline=timeline and timeline.largest(MAX_GROUPS),
        groups=groups and groups.largest(_MAX_GROUPS),
        n_passages=np.sum([part.n_rows for part in parts], axis=0) if has_passages else None,
        repeats=add_repeats(*(part.repeats for part in parts)),
    )


def scaled_to(sample: Summary, whole: Census, ids: Ints) -> Summary:
    """The summary of all documents from that of a sample, with leaf i as leaf ``ids[i]``.

    A leaf's terms and phrases are taken to be as common in all of it as in its sample.
    """
    order, factors = np.argsort(ids), whole.n_rows / np.maximum(sample.n_rows, 1)
    scaling = grouping(ids, len(ids), factors)

    def scaled(by_leaf: Block) -> Block:
        return as_block(scaling @ by_leaf)

    def reordered(counted: Any) -> Any:
        return counted and replace(counted, counts=counted.counts[np.append(order, len(ids))])

    counts, leaf_totals = scaled(sample.counts), (sample.leaf_totals * factors)[order]
    # The uses of a term in leaves that do not list it grow as all uses do.
    unlisted = sample.term_totals - column_totals(sample.counts, sample.counts.data)
    unlisted = unlisted.clip(0) * leaf_totals.sum() / max(sample.leaf_totals.sum(), 1)
    excerpts = sample.excerpts
    likeness = as_block(excerpts.likeness[:, order])
    excerpts = replace(excerpts, leaves=mapped(excerpts.leaves, ids), likeness=likeness)
    return replace(
        sample,
        sizes=whole.sizes[order],
        n_noise=whole.n_noise,
        n_passages=None if whole.n_passages is None else whole.n_passages[order],
        repeats=whole.repeats and whole.repeats.renumbered(ids),
        counts=counts,
        negated=scaled(sample.negated),
        leaf_totals=leaf_totals,
        term_totals=(column_totals(counts, counts.data) + unlisted).astype(np.float32),
        centers=scaled(sample.centers),
        phrases=replace(sample.phrases, counts=scaled(sample.phrases.counts)),
        excerpts=excerpts.take(np.lexsort((excerpts.keys, excerpts.leaves))),
        timeline=reordered(whole.timeline and whole.timeline.largest(MAX_GROUPS_IN_TIME)),
        groups=reordered(whole.groups and whole.groups.largest(MAX_GROUPS)),
    )
