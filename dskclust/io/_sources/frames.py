"""Data in memory as named columns, which become Arrow a few rows at a time."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from numbers import Number
from typing import Any

import pyarrow as pa

from dskclust._parameters import option
from dskclust.io._arrow import TEXT, common_type, flat, strings
from dskclust.io._columns.canonical import Batch, Columns
from dskclust.io._columns.choosing import Request, Sample, choose_columns
from dskclust.io._columns.conversations import as_json, checked_role, is_conversation, roles_in
from dskclust.io._columns.names import INDEX, find_column, listed, numbered
from dskclust.io.formats.reader import BATCH_ROWS

_SAMPLED_RUNS, _SAMPLED_ROWS = 8, 1000


class Frame:
    """A list, a pandas object, a Hugging Face dataset, or a table that Arrow can take.

    It is a snapshot: later changes to the user's object do not reach it.
    """

    is_files = header_is_like_a_row = False

    def __init__(self, source: Any, name: str, with_index: bool | None = None) -> None:
        self.name = name
        self.index: str | None = None
        self.pandas_index: Any = None
        self._columns: dict[str, Any] = {}
        pandas = sys.modules.get("pandas")
        if pandas is not None and isinstance(source, pandas.DataFrame | pandas.Series):
            self.is_table = isinstance(source, pandas.DataFrame)
            # Before version 3, pandas writes through to a shallow copy.
            self._take_pandas(source.copy(deep=pandas.__version__ < "3"), with_index)
        else:
            table = _arrow_table(source)
            self.is_table = table is not None
            if table is None:
                self._columns["text"] = _texts(source)
            else:
                self._columns = dict(zip(numbered(table.column_names), table.columns, strict=True))
        self.names = list(self._columns)
        self.length = max(map(len, self._columns.values()), default=0)

    def _take_pandas(self, source: Any, with_index: bool | None) -> None:
        import pandas as pd

        items = list(source.items()) if self.is_table else [("text", source)]
        names = numbered([str(label) for label, _ in items])
        self._columns = {name: item[1].array for name, item in zip(names, items, strict=True)}
        self.pandas_index = source.index
        if with_index is None:
            with_index = not source.index.equals(pd.RangeIndex(len(source)))
        if with_index or source.index.name is not None:
            index = source.index.map(str) if source.index.nlevels > 1 else source.index
            taken = index.name is None or str(index.name) in self._columns
            self.index = INDEX if taken else str(index.name)
            self._columns[self.index] = index.array

    def choose(self, request: Request) -> Columns:
        if self.is_table:
            return choose_columns(self, request)
        for name in ("id_column", "vector_column", "time_column", "group_column", "label_column"):
            if getattr(request, name) not in (None, self.index):
                raise ValueError(f"{option(name)} needs a table, not {self.name}.")
        time, group = request.time_column, tuple(listed(request.group_column))
        runs = [] if request.role is None else self.sample(["text"], spread=True)["text"]
        role = checked_role(request.role, roles_in(runs), self.name)
        return Columns(("text",), self.index, None, time, group, request.time_format, role=role)

    def sample(self, names: Sequence[str], *, spread: bool) -> Sample:
        step = max(self.length // _SAMPLED_RUNS, _SAMPLED_ROWS)
        starts = range(0, self.length, step) if spread else [0]
        return {
            name: [_arrow(self._columns[name][start : start + _SAMPLED_ROWS]) for start in starts]
            for name in names
        }

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        for start in range(0, self.length, BATCH_ROWS):
            columns = (self._columns[find_column(name, self.names, self.name)] for name in names)
            arrays = [_arrow(values[start : start + BATCH_ROWS]) for values in columns]
            yield Batch(arrays, partial(self._place, start))

    def schema(self) -> pa.Schema:
        kinds = ([column.type for column in b.columns] for b in self.batches(self.names))
        return pa.schema(zip(self.names, map(common_type, zip(*kinds, strict=True)), strict=False))

    def _place(self, start: int, row: int) -> str:
        return f"Position {start + row} of {self.name}"


def _arrow_table(source: Any) -> pa.Table | None:
    if hasattr(source, "with_format") and hasattr(source, "num_rows"):
        if isinstance(source, Mapping):
            raise ValueError(f"This dataset has the splits {list(source)}. Give one of them.")
        # This heeds a selection or a shuffle, which the dataset's own table does not.
        source = source.with_format("arrow")[:]
    elif hasattr(source, "collect_schema"):
        source = source.lazy().collect()
    if hasattr(source, "__arrow_c_stream__") and not isinstance(source, pa.Table):
        chunks = pa.chunked_array(source)
        source = pa.Table.from_struct_array(chunks) if pa.types.is_struct(chunks.type) else None
    elif isinstance(source, list) and source and all(isinstance(row, Mapping) for row in source):
        names = list({name: None for row in source for name in row})
        columns = [_inferred([row.get(name) for row in source]) for name in names]
        source = pa.table(columns, list(map(str, names)))
    return flat(source) if isinstance(source, pa.Table) else None


def _texts(source: Any) -> list[str | None]:
    is_flat = isinstance(source, Iterable) and getattr(source, "ndim", 1) == 1
    if not is_flat or isinstance(source, Mapping | bytes | set | frozenset):
        raise ValueError(
            "Documents must be a path, a list of str, a Series or a DataFrame, "
            f"not {type(source).__name__}{getattr(source, 'shape', '')}."
        )
    texts = source.to_pylist() if hasattr(source, "to_pylist") else list(source)
    for i, text in enumerate(texts):
        if isinstance(text, str):
            continue
        is_list = isinstance(text, list | tuple) or getattr(text, "ndim", 0) == 1
        if is_list and all(isinstance(token, str) for token in text):
            texts[i] = " ".join(text)
        elif is_conversation(text):
            texts[i] = as_json(text)
        elif _is_missing(text):
            texts[i] = None
        else:
            raise ValueError(f"Document {i} must be str or None, not {type(text).__name__}.")
    return texts


def _is_missing(value: Any) -> bool:
    is_nan = isinstance(value, Number) and value != value
    return is_nan or value is None or type(value).__name__ in ("NAType", "NaTType")


def _arrow(values: Any) -> pa.Array:
    if isinstance(values, list):
        return strings(values)
    array = values if isinstance(values, pa.ChunkedArray) else _inferred(values)
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    return array.cast(TEXT) if array.type == pa.string_view() else array


def _inferred(values: Any) -> Any:
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError, TypeError):
        # Mixed types, such as a number among texts, or ids too long for 64 bits.
        return strings([None if _is_missing(value) else _written(value) for value in values])


def _written(value: Any) -> str:
    if isinstance(value, list) and not value:
        return ""
    return as_json(value) if is_conversation(value) else str(value)
