"""The lists and objects in JSON records as Arrow's nested types, for an export."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from dskclust.io._arrow import TEXT, strings
from dskclust.io.formats.json import JsonReader
from dskclust.io.formats.json_layouts import Object, Path, field

Rows = Iterator[tuple[pa.Table, pa.Table]]

_RECORDS_AT_ONCE = 256
_MISFITS = (pa.ArrowException, OverflowError, UnicodeError, TypeError)


def with_nested_values(rows: Rows, readers: Sequence[JsonReader]) -> Rows:
    """Put whole values into the first table of each pair, where a reader gives only their words.

    A column whose values have no type in common holds them as JSON text.
    """
    kinds: dict[Path, pa.DataType] = {}
    for reader in readers:
        _widen(kinds, reader)
    records = chain.from_iterable(map(_records, readers))
    for own, documents in rows:
        batch = list(islice(records, len(own))) if kinds else []
        for path, kind in kinds.items():
            if (name := ".".join(path)) in own.column_names:
                column = _array([field(record, path) for record in batch], kind)
                own = own.set_column(own.column_names.index(name), name, column)
        yield own, documents


def _records(reader: JsonReader) -> Iterator[Object]:
    return (record for _, record in reader.objects(number=lambda n: json.loads(str(n))))


def _widen(kinds: dict[Path, pa.DataType], reader: JsonReader) -> None:
    """Make `kinds` fit all values in the nested columns of a file."""
    records, nested = _records(reader), reader.nested_paths()
    while nested and (batch := list(islice(records, _RECORDS_AT_ONCE))):
        for path in nested:
            known = kinds.get(path, pa.null())
            kinds[path] = _common_type(known, [field(record, path) for record in batch])


def _common_type(known: pa.DataType, values: list[Any]) -> pa.DataType:
    try:
        found = pa.array(values).type if not any(type(v) is dict for v in values) else _map(values)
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
