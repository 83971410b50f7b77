"""Recent rows that a model explained poorly. They join the next update's search for new topics.

A waiting row is part of no profile, or an old topic would learn a new one's words a few documents
at a time. It is added to a profile when it stops waiting.
"""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from dskclust._methods.topics.calibration import evidence_of
from dskclust._methods.topics.copies import Distinct
from dskclust._methods.topics.model import ProfileModel
from dskclust._methods.topics.novelty import familiarity
from dskclust._methods.topics.partitions import hash_rows
from dskclust._methods.topics.screening import LEAST_NEW
from dskclust._numeric.matrix import Block, Ints, as_block, as_csr, csr, stack
from dskclust._runtime import Stage, constant
from dskclust._runtime.blocks import RowBlocks

_MOST_ROWS, _MOST_ENTRIES = 2_000, 500_000
_MOST_TESTED = 20_000
"""Of a larger batch, a sample of this size has poorly explained rows enough."""
_POOR_FAMILIARITY = 0.8
"""A row waits if its score and margin are under this share of the typical ones."""


def waiting_rows(model: ProfileModel) -> sp.csr_array:
    """The model's waiting rows, newest first, with any columns that it has gained since."""
    rows = sp.csr_array((0, 1), dtype=np.float32) if model.waiting is None else model.waiting
    return csr(rows.data, rows.indices, rows.indptr, model.n_features)


def with_waiting(blocks: RowBlocks, model: ProfileModel) -> RowBlocks:
    """The batch, and then the model's waiting rows."""
    rows = waiting_rows(model)
    if not rows.shape[0]:
        return blocks
    block = constant(as_block(rows if blocks.is_sparse else rows.toarray()))
    parts, lengths = [*blocks.parts, block], [*blocks.lengths, rows.shape[0]]
    return replace(blocks, parts=parts, lengths=lengths, coverage=None)


def next_waiting(blocks: RowBlocks, model: ProfileModel) -> sp.csr_array:
    """The batch's poorly explained rows, and then as many of the earlier ones as have room."""
    stage = Stage("waiting", "look for new topics")
    share = _MOST_TESTED / blocks.n_rows
    fresh = stage.reduce(draw_poor_rows, join_draws, blocks.parts, model=model, share=share)
    # A text with copies enough for a topic has nothing to wait for.
    copies = np.where(fresh.copies < LEAST_NEW, fresh.copies, 0)
    newest = fresh.rows[np.repeat(np.arange(len(fresh)), copies)]
    rows = as_csr(stack([newest, still_waiting(model)]))
    return rows[: min(_MOST_ROWS, np.count_nonzero(rows.indptr[1:] <= _MOST_ENTRIES))]


def still_waiting(model: ProfileModel) -> sp.csr_array:
    """The waiting rows that the model has not come to explain."""
    rows = waiting_rows(model)
    return rows[_poorly_explained(model, rows)]


def draw_poor_rows(block: Block, model: ProfileModel, share: float) -> Distinct:
    drawn = Distinct.of(*hash_rows(block, 0, share))
    return join_draws(drawn.take(_poorly_explained(model, drawn.rows)))


def join_draws(*draws: Distinct) -> Distinct:
    """The rows with the lowest keys: a random draw that no order of the rows changes."""
    joined = Distinct.join(*draws)
    return joined.take(np.arange(min(len(joined), _MOST_ROWS)))


def _poorly_explained(model: ProfileModel, rows: sp.csr_array) -> Ints:
    points = model.weighting.points(rows)
    # What labels have taught has no say in whether a point is on topic.
    evidence = evidence_of(model.descent, points)
    is_poor = ~model.calibration.accepts(evidence)
    if model.families.any():
        is_poor |= familiarity(model, evidence) < _POOR_FAMILIARITY
    return np.flatnonzero(is_poor)
