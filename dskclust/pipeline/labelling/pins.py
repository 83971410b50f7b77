"""The documents that a person has labelled, which keep their leaves whatever the model learns.

A document is known by a hash of its text, so a label stays a function of model and document.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import blake2b

import numpy as np
import pandas as pd
import pyarrow as pa
from dask.delayed import Delayed
from numpy.typing import NDArray

from dskclust._methods import Assignment, Model
from dskclust._numeric.keys import looked_up_by_key
from dskclust._numeric.matrix import NOISE, Block, Ints, mapped
from dskclust._runtime import Stage, lazy
from dskclust._runtime.blocks import RowBlocks
from dskclust._store.schema.result import PinsRecord
from dskclust.io import Documents

logger = logging.getLogger("dskclust")
_CONTENT = ["text", "vector"]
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
        cls, model: Model, documents: Documents, rows: RowBlocks, clusters: Sequence[Delayed]
    ) -> "Pins":
        """Pin documents to their best leaves in `clusters`, which are ids of ``model.levels``.

        `rows` are the documents' features. `clusters` has an array for each block, with -1 for a
        document that has no label.
        """
        stage = Stage("pin_documents", "keep the labels")
        parts = stage.map(pin_block, _contents(documents), rows.parts, clusters, model=model)
        labelled = pd.concat(parts, ignore_index=True)
        is_blank = labelled["key"] == _BLANK
        if n_blank := int(is_blank.sum()):
            logger.warning("Blank documents cannot keep a label. Left out: %s.", f"{n_blank:,}")
        chosen = _commonest(labelled[~is_blank])
        return cls(chosen["key"].to_numpy(np.uint64), chosen["leaf"].to_numpy(np.int32))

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

    def apply_blocks(
        self, documents: Documents | None, assigned: Sequence[Delayed]
    ) -> Sequence[Delayed]:
        """`apply` for each staged block, lazily."""
        if not self or documents is None:
            return assigned
        shared, pairs = Stage("pins").share(self), zip(_contents(documents), assigned, strict=True)
        return [lazy(Pins.apply, shared, *pair) for pair in pairs]

    def clusters_of(self, documents: Documents, model: Model) -> list[Delayed]:
        """For each block, lazily: the cluster of each pinned document, and -1 for the others."""
        stage = Stage("pins")
        shared = stage.share(self), stage.share(model.levels.clusters, "clusters")
        return [lazy(pinned_clusters, block, *shared) for block in _contents(documents)]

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


def pin_block(documents: pa.Table, rows: Block, clusters: Ints, model: Model) -> pd.DataFrame:
    labelled = np.flatnonzero(clusters != NOISE)
    wanted = clusters[labelled]
    leaves = model.leaves_within(rows[labelled], wanted) if len(labelled) else wanted
    keys = document_keys(documents.take(labelled))
    return pd.DataFrame({"key": keys, "cluster": wanted, "leaf": leaves})


def pinned_clusters(documents: pa.Table, pins: Pins, cluster_of_leaf: Ints) -> Ints:
    return mapped(pins.find(documents), cluster_of_leaf)


def _contents(documents: Documents) -> list[Delayed]:
    return [block.lazy(_CONTENT) for block in documents.blocks().slots]


def _commonest(labelled: pd.DataFrame) -> pd.DataFrame:
    """One row for each key, in order. A tie goes to the lowest cluster, in any order of rows."""
    votes = labelled.groupby(["key", "cluster"])["leaf"].agg(leaf="min", n="size").reset_index()
    if n_disputed := votes["key"][votes["key"].duplicated()].nunique():
        logger.warning(
            "Copies of one text have different labels, and all get the commonest. Such texts: %s.",
            f"{n_disputed:,}",
        )
    votes = votes.sort_values(["key", "n", "cluster"], ascending=[True, False, True])
    return votes.drop_duplicates("key")
