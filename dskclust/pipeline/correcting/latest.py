"""The input of the latest fit or update, whose rows match the saved labels by position."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from dskclust._describe.spreadsheet import as_text
from dskclust._numeric.matrix import Ints
from dskclust.io import Documents
from dskclust.pipeline.labelling.labels import Labels
from dskclust.pipeline.labelling.lookup import COUNTED, look_up
from dskclust.pipeline.snapshot import Snapshot


def check_is_latest(snapshot: Snapshot, documents: Documents) -> None:
    """Refuse documents whose texts or ids are not those of the labels, row for row."""
    model, blocks = snapshot.model, documents.blocks()
    saved = label_ids(snapshot.require_labels())
    given = (as_text(each) for i in range(len(blocks.slots)) for each in blocks.ids(i).to_pylist())
    pairs, has_texts = enumerate(zip(saved, given, strict=True)), _has_texts(snapshot, documents)
    # The fit may have numbered rows that now turn out to have a column of ids.
    if not has_texts or any(name not in (own, str(row)) for row, (name, own) in pairs):
        step = "last update" if len(model.origin.marks) > 1 else "fit"
        raise ValueError(
            f"{documents.name} is not the input of the {step}: its "
            f"{'ids' if has_texts else 'texts'} differ, or their order. "
            "Only those documents can be reviewed and corrected."
        )


def _has_texts(snapshot: Snapshot, documents: Documents) -> bool:
    model, history = snapshot.model, snapshot.history
    if model.origin.digest is not None:
        return model.origin.digest == str(documents.blocks().digest)
    # Format 1 kept no digest. Its history is one batch, which the documents must be.
    rows = look_up(model, history, documents, is_staged=True)
    places = np.where(rows["state"] == COUNTED, rows["place"], -1)
    return any(np.array_equal(places, np.arange(each.n_rows)) for each in history.batches.values())


def label_ids(labels: Labels) -> Iterator[str]:
    """As text, since a CSV file gives as text the ids that a Parquet file gives as numbers."""
    return (as_text(each) for table in labels.batches() for each in table["id"].to_pylist())


def rows_at(tables: Iterable[pa.Table], rows: Ints) -> pa.Table:
    """The sorted `rows` of a stream of tables."""
    parts, start = [], 0
    for table in tables:
        first, last = np.searchsorted(rows, [start, start + len(table)])
        parts.append(table.take(rows[first:last] - start))
        start += len(table)
    return pa.concat_tables(parts)
