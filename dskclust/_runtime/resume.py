"""A workspace that outlives an interrupted run, so that the same run can pick up from it."""

import errno
import hashlib
import logging
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import dask
import locket
from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from dskclust import __version__
from dskclust._runtime.stage import block_bytes
from dskclust._runtime.workspace import (
    DamagedWorkError,
    Workspace,
    is_private,
    is_ready,
    make_private_folder,
    remove_workspace,
)

logger = logging.getLogger("dskclust")
_ENOTSUPP = 524
"""Linux's internal code for "not supported", which Cray's DVS and some NFS mounts return."""


@contextmanager
def resumable(output: Path, work_dir: str | None, settings: str) -> Iterator[None]:
    """Stage blocks for the run that writes `output`, by default beside it.

    The files go when the run succeeds, or fails in a way that running it again would not mend.
    Those of an earlier run are used only if it had the same `settings`, which cover the input.
    """
    parent = work_dir or dask.config.get("dskclust.work-dir", None) or output.parent
    name = f"dskclust-{_digest(bytes(output))}"
    url = f"{str(parent).rstrip('/')}/{name}"
    fs, home = url_to_fs(url)
    with _explaining_a_full_disk(output, url), ExitStack() as stack:
        make_private_folder(fs, home)
        if isinstance(fs, LocalFileSystem):
            stack.enter_context(_locked(home, output))
        # Tasks that outlive a killed client must not write among the files of other settings.
        run = _digest(f"{__version__} {settings}".encode())
        block_size = _earlier_block_size(fs, home, run) or block_bytes()
        workspace = Workspace(f"{url}/{run}-{block_size}")
        try:
            with workspace.activated(), dask.config.set({"dskclust.block-size": block_size}):
                yield
        except (ValueError, DamagedWorkError) as error:
            _remove(workspace, home)
            if isinstance(error, DamagedWorkError):
                raise DamagedWorkError(f"{error} Run this again to start afresh.") from error
            raise
        except BaseException:
            if not any(file.endswith("-done") for file in _listed(fs, workspace.path)):
                _remove(workspace, home)
            raise
        _remove(workspace, home)
        _remove_abandoned(output.with_name(name), output)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


def _listed(fs: Any, path: str) -> list[str]:
    fs.invalidate_cache(path)
    with suppress(FileNotFoundError):
        return [child.rstrip("/") for child in fs.ls(path, detail=False)]
    return []


def _earlier_block_size(fs: Any, home: str, run: str) -> int | None:
    """Find an interrupted run whose blocks fit today's memory budget, and remove all others."""
    found = None
    for path in _listed(fs, home):
        earlier, _, size = path.rpartition("/")[2].partition("-")
        if not size.isdigit():
            continue
        if earlier == run and int(size) <= block_bytes() and is_ready(fs, path):
            logger.info("Resuming the interrupted run in %s", home)
            found = int(size)
            continue
        if is_ready(fs, path):
            logger.info("The input or settings changed since the interrupted run: starting again.")
        remove_workspace(fs, path)
    return found


def _remove(workspace: Workspace, home: str) -> None:
    remove_workspace(workspace.fs, workspace.path)
    remove_workspace(workspace.fs, home)


def _remove_abandoned(folder: Path, output: Path) -> None:
    """An earlier try may have staged beside the output, before it was given a work dir."""
    with suppress(OSError):
        if is_private(folder):
            with _locked(str(folder), output):
                shutil.rmtree(folder)


@contextmanager
def _locked(home: str, output: Path) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(locket.lock_file(f"{home}/lock", timeout=0))
        except locket.LockError:
            raise FileExistsError(f"Another run is writing {output}.") from None
        except OSError as error:
            # Lustre and NFS can be mounted without locks.
            if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, _ENOTSUPP):
                raise
        yield


@contextmanager
def _explaining_a_full_disk(output: Path, url: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        places = " or ".join(dict.fromkeys([url.rpartition("/")[0], str(output.parent)]))
        raise OSError(
            f"The disk is full, under {places}. Free some space and run this again to resume, "
            f"or delete {url} and give another --work-dir."
        ) from error
