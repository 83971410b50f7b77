"""Any documents beside their labels: those that were counted, or else the model's."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from dskclust.io import Documents, ids_of
from dskclust.pipeline.labelling.counted_passages import CountedPassages
from dskclust.pipeline.labelling.history import History
from dskclust.pipeline.labelling.labels import Labels
from dskclust.pipeline.labelling.lookup import REPEATED, UNSEEN, Rows, look_up
from dskclust.pipeline.labelling.mixes import PASSAGES
from dskclust.pipeline.model import TopicModel

logger = logging.getLogger("dskclust")

Choice = tuple[str, list[int]] | None
"""A level and the ids of some topics there, or None for all documents."""

_ROWS_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False)
class LabelledInput:
    """An input, with what the history knows of each of its `rows`."""

    model: TopicModel
    documents: Documents
    rows: Rows
    passages: CountedPassages | None = None

    @classmethod
    def of(
        cls, model: TopicModel, history: History, documents: Documents, is_staged: bool = False
    ) -> "LabelledInput":
        has_passages = model.origin.cuts_passages and history.batches
        passages = CountedPassages.of(history) if has_passages else None
        return cls(model, documents, look_up(model, history, documents, is_staged), passages)

    def count(self, state: int, topic: Choice = None) -> int:
        """The rows in a state. Unseen ones have no topic yet."""
        total = 0
        for start in range(0, len(self.rows), _ROWS_AT_ONCE):
            rows = self.rows[start : start + _ROWS_AT_ONCE]
            leaves = rows["subtopic"][rows["state"] == state]
            if topic is not None:
                leaves = leaves[
                    np.isin(self.model.topics.levels.labels(leaves, topic[0]), topic[1])
                ]
            total += len(leaves)
        return total

    def stream(
        self, topic: Choice = None, drop_repeats: bool = False
    ) -> Iterator[tuple[pa.Table, pa.Table, pa.Table]]:
        """The same rows three times: as the user wrote them, as documents, and their labels."""
        start = 0
        for own, table in self.documents.rows():
            rows = self.rows[start : start + len(table)]
            found = labels_of(self.model, table, ids_of(table, start), rows, self.passages)
            start += len(table)
            is_kept = (rows["state"] != REPEATED) | (not drop_repeats)
            if topic is not None:
                is_kept &= np.isin(found[topic[0]].to_numpy(), topic[1])
            if not is_kept.all():
                own, table, found = (t.take(np.flatnonzero(is_kept)) for t in (own, table, found))
            yield own, table, found

    def tell_of_unseen(self) -> None:
        if n_unseen := self.count(UNSEEN):
            logger.info(
                "%s of %s documents are not in the model's history, so they were labelled now.",
                *(f"{n_unseen:,}", f"{len(self.rows):,}"),
            )


def labels_of(
    model: TopicModel,
    documents: pa.Table,
    ids: pa.Array,
    rows: Rows,
    passages: CountedPassages | None = None,
) -> pa.Table:
    """The columns of the labels for a few documents, given their records from `look_up`.

    A model that cuts adds the nested column of `passages`.
    """
    leaves, confidence = np.array(rows["subtopic"]), np.array(rows["confidence"])
    if model.origin.cuts_passages:
        nested = _passages_of(model, documents, rows, passages)
        table = pa.table(
            {"id": ids, "subtopic": leaves, "confidence": confidence, PASSAGES: nested}
        )
        (found,) = Labels.held(table, model.topics).batches()
        return found.append_column(PASSAGES, nested)
    if len(unseen := np.flatnonzero(rows["state"] == UNSEEN)):
        leaves[unseen], confidence[unseen] = model.labeller().assign(documents.take(unseen))
    table = pa.table({"id": ids, "subtopic": leaves, "confidence": confidence})
    return pa.concat_tables(Labels.held(table, model.topics).batches())


def _passages_of(
    model: TopicModel, documents: pa.Table, rows: Rows, counted: CountedPassages | None
) -> pa.Array:
    is_new = (rows["state"] == UNSEEN) | (counted is None)
    parts = [] if counted is None else [counted.at(rows["place"][~is_new]).nested()]
    if is_new.any() or not parts:
        labels = model.labeller().labels(documents.take(np.flatnonzero(is_new)))
        parts.append(labels[PASSAGES].combine_chunks())
    return pa.concat_arrays(parts).take(np.argsort(np.argsort(is_new, stable=True)))
