"""Starting worker processes, or joining a cluster that runs already."""

import json
import logging
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import dask
from dask.utils import parse_timedelta

from dskclust import __version__
from dskclust._cli import worker

logger = logging.getLogger("dskclust")

_LOOPBACK = "127.0.0.1"
_SETTINGS = {
    # Tasks that share an input all go to its worker, and the others idle until they steal some.
    "distributed.scheduler.work-stealing-interval": "20ms",
    "distributed.scheduler.bandwidth": "2GB",
    # Pausing frees nothing in a worker with one thread, which might then never wake.
    "distributed.worker.memory.pause": False,
    # Dask gives up a worker for good if it is away 15 s after any crash, even to restart.
    "distributed.deploy.lost-worker-timeout": "7d",
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
}


@contextmanager
def started(n_workers: int, worker_memory: int | None) -> Iterator[None]:
    """Run on worker processes of this machine, which listen on the loopback address only."""
    method = _start_importing(trim_memory=worker_memory is not None)
    worker.load_libraries()
    from distributed import Client, LocalCluster

    from dskclust._numeric.jit import announce

    _silence_libraries()
    dashboard = logger.isEnabledFor(logging.INFO) and find_spec("bokeh") is not None
    with (
        dask.config.set(_SETTINGS | {"distributed.worker.multiprocessing-method": method}),
        LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            memory_limit=worker_memory or "auto",
            host=_LOOPBACK,
            dashboard_address=f"{_LOOPBACK}:0",
            scheduler_kwargs={"dashboard": dashboard},
            preload=[worker.__name__],
            death_timeout=300,
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster) as client,
    ):
        # Each stage would wait 10 ms at both ends for more messages to fill a batch.
        for stream in (client.scheduler_comm, cluster.scheduler.client_comms[client.id]):
            stream.interval = 0.001
        client.subscribe_topic("dskclust.kernels", lambda event: announce(event[1]))
        if dashboard:
            logger.info("Dashboard: %s", client.dashboard_link)
        else:
            logger.info("For Dask's dashboard, install bokeh (the extra 'dashboard').")
        try:
            yield
        finally:
            _await_restarts(cluster)


def _await_restarts(cluster: Any) -> None:
    """Dask fails to close a worker whose new process is only half started."""
    deadline = time.monotonic() + 5
    while time.monotonic() < deadline and any(
        nanny.status.name == "running" and getattr(nanny.process, "status", None) != nanny.status
        for nanny in cluster.workers.values()
    ):
        time.sleep(0.02)


def _start_importing(*, trim_memory: bool) -> str:
    """Have one process import the libraries, while the client does, and fork workers from it.

    They start at once, also after a crash, and share those pages. Return the start method.
    """
    if sys.platform != "linux":
        return "spawn"
    from multiprocessing import forkserver

    # These are read when a process starts, so Dask would set them too late for forked workers.
    names = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "PYTHONSAFEPATH")
    wanted = dict.fromkeys((*names, "DSKCLUST_FORK_SERVER"), "1")
    if trim_memory:
        # Give large arrays back at once. Doing so for small ones too costs a third more time.
        wanted |= {"MALLOC_MMAP_THRESHOLD_": str(4 << 20), "MALLOC_TRIM_THRESHOLD_": str(16 << 20)}
    added = {name: value for name, value in wanted.items() if name not in os.environ}
    os.environ.update(added)
    # Ctrl-C reaches all processes. Workers inherit deafness to it, and the client stops them.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        forkserver.set_forkserver_preload([worker.__name__])
        forkserver.ensure_running()
    finally:
        signal.signal(signal.SIGINT, handler)
        for name in added:
            del os.environ[name]
    return "forkserver"


@contextmanager
def joined(scheduler: str) -> Iterator[None]:
    """Run on the cluster at an address, or at the one in a scheduler file."""
    from distributed import Client

    address = _address(scheduler)
    _silence_libraries()
    patience = parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
    try:
        client = Client(address, timeout=patience / 3)
    except OSError:
        raise ConnectionError(f"No scheduler answers at {address}. Check --scheduler.") from None
    with client:
        _check_version(client)
        if "dashboard" in client.scheduler_info()["services"]:
            logger.info("Dashboard: %s", client.dashboard_link)
        if not client.nthreads():
            logger.info("The cluster has no workers yet. The run starts when the first one joins.")
        yield


def _silence_libraries() -> None:
    """A fault reaches the user as one line, without the tracebacks that these would log."""
    for name in ("distributed", "distributed.client", "asyncio", "tornado", "bokeh"):
        logging.getLogger(name).setLevel(logging.CRITICAL)


def _address(scheduler: str) -> str:
    if not Path(scheduler).is_file():
        if not scheduler.rpartition(":")[2].isdigit():
            raise FileNotFoundError(f"--scheduler {scheduler} is neither a file nor a host:port.")
        return scheduler
    try:
        return str(json.loads(Path(scheduler).read_bytes())["address"])
    except (ValueError, KeyError, TypeError):
        raise ValueError(
            f"{scheduler} is not a file that `dask scheduler --scheduler-file` wrote."
        ) from None


def _check_version(client: Any) -> None:
    try:
        version = client.run_on_scheduler(metadata.version, "dskclust")
    except metadata.PackageNotFoundError:
        version = "none"
    if version != __version__:
        raise ImportError(
            f"The scheduler and workers need dskclust {__version__}; the scheduler has {version}."
        )
