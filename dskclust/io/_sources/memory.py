"""Documents from lists, data frames and Dask collections."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from dask import is_dask_collection
from dask.base import tokenize

from dskclust._runtime import Slot, Stage, active_client, block_bytes
from dskclust.io._arrow import byte_lengths
from dskclust.io._blocks.block import DocumentBlocks
from dskclust.io._blocks.digest import Digest
from dskclust.io._blocks.staging import BlockSize, Intake, in_blocks
from dskclust.io._columns.canonical import Batch, canonical
from dskclust.io._columns.choosing import Request
from dskclust.io._columns.conversations import RememberedRole
from dskclust.io._columns.date_format import DateCounts
from dskclust.io._documents import Documents
from dskclust.io._files.file import File
from dskclust.io._read import open_files
from dskclust.io._sources.frames import Frame
from dskclust.io.formats.reader import BATCH_BYTES


def as_documents(source: Any, *, encoding: str | None = None, **columns: Any) -> Documents:
    """Take documents in any form.

    Parameters
    ----------
    source : Documents, path, iterable of str, data frame, dataset or Dask bag
        One string, a `Path` or a list of `Path` objects is read with `read_documents`. A list of
        strings is always texts, where None and NaN are empty ones. A pandas index gives the ids,
        unless it is the default one or there is an id column. Lists of tokens, lists of dicts,
        Polars frames, Arrow tables and Hugging Face datasets are taken too.
    encoding, **columns
        The options of `read_documents`.

    Returns
    -------
    Documents

    Examples
    --------
    >>> import pandas as pd
    >>> as_documents(pd.Series(["red fox", "grey wolf"], index=[7, 9])).head()
       id       text
    0   7    red fox
    1   9  grey wolf
    """
    request = Request(**columns)
    if isinstance(source, Documents):
        usual = Request(role=request.role if isinstance(request.role, RememberedRole) else None)
        if request != usual or encoding is not None:
            raise ValueError("These documents are open: give the columns to read_documents.")
        return source
    # A streamed Hugging Face dataset has no length, and yields its rows.
    if isinstance(source, Iterator) or (
        hasattr(source, "features") and hasattr(source, "n_shards")
    ):
        source = list(source)
    if isinstance(source, str | os.PathLike) or _is_paths(source):
        return open_files(source, request, encoding)
    if isinstance(source, list | tuple) and source and all(map(_names_a_file, source)):
        raise ValueError(
            f"A list of str is taken as texts, but these name files, such as {source[0]!r}. "
            "Pass the list to dskclust.read_documents first."
        )
    if is_dask_collection(source):
        return _DaskDocuments(source, request)
    if isinstance(source, pa.Table) and source.schema.pandas_metadata:
        source = source.to_pandas(integer_object_nulls=True)
    return _MemoryDocuments(source, request)


def _is_paths(source: Any) -> bool:
    is_list = isinstance(source, list | tuple) and len(source) > 0
    return is_list and all(isinstance(item, os.PathLike) for item in source)


def _names_a_file(text: Any) -> bool:
    file = File(None, text if isinstance(text, str) else "", "")
    # Unlike `Path.is_file`, this takes any text, however long.
    return bool(file.extension and file.kind) and os.path.isfile(text)  # noqa: PTH113


class _MemoryDocuments(Documents):
    def __init__(self, source: Any, request: Request) -> None:
        name = "an array" if isinstance(source, np.ndarray) else f"a {type(source).__name__}"
        self._frame = frame = Frame(source, name)
        if not frame.length:
            raise ValueError(f"There are no documents: got {name} with no rows.")
        columns = frame.choose(request)
        self._date_counts: DateCounts = {}
        self._tables = [
            canonical(b, columns, self._date_counts) for b in frame.batches(columns.names)
        ]
        self.index = frame.pandas_index
        size = sum(int(byte_lengths(table["text"]).sum()) for table in self._tables)
        super().__init__(name, columns, size + 4 * columns.dimension * frame.length)

    @property
    def only_table(self) -> pa.Table | None:
        if len(self._tables) > 1 or self.size > BATCH_BYTES:
            return None
        table = self._tables[0]
        return table.select([n for n in table.column_names if n in ("text", "id", "vector")])

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr(self._columns).encode())
        for table in self._tables:
            others = [table[n] for n in ("id", "time", "group", "label") if n in table.column_names]
            known = Digest.of(table), [(values.type, values.to_pylist()) for values in others]
            digest.update(repr(known).encode())
        return digest.hexdigest()

    def _batches(self, names: Sequence[str]) -> Iterator[Batch]:
        return self._frame.batches(names)

    def _schemas(self) -> Iterable[pa.Schema]:
        return [self._frame.schema()]

    def _read(self) -> DocumentBlocks:
        blocks = in_blocks(self._tables, BlockSize.of(self.size, block_bytes(), self._most_rows))
        # Staging from here keeps the text out of the graph.
        slots = Stage("read").slots(1) if active_client() else []
        intake = Intake(self._date_counts).add(blocks, slots[0] if slots else None)
        return self._collect([intake], slots)


class _DaskDocuments(Documents):
    def __init__(self, source: Any, request: Request) -> None:
        name = f"a Dask {type(source).__name__}"
        if not hasattr(source, "to_delayed") or len(getattr(source, "chunks", [0])) != 1:
            raise ValueError(f"Documents must be texts, not {name}. Pass a matrix to an estimator.")
        self._collection, self._source = source, name
        is_pandas = hasattr(source, "index")
        # An unnamed index of numbers often starts again in each partition.
        self._with_index = is_pandas and source._meta.index.dtype.kind not in "iu"
        frame = Frame(source._meta if is_pandas else [], name, self._with_index)
        is_told = request.text_column and request.id_column and not request.vector_column
        # Only rows can show which columns to take, or which fields the items of a bag have.
        needs_rows = (frame.is_table and not is_told) or request.role is not None
        if needs_rows or (not is_pandas and request != Request()):
            frame = next((frame for frame in self._frames() if frame.length), frame)
        super().__init__(name, frame.choose(request), source.npartitions * block_bytes())

    @property
    def fingerprint(self) -> str:
        return tokenize(self._collection, repr(self._columns))

    def _frames(self) -> Iterator[Frame]:
        for part in self._collection.to_delayed():
            yield Frame(part.compute(), self._source, self._with_index)

    def _batches(self, names: Sequence[str]) -> Iterator[Batch]:
        return (batch for frame in self._frames() for batch in frame.batches(names))

    def _schemas(self) -> Iterable[pa.Schema]:
        return (frame.schema() for frame in self._frames())

    def _read(self) -> DocumentBlocks:
        source, names = self._collection, self._columns.names
        if getattr(source, "ndim", 1) == 2:
            source = source[[label for label in source.columns if str(label) in names]]
        stage, parts = Stage("read"), list(source.to_delayed())
        slots = stage.slots(len(parts))
        options = self._with_index, self._columns, len(parts), block_bytes(), self._most_rows
        intakes = stage.map(read_partition, parts, range(len(parts)), slots, options=options)
        return self._collect(intakes, slots)


def read_partition(part: Any, number: int, slot: Slot, options: tuple[Any, ...]) -> Intake:
    with_index, columns, n_parts, *most = options
    intake, frame = Intake(), Frame(part, f"partition {number}", with_index)
    tables = [
        canonical(batch, columns, intake.date_counts) for batch in frame.batches(columns.names)
    ]
    size = BlockSize.of(n_parts * sum(table.nbytes for table in tables), *most)
    return intake.add(in_blocks(tables, size), slot)
