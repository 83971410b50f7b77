"""Finding topics in passages, which are each too short to show much of one.

A first fit on runs of a few passages tells where the topic changes. The stretches between those
places are nearly whole texts on one topic, and the second fit learns from them.
"""

from collections.abc import Sequence
from dataclasses import replace
from operator import getitem

import numpy as np
import scipy.sparse as sp
from dask.delayed import Delayed

from dskclust._methods.known import Known
from dskclust._methods.method import Fit, Method, TreeMethod
from dskclust._methods.model import Assignment, Model
from dskclust._methods.topics.update import widened
from dskclust._numeric.matrix import Block, Ints, as_block, as_csr
from dskclust._numeric.rows import group_sums
from dskclust._runtime import Stage, lazy
from dskclust._runtime.blocks import RowBlocks

_FIRST_RUN, _LONGEST_STRETCH = 4, 8
"""In passages (ci/benchmarks/passages.py)."""
_FEWEST_ROWS = 200
"""A fit needs about this many rows, so a small collection's passages are joined less."""


def fit_passages(
    method: Method, blocks: RowBlocks, documents: Sequence[Delayed], known: Known | None = None
) -> Fit:
    """`documents` have, for each block, a number for each row's document. None spans two blocks."""
    fewest = max(_FEWEST_ROWS, 10 * (getattr(method, "n_clusters", None) or 0))
    most = blocks.n_rows // fewest
    if most < 2 or not isinstance(method, TreeMethod):
        fit = method.fit(blocks) if known is None else method.fit_known(blocks, known)
    else:
        runs, _ = _joined(blocks, documents, None, min(_FIRST_RUN, most))
        guide = replace(method, n_clusters=None, granularity=1.0).fit(runs).model
        rows, firsts = _joined(blocks, documents, guide, min(_LONGEST_STRETCH, most))
        fit = method.fit(rows) if known is None else method.fit_known(rows, _at(known, firsts))
    if not fit.model.can_predict:
        return fit
    return replace(fit, parts=assign_passages(fit.model, blocks, documents), core_rows=None)


def stretches_of(model: Model, blocks: RowBlocks, documents: Sequence[Delayed]) -> RowBlocks:
    """What an update learns from, as the fit did. Otherwise one document could make a topic."""
    return _joined(blocks, documents, widened(model, blocks.n_features), _LONGEST_STRETCH)[0]


def assign_passages(
    model: Model, blocks: RowBlocks, documents: Sequence[Delayed], assign_all: bool = False
) -> list[Delayed]:
    """`Model.assign_passages` for each block, lazily."""
    shared, pairs = Stage("assign").share(model), zip(blocks.parts, documents, strict=True)
    return [lazy(assign_in_context, *pair, shared, assign_all) for pair in pairs]


def assign_in_context(block: Block, documents: Ints, model: Model, assign_all: bool) -> Assignment:
    return model.assign_passages(block, documents, assign_all)


def _joined(
    blocks: RowBlocks, documents: Sequence[Delayed], guide: Model | None, most: int
) -> tuple[RowBlocks, list[Delayed]]:
    """The sums of runs of passages, and lazily the first passage of each."""
    stage = Stage("stretches", "join passages")
    shared, pairs = stage.share(guide), zip(blocks.parts, documents, strict=True)
    slots, lengths = stage.store([lazy(join_runs, *pair, shared, most) for pair in pairs], n_runs)
    sums = [lazy(getitem, slot.lazy(), 0) for slot in slots]
    firsts: list[Delayed] = [lazy(getitem, slot.lazy(), 1) for slot in slots]
    return replace(blocks, parts=sums, lengths=lengths, coverage=None), firsts


def join_runs(block: Block, documents: Ints, guide: Model | None, most: int) -> tuple[Block, Ints]:
    """A run lies in one document and one of the `guide`'s clusters. Long ones are cut evenly."""
    is_first = np.diff(documents, prepend=-1) != 0
    if guide is not None:
        clusters = guide.levels.labels(guide.assign_passages(block, documents, True).leaves)
        is_first |= np.diff(clusters, prepend=-2) != 0
    runs = np.cumsum(is_first) - 1
    ranks, lengths = np.arange(len(runs)) - np.flatnonzero(is_first)[runs], np.bincount(runs)[runs]
    is_first |= np.diff(ranks * -(-lengths // most) // lengths, prepend=0) != 0
    runs = (np.cumsum(is_first) - 1).astype(np.int32)
    sums = group_sums(as_csr(block), runs, int(is_first.sum()))
    return as_block(sums if sp.issparse(block) else sums.toarray()), np.flatnonzero(is_first)


def n_runs(joined: tuple[Block, Ints]) -> int:
    return len(joined[1])


def _at(known: Known, firsts: Sequence[Delayed]) -> Known:
    """What is known of a stretch is what is known of its first passage."""
    labels, earlier = known.labels, known.earlier
    if labels is not None:
        labels = [lazy(getitem, *pair) for pair in zip(labels, firsts, strict=True)]
    if earlier is not None:
        pairs = zip(earlier.assigned, firsts, strict=True)
        earlier = replace(earlier, assigned=[lazy(assignment_at, *pair) for pair in pairs])
    return replace(known, labels=labels, earlier=earlier)


def assignment_at(assignment: Assignment, rows: Ints) -> Assignment:
    return Assignment(assignment.leaves[rows], assignment.confidence[rows])
