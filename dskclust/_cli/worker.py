"""What the command line's worker processes load before their first task."""

import gc
import logging
import os
from importlib import import_module
from typing import Any

_MODULES = (
    "distributed",
    "dskclust.pipeline",
    "dskclust._methods.topics.dsnn",
    "dskclust._methods.topics.rachet",
)


def dask_setup(worker: Any) -> None:
    """Pass on to the client that kernels are being compiled. Dask calls this in each worker."""
    from dskclust._numeric.jit import compile_log

    compile_log.addHandler(_Relay(worker))
    compile_log.setLevel(logging.INFO)


class _Relay(logging.Handler):
    def __init__(self, worker: Any) -> None:
        super().__init__()
        self._worker = worker

    def emit(self, record: logging.LogRecord) -> None:
        self._worker.log_event(record.name, record.getMessage())


def load_libraries() -> None:
    # Imports make no garbage, and collecting would later copy the pages that workers share.
    gc.disable()
    try:
        for name in _MODULES:
            import_module(name)
        gc.freeze()
    finally:
        gc.enable()


# A fork server can be told to import modules, but not to call anything.
if os.environ.pop("DSKCLUST_FORK_SERVER", None):
    load_libraries()
