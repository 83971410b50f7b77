"""Whichever scheduler is active: how wide it is, and running a graph on it."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import dask
from dask.base import get_scheduler
from dask.delayed import Delayed
from dask.system import CPU_COUNT
from dask.utils import key_split

from dskclust._runtime.calls import new_key
from dskclust._runtime.cluster.versions import check_versions
from dskclust._runtime.graph import Graph, flattened

_SECONDS_BETWEEN_CHECKS = 2.0
_MOST_COMPILERS = 3
"""Each takes about 300 MB, and more would spend most of their time on imports."""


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


def n_compilers() -> int:
    """How many more processes a first fit may compile in. Workers compile for themselves."""
    spare = 0 if active_client() else min(n_threads() - 1, _MOST_COMPILERS)
    return int(dask.config.get("dskclust.compilers", spare))


def run(parts: Sequence[Delayed]) -> Sequence[Any]:
    """The value of each part."""
    if not parts:
        return []
    graph, keys = flattened(parts), [part.key for part in parts]
    if (client := active_client()) is None:
        return _scheduler()(graph.tasks, keys)
    futures, refusals = submit(graph, keys), []

    def check_new_workers() -> None:
        try:
            check_versions(client)
        except ImportError as error:
            refusals.append(error)
            client.cancel(futures)

    try:
        with repeating(check_new_workers, _SECONDS_BETWEEN_CHECKS):
            return client.gather(futures)
    except Exception:
        if refusals:
            raise refusals[0] from None
        raise
    finally:
        for future in futures:
            future.release()


@contextmanager
def repeating(action: Callable[[], None], seconds: float) -> Iterator[None]:
    """Call `action` every so many `seconds`, in a background thread, until the block ends."""
    over = threading.Event()

    def repeat() -> None:
        # If the scheduler is lost, the code in the block raises the error.
        with suppress(Exception):
            while not over.wait(seconds):
                action()

    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        over.set()


def submit(graph: Graph, keys: list[Any]) -> list[Any]:
    """Start `graph` on the cluster, and return a future for each key."""
    check_versions(client := active_client())
    tasks = graph.as_layer(new_key("stage")) if graph.annotations else graph.tasks
    return client.get(tasks, keys, sync=False)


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
