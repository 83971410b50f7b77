"""Settings for a process that runs one command. The library itself never changes these."""

import ctypes
import gc
import io
import os
import sys

# glibc's M_TRIM_THRESHOLD, M_MMAP_THRESHOLD and M_ARENA_MAX.
_MALLOC_OPTIONS = {-1: 256 * 2**20, -3: 32 * 2**20, -8: 1}


def configure_process() -> None:
    """Call this before NumPy and Arrow are imported."""
    # Dask supplies the threads. Idle BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's own allocator keeps what it frees, where NumPy cannot use it.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    _reuse_freed_memory()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A topic's name may have letters that the terminal's or a pipe's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Imports and compiling make millions of objects, which frequent collections would scan.
    gc.set_threshold(200_000, 20, 100)


def _reuse_freed_memory() -> None:
    """Keep freed pages. Asking the system for new ones for each block costs 5% of a fit."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        for option, value in _MALLOC_OPTIONS.items():
            mallopt(option, value)
