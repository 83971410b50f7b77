"""Settings for a process that runs one command, which a library has no right to make."""

import atexit
import ctypes
import gc
import io
import logging
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from threading import Thread
from types import ModuleType
from typing import Any, NoReturn

# SciPy imports every part of NumPy. These two take as long as all the rest, and are never used.
_UNUSED_BY_SCIPY = ("f2py", "testing")
# glibc's M_TRIM_THRESHOLD, M_MMAP_THRESHOLD and M_ARENA_MAX.
_MALLOC_OPTIONS = {-1: 256 * 2**20, -3: 32 * 2**20, -8: 1}


def run_and_exit(command: Callable[[], int]) -> NoReturn:
    # Dask supplies the threads. Idle ones of BLAS would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's own allocator keeps what it frees, where NumPy cannot use it.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    _reuse_freed_memory()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A topic's name may have letters that the terminal's or a pipe's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Imports make a million objects that all live on, and searching them takes half a second.
    gc.set_threshold(200_000, 20, 100)
    statuses: list[int] = []
    # Handlers run last in, first out, so this one follows those of all that the command imports.
    atexit.register(_leave, statuses)
    statuses.append(command())
    sys.exit(statuses[0])


def import_numpy() -> None:
    """Leave the parts that no command needs to be imported when they are first used."""
    import numpy as np

    for name in _UNUSED_BY_SCIPY:
        vars(np).setdefault(name, _Deferred(f"numpy.{name}"))


def prepare_meanwhile() -> None:
    """Set up for a fit while its files are read, which frees the GIL and often a core."""
    from dskclust._numeric.jit import start_runtime
    from dskclust.text._conventions import load_tables

    def prepare() -> None:
        start_runtime()
        load_tables()

    # All that is imported lives on, and need not be searched after a stage.
    gc.freeze()
    Thread(target=prepare, daemon=True).start()


def _reuse_freed_memory() -> None:
    """Or each block's arrays are fresh pages, which the system takes 5% of a fit to supply."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        for option, value in _MALLOC_OPTIONS.items():
            mallopt(option, value)


class _Deferred(ModuleType):
    def __getattr__(self, name: str) -> Any:
        return getattr(import_module(self.__name__), name)


def _leave(statuses: list[int]) -> None:
    """End at once. Python would take apart every module and kernel, for a tenth of a second."""
    logging.shutdown()
    # If the output cannot be written, Python's own way out reports that.
    with suppress(OSError, ValueError, AttributeError):
        sys.stdout.flush()
        sys.stderr.flush()
        for status in statuses:
            os._exit(status)
