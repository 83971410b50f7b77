"""The pass over every document: sums for each leaf, and which rows to take as its sample."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._describe.rows import truncated, with_data, with_norms
from dskclust._describe.summary import map_sample
from dskclust._numeric.matrix import Block, Floats, Ints, as_block, stack
from dskclust._numeric.rows import by_group, content_keys, group_sums, row_totals
from dskclust._runtime.blocks import register_sizes

# Sums are exact up to this many entries. Past it, each leaf's rarest terms are dropped.
_MAX_ENTRIES = 2_000_000
_SEED = 0x5A3D1E
_PICK = np.dtype(
    [("leaf", "i4"), ("key", "u8"), ("row", "i8"), ("copies", "i8"), ("confidence", "f4")]
)


@dataclass(frozen=True)
class Tally:
    """Sums of `presence` rows by leaf, and picks (of dtype `_PICK`) sorted by leaf and key."""

    sizes: Ints
    n_noise: int
    sums: Block
    leaf_totals: Floats
    term_totals: Floats
    picks: NDArray[np.void]


register_sizes(Tally)


def presence(block: Block) -> Block:
    """Rows as CSR in which no document outweighs another: signs, or unit vectors if dense."""
    if sp.issparse(block):
        return with_data(block, np.sign(block.data))
    return with_norms(as_block(sp.csr_array(block)))


def tally_leaves(
    block: Block, assignment: tuple[Ints, Floats], offset: int, n_leaves: int
) -> Tally:
    leaves, confidence = assignment
    rows = presence(block)
    sums = group_sums(rows, leaves, n_leaves)
    positive = with_data(sums, np.maximum(sums.data, 0))
    picks = np.ones(len(leaves), _PICK)
    picks["leaf"], picks["confidence"] = leaves, confidence
    picks["key"] = content_keys(block if sp.issparse(block) else rows, _SEED)
    picks["row"] = offset + np.arange(len(leaves))
    picks = picks[leaves >= 0]
    return Tally(
        sizes=np.bincount(picks["leaf"], minlength=n_leaves),
        n_noise=len(leaves) - len(picks),
        sums=sums,
        leaf_totals=row_totals(positive),
        term_totals=positive.sum(axis=0).astype(np.float64),
        picks=_sample(picks, n_leaves),
    )


def add_tallies(*parts: Tally) -> Tally:
    n_leaves = len(parts[0].sizes)
    leaves = np.tile(np.arange(n_leaves), len(parts))
    sums = group_sums(stack([part.sums for part in parts]), leaves, n_leaves)
    if sums.nnz > _MAX_ENTRIES:
        sums = truncated(sums, max(_MAX_ENTRIES // n_leaves, 200))
    return Tally(
        sizes=np.sum([part.sizes for part in parts], axis=0),
        n_noise=sum(part.n_noise for part in parts),
        sums=sums,
        leaf_totals=np.sum([part.leaf_totals for part in parts], axis=0),
        term_totals=np.sum([part.term_totals for part in parts], axis=0),
        picks=_sample(np.concatenate([part.picks for part in parts]), n_leaves),
    )


def _sample(picks: NDArray[np.void], n_leaves: int) -> NDArray[np.void]:
    """Let the first row stand for all copies of a document, and keep the lowest keys."""
    order = np.argsort(picks["key"])
    order = order[by_group(picks["leaf"][order], n_leaves)[0]]
    leaves, keys = picks["leaf"][order], picks["key"][order]
    is_first = np.ones(len(picks), dtype=bool)
    is_first[1:] = (np.diff(keys) != 0) | (np.diff(leaves) != 0)
    firsts = np.flatnonzero(is_first)
    per_leaf = int(np.clip(8000 // max(n_leaves, 1), 10, 400))
    kept = map_sample(leaves[firsts], keys[firsts], per_leaf)
    sample = picks[np.minimum.reduceat(order, firsts)[kept]]
    sample["copies"] = np.add.reduceat(picks["copies"][order], firsts)[kept]
    return sample
