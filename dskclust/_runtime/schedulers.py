"""Whichever scheduler is active: how wide it is, and running a graph on it."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import dask
from dask.base import get_scheduler
from dask.delayed import Delayed
from dask.system import CPU_COUNT
from dask.utils import key_split

from dskclust._runtime.calls import new_key
from dskclust._runtime.graph import Graph, flattened

_TASKS_PER_WORKER_THREAD, _TASKS_PER_LOCAL_THREAD = 4, 32
"""More tasks end more evenly, but on a cluster each costs milliseconds of the one scheduler."""


def _scheduler() -> Any:
    # Dask would import distributed, which takes half a second, only to find that it has no client.
    if "distributed" not in sys.modules and not dask.config.get("scheduler", None):
        return Delayed.__dask_scheduler__
    return get_scheduler(cls=Delayed)


def active_client() -> Any:
    """The distributed client that `dask.compute` would use, or None for a local scheduler."""
    return getattr(_scheduler(), "__self__", None)


def n_threads() -> int:
    """How many tasks can run at once, just now."""
    if client := active_client():
        return max(1, sum(client.nthreads().values()))
    return dask.config.get("num_workers", None) or CPU_COUNT


def enough_tasks() -> int:
    """How many tasks keep all workers busy until a stage is nearly over."""
    return n_threads() * (_TASKS_PER_WORKER_THREAD if active_client() else _TASKS_PER_LOCAL_THREAD)


def run(parts: Sequence[Delayed]) -> Sequence[Any]:
    """The value of each part."""
    if not parts:
        return []
    graph, keys = flattened(parts)
    return _scheduler()(submittable(graph), keys)


def submittable(graph: Graph) -> Any:
    return (
        graph.as_layer(new_key("stage")) if graph.annotations and active_client() else graph.tasks
    )


@contextmanager
def explaining_faults(title: str) -> Iterator[None]:
    if active_client() is None:
        yield
        return
    from distributed import CancelledError, KilledWorker
    from distributed.client import ClosedClientError
    from distributed.comm import CommClosedError

    try:
        yield
    except KilledWorker as error:
        raise ChildProcessError(
            f"{error.allowed_failures + 1} workers died in {key_split(error.task)}, in the stage "
            f"'{title}', most likely for lack of memory. Give each more, and run this again."
        ) from error
    except (CancelledError, ClosedClientError, CommClosedError) as error:
        raise ConnectionError(
            f"The scheduler went away or cancelled the stage '{title}'. Run this again."
        ) from error
