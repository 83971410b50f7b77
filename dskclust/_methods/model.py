"""What every fit leaves behind: a way to give a row its leaf, and the levels above the leaves."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, NamedTuple, Self, cast

import numpy as np
from dask.delayed import Delayed

from dskclust._numeric import tree
from dskclust._numeric.levels import Levels, Repeats, by_size
from dskclust._numeric.matrix import Block, Floats, Ints, mapped
from dskclust._parameters import option
from dskclust._runtime import Slot, Stage
from dskclust._runtime.blocks import RowBlocks
from dskclust._runtime.calls import lazy
from dskclust._store.schema.methods import LevelsRecord, ModelRecord

_FULL_COVERAGE = 0.7
"""Any text may hold a few unknown words, such as names and typing errors."""


class Assignment(NamedTuple):
    """For each row of a block: its leaf, or -1, and a confidence from 0 to 1."""

    leaves: Ints
    confidence: Floats

    @classmethod
    def certain(cls, leaves: Ints) -> "Assignment":
        """For a method that has no confidence: it is 1, or 0 for noise."""
        return cls(leaves.astype(np.int32), (leaves >= 0).astype(np.float32))

    def doubted(self, coverage: Floats) -> "Assignment":
        """Lower the confidence of rows that stand for only a small share of their texts."""
        shares = np.minimum(coverage / _FULL_COVERAGE, 1).astype(np.float32)
        return Assignment(self.leaves, self.confidence * np.square(np.square(shares)))


@dataclass(frozen=True, eq=False)
class Model:
    """Where `has_tree` is false, each leaf is a cluster, and `levels` start out flat."""

    kind: ClassVar[str]
    """The name under which the model is saved."""
    has_tree: ClassVar[bool] = True
    can_predict: ClassVar[bool] = True

    levels: Levels
    n_features: int
    assigns_all: bool = field(default=False, kw_only=True)
    """Whether the fit was told to leave no document out."""

    def assign(self, block: Block, assign_all: bool = False) -> Assignment:
        """The leaf of each row of a canonical block. `levels` have no say in it."""
        raise NotImplementedError

    def assign_passages(
        self, block: Block, documents: Ints, assign_all: bool = False
    ) -> Assignment:
        """As `assign`, for rows that are the passages of whole `documents`, in order."""
        return self.assign(block, assign_all)

    def assign_blocks(self, blocks: RowBlocks, assign_all: bool = False) -> list[Delayed]:
        """`assign` for each block, lazily."""
        self.check_can_predict(assign_all)
        return blocks.map(assign_block, Stage("assign").share(self.for_workers()), assign_all)

    def leaves_within(self, block: Block, clusters: Ints) -> Ints:
        """Each row's best leaf in the cluster of `levels` that it is given. -1 stays."""
        raise NotImplementedError

    def closeness(self, row: Block) -> Floats:
        """How well each leaf suits one row, from 0 to 1."""
        leaf = self.assign(row, True).leaves[0] if self.can_predict else -1
        return (np.arange(self.levels.n_leaves) == leaf).astype(np.float32)

    def for_workers(self) -> Self:
        """What workers need in order to assign: no more, and ready for use."""
        return self

    def check_can_predict(self, assign_all: bool = False) -> None:
        if not self.can_predict:
            raise ValueError(
                "SNN and GraphBisection cannot label new documents. "
                f"Fit with another {option('method')}: dsnn, rachet or kmeans."
            )

    def with_levels(self, levels: Levels) -> Self:
        """The same leaves under other levels. Whatever the model has cached is kept."""
        model = copy(self)
        object.__setattr__(model, "levels", levels)
        return model

    def to_record(self) -> ModelRecord:
        """The model as it is saved. `_store.schema.methods` lists the fields of each `kind`."""
        record = {name: getattr(self, name) for name in self._saved_fields()}
        return cast(
            ModelRecord, record | {"kind": self.kind, "levels": levels_to_record(self.levels)}
        )

    @classmethod
    def from_record(cls, record: Any) -> Self:
        """The model that `to_record` was called on."""
        values: dict[str, Any] = {name: record[name] for name in cls._saved_fields()}
        values["levels"] = levels_from_record(record["levels"])
        return cls(**values)

    @classmethod
    def _saved_fields(cls) -> list[str]:
        return [each.name for each in fields(cls) if each.name != "assigns_all"]


def assign_block(block: Block, model: Model, assign_all: bool) -> Assignment:
    return model.assign(block, assign_all)


def assign_and_count(blocks: RowBlocks, model: Model) -> tuple[list[Delayed], Ints]:
    """Staged assignments, and the number of rows in each leaf."""
    stage, parts = Stage("assign"), model.assign_blocks(blocks)
    slots = stage.slots(len(parts))
    counts = stage.reduce(assign_leaves, np.add, parts, slots, n_leaves=model.levels.n_leaves)
    return [slot.lazy() for slot in slots], counts


def assign_leaves(assignment: Assignment, slot: Slot, n_leaves: int) -> Ints:
    slot.save(assignment)
    return np.bincount(assignment.leaves + 1, minlength=n_leaves + 1)[1:]


def flat_levels(n_leaves: int) -> Levels:
    """Each leaf is a cluster and a theme, and all join at one height."""
    leaves = np.arange(n_leaves, dtype=np.int32)
    return Levels(tree.flat(n_leaves), leaves, leaves)


def numbered_levels(linkage: Floats, clusters: Ints, sizes: Ints | Floats) -> tuple[Levels, Ints]:
    """Levels with clusters in order of size, and leaves by cluster and then by size.

    Also the new id of each leaf. Where each leaf is a cluster, leaf i is thus cluster i.
    """
    clusters = by_size(clusters, sizes)
    order = np.lexsort((-sizes, clusters))
    ids = np.argsort(order).astype(np.int32)
    return Levels.above(tree.renamed(linkage, ids), clusters[order], sizes[order]), ids


def renumbered(parts: Sequence[Delayed], ids: Ints) -> list[Delayed]:
    """Lazy assignments in which leaf i has become ``ids[i]``."""
    shared = Stage("number_leaves", "number the leaves").share(ids)
    return [lazy(number_leaves, part, shared) for part in parts]


def number_leaves(assignment: Assignment, ids: Ints) -> Assignment:
    return Assignment(mapped(assignment.leaves, ids), assignment.confidence)


def levels_to_record(levels: Levels) -> LevelsRecord:
    repeats = levels.repeats
    return {
        "linkage": levels.linkage,
        "clusters": levels.clusters,
        "themes": levels.themes,
        "repeats": {"sizes": repeats.sizes, "overlaps": repeats.overlaps} if repeats else None,
    }


def levels_from_record(record: LevelsRecord) -> Levels:
    saved = record["repeats"]
    repeats = None if saved is None else Repeats(saved["sizes"], saved["overlaps"])
    return Levels(record["linkage"], record["clusters"], record["themes"], repeats)
