"""The folder where a run keeps its blocks between stages."""

import os
import pickle
import socket
import stat
import tempfile
import weakref
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

import dask
from dask.delayed import Delayed, delayed
from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from dskclust._runtime.graph import reader, writer

_active: ContextVar["Workspace | None"] = ContextVar("workspace", default=None)
_MARKER = "ready"


class DamagedWorkError(OSError):
    """A staged file is gone or cut short, as after a power cut or a purge of scratch space."""


class Workspace:
    """A folder, at any fsspec location, that the client and all workers can reach.

    Stages of one title are numbered in the order they start, so a run that is repeated in the
    same folder finds the results of its finished stages.
    """

    def __init__(self, url: str, *, checkpoints: bool = True) -> None:
        self.fs, self.path = url_to_fs(url)
        self.checkpoints = checkpoints
        self._started: Counter[str] = Counter()
        self.owner = make_private_folder(self.fs, self.path)
        self.fs.pipe_file(f"{self.path}/{_MARKER}", b"dskclust")

    @classmethod
    def temporary(cls) -> Self:
        """A new folder under ``dskclust.work-dir``, removed when nothing refers to it."""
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

    def next_name(self, title: str) -> str:
        """Counting by title keeps names in step when a run skips a stage that it has cached."""
        words = _stem(title)
        self._started[words] += 1
        return f"{words}.{self._started[words]}"

    def check_reachable(self) -> None:
        if not is_ready(self.fs, self.path):
            raise FileNotFoundError(
                f"A process on {socket.gethostname()} cannot reach the work folder {self.path}. "
                "Give a place that all workers share as --work-dir (in Python, work_dir or the "
                "Dask setting dskclust.work-dir)."
            )

    def __getstate__(self) -> dict[str, Any]:
        return {"fs": self.fs, "path": self.path, "owner": self.owner}


def discard(title: str) -> None:
    """Free the blocks of the finished stages with this title. Their checkpoints stay."""
    if workspace := _active.get():
        workspace.fs.invalidate_cache(workspace.path)
        for path in workspace.fs.ls(workspace.path, detail=False):
            if path.rpartition("/")[2].startswith(f"{_stem(title)}.") and not path.endswith(
                "-done"
            ):
                workspace.fs.rm_file(path)


def _stem(title: str) -> str:
    return "_".join(title.split())


class Slot:
    """The address of one staged value. It is small, so tasks can take and return it."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        self.workspace, self.name = workspace, name

    @property
    def path(self) -> str:
        return f"{self.workspace.path}/{self.name}"

    def child(self, key: int | str) -> "Slot":
        """A further slot, for a task that saves several values."""
        return Slot(self.workspace, f"{self.name}-{key}")

    @contextmanager
    def writing(self) -> Iterator[Any]:
        """Open the file such that a writer killed midway, or run twice, leaves it whole."""
        self.workspace.check_reachable()
        fs, draft = self.workspace.fs, f"{self.path}.{uuid4().hex}.part"
        try:
            with fs.open(draft, "wb") as file:
                yield file
            fs.mv(draft, self.path)
        except BaseException:
            with suppress(OSError):
                fs.rm_file(draft)
            raise

    @contextmanager
    def open(self) -> Iterator[Any]:
        fs, owner = self.workspace.fs, self.workspace.owner
        fs.invalidate_cache(self.workspace.path)
        try:
            with fs.open(self.path, "rb") as file:
                # Whoever can write to the folder above could have put another in its place.
                if owner is not None and os.fstat(file.fileno()).st_uid not in (owner, os.getuid()):
                    raise DamagedWorkError(f"The staged file {self.path} is another user's.")
                yield file
        except (FileNotFoundError, PermissionError, EOFError, pickle.UnpicklingError) as error:
            self.workspace.check_reachable()
            raise DamagedWorkError(f"The staged file {self.path} is lost or damaged.") from error

    def save(self, value: Any) -> Self:
        with self.writing() as file:
            pickle.dump(value, file, protocol=5)
        return self

    def load(self) -> Any:
        with self.open() as file:
            return pickle.load(file)

    def exists(self) -> bool:
        self.workspace.fs.invalidate_cache(self.workspace.path)
        return bool(self.workspace.fs.exists(self.path))

    def lazy(self) -> Delayed:
        """A task that loads the value, which survives the loss of any worker."""
        return _load_task(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Slot, (self.workspace, self.name)

    def __dask_tokenize__(self) -> str:
        return self.path


@reader
def load_staged(slot: Slot) -> Any:
    return slot.load()


@writer
def save_block(value: Any, slot: Slot, note: Any) -> Any:
    slot.save(value)
    return note(value)


_load_task = delayed(load_staged)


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
