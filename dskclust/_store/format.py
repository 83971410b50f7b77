"""The saved format: a tree of values in JSON, whose arrays stand in one `.npz` beside it.

docs/saved-format.md describes it. Nothing is unpickled, and only the types listed here are built.
"""

import dataclasses
import hashlib
import io
import json
import math
import re
import zipfile
from collections.abc import Callable, Collection, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from dskclust import __version__
from dskclust._store.atomic import StrPath, replacing

VERSION = 1
_JSON = "model.json"
_ARRAYS = "arrays.npz"
FILES: tuple[str, ...] = (_JSON, _ARRAYS)

# These names, and the fields of their types, are the format: changing one needs a migration.
_HOMES = {
    "DSNN": "estimators.dsnn",
    "GraphBisection": "estimators.bisection",
    "KMeans": "estimators.kmeans",
    "RACHET": "estimators.rachet",
    "SNN": "estimators.snn",
    "TfidfTransformer": "estimators.transformer",
    "TfidfVectorizer": "estimators.vectorizer",
    "Summary": "_describe.summary",
    "TopicModel": "pipeline.model",
}
# The module of `schema` that turns each of these types of format 1 into a record.
_PARTS = {
    **dict.fromkeys(("DSNN", "GraphBisection", "KMeans", "RACHET", "SNN"), "methods"),
    **dict.fromkeys(("TfidfTransformer", "TfidfVectorizer"), "text"),
    "Summary": "summary",
}
_DAMAGE = (ValueError, LookupError, TypeError, RuntimeError, OSError, EOFError, zipfile.BadZipFile)


class Savable:
    """Gives an estimator its `save`."""

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write a folder of JSON and arrays, which `dskclust.load` reads."""
        save_object(self, path, overwrite)


class WrongFunctionsError(ValueError):
    """The functions handed in are not those of the user's that the model was fitted with."""


def save_object(value: Any, path: StrPath, overwrite: bool) -> None:
    with replacing(path, overwrite, FILES) as draft:
        write_object(value, draft)


def write_object(value: Any, folder: Path) -> None:
    arrays: dict[str, Any] = {}
    content = _encode(value, arrays, "the object")
    folder.mkdir(exist_ok=True)
    np.savez(folder / _ARRAYS, **arrays)
    header = {"format": "dskclust", "version": VERSION, "written_by": __version__}
    document = header | {"checksum": _checksum(content, folder), "content": content}
    (folder / _JSON).write_text(json.dumps(document, allow_nan=False), encoding="ascii")


def read_object(folder: Path, functions: Mapping[str, Callable[..., Any]]) -> Any:
    if not (folder / _JSON).is_file():
        raise FileNotFoundError(f"{folder} is not a saved dskclust model: it has no {_JSON}.")
    try:
        document = json.loads((folder / _JSON).read_bytes())
        if document["version"] <= VERSION:
            if document["checksum"] != _checksum(document["content"], folder):
                raise ValueError("its checksum does not match")
            _check_functions(document["content"], functions)
            return _decode(document["content"], _read_arrays(folder), functions)
    except (WrongFunctionsError, PermissionError):
        raise
    except _DAMAGE as error:
        problem = f"The model in {folder} is damaged ({error}). Restore it or fit again."
        raise ValueError(problem) from error
    raise ValueError(
        f"The model in {folder} has format {document['version']}, and this dskclust reads up to "
        f"{VERSION}. Upgrade dskclust."
    )


def _check_functions(content: Any, given: Collection[str]) -> None:
    # Within a JSON string the quotes would be escaped, so users' text cannot match.
    needed = set(re.findall(r'\{"function": "(\w+)"\}', json.dumps(content)))
    if missing := sorted(needed.difference(given)):
        raise WrongFunctionsError(
            f"This model was fitted with a custom {missing[0]}, which cannot be saved. "
            f"Hand it in again, in Python: dskclust.load(path, {missing[0]}=...)."
        )
    if extra := sorted(set(given) - needed):
        raise WrongFunctionsError(f"This model was fitted with no custom {extra[0]}. Leave it out.")


def _read_arrays(folder: Path) -> dict[str, Any]:
    """Each member is read whole first, so that its checksum is verified before it is parsed."""
    with zipfile.ZipFile(folder / _ARRAYS) as archive:
        return {
            name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
            for name in archive.namelist()
        }


def _checksum(content: Any, folder: Path) -> str:
    """Covers the tree, and the zip's own checksums, which are verified as arrays are read."""
    with zipfile.ZipFile(folder / _ARRAYS) as archive:
        members = [(member.filename, member.CRC) for member in archive.infolist()]
    return hashlib.sha256(json.dumps([content, members], sort_keys=True).encode()).hexdigest()


