"""The pass over every document: sums for each leaf, and which rows to take as its sample."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._describe.census import Census, add_censuses, census_of
from dskclust._describe.excerpts import lowest_keys
from dskclust._describe.repeats import copy_keys
from dskclust._describe.rows import rank_in_group, truncated, with_data
from dskclust._numeric.matrix import Block, Floats, Ints, as_block, stack
from dskclust._numeric.rows import (
    by_group,
    column_totals,
    content_keys,
    group_sums,
    row_totals,
    unit_rows,
)
from dskclust._runtime.blocks import register_sizes
from dskclust.text._tokens.spans import ranges

# Sums are exact up to this many entries. Past it, each leaf's rarest terms are dropped.
_MAX_ENTRIES = 4_000_000
_SAMPLE_SIZE = 24_000
_USUAL_LENGTH = 200
_SEED = 0x5A3D1E
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_PICK = np.dtype(
    [("leaf", "i4"), ("key", "u8"), ("row", "i8"), ("copies", "i8"), ("confidence", "f4")]
)


@dataclass(frozen=True)
class Tally:
    """Sums of `presence` rows by leaf, and picks (of dtype `_PICK`) sorted by leaf and key."""

    census: Census
    sums: Block
    leaf_totals: Floats
    term_totals: Floats
    picks: NDArray[np.void]


register_sizes(Tally)


def presence(block: Block) -> Block:
    """Rows as CSR in which no document outweighs another: signs, or unit vectors if dense.

    A long document holds nearly every word once, so its counts are scaled down to a text of
    `_USUAL_LENGTH` words. They are rounded up to eighths, which add up exactly in any order.
    """
    if not sp.issparse(block):
        return unit_rows(as_block(sp.csr_array(block)))
    lengths = row_totals(block, np.abs(block.data)).astype(np.float32)
    held, long = np.sign(block.data), np.flatnonzero(lengths > _USUAL_LENGTH)
    n_entries = np.diff(block.indptr)[long]
    at = ranges(block.indptr[long], n_entries)
    scales = np.repeat(8 * _USUAL_LENGTH / lengths[long], n_entries)
    held[at] *= np.minimum(np.ceil(np.maximum(np.abs(block.data[at]), 1) * scales) / 8, 1)
    return with_data(block, held)


def tally_block(
    block: Block, assignment: tuple[Ints, Floats], offset: int, n_leaves: int, table: Any = None
) -> Tally:
    """Tally the rows from number `offset` on.

    If they are documents, `table` has the `length` of each text, and any `time` and `group`.
    Passages have their `weight` too.
    """
    leaves, confidence = assignment
    rows = presence(block)
    sums = group_sums(rows, leaves, n_leaves)
    positive = np.maximum(sums.data, 0)
    picks = np.ones(len(leaves), _PICK)
    picks["leaf"], picks["confidence"] = leaves, confidence
    picks["key"] = content_keys(block if sp.issparse(block) else rows, _SEED)
    picks["row"] = offset + np.arange(len(leaves))
    if table is not None:
        # "Working" and "not working" have the same terms, but are no copies of each other.
        picks["key"] += table["length"].to_numpy().astype(np.uint64) * _HASH_MULTIPLIER
    return Tally(
        census=census_of(leaves, n_leaves, table, copy_keys(block)),
        sums=sums,
        leaf_totals=row_totals(sums, positive),
        term_totals=column_totals(sums, positive),
        picks=_sample(picks, n_leaves),
    )


def add_tallies(*parts: Tally) -> Tally:
    n_leaves = len(parts[0].census.sizes)
    leaves = np.tile(np.arange(n_leaves), len(parts))
    sums = group_sums(stack([part.sums for part in parts]), leaves, n_leaves)
    if sums.nnz > _MAX_ENTRIES:
        sums = truncated(sums, max(_MAX_ENTRIES // n_leaves, 200))
    return Tally(
        census=add_censuses(*(part.census for part in parts)),
        sums=sums,
        leaf_totals=np.sum([part.leaf_totals for part in parts], axis=0),
        term_totals=np.sum([part.term_totals for part in parts], axis=0),
        picks=_sample(np.concatenate([part.picks for part in parts]), n_leaves),
    )


def _sample(picks: NDArray[np.void], n_leaves: int) -> NDArray[np.void]:
    """Let the first row stand for all copies of a document, and keep the lowest keys.

    Keys are hashes, so this is a uniform sample, and the sample of samples is the same one.
    """
    order = np.argsort(picks["key"])
    order = order[by_group(picks["leaf"][order], n_leaves)[0]]
    leaves, keys = picks["leaf"][order], picks["key"][order]
    is_first = np.ones(len(picks), dtype=bool)
    is_first[1:] = (np.diff(keys) != 0) | (np.diff(leaves) != 0)
    firsts = np.flatnonzero(is_first)
    per_leaf = np.clip(_SAMPLE_SIZE // max(n_leaves, 1), 4, 400)
    quotas = np.where(leaves[firsts] < 0, 100, per_leaf)
    kept = lowest_keys(keys[firsts]) | (rank_in_group(leaves[firsts]) < quotas)
    sample = picks.take(np.minimum.reduceat(order, firsts)[kept])
    sample["copies"] = np.add.reduceat(picks["copies"][order], firsts)[kept]
    return sample
