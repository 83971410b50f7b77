"""From the leaves of a document's passages to its stretches, its shares and its main topic.

A table of labels keeps one row for each document, with its passages in one nested column. Only
their leaves are kept, so all else follows today's topics through any edit.
"""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dskclust._methods import Assignment
from dskclust._numeric.levels import Levels
from dskclust._numeric.matrix import NOISE, Floats, Ints

PASSAGES = "passages"
"""The nested column: for each document, a list of `start`, `end`, `subtopic` and `confidence`."""
_FIELDS = ["start", "end", "subtopic", "confidence"]
_TYPES = (np.int64, np.int64, np.int32, np.float32)


class Mixes(NamedTuple):
    """The passages of some documents, in order. `rows` number the documents, from 0 with no gap."""

    rows: Ints
    starts: Ints
    ends: Ints
    leaves: Ints
    confidence: Floats

    @classmethod
    def of(cls, labels: pa.Table) -> "Mixes":
        """Unpack the nested column of a table of labels."""
        lists = labels[PASSAGES].combine_chunks()
        fields = (lists.flatten().field(name).to_numpy() for name in _FIELDS)
        return cls(pc.list_parent_indices(lists).to_numpy(), *fields)

    @classmethod
    def assigned(cls, passages: pa.Table, assignment: Assignment) -> "Mixes":
        """`passages` has `start`, `end` and `is_first` for each passage that was assigned."""
        starts, ends = passages["start"].to_numpy(), passages["end"].to_numpy()
        return cls(document_rows(passages), starts, ends, *assignment)

    def nested(self) -> pa.Array:
        """The column that `of` unpacks."""
        fields = [values.astype(kind) for values, kind in zip(self[1:], _TYPES, strict=True)]
        offsets = np.append(_firsts(self.rows), len(self.rows)).astype(np.int32)
        return pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays(fields, _FIELDS))

    def stretches(self, levels: Levels) -> "Mixes":
        """Join neighbours of one cluster. A stretch has the leaf that most of its text has."""
        firsts = _firsts(self.rows, levels.labels(self.leaves))
        stretches = np.searchsorted(firsts, np.arange(len(self.rows)), "right") - 1
        lengths = np.bincount(stretches, self._lengths).astype(np.int64)
        leaves = _heaviest(stretches, self.leaves, self._lengths)
        confidence = np.bincount(stretches, self._lengths * self.confidence) / lengths
        ends = np.maximum.reduceat(self.ends, firsts)
        return Mixes(
            self.rows[firsts], self.starts[firsts], ends, leaves, confidence.astype(np.float32)
        )

    def shares(self, levels: Levels) -> tuple[Ints, Ints, Floats]:
        """Rows, clusters, and each cluster's share of that document's text, the largest first."""
        rows, clusters, lengths = _totals(self.rows, levels.labels(self.leaves), self._lengths)
        return rows, clusters, lengths / np.bincount(rows, lengths)[rows]

    def main(self, levels: Levels) -> Assignment:
        """Each document's largest leaf in its largest cluster; -1 only if no passage has a topic.

        The confidence is the mean over all of the text, with 0 for the other clusters' passages.
        """
        clusters = levels.labels(self.leaves)
        largest = _heaviest(self.rows, clusters, self._lengths * (clusters != NOISE))
        lengths = self._lengths * (clusters == largest[self.rows])
        totals = np.bincount(self.rows, self._lengths)
        confidence = np.bincount(self.rows, lengths * self.confidence) / totals
        return Assignment(_heaviest(self.rows, self.leaves, lengths), confidence.astype(np.float32))

    @property
    def _lengths(self) -> Ints:
        """A blank document's one passage is all of it."""
        return np.maximum(self.ends - self.starts, 1)


def document_rows(passages: pa.Table) -> Ints:
    """Number the documents of a table of passages, or in a sample their sections."""
    return np.cumsum(passages["is_first"].to_numpy()) - 1


def with_main_topics(labels: pa.Table, levels: Levels) -> pa.Table:
    """Give documents with passages their `subtopic` and `confidence` under `levels`."""
    if PASSAGES not in labels.column_names:
        return labels
    main = Mixes.of(labels).main(levels)
    for name, values in zip(("subtopic", "confidence"), main, strict=True):
        labels = labels.set_column(labels.column_names.index(name), name, pa.array(values))
    return labels


def _firsts(*keys: Ints) -> Ints:
    """Where each run of equal keys begins."""
    differs = [np.diff(key, prepend=key[:1] - 1) != 0 for key in keys]
    return np.flatnonzero(np.any(differs, axis=0))


def _totals(groups: Ints, values: Ints, weights: Any) -> tuple[Ints, Ints, Floats]:
    """Each distinct pair of group and value, with its weight: by group, and the heaviest first.

    A tie goes to the value that comes first, so that it does not depend on the topics' ids.
    """
    pairs = groups.astype(np.int64) << 32 | (values + 1)
    _, firsts, places = np.unique(pairs, return_index=True, return_inverse=True)
    totals: Any = np.bincount(places, weights)
    order = np.lexsort((firsts, -totals, groups[firsts]))
    return groups[firsts[order]], values[firsts[order]], totals[order]


def _heaviest(groups: Ints, values: Ints, weights: Any) -> Ints:
    groups, values, _ = _totals(groups, values, weights)
    return values[_firsts(groups)]
