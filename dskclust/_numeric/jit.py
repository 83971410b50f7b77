"""The one home of numba's options."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import locket
import numba
from numba.core.caching import FunctionCache, NullCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

F = TypeVar("F", bound=Callable[..., Any])
compile_log = logging.getLogger("dskclust.kernels")
_unannounced = threading.Lock()


def kernel(function: F) -> F:
    """Compile `function` on first use. It releases the GIL, so Dask supplies the threads."""
    dispatcher: Any = numba.njit(function, nogil=True, error_model="numpy")
    try:
        dispatcher._cache = _SharedCache(function)
    except RuntimeError:
        # Neither the install nor the home folder is writable.
        dispatcher._cache = _NoCache()
    return cast(F, dispatcher)


def warm_up() -> None:
    """Do now the quarter second of set-up that numba would do before the first kernel."""
    with global_compiler_lock:
        cpu_target.target_context.refresh()


def announce(message: str) -> None:
    """Say why this run is slow, once in the life of the process."""
    if _unannounced.acquire(blocking=False):
        compile_log.info(message)


class _SharedCache(FunctionCache):
    """Numba's cache, with a lock, and indifferent to a full disk.

    Numba numbers a kernel's files by reading its index and then writing it. Unlocked, two nodes
    with one home folder and different CPUs could take the same number and get each other's code.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        with suppress(OSError), self._lock():
            if (found := super().load_overload(sig, target_context)) is not None:
                return found
        announce("Compiling kernels for this machine, which makes this first run slower.")
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError), self._lock():
            super().save_overload(sig, data)

    def _lock(self) -> Any:
        return locket.lock_file(f"{self.cache_path}/kernels.lock")


class _NoCache(NullCache):
    def load_overload(self, sig: Any, target_context: Any) -> None:
        announce(
            "Compiling kernels, which slows every run: there is nowhere to keep them. "
            "Set NUMBA_CACHE_DIR to a folder of your own."
        )
