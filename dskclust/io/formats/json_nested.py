"""The lists and objects in JSON records as Arrow's nested types, for an export."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice, starmap
from typing import Any

import pyarrow as pa

from dskclust.io._arrow import TEXT, strings
from dskclust.io.formats.json import JsonReader
from dskclust.io.formats.json_layouts import Object, Path, field
from dskclust.io.formats.reader import WHOLE, Part

Rows = Iterator[tuple[pa.Table, pa.Table]]
Kinds = dict[Path, pa.DataType]

_RECORDS_AT_ONCE = 256
_MISFITS = (pa.ArrowException, OverflowError, UnicodeError, TypeError)


def with_nested_values(rows: Rows, kinds: Kinds, parts: Iterable[tuple[JsonReader, Part]]) -> Rows:
    """Put whole values into the first table of each pair, where a reader gives only their words.

    `parts` are those that `rows` come from.
    """
    records = chain.from_iterable(starmap(_records, parts))
    for own, documents in rows:
        batch = list(islice(records, len(own))) if kinds else []
        for path, kind in kinds.items():
            if (name := ".".join(path)) in own.column_names:
                column = _array([field(record, path) for record in batch], kind)
                own = own.set_column(own.column_names.index(name), name, column)
        yield own, documents


def nested_kinds(reader: JsonReader) -> Kinds:
    """A type for each nested column of a file. Values with no type in common become JSON text."""
    records, kinds = _records(reader), dict.fromkeys(reader.nested_paths(), pa.null())
    while kinds and (batch := list(islice(records, _RECORDS_AT_ONCE))):
        for path, known in kinds.items():
            kinds[path] = _unified(known, _type_of([field(record, path) for record in batch]))
    return kinds


def common_kinds(of_files: Iterable[Kinds]) -> Kinds:
    common: Kinds = {}
    for kinds in of_files:
        for path, kind in kinds.items():
            common[path] = _unified(common.get(path, pa.null()), kind)
    return common


def _records(reader: JsonReader, part: Part = WHOLE) -> Iterator[Object]:
    return (record for span in reader.spans(part) for _, record in reader.objects(span, typed=True))


def _type_of(values: list[Any]) -> pa.DataType:
    try:
        return _map(values) if any(type(v) is dict for v in values) else pa.array(values).type
    except _MISFITS:
        return TEXT


def _unified(known: pa.DataType, found: pa.DataType) -> pa.DataType:
    try:
        schemas = [pa.schema({"": kind}) for kind in (known, found)]
        kind = pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except _MISFITS:
        return TEXT
    # Parquet cannot hold an object with no fields.
    return TEXT if "struct<>" in str(kind) else kind


def _map(objects: list[Any]) -> pa.DataType:
    """An object is one column only if its keys are data, as the words of an abstract are."""
    items = [item for each in objects if each is not None for item in dict.values(each)]
    return pa.map_(pa.string(), pa.array(items).type)


def _array(values: list[Any], kind: pa.DataType) -> pa.Array:
    if kind != TEXT:
        return pa.array(values, kind)
    return strings(
        [v if isinstance(v, str | None) else json.dumps(v, ensure_ascii=False) for v in values]
    )
