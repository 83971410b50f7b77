"""The documents that a person has labelled, which keep their leaves whatever the model learns.

A document is known by a hash of its text, so a label stays a function of model and document.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any

import numpy as np
import pyarrow as pa
from dask.delayed import Delayed
from numpy.typing import NDArray

from dskclust._methods import Assignment, Model
from dskclust._numeric.keys import commonest_by_key, looked_up_by_key
from dskclust._numeric.matrix import NOISE, Block, Ints, mapped
from dskclust._runtime import Stage, lazy
from dskclust._runtime.blocks import RowBlocks
from dskclust._store.schema.result import PinsRecord
from dskclust.pipeline.inputs.features import Featurizer
from dskclust.pipeline.inputs.sources import Source

logger = logging.getLogger("dskclust")
_BLANK = 0
"""The key of a blank document. It is never pinned, as all blank documents would follow it."""
_MOST_CONFIDENCE = np.float32(0.999)
"""For the other documents of a model with pins, so that a confidence of 1 marks a pinned one."""


@dataclass(frozen=True, eq=False)
class Pins:
    """The leaf of each of the sorted `keys`. A pin takes 12 bytes."""

    keys: NDArray[np.uint64] = field(default_factory=lambda: np.empty(0, np.uint64))
    leaves: Ints = field(default_factory=lambda: np.empty(0, np.int32))

    @classmethod
    def of(
        cls,
        model: Model,
        source: Source,
        clusters: Sequence[Delayed] | None,
        featurizer: Featurizer,
        rows: RowBlocks | None,
    ) -> "Pins":
        """Pin documents to their best leaves in `clusters`, which are ids of ``model.levels``.

        `clusters` has an array for each block, with -1 for a document that has no label. Without
        the documents' `rows`, the `featurizer` makes those of the labelled ones.
        """
        if clusters is None:
            return cls()
        columns = _contents(source), clusters, rows.parts if rows else [None] * len(clusters)
        stage = Stage("pin_documents", "keep the labels")
        parts = stage.map(pin_block, *columns, model=model, featurizer=None if rows else featurizer)
        keys, wanted, leaves = map(np.concatenate, zip(*parts, strict=True))
        if n_blank := np.count_nonzero(keys == _BLANK):
            logger.warning("Blank documents cannot keep a label. Left out: %s.", f"{n_blank:,}")
        # In order of leaf, so that the order of the rows does not decide between copies.
        order = np.argsort(leaves)
        order = order[keys[order] != _BLANK]
        chosen = order[commonest_by_key(keys[order], wanted[order])]
        is_overruled = looked_up_by_key(keys[chosen], wanted[chosen], keys[order]) != wanted[order]
        if is_overruled.any():
            logger.warning(
                "Copies of one text have different labels, and all get the commonest. "
                "Such texts: %s.",
                f"{len(np.unique(keys[order[is_overruled]])):,}",
            )
        return cls(keys[chosen], leaves[chosen].astype(np.int32))

    def __len__(self) -> int:
        return len(self.keys)

    def __or__(self, later: "Pins") -> "Pins":
        """Both sets. Where they share a document, the `later` pin holds."""
        keys, first = np.unique(np.concatenate([later.keys, self.keys]), return_index=True)
        return Pins(keys, np.concatenate([later.leaves, self.leaves])[first])

    @property
    def token(self) -> str:
        """Changes with any pin."""
        return blake2b(self.keys.tobytes() + self.leaves.tobytes(), digest_size=8).hexdigest()

    def renumbered(self, ids: Ints) -> "Pins":
        """With leaf i as leaf ``ids[i]``."""
        return Pins(self.keys, ids[self.leaves].astype(np.int32))

    def find(self, documents: pa.Table) -> Ints:
        """The leaf of each document that is pinned, and -1 for the others."""
        if not self:
            return np.full(len(documents), NOISE, np.int32)
        return looked_up_by_key(self.keys, self.leaves, document_keys(documents))

    def apply(self, documents: pa.Table, assignment: Assignment) -> Assignment:
        """Overrule the assignment of one block."""
        if not self:
            return assignment
        pinned = self.find(documents)
        confidence = np.minimum(assignment.confidence, _MOST_CONFIDENCE)
        return Assignment(
            np.where(pinned == NOISE, assignment.leaves, pinned),
            np.where(pinned == NOISE, confidence, np.float32(1)),
        )

    def apply_blocks(self, source: Source, assigned: Sequence[Delayed]) -> Sequence[Delayed]:
        """`apply` for each staged block, lazily."""
        if not self:
            return assigned
        shared, pairs = Stage("pins").share(self), zip(_contents(source), assigned, strict=True)
        return [lazy(Pins.apply, shared, *pair) for pair in pairs]

    def clusters_of(self, source: Source, model: Model) -> list[Delayed]:
        """For each block, lazily: the cluster of each pinned document, and -1 for the others."""
        stage = Stage("pinned", "read the labels")
        shared = stage.share(self), stage.share(model.levels.clusters, "clusters")
        # Hashing every text is slow, so it is done once for all later passes.
        slots, _ = stage.store([lazy(pinned_clusters, each, *shared) for each in _contents(source)])
        return [slot.lazy() for slot in slots]

    def to_record(self) -> PinsRecord:
        return {"keys": self.keys, "leaves": self.leaves}


def document_keys(documents: pa.Table) -> NDArray[np.uint64]:
    """A hash of each text, or of the vector where there is no text."""
    contents = [text.strip() for text in documents["text"].cast(pa.large_binary()).to_pylist()]
    if "vector" in documents.column_names and not all(contents):
        values = documents["vector"].combine_chunks().flatten().to_numpy()
        pairs = zip(contents, values.reshape(len(documents), -1), strict=True)
        contents = [text or vector.tobytes() for text, vector in pairs]
    digests = (blake2b(each, digest_size=8).digest() if each else bytes(8) for each in contents)
    return np.frombuffer(b"".join(digests), "<u8")


def pin_block(
    documents: pa.Table, clusters: Ints, rows: Block | None, model: Model, featurizer: Any
) -> tuple[NDArray[np.uint64], Ints, Ints]:
    """The key, the cluster and the leaf of each labelled document."""
    labelled = np.flatnonzero(clusters != NOISE)
    documents, wanted = documents.take(labelled), clusters[labelled]
    if not len(labelled):
        return np.empty(0, np.uint64), wanted, wanted
    rows = featurizer.rows_of(documents) if rows is None else rows[labelled]
    return document_keys(documents), wanted, model.leaves_within(rows, wanted)


def pinned_clusters(documents: pa.Table, pins: Pins, cluster_of_leaf: Ints) -> Ints:
    return mapped(pins.find(documents), cluster_of_leaf)


def _contents(source: Source) -> list[Delayed]:
    return [block.lazy(["text", "vector"]) for block in source.blocks]
