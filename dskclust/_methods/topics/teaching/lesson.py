"""`Known`, in the terms of the method: labelled rows are found among its points by their keys."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from dask.delayed import Delayed

from dskclust._methods.known import Known
from dskclust._methods.model import Assignment
from dskclust._methods.topics.partitions import row_keys
from dskclust._methods.topics.points import Keys
from dskclust._numeric.keys import commonest_by_key, looked_up_by_key
from dskclust._numeric.matrix import NOISE, Block, Floats, Ints
from dskclust._runtime import Stage
from dskclust._runtime.blocks import RowBlocks


@dataclass(frozen=True)
class Lesson:
    """The sorted `keys` of the labelled rows, and the commonest of the `labels` that each has.

    `earlier` has the keys of all rows, and an earlier model's leaves and confidence for them.
    """

    known: Known
    keys: Keys
    labels: Ints
    earlier: tuple[Keys, Ints, Floats] | None

    @classmethod
    def of(cls, known: Known, blocks: RowBlocks, seed: int) -> Self:
        earlier = None
        if known.earlier is not None:
            earlier = _earlier_by_key(blocks, known.earlier.assigned, seed)
        return cls(known, *labels_by_key(blocks, known.labels, seed), earlier)

    def labels_of(self, keys: Keys) -> Ints:
        """-1 for a row that is not labelled."""
        return looked_up_by_key(self.keys, self.labels, keys)

    def earlier_of(self, keys: Keys) -> Assignment:
        assert self.earlier is not None
        known, leaves, confidence = self.earlier
        places = np.searchsorted(known, keys)
        return Assignment(leaves[places], confidence[places])


def _earlier_by_key(
    blocks: RowBlocks, assigned: Sequence[Delayed], seed: int
) -> tuple[Keys, Ints, Floats]:
    """Texts that are one row now may have been two, and then the surer of them counts."""
    stage = Stage("earlier_keys", "apply the earlier model")
    parts = stage.map(key_assignment, blocks.parts, assigned, seed=seed)
    keys, leaves, confidence = map(np.concatenate, zip(*parts, strict=True))
    order = np.lexsort((leaves, -confidence, keys))
    return keys[order], leaves[order], confidence[order]


def key_assignment(block: Block, assignment: Assignment, seed: int) -> tuple[Keys, Ints, Floats]:
    return row_keys(block, seed), *assignment


def labels_by_key(
    blocks: RowBlocks, labels: Sequence[Delayed] | None, seed: int
) -> tuple[Keys, Ints]:
    if labels is None:
        return np.empty(0, np.uint64), np.empty(0, np.int32)
    parts = Stage("labelled", "read the labels").map(key_labels, blocks.parts, labels, seed=seed)
    keys, groups = map(np.concatenate, zip(*parts, strict=True))
    chosen = commonest_by_key(keys, groups)
    return keys[chosen], groups[chosen].astype(np.int32)


def key_labels(block: Block, labels: Ints, seed: int) -> tuple[Keys, Ints]:
    rows = np.flatnonzero(labels != NOISE)
    return row_keys(block[rows], seed), labels[rows]
