"""The command line: parse, call the public API, print."""

import gc
import os
import sys

from dskclust._cli.running import run


def main() -> None:
    """Set up the process, and run the command that its arguments give."""
    # Dask supplies the threads. Idle ones of BLAS would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's own allocator keeps what it frees, where NumPy cannot use it.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Imports make a million objects that all live on, and searching them takes half a second.
    gc.set_threshold(200_000, 20, 100)
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
