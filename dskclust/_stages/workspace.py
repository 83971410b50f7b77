"""The folder where a run keeps its blocks between stages."""

import os
import pickle
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import count
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

import dask
from dask.delayed import Delayed, delayed
from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

_active: ContextVar["Workspace | None"] = ContextVar("workspace", default=None)


class Workspace:
    """A folder, at any fsspec location, that the client and all workers can reach.

    Stages are numbered in the order they start, so a run that is repeated in the same folder
    finds the results of its finished stages.
    """

    def __init__(self, url: str) -> None:
        self.fs, self.path = url_to_fs(url)
        self._numbers = count()
        if isinstance(self.fs, LocalFileSystem):
            # Staged files hold users' text and are unpickled: no one else may touch them.
            Path(self.path).mkdir(mode=0o700, parents=True, exist_ok=True)
        else:
            self.fs.makedirs(self.path, exist_ok=True)

    @classmethod
    def temporary(cls) -> Self:
        """A new folder under ``dskclust.work-dir``, removed when nothing refers to it."""
        parent = dask.config.get("dskclust.work-dir", None) or tempfile.gettempdir()
        workspace = cls(f"{parent}/dskclust-{uuid4().hex}")
        weakref.finalize(workspace, _remove, workspace.fs, workspace.path, os.getpid())
        return workspace

    @classmethod
    def current(cls) -> "Workspace":
        """The workspace of the enclosing `activated` block, else a temporary one."""
        return _active.get() or cls.temporary()

    @contextmanager
    def activated(self) -> Iterator[Self]:
        token = _active.set(self)
        try:
            yield self
        finally:
            _active.reset(token)

    def next_number(self) -> int:
        return next(self._numbers)

    def remove(self) -> None:
        _remove(self.fs, self.path, os.getpid())

    def __getstate__(self) -> dict[str, Any]:
        return {"fs": self.fs, "path": self.path}


class Slot:
    """The address of one staged value. It is small, so tasks can take and return it."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        self.workspace = workspace
        self.path = f"{workspace.path}/{name}"

    def child(self, key: int | str) -> "Slot":
        """A further slot, for a task that saves several values."""
        return Slot(self.workspace, f"{self.path.rpartition('/')[2]}-{key}")

    @contextmanager
    def writing(self) -> Iterator[Any]:
        """Open the file such that a writer killed midway, or run twice, leaves it whole."""
        fs, draft = self.workspace.fs, f"{self.path}.{uuid4().hex}.part"
        with fs.open(draft, "wb") as file:
            yield file
        fs.mv(draft, self.path)

    def open(self) -> Any:
        return self.workspace.fs.open(self.path, "rb")

    def save(self, value: Any) -> Self:
        with self.writing() as file:
            pickle.dump(value, file, protocol=5)
        return self

    def load(self) -> Any:
        with self.open() as file:
            return pickle.load(file)

    def exists(self) -> bool:
        return bool(self.workspace.fs.exists(self.path))

    def lazy(self) -> Delayed:
        """A task that loads the value, which survives the loss of any worker."""
        return delayed(load_staged)(self)

    def __dask_tokenize__(self) -> str:
        return self.path


def load_staged(slot: Slot) -> Any:
    return slot.load()


def _remove(fs: Any, path: str, owner: int) -> None:
    # A forked child inherits finalizers, and must not delete its parent's files.
    if os.getpid() == owner:
        with suppress(FileNotFoundError):
            fs.rm(path, recursive=True)
