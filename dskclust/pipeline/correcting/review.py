"""The sheet of the documents whose labels would teach most."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from dskclust._store import StrPath, check_target, replacing
from dskclust.io import Documents, column_names, read_columns
from dskclust.pipeline.correcting.latest import check_is_latest, rows_at
from dskclust.pipeline.correcting.sheet import CORRECTION
from dskclust.pipeline.editing.topics import Topics
from dskclust.pipeline.inputs.sources import Source
from dskclust.pipeline.snapshot import Snapshot
from dskclust.pipeline.writing.tables import writer_for

_ENDINGS = (".xlsx", ".csv", ".parquet")


def review(snapshot: Snapshot, documents: Documents, n: int) -> pa.Table:
    """The `id`, `text`, `topic` and an empty `correction` of up to `n` documents, best first."""
    model, labels = snapshot.model, snapshot.require_labels()
    check_is_latest(snapshot, documents)
    source = Source(documents.name, documents)
    pinned = model.pins.clusters_of(source, model.model)
    rows = model.method.rows_to_review(model.model, model.features_of(source).rows, n, pinned)
    found = rows_at(labels.batches(), np.sort(rows))
    texts = rows_at((block.load(["text"]) for block in source.blocks), np.sort(rows))["text"]
    sheet = {"id": found["id"], "text": texts, "topic": found["name"]}
    sheet[CORRECTION] = pa.repeat("", len(rows))
    return pa.table(sheet).take(np.argsort(np.argsort(rows)))


def check_sheet_target(path: StrPath, overwrite: bool) -> None:
    """Not even `overwrite` replaces a sheet in which someone has written corrections."""
    writer_for(path, _ENDINGS)
    target = check_target(path, overwrite)
    if target.is_file() and target.stat().st_size and CORRECTION in column_names(target):
        typed = read_columns(target, [CORRECTION])[CORRECTION]
        if any(str(cell).strip() for cell in typed if not pd.isna(cell)):
            raise FileExistsError(f"{path} holds corrections. Move it, or choose another output.")


def write_sheet(sheet: pa.Table, topics: Topics, path: StrPath, overwrite: bool) -> None:
    from dskclust.pipeline.writing.workbook import write_workbook

    check_sheet_target(path, overwrite)
    names = topics.description.names("cluster")
    choices = sorted((names[number] for number in topics.ids("cluster")), key=str.casefold)
    with replacing(path, overwrite) as draft:
        if Path(path).suffix.lower() == ".xlsx":
            write_workbook(iter([sheet]), draft, choices)
        else:
            writer_for(path, _ENDINGS)(iter([sheet]), draft)
