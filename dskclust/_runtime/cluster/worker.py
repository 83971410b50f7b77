"""What the worker processes of our own clusters do before their first task."""

import gc
import logging
import os
from collections.abc import Iterable
from importlib import import_module
from typing import Any

MODULES_VARIABLE = "DSKCLUST_FORK_SERVER"


def dask_setup(worker: Any) -> None:
    """Close the web server, and tell the client of compiling. Dask calls this in each worker."""
    worker.http_server.stop()
    compile_log = logging.getLogger("dskclust.kernels")
    compile_log.addHandler(_Relay(worker))
    compile_log.setLevel(logging.INFO)


class _Relay(logging.Handler):
    def __init__(self, worker: Any) -> None:
        super().__init__()
        self._worker = worker

    def emit(self, record: logging.LogRecord) -> None:
        self._worker.log_event(record.name, record.getMessage())


def load_libraries(modules: Iterable[str]) -> None:
    # Imports make no garbage, and collecting would later copy the pages that workers share.
    gc.disable()
    try:
        for name in modules:
            import_module(name)
        gc.freeze()
    finally:
        gc.enable()


# A fork server can be told to import modules, but not to call anything.
if _modules := os.environ.pop(MODULES_VARIABLE, None):
    load_libraries(_modules.split())
