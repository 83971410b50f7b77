"""`duplicates`: the groups of copies as a table of ids."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from dask.base import tokenize
from dask.delayed import Delayed

from dskclust._numeric.matrix import Ints
from dskclust._runtime import Stage, lazy
from dskclust._runtime.lookup import NumberedRows
from dskclust._runtime.resume import resumable
from dskclust._runtime.workspace import staging_in
from dskclust._store import StrPath, check_target, replacing
from dskclust.io import Documents, as_documents, ids_of
from dskclust.pipeline.duplicates.groups import Links, find_copies
from dskclust.pipeline.inputs.sources import is_matrix
from dskclust.pipeline.writing.tables import writer_for

_TITLE = "name the copies"


class _Ids(NamedTuple):
    rows: Ints
    ids: pa.Array


def duplicates(
    source: Any,
    *,
    text_column: str | list[str] | None = None,
    id_column: str | None = None,
    encoding: str | None = None,
    role: str | None = None,
    output: StrPath | None = None,
    overwrite: bool = False,
    work_dir: str | None = None,
) -> pd.DataFrame:
    """Find exact and near copies among all documents, on the active Dask scheduler.

    A copy shares about half of its word triples, or more, with its group's representative. Texts
    of under ten words must be equal but for case and spacing. A blank text is a copy of nothing.

    Parameters
    ----------
    source : path, list of str, Series, DataFrame or Documents
        As for `cluster`.
    text_column, id_column, encoding, role
        As for `read_documents`.
    output : path, optional
        Also write the table to this Parquet or CSV file. If this run is interrupted, the same
        call resumes it.
    overwrite : bool, default False
    work_dir : str, optional
        Where blocks are staged, as for `cluster`.

    Returns
    -------
    pandas.DataFrame
        A row for each document, in input order: its `id`, and as `duplicate_of` the id of its
        group's representative. That is its own id if it is the representative or has no copy.

    Examples
    --------
    >>> import dskclust as dc
    >>> dc.duplicates(["Red fox", "Blue whale", "Red fox"])
       id  duplicate_of
    0   0             0
    1   1             1
    2   2             0
    """
    if is_matrix(source):
        raise ValueError("Duplicates are found by the order of words. Give texts, not a matrix.")
    documents = as_documents(
        source, text_column=text_column, id_column=id_column, encoding=encoding, role=role
    )
    tables: list[pa.Table] = []
    if output is None:
        with staging_in(work_dir):
            tables.extend(_tables(documents)[0])
    else:
        write_duplicates(documents, output, overwrite, work_dir, kept=tables)
    frame = pa.concat_tables(tables).to_pandas(integer_object_nulls=True)
    return frame if documents.index is None else frame.set_axis(documents.index)


def write_duplicates(
    documents: Documents,
    output: StrPath,
    overwrite: bool = False,
    work_dir: str | None = None,
    kept: list[pa.Table] | None = None,
) -> tuple[int, int]:
    """Stream the table to a file, and to `kept`. Return how many documents and copies it has."""
    write = writer_for(output, (".parquet", ".csv"))
    target = check_target(output, overwrite)
    with resumable(target, work_dir, tokenize("duplicates", documents.fingerprint)):
        tables, counts = _tables(documents)
        if kept is not None:
            kept.extend(tables)
            tables = iter(kept)
        with replacing(target, overwrite) as draft:
            write(tables, draft)
    return counts


def _tables(documents: Documents) -> tuple[Iterator[pa.Table], tuple[int, int]]:
    """The table, a block at a time, and how many documents and copies it has."""
    copies, blocks = find_copies(documents), documents.blocks()
    own: list[Delayed] = [
        lazy(_ids, block.lazy(["id"]), offset)
        for block, offset in zip(blocks.slots, blocks.offsets, strict=True)
    ]
    wanted = [lazy(attrgetter("parents"), each) for each in copies.parts]
    others = NumberedRows(own, blocks.offsets, blocks.n_rows).look_up(_TITLE, wanted)
    tables = [lazy(_table, *each) for each in zip(copies.parts, own, others, strict=True)]
    slots, _ = Stage("duplicates", _TITLE).store(tables)
    return (slot.load() for slot in slots), (blocks.n_rows, sum(copies.lengths))


def _ids(table: pa.Table, offset: int) -> _Ids:
    return _Ids(offset + np.arange(len(table)), ids_of(table, offset))


def _table(copies: Links, own: _Ids, others: _Ids) -> pa.Table:
    places = np.arange(len(own.rows))
    places[copies.rows - own.rows[0]] = len(places) + np.searchsorted(others.rows, copies.parents)
    representatives = pa.concat_arrays([own.ids, others.ids]).take(places)
    return pa.table({"id": own.ids, "duplicate_of": representatives})
