"""Starting worker processes, or joining a cluster that runs already."""

import json
import logging
import os
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dask
from dask.utils import parse_timedelta

from dskclust._runtime.cluster import worker
from dskclust._runtime.cluster.versions import check_versions

logger = logging.getLogger("dskclust")

_SETTINGS = {
    # Pausing frees nothing in a worker with one thread, which might then never wake.
    "distributed.worker.memory.pause": False,
    # By default, Dask drops a crashed worker for good if its restart takes over 15 s.
    "distributed.deploy.lost-worker-timeout": "7d",
    # The folder is this run's alone, and may be on a mount without locks.
    "distributed.worker.use-file-locking": False,
    "distributed.worker.http.routes": [],
    # Dask's frequent self-monitoring costs each process a few percent of a core.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.system-monitor.interval": "2s",
    "distributed.admin.tick.interval": "500ms",
    "distributed.worker.memory.monitor-interval": "500ms",
}


@contextmanager
def started(n_workers: int, worker_memory: int | None, modules: Sequence[str]) -> Iterator[None]:
    """Run on worker processes of this machine that admit only this process (see `private`).

    They share the memory of the machine unless given `worker_memory`, and start with `modules`.
    """
    modules = ["distributed", *modules]
    method = _start_importing(modules, trim_memory=worker_memory is not None)
    worker.load_libraries(modules)
    from distributed import Client

    from dskclust._numeric.jit import announce

    _silence_libraries()
    with TemporaryDirectory(prefix="dskclust-", ignore_cleanup_errors=True) as scratch:
        own = {"distributed.worker.multiprocessing-method": method, "temporary-directory": scratch}
        with (
            dask.config.set(_SETTINGS | own),
            _private_cluster(n_workers, worker_memory) as cluster,
            Client(cluster, direct_to_workers=True) as client,
        ):
            client.subscribe_topic("dskclust.kernels", lambda event: announce(event[1]))
            try:
                yield
            finally:
                _await_restarts(cluster)


def _private_cluster(n_workers: int, worker_memory: int | None) -> Any:
    from distributed import Nanny, Security, SpecCluster
    from distributed.system import MEMORY_LIMIT

    from dskclust._runtime.cluster.private import LOOPBACK, WORKER_PRELOAD, PrivateScheduler

    security, anywhere = Security.temporary(), f"{LOOPBACK}:0"
    both = {"host": LOOPBACK, "protocol": "tls://", "security": security}
    dashboard = logger.isEnabledFor(logging.INFO) and find_spec("bokeh") is not None
    scheduler = both | {"port": 0, "dashboard": dashboard, "dashboard_address": anywhere}
    nanny = both | {
        "nthreads": 1,
        "memory_limit": worker_memory or MEMORY_LIMIT // n_workers,
        "dashboard": False,
        "dashboard_address": anywhere,
        "preload": [WORKER_PRELOAD],
        "death_timeout": 300,
        "silence_logs": logging.CRITICAL,
    }
    return SpecCluster(
        scheduler={"cls": PrivateScheduler, "options": scheduler},
        workers={i: {"cls": Nanny, "options": nanny} for i in range(n_workers)},
        security=security,
        scheduler_sync_interval=3600,
    )


def _await_restarts(cluster: Any) -> None:
    """Dask fails to close a worker whose new process is only half started."""

    def is_restarting(nanny: Any) -> bool:
        # After two quick deaths, a nanny takes the first restart's end for that of the second.
        working = {worker.nanny for worker in list(cluster.scheduler.running)}
        return nanny.status.name == "running" and not (nanny.pid and nanny.address in working)

    deadline = time.monotonic() + 5
    while time.monotonic() < deadline and any(map(is_restarting, cluster.workers.values())):
        time.sleep(0.02)


def _start_importing(modules: Sequence[str], *, trim_memory: bool) -> str:
    """Have one process import the libraries, while the client does, and fork workers from it.

    They start at once, also after a crash, and share those pages. Return the start method.
    """
    if sys.platform != "linux":
        return "spawn"
    from multiprocessing import forkserver

    # These are read when a process starts, so Dask would set them too late for forked workers.
    names = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "PYTHONSAFEPATH")
    wanted = dict.fromkeys(names, "1") | {worker.MODULES_VARIABLE: " ".join(modules)}
    if trim_memory:
        # Give large arrays back at once. Doing so for small ones too costs a third more time.
        wanted |= {"MALLOC_MMAP_THRESHOLD_": str(4 << 20), "MALLOC_TRIM_THRESHOLD_": str(16 << 20)}
    added = {name: value for name, value in wanted.items() if name not in os.environ}
    os.environ.update(added)
    # Ctrl-C reaches all processes. Workers inherit ignoring it, and the client stops them.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        forkserver.set_forkserver_preload([worker.__name__])
        forkserver.ensure_running()
    except OSError:
        # Its socket lies in the temporary folder, and a socket's path must be short.
        return "spawn"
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
    timeout = parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
    try:
        client = Client(address, timeout=timeout / 3)
    except OSError:
        raise ConnectionError(f"No scheduler answers at {address}. Check --scheduler.") from None
    with client:
        check_versions(client)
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