def _encode(value: Any, arrays: dict[str, Any], name: str) -> Any:
    def each(items: Any) -> list[Any]:
        return [_encode(item, arrays, name) for item in items]

    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return each(value)
    if isinstance(value, tuple | set | frozenset):
        return {"tuple": each(value)} if isinstance(value, tuple) else {"set": each(sorted(value))}
    if isinstance(value, Mapping):
        return {"dict": [[*each([k]), _encode(v, arrays, str(k))] for k, v in value.items()]}
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return {"objects": each(value.tolist())}
        arrays[key := f"a{len(arrays)}"] = value
        return {"array": key}
    if sp.issparse(value):
        value = value.tocsr()
        return {"csr": each([value.data, value.indices, value.indptr, value.shape[1]])}
    if isinstance(value, np.dtype) or value in (float, np.float32, np.float64):
        return {"dtype": np.dtype(value).name}
    if isinstance(value, np.random.RandomState):
        return {"random": each(value.get_state())}
    return _encode_instance(value, arrays, name)


def _encode_instance(value: Any, arrays: dict[str, Any], name: str) -> Any:
    kind = type(value).__name__
    if hasattr(value, "to_record"):
        own = next(c for c in type(value).__mro__ if c.__module__.startswith("dskclust."))
        return {"record": [own.__name__, _encode(value.to_record(), arrays, name)]}
    if type(value).__module__ != f"dskclust.{_HOMES.get(kind)}":
        if callable(value) and name in ("tokenizer", "preprocessor", "analyzer", "strip_accents"):
            return {"function": name}
        raise ValueError(f"Cannot save {name}, which is a {kind}.")
    fitted = {}
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    else:
        fields = value.get_params(deep=False)
        fitted = {key: item for key, item in vars(value).items() if key.endswith("_")}
    fields, fitted = (
        {key: _encode(item, arrays, key) for key, item in items.items()}
        for items in (fields, fitted)
    )
    return {"instance": {"type": kind, "fields": fields, "fitted": fitted}}


def _decode(node: Any, arrays: Any, functions: Mapping[str, Callable[..., Any]]) -> Any:
    if isinstance(node, list):
        return [_decode(item, arrays, functions) for item in node]
    if not isinstance(node, dict):
        return node
    ((tag, body),) = node.items()
    if tag == "record":
        return _class(body[0]).from_record(_decode(body[1], arrays, functions))
    if tag == "instance":
        kind = _class(body["type"])
        if hasattr(kind, "from_record"):
            part = import_module(f"dskclust._store.schema.{_PARTS[body['type']]}")
            return kind.from_record(part.from_format_1(_decode(_plain(node), arrays, functions)))
        fields, fitted = (
            {key: _decode(item, arrays, functions) for key, item in body[part].items()}
            for part in ("fields", "fitted")
        )
        instance = kind(**fields)
        vars(instance).update(fitted)
        return instance
    builders: dict[str, Callable[[Any], Any]] = {
        "array": lambda key: arrays[key],
        "csr": _checked_csr,
        "dict": dict,
        "dtype": lambda name: np.dtype(name).type,
        "float": float,
        "function": lambda name: functions[name],
        "objects": lambda items: np.array(items, dtype=object),
        "random": _random_state,
        "set": frozenset,
        "tuple": tuple,
    }
    return builders[tag](_decode(body, arrays, functions))


def _class(name: str) -> Any:
    return getattr(import_module(f"dskclust.{_HOMES[name]}"), name)


def _plain(node: Any) -> Any:
    """The same tree, with each instance as a dictionary of its type, fields and fitted values."""
    if isinstance(node, list):
        return [_plain(item) for item in node]
    if not isinstance(node, dict):
        return node
    ((tag, body),) = node.items()
    if tag != "instance":
        return {tag: _plain(body)}
    items = {"type": body["type"], **body["fields"], **body["fitted"]}
    return {"dict": [[key, _plain(item)] for key, item in items.items()]}


def _checked_csr(parts: list[Any]) -> sp.csr_array:
    data, indices, indptr, n_columns = parts
    matrix = sp.csr_array((data, indices, indptr), shape=(len(indptr) - 1, n_columns))
    matrix.check_format(full_check=True)
    return matrix


def _random_state(state: list[Any]) -> np.random.RandomState:
    generator = np.random.RandomState()
    generator.set_state(tuple(state))
    return generator
