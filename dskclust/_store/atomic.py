"""Outputs that appear whole or not at all."""

import glob
import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from uuid import uuid4

import locket

from dskclust._parameters import option

StrPath = str | os.PathLike[str]
# File managers and Jupyter leave hidden files of their own, which nobody will miss.
_DISPOSABLE = (".DS_Store", ".ipynb_checkpoints", "Thumbs.db")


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
        if other := next(_foreign_files(target, contents), None):
            raise FileExistsError(
                f"{path} holds {other}, which dskclust did not write. Choose another output."
            )
        if not any(target.iterdir()):
            return target
    if not overwrite:
        raise FileExistsError(f"{path} exists. Replace it with {option('overwrite', True)}.")
    return target


def _foreign_files(folder: Path, contents: Collection[str], prefix: str = "") -> Iterator[str]:
    for child in sorted(folder.iterdir()):
        if not any(fnmatchcase(prefix + child.name, pattern) for pattern in contents):
            if child.name not in _DISPOSABLE:
                yield prefix + child.name
        elif child.is_dir():
            yield from _foreign_files(child, contents, f"{prefix}{child.name}/")


@contextmanager
def replacing(
    path: StrPath, overwrite: bool, contents: Collection[str] | None = None
) -> Iterator[Path]:
    """Yield a draft (a folder, given `contents`), which takes `path`'s place once complete."""
    recover(path)
    target = check_target(path, overwrite, contents)
    scratch = target.with_name(f".{target.name}.{uuid4().hex[:12]}.partial")
    draft = scratch / "new"
    scratch.mkdir(parents=True)
    try:
        with _locked(scratch):
            if contents is not None:
                draft.mkdir()
            yield draft
            for file in (draft, *draft.rglob("*")):
                if file.is_file():
                    with file.open("rb+") as stream:
                        os.fsync(stream.fileno())
            if check_target(path, overwrite, contents).is_dir():
                target.rename(scratch / "old")
            draft.replace(target)
    finally:
        _clear(scratch, target)


def recover(path: StrPath) -> None:
    """Remove the drafts of `path` whose writers were killed, and put back what they displaced."""
    target = Path(path).expanduser().resolve()
    for scratch in target.parent.glob(f".{glob.escape(target.name)}.{'[0-9a-f]' * 12}.partial"):
        # A writer that is still running holds the lock, and its draft is left alone.
        with suppress(locket.LockError, OSError):
            with _locked(scratch):
                pass
            _clear(scratch, target)


def _clear(scratch: Path, target: Path) -> None:
    if (scratch / "old").exists() and not target.exists():
        (scratch / "old").rename(target)
    shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def _locked(scratch: Path) -> Iterator[None]:
    with ExitStack() as stack:
        # Lustre and NFS can be mounted without locks.
        with suppress(OSError):
            stack.enter_context(locket.lock_file(str(scratch / "lock"), timeout=0))
        yield
