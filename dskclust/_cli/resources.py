"""Which scheduler a command runs on, and how it keeps within its memory budget."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import dask
import dask.threaded
from dask.system import CPU_COUNT
from dask.utils import parse_bytes

from dskclust._runtime.cluster.starting import joined, started

_MB = 1_000_000
_CLIENT = 450 * _MB
"""The command's own process, with the vocabulary, the model and the report."""
_PROCESS = 250 * _MB
"""A process with its libraries and compiled kernels."""
_TASK = 300 * _MB
"""The largest task of a fixed size: merging all regions, or the graph of one partition."""
_BLOCK_COPIES = 12
_SMALLEST_BLOCK, _LARGEST_BLOCK = 2 * _MB, 16 * _MB
_LARGE_INPUT, _MANY_CORES = 500 * _MB, 8
_MODULES = ("dskclust.pipeline", "dskclust._methods.topics.method")


@dataclass(frozen=True)
class Plan:
    """`n_tasks` run at once: in threads of this process, or each in a process of its own."""

    n_tasks: int
    processes: bool
    block_size: int = _LARGEST_BLOCK
    worker_memory: int | None = None


def plan(
    size: int, workers: int | None, memory_limit: str | None, model: tuple[int, int] = (0, 0)
) -> Plan:
    """`model` is the memory that an embedding model takes in each process, and in each task."""
    # Kernels release the GIL, so processes pay off only with many cores and much text.
    processes = workers is not None or (size > _LARGE_INPUT and CPU_COUNT > _MANY_CORES)
    if memory_limit is None:
        return Plan(workers or CPU_COUNT, processes)
    processes = workers is not None
    # Workers are forked from one more process, which stays.
    per_process, per_task = model
    own = _CLIENT + per_process + (_PROCESS if processes else _subtopic_bytes(size))
    free, fixed = (
        _bytes(memory_limit) - own,
        _TASK + per_task + processes * (_PROCESS + per_process),
    )
    least = fixed + _BLOCK_COPIES * _SMALLEST_BLOCK
    if free < (workers or 1) * least:
        needed = -(-(own + (workers or 1) * least) // _MB)
        hint = ", or leave out --workers" if workers else ""
        raise ValueError(f"--memory-limit {memory_limit} is too little. Give {needed}MB{hint}.")
    n_tasks = workers or min(CPU_COUNT, free // least)
    block_size = min(_LARGEST_BLOCK, (free // n_tasks - fixed) // _BLOCK_COPIES)
    return Plan(n_tasks, processes, block_size, free // n_tasks)


def _subtopic_bytes(size: int) -> int:
    """Memory for the sums of subtopics. It grows with the text learned from, 1 GB at most."""
    return max(0, min(size, 1000 * _MB) - 300 * _MB) // 2


@contextmanager
def scheduler_for(
    size: int,
    workers: int | None,
    memory_limit: str | None,
    scheduler: str | None,
    model: tuple[int, int] = (0, 0),
) -> Iterator[None]:
    if scheduler and (workers or memory_limit):
        raise ValueError("With --scheduler, set the workers and their memory where they start.")
    chosen = plan(size, workers, memory_limit, model)
    with ExitStack() as stack:
        if memory_limit:
            sparing = {"block-size": chosen.block_size, "held-text": 0, "compilers": 0}
            stack.enter_context(dask.config.set({f"dskclust.{k}": v for k, v in sparing.items()}))
        if scheduler:
            stack.enter_context(joined(scheduler))
        elif chosen.processes:
            stack.enter_context(started(chosen.n_tasks, chosen.worker_memory, _MODULES))
        else:
            # Given the name "threads", Dask would import distributed to look for a client.
            stack.enter_context(
                dask.config.set(scheduler=dask.threaded.get, num_workers=chosen.n_tasks)
            )
        yield


def _bytes(size: str) -> int:
    try:
        return parse_bytes(size)
    except ValueError:
        raise ValueError(f"--memory-limit must be a size such as 4GB, not {size!r}.") from None
