"""The latest input beside its labels, with the check that it is that input."""

from collections.abc import Iterator
from itertools import chain

import pyarrow as pa

from dskclust.io import Digest, Documents, ids_of
from dskclust.pipeline.labelling.labels import Labels
from dskclust.pipeline.model import TopicModel

_TRIED_ROWS = 50


def labelled_rows(
    model: TopicModel, labels: Labels, documents: Documents
) -> Iterator[tuple[pa.Table, pa.Table, pa.Table]]:
    """The same rows three times: as the user wrote them, as documents, and their labels.

    Rows match by position. Whether the texts are the fitted ones is known only at the end, so
    keep nothing unless the stream ends without an error.
    """
    batches, digest = labels.batches(), Digest()
    waiting = next(batches)
    for own, table in documents.rows():
        while len(waiting) < len(table) and (more := next(batches, None)) is not None:
            waiting = pa.concat_tables([waiting, more])
        found, waiting = waiting[: len(table)], waiting[len(table) :]
        if len(found) < len(table):
            raise _other_source(model, documents, "it has more rows")
        # The fit may have numbered rows that now turn out to have a column of ids.
        ids = (ids_of(part, digest.n_rows) for part in (table, table.select(["text"])))
        if not any(_same_ids(each, found["id"].combine_chunks()) for each in ids):
            raise _other_source(model, documents, "its ids differ, or their order")
        if model.origin.digest is None and not _gets_its_labels(model, table, found):
            raise _other_source(model, documents, "its texts differ, or their order")
        digest += Digest.of(table)
        yield own, table, found
    if any(map(len, chain([waiting], batches))):
        raise _other_source(model, documents, "it has fewer rows")
    if model.origin.digest not in (None, str(digest)):
        raise _other_source(model, documents, "its texts differ, or their order")


def _same_ids(first: pa.Array, second: pa.Array) -> bool:
    """A CSV file gives as text the ids that a Parquet file gives as numbers."""
    if first.type != second.type:
        first, second = (ids.cast(pa.large_string()) for ids in (first, second))
    return first.equals(second)


def _gets_its_labels(model: TopicModel, documents: pa.Table, found: pa.Table) -> bool:
    """Format 1 kept no digest, so predict a few rows. Classic variants get some of them wrong."""
    if not model.leaves.can_predict or len(documents) < _TRIED_ROWS:
        return True
    again = model.topics.levels.labels(model.labeller().assign(documents[:_TRIED_ROWS]).leaves)
    return bool((again == found["cluster"][:_TRIED_ROWS].to_numpy()).mean() >= 0.5)


def _other_source(model: TopicModel, documents: Documents, why: str) -> ValueError:
    step = "last update" if len(model.origin.marks) > 1 else "fit"
    return ValueError(
        f"{documents.name} is not the input of the {step}: {why}. "
        "Only those documents can be reviewed and corrected."
    )
