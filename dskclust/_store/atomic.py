"""Outputs that appear whole or not at all."""

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from uuid import uuid4

from dskclust._parameters import option

StrPath = str | os.PathLike[str]
# File managers and Jupyter leave hidden files of their own, which nobody will miss.
_LITTER = (".DS_Store", ".ipynb_checkpoints", "Thumbs.db")


def check_target(path: StrPath, overwrite: bool, contents: Collection[str] | None = None) -> Path:
    """Refuse a path whose writing would lose something. `contents` are a folder's globs."""
    if "://" in str(path):
        raise ValueError(f"The output must be a local path, not {path}. Copy it there afterwards.")
    target = Path(path).expanduser().resolve()
    above = next((folder for folder in target.parents if folder.exists()), target)
    if not above.is_dir():
        raise NotADirectoryError(f"Cannot write {path}: {above.name} is a file, not a folder.")
    if not os.access(above, os.W_OK):
        raise PermissionError(f"Cannot write {path}: its folder is read-only.")
    if not target.exists():
        return target
    if target.is_dir() != (contents is not None):
        kind = "a folder" if target.is_dir() else "a file"
        raise FileExistsError(f"{path} exists and is {kind}. Choose another output.")
    if contents is not None:
        if target == Path.cwd():
            raise ValueError("The output replaces its whole folder: name one other than this.")
        if other := next(_strangers(target, contents), None):
            raise FileExistsError(
                f"{path} holds {other}, which dskclust did not write. Choose another output."
            )
        if not any(target.iterdir()):
            return target
    if not overwrite:
        raise FileExistsError(f"{path} exists. Replace it with {option('overwrite', True)}.")
    return target


def _strangers(folder: Path, contents: Collection[str], prefix: str = "") -> Iterator[str]:
    for child in sorted(folder.iterdir()):
        if not any(fnmatchcase(prefix + child.name, pattern) for pattern in contents):
            if child.name not in _LITTER:
                yield prefix + child.name
        elif child.is_dir():
            yield from _strangers(child, contents, f"{prefix}{child.name}/")


@contextmanager
def replacing(
    path: StrPath, overwrite: bool, contents: Collection[str] | None = None
) -> Iterator[Path]:
    """Yield a draft (a folder, given `contents`), which takes `path`'s place once complete."""
    target = check_target(path, overwrite, contents)
    scratch = target.with_name(f".{target.name}.{uuid4().hex[:12]}.partial")
    draft, old = scratch / "new", scratch / "old"
    (scratch if contents is None else draft).mkdir(parents=True)
    try:
        yield draft
        for file in scratch.rglob("*"):
            if file.is_file():
                with file.open("rb+") as stream:
                    os.fsync(stream.fileno())
        if check_target(path, overwrite, contents).is_dir():
            target.rename(old)
        draft.replace(target)
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        shutil.rmtree(scratch, ignore_errors=True)
