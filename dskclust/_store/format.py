"""A saved object: a record in JSON, whose arrays stand in one `.npz` beside it.

docs/developers/saved-format.md describes the files, and `schema` the records. Nothing is unpickled.
"""

import hashlib
import io
import json
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from dskclust import __version__
from dskclust._store import values
from dskclust._store.atomic import StrPath, replacing
from dskclust._store.migrations import format_1, format_3

T = TypeVar("T")
Functions = Mapping[str, Callable[..., Any]]

VERSION = 4
_READABLE = (1, 3, VERSION)
_JSON = "model.json"
_ARRAYS = "arrays.npz"
FILES: tuple[str, ...] = (_JSON, _ARRAYS)

_DAMAGE = (ValueError, LookupError, TypeError, RuntimeError, OSError, EOFError, zipfile.BadZipFile)


class Savable:
    """Gives `save` to an estimator that has `to_record`."""

    def to_record(self) -> Mapping[str, Any]:
        raise NotImplementedError

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write a folder of JSON and arrays, which `dskclust.load` reads."""
        ours = (kind for kind in type(self).__mro__ if kind.__module__.startswith("dskclust."))
        with replacing(path, overwrite, FILES) as draft:
            write_record(next(ours).__name__, self.to_record(), draft)


class WrongFunctionsError(ValueError):
    """The functions handed in are not those of the user's that the model was fitted with."""


def write_record(kind: str, record: Mapping[str, Any], folder: Path, **more: Any) -> None:
    """`more` goes into the header, for `read_header`."""
    arrays: dict[str, Any] = {}
    content = {"type": kind, "record": values.encode(record, arrays)}
    folder.mkdir(exist_ok=True)
    np.savez(folder / _ARRAYS, **arrays)
    # The content may hold megabytes of text, so it is encoded once, for the checksum and the file.
    text = json.dumps(content, sort_keys=True, allow_nan=False)
    header = {"format": "dskclust", "version": VERSION, "written_by": __version__, **more}
    start = json.dumps(header | {"checksum": _checksum(text, folder)}).removesuffix("}")
    (folder / _JSON).write_text(f'{start}, "content": {text}}}', encoding="ascii")


def read_header(folder: Path) -> dict[str, Any]:
    """The header of a saved object, unverified. It is empty if the file is missing or damaged."""
    try:
        # The content, which comes last and may hold megabytes, need not be parsed.
        start, found, _ = (folder / _JSON).read_bytes().partition(b', "content": ')
        document = json.loads(start + b"}" if found else start)
        return {key: value for key, value in dict(document).items() if key != "content"}
    except (FileNotFoundError, ValueError, TypeError):
        return {}


def read_record(folder: Path, functions: Functions, build: Callable[[str, Any], T]) -> T:
    """Give ``build(type, record)``, where the record is of today's format whatever was saved."""
    if not (folder / _JSON).is_file():
        raise FileNotFoundError(f"{folder} is not a saved dskclust model: it has no {_JSON}.")
    try:
        document = json.loads((folder / _JSON).read_bytes())
        if document["version"] in _READABLE:
            return build(*_current(document, folder, functions))
    except (WrongFunctionsError, PermissionError):
        raise
    except _DAMAGE as error:
        problem = f"The model in {folder} is damaged ({error}). Restore it or fit again."
        raise ValueError(problem) from error
    raise ValueError(
        f"The model in {folder} has format {document['version']}, and this dskclust reads formats "
        f"{', '.join(map(str, _READABLE))}. Upgrade dskclust."
    )


def _current(document: Any, folder: Path, functions: Functions) -> tuple[str, Any]:
    """A record of format 1 is converted to format 3, and one of format 3 to today's."""
    content, version = document["content"], document["version"]
    if document["checksum"] != _checksum(json.dumps(content, sort_keys=True), folder):
        raise ValueError("its checksum does not match")
    tree = _decoded(format_1.retagged(content) if version == 1 else content, folder, functions)
    kind, record = format_1.migrate(tree) if version == 1 else (tree["type"], tree["record"])
    return kind, format_3.migrate(kind, record) if version <= 3 else record


def _decoded(content: Any, folder: Path, functions: Functions) -> Any:
    unused = set(functions)

    def function(name: str) -> Callable[..., Any]:
        if name not in functions:
            raise WrongFunctionsError(
                f"This model was fitted with a custom {name}, which cannot be saved. "
                f"Hand it in again, in Python: dskclust.load(path, {name}=...)."
            )
        unused.discard(name)
        return functions[name]

    tree = values.decode(content, _read_arrays(folder), function)
    if unused:
        raise WrongFunctionsError(
            f"This model was fitted with no custom {min(unused)}. Leave it out."
        )
    return tree


def _read_arrays(folder: Path) -> dict[str, Any]:
    """Each member is read whole first, so that its checksum is verified before it is parsed."""
    with zipfile.ZipFile(folder / _ARRAYS) as archive:
        return {
            name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
            for name in archive.namelist()
        }


def _checksum(content: str, folder: Path) -> str:
    """Covers the tree's JSON, and the zip's own checksums, which are verified as it is read."""
    with zipfile.ZipFile(folder / _ARRAYS) as archive:
        members = [(member.filename, member.CRC) for member in archive.infolist()]
    return hashlib.sha256(f"[{content}, {json.dumps(members)}]".encode()).hexdigest()
