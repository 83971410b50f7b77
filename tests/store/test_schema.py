"""What is saved has exactly the fields that `_store/schema` writes out."""

import tarfile
from pathlib import Path
from types import UnionType
from typing import Union, get_args, get_origin, get_type_hints, is_typeddict

import pytest

import dskclust as dc
from dskclust._store.format import VERSION
from dskclust._store.schema import methods, result, text
from tests.store.cases import CASES

RECORDS = {
    "Result": result.ResultRecord,
    "TfidfVectorizer": text.VectorizerRecord,
    "TfidfTransformer": text.TransformerRecord,
}


def differences(value, kind, path="record"):
    """The fields that only `value` has, or only its schema."""
    if get_origin(kind) in (Union, UnionType):
        records = filter(is_typeddict, get_args(kind))
        return min((differences(value, each, path) for each in records), key=len, default=[])
    if get_origin(kind) is list and isinstance(value, list):
        return [name for item in value for name in differences(item, *get_args(kind), path)]
    if value is None or not is_typeddict(kind):
        return []
    fields = get_type_hints(kind)
    found = [f"{path}.{name}" for name in fields.keys() ^ value.keys()]
    for name in fields.keys() & value.keys():
        found += differences(value[name], fields[name], f"{path}.{name}")
    return found


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    with tarfile.open(Path(__file__).with_name(f"format-{VERSION}.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.mark.parametrize("name", CASES)
def test_a_record_has_the_fields_of_its_schema(saved, name):
    loaded = dc.load(saved / name, **CASES[name].functions)
    record = loaded._model.to_record() if isinstance(loaded, dc.Result) else loaded.to_record()
    kind = RECORDS.get(type(loaded).__name__, methods.EstimatorRecord)
    assert differences(record, kind) == []
