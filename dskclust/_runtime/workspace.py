"""The folder where a run keeps its blocks between stages."""

import os
import socket
import stat
import tempfile
import time
import weakref
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

import dask
from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

_active: ContextVar["Workspace | None"] = ContextVar("workspace", default=None)
_lending = ContextVar("lending", default=False)
_kept_until_exit: set["Workspace"] = set()
"""Temporary workspaces that a user's own graph may still read, as after ``persist()``."""
_MARKER = "ready"


class DamagedWorkError(OSError):
    """A staged file is gone or cut short, as after a power cut or a purge of scratch space."""


class Workspace:
    """A folder, at any fsspec location, that the client and all workers can reach.

    Stages of one name are numbered in the order they start, so a run that is repeated in the
    same folder finds the results of its finished stages.
    """

    def __init__(self, url: str, *, checkpoints: bool = True) -> None:
        self.fs, self.path = url_to_fs(url)
        self.checkpoints = checkpoints
        self.opened = time.monotonic()
        self._started: Counter[str] = Counter()
        self.owner = make_private_folder(self.fs, self.path)
        self.is_resumed = checkpoints and is_ready(self.fs, self.path)
        self.fs.pipe_file(f"{self.path}/{_MARKER}", b"dskclust")

    @classmethod
    def temporary(cls) -> Self:
        """A new folder under ``dskclust.work-dir``, removed when nothing can refer to it."""
        parent = dask.config.get("dskclust.work-dir", None) or tempfile.gettempdir()
        workspace = cls(f"{parent}/dskclust-{uuid4().hex}", checkpoints=False)
        weakref.finalize(workspace, _remove_own, workspace.fs, workspace.path, os.getpid())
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

    def next_name(self, name: str) -> str:
        """Each name is counted apart, so skipping one stage does not renumber the others."""
        self._started[name] += 1
        return f"{name}.{self._started[name]}"

    def check_reachable(self) -> None:
        if not is_ready(self.fs, self.path):
            raise FileNotFoundError(
                f"A process on {socket.gethostname()} cannot reach the work folder {self.path}. "
                "Give a place that all workers share as --work-dir (in Python, work_dir or the "
                "Dask setting dskclust.work-dir)."
            )

    def remove_files(self, prefix: str) -> None:
        """Remove the files whose names start with `prefix`, except for checkpoints."""
        self.fs.invalidate_cache(self.path)
        paths = [
            path
            for path in self.fs.ls(self.path, detail=False)
            if path.rpartition("/")[2].startswith(prefix) and not path.endswith("-done")
        ]
        if isinstance(self.fs, LocalFileSystem):
            for path in paths:
                Path(path).unlink(missing_ok=True)
        elif paths:
            with suppress(FileNotFoundError):
                self.fs.rm(paths)

    def __getstate__(self) -> dict[str, Any]:
        if not _lending.get() and not getattr(self, "checkpoints", True):
            _kept_until_exit.add(self)
        return {"fs": self.fs, "path": self.path, "owner": self.owner}


def staging_in(work_dir: str | None) -> dask.config.set:
    """A context in which temporary workspaces lie in `work_dir`, if that is given."""
    return dask.config.set({"dskclust.work-dir": str(work_dir)} if work_dir else {})


@contextmanager
def lent() -> Iterator[None]:
    """Declare that slots pickled within the block are needed only until it ends.

    Pickling a slot anywhere else keeps its temporary workspace until the process exits.
    """
    token = _lending.set(True)
    try:
        yield
    finally:
        _lending.reset(token)


def make_private_folder(fs: Any, path: str) -> int | None:
    """Staged files hold users' text and are unpickled: no one else may touch them.

    Return the folder's owner, where files have one.
    """
    if not isinstance(fs, LocalFileSystem) or os.name != "posix":
        fs.makedirs(path, exist_ok=True)
        return None
    folder = Path(path)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            folder.mkdir(mode=0o700)
            return folder.stat().st_uid
    except OSError as error:
        error.strerror = f"Cannot make a work folder ({error.strerror}). Give another --work-dir"
        raise
    if not is_private(folder):
        raise PermissionError(
            f"The work folder {path} is a link, or is another user's, or others can write to it. "
            "Delete it, or give another --work-dir."
        )
    return os.getuid()


def is_private(folder: Path) -> bool:
    status = folder.lstat()
    mine = os.name != "posix" or (status.st_uid == os.getuid() and not status.st_mode & 0o022)
    return mine and stat.S_ISDIR(status.st_mode)


def is_ready(fs: Any, path: str) -> bool:
    """Whether `path` is a workspace that nothing has begun to remove."""
    return bool(fs.exists(f"{path}/{_MARKER}"))


def remove_workspace(fs: Any, path: str) -> None:
    # Without the marker no task starts another file, and no run resumes from what is left.
    with suppress(OSError):
        fs.rm_file(f"{path}/{_MARKER}")
    # Tasks of a failed stage may still be finishing theirs.
    for _ in range(3):
        with suppress(OSError):
            fs.invalidate_cache(path)
            fs.rm(path, recursive=True)
            return


def _remove_own(fs: Any, path: str, pid: int) -> None:
    # A forked child inherits finalizers, and must not delete its parent's files.
    if os.getpid() == pid:
        remove_workspace(fs, path)
