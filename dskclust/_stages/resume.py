"""A workspace that outlives an interrupted run, so that the same run can pick up from it."""

import errno
import hashlib
import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import dask
import locket
from fsspec.implementations.local import LocalFileSystem

from dskclust import __version__
from dskclust._stages.stage import block_bytes
from dskclust._stages.workspace import Slot, Workspace

logger = logging.getLogger("dskclust")


@contextmanager
def resumable(output: Path, work_dir: str | None, settings: str) -> Iterator[None]:
    """Stage blocks for the run that writes `output`, by default beside it.

    The files go when the run succeeds, or fails in a way that running it again would not mend.
    Those of an earlier run are used only if it had the same `settings`, which cover the input.
    """
    parent = work_dir or dask.config.get("dskclust.work-dir", None) or output.parent
    name = hashlib.sha256(bytes(output)).hexdigest()[:12]
    workspace = Workspace(f"{parent}/dskclust-{name}")
    with _locked(workspace, output):
        _start(workspace, f"{__version__} {block_bytes()} {settings}")
        try:
            with workspace.activated():
                yield
        except ValueError:
            workspace.remove()
            raise
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise OSError(
                f"The disk is full, under {parent} or {output.parent}. Free some space and run "
                f"this again to resume, or delete {workspace.path} and choose another --work-dir."
            ) from error
        workspace.remove()


def _start(workspace: Workspace, settings: str) -> None:
    marker = Slot(workspace, "settings")
    if marker.exists() and marker.load() == settings:
        logger.info("Resuming the interrupted run in %s", workspace.path)
        return
    if marker.exists():
        logger.info("The input or the settings changed since the interrupted run: starting again.")
    for path in (
        workspace.fs.ls(workspace.path, detail=False) if workspace.fs.exists(workspace.path) else []
    ):
        if not path.endswith("/lock"):
            workspace.fs.rm(path)
    marker.save(settings)


@contextmanager
def _locked(workspace: Workspace, output: Path) -> Iterator[None]:
    with ExitStack() as stack:
        if isinstance(workspace.fs, LocalFileSystem):
            try:
                stack.enter_context(locket.lock_file(f"{workspace.path}/lock", timeout=0))
            except locket.LockError:
                raise FileExistsError(f"Another run is writing {output}.") from None
        yield
