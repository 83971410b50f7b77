"""Documents from lists, pandas objects and Dask collections."""

import hashlib
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from numbers import Number
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dask import is_dask_collection
from dask.base import tokenize
from dask.delayed import delayed

from dskclust._runtime import Slot, Stage, block_bytes
from dskclust._runtime.blocks import constant
from dskclust.io._blocks import DocumentBlocks, Saved, block_target, collect_blocks, save_blocks
from dskclust.io._columns import Columns, canonical, choose_columns
from dskclust.io._documents import Documents
from dskclust.io._files import File
from dskclust.io._read import read_documents
from dskclust.io._reader import BATCH_BYTES, BATCH_ROWS, Batch, strings

_INDEX = "(index)"


def as_documents(
    source: Any,
    *,
    text_column: str | Sequence[str] | None = None,
    id_column: str | None = None,
    vector_column: str | None = None,
    encoding: str | None = None,
) -> Documents:
    """Take documents in any form.

    Parameters
    ----------
    source : Documents, path, iterable of str, Series, DataFrame or Dask bag
        One string, a `Path` or a list of `Path` objects is read with `read_documents`. A list of
        strings is always texts, where None and NaN are empty ones. A pandas index gives the ids,
        unless it is the default one or there is an id column.
    text_column, id_column, vector_column, encoding
        As for `read_documents`.

    Returns
    -------
    Documents

    Examples
    --------
    >>> import pandas as pd
    >>> as_documents(pd.Series(["red fox", "grey wolf"], index=[7, 9])).blocks().ids(0).to_pylist()
    [7, 9]
    """
    options = text_column, id_column, vector_column
    if isinstance(source, Documents):
        if any(option is not None for option in (*options, encoding)):
            raise ValueError("These documents are open: give the columns to read_documents.")
        return source
    if isinstance(source, Iterator):
        source = list(source)
    if isinstance(source, str | os.PathLike) or _is_paths(source):
        return read_documents(
            source,
            text_column=text_column,
            id_column=id_column,
            vector_column=vector_column,
            encoding=encoding,
        )
    if isinstance(source, list | tuple) and source and all(map(_names_a_file, source)):
        raise ValueError(
            f"A list of str is taken as texts, but these name files, such as {source[0]!r}. "
            "Pass the list to dskclust.read_documents first."
        )
    if is_dask_collection(source):
        return _DaskDocuments(source, options)
    if isinstance(source, pa.Table):
        source = source.to_pandas(integer_object_nulls=True)
    return _MemoryDocuments(source, options)


def _is_paths(source: Any) -> bool:
    is_list = isinstance(source, list | tuple) and len(source) > 0
    return is_list and all(isinstance(item, os.PathLike) for item in source)


def _names_a_file(text: Any) -> bool:
    file = File(None, text if isinstance(text, str) else "", "")
    # Unlike `Path.is_file`, this takes any text, however long.
    return bool(file.extension and file.kind) and os.path.isfile(text)  # noqa: PTH113


class _Frame:
    """Named columns of data in memory, which become Arrow a few rows at a time."""

    def __init__(self, source: Any, name: str, with_index: bool | None = None) -> None:
        self.name = name
        self.index: str | None = None
        pandas = sys.modules.get("pandas")
        self.is_table = pandas is not None and isinstance(source, pandas.DataFrame)
        if pandas is None or not isinstance(source, pandas.DataFrame | pandas.Series):
            self.columns = [("text", _texts(source))]
            self.length = len(self.columns[0][1])
            return
        items = source.items() if self.is_table else [("text", source)]
        self.columns = [(str(label), column.array) for label, column in items]
        self.length = len(source)
        if with_index is None:
            with_index = not source.index.equals(pandas.RangeIndex(len(source)))
        if with_index or source.index.name is not None:
            index = source.index.map(str) if source.index.nlevels > 1 else source.index
            taken = index.name is None or str(index.name) in dict(self.columns)
            self.index = _INDEX if taken else str(index.name)
            self.columns.append((self.index, index.array))

    def choose(self, text_column: Any, id_column: Any, vector_column: Any) -> Columns:
        names = [name for name, _ in self.columns]
        if not self.is_table:
            if id_column is not None or vector_column is not None:
                raise ValueError(f"id_column and vector_column need a table, not {self.name}.")
            return Columns(("text",), self.index)
        if id_column is None and "id" not in (name.strip().casefold() for name in names):
            id_column = self.index
        return choose_columns(names, self._sample, self.name, text_column, id_column, vector_column)

    def _sample(self, names: Sequence[str]) -> list[pa.Array]:
        return [_arrow(dict(self.columns)[name][:1000]) for name in names]

    def tables(self, columns: Columns) -> Iterator[pa.Table]:
        values = dict(self.columns)
        for start in range(0, self.length, BATCH_ROWS):
            arrays = [_arrow(values[name][start : start + BATCH_ROWS]) for name in columns.names]
            yield canonical(Batch(arrays, partial(self._error, start)), columns)

    def _error(self, start: int, row: int, problem: str) -> ValueError:
        return ValueError(f"Position {start + row} of {self.name}: {problem}.")


def _texts(source: Any) -> list[str | None]:
    is_flat = isinstance(source, Iterable) and getattr(source, "ndim", 1) == 1
    if not is_flat or isinstance(source, Mapping | bytes | set | frozenset):
        raise ValueError(
            "Documents must be a path, a list of str, a Series or a DataFrame, "
            f"not {type(source).__name__}{getattr(source, 'shape', '')}."
        )
    texts = source.to_pylist() if hasattr(source, "to_pylist") else list(source)
    for i, text in enumerate(texts):
        if not isinstance(text, str):
            if not _is_missing(text):
                raise ValueError(f"Document {i} must be str or None, not {type(text).__name__}.")
            texts[i] = None
    return texts


def _is_missing(value: Any) -> bool:
    is_nan = isinstance(value, Number) and value != value
    return is_nan or value is None or type(value).__name__ in ("NAType", "NaTType")


def _arrow(values: Any) -> pa.Array:
    if isinstance(values, list):
        return strings(values)
    try:
        array = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError, TypeError):
        # Mixed types, such as a number among texts, or ids too long for 64 bits.
        return strings([None if _is_missing(value) else str(value) for value in values])
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


class _MemoryDocuments(Documents):
    def __init__(self, source: Any, options: tuple[Any, Any, Any]) -> None:
        frame = _Frame(
            source, "an array" if isinstance(source, np.ndarray) else f"a {type(source).__name__}"
        )
        if not frame.length:
            raise ValueError(f"There are no documents: got {frame.name} with no rows.")
        columns = frame.choose(*options)
        # Converting now means that later changes to the user's object cannot reach the run.
        self._tables = list(frame.tables(columns))
        size = sum(pc.sum(pc.binary_length(table["text"])).as_py() for table in self._tables)
        super().__init__(frame.name, columns, size + 4 * columns.dimension * frame.length)

    @property
    def only_table(self) -> pa.Table | None:
        return self._tables[0] if len(self._tables) == 1 and self.size <= BATCH_BYTES else None

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr(self._columns).encode())
        for table in self._tables:
            for name in table.column_names:
                values = table[name].combine_chunks()
                if name == "vector":
                    digest.update(np.ascontiguousarray(values.flatten()).data)
                else:
                    digest.update(repr((values.type, values.to_pylist())).encode())
        return digest.hexdigest()

    def _read(self) -> DocumentBlocks:
        # Staging from here keeps the text out of the graph.
        slot = Stage("read").slot(0)
        saved = save_blocks(
            self._tables, slot, block_target(self.size, block_bytes()), block_bytes()
        )
        return collect_blocks([slot], [saved], self._source)


class _DaskDocuments(Documents):
    def __init__(self, source: Any, options: tuple[Any, Any, Any]) -> None:
        name = f"a Dask {type(source).__name__}"
        if not hasattr(source, "to_delayed") or len(getattr(source, "chunks", [0])) != 1:
            raise ValueError(f"Documents must be texts, not {name}. Pass a matrix to an estimator.")
        is_pandas = hasattr(source, "index")
        # An unnamed index of numbers often starts again in each partition.
        self._with_index = is_pandas and source._meta.index.dtype.kind not in "iu"
        frame = _Frame(source._meta if is_pandas else [], name, self._with_index)
        if frame.is_table and (options[0] is None or options[2] is not None):
            heads = (source.partitions[i].compute() for i in range(source.npartitions))
            frame = _Frame(next(filter(len, heads), source._meta), name, self._with_index)
        columns = frame.choose(*options)
        if frame.is_table:
            source = source[[label for label in source.columns if str(label) in columns.names]]
        self._collection = source
        super().__init__(name, columns, source.npartitions * block_bytes())

    @property
    def fingerprint(self) -> str:
        return tokenize(self._collection, repr(self._columns))

    def _read(self) -> DocumentBlocks:
        stage, parts = Stage("read"), list(self._collection.to_delayed())
        slots = [stage.slot(i) for i in range(len(parts))]
        options = constant((self._with_index, self._columns, len(parts), block_bytes()))
        tasks = [
            delayed(read_partition)(parts[i], i, slot, options) for i, slot in enumerate(slots)
        ]
        return collect_blocks(slots, stage.compute(*tasks), "The Dask collection")


def read_partition(part: Any, number: int, slot: Slot, options: tuple[Any, ...]) -> Saved:
    with_index, columns, n_parts, most = options
    tables = list(_Frame(part, f"partition {number}", with_index).tables(columns))
    total = n_parts * sum(table.nbytes for table in tables)
    return save_blocks(tables, slot, block_target(total, most), most)
