"""Keeping a large cluster busy during stages that need few workers.

The other workers start on a later stage's blocks, and save what they find. Nothing waits for them,
so the later stage must do for itself whatever they did not get to.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from dask.task_spec import Task
from dask.utils import key_split

from dskclust._runtime import schedulers
from dskclust._runtime.calls import new_key
from dskclust._runtime.graph import Graph
from dskclust._runtime.runs import Fetch, Job, Row, Run
from dskclust._runtime.stage import Stage
from dskclust._runtime.workspace import lent

_LEAST_SPARED, _SHARE_SPARED = 16, 1 / 8
"""The threads that are left to the stages within the block."""


@contextmanager
def working_ahead(
    stage: Stage, function: Callable[..., Any], /, *columns: Sequence[Any], **common: Any
) -> Iterator[None]:
    """During the block, make some calls of ``stage.map(function, *columns, **common)``.

    Errors are left for the later stage to meet. If all calls were made, that stage is brief.
    The items must be plain values or `lazy`.
    """
    workers, stage.is_brief = _workers_to_spare(), False
    if not workers:
        yield
        return
    rows = _spread(list(zip(*columns, strict=True)))
    job = Fetch(stage.share(Job(function, common), new_key("job")))
    graph = Graph({}, {})
    for lane, worker in enumerate(workers):
        key = new_key(schedulers.AHEAD)
        graph.tasks[key] = Task(key, work_ahead, job, Run(rows[lane :: len(workers)]))
        graph.annotations[key] = {"workers": [worker]}
    with lent():
        futures = schedulers.submit(graph, list(graph.tasks))
    token = schedulers.occupied.set(list(zip(workers, futures, strict=True)))
    try:
        yield
    finally:
        schedulers.occupied.reset(token)
        stage.is_brief = all(future.done() for future in futures)
        for future in futures:
            future.release()


def _spread(rows: list[Row]) -> list[Row]:
    """In order of reversed bits. Wherever the work stops, later runs have equal parts left."""
    return [rows[i] for i in sorted(range(len(rows)), key=lambda i: f"{i:032b}"[::-1])]


def _workers_to_spare() -> list[str]:
    """The address of each such worker, once for each of its threads."""
    client = schedulers.active_client()
    threads = client.nthreads() if client else {}
    wanted = max(_LEAST_SPARED, _SHARE_SPARED * sum(threads.values()))
    spare: list[str] = []
    for address, count in sorted(threads.items()):
        if wanted <= 0:
            spare += [address] * count
        wanted -= count
    return spare


def work_ahead(job: Fetch, run: Run) -> None:
    loaded = job.load()
    for row in run.rows():
        if _must_give_way():
            return
        loaded.outcome([row], {})


def _must_give_way() -> bool:
    """Whether this task was cancelled, or any real one waits for its worker."""
    from distributed import get_worker

    worker = get_worker()
    if worker.state.tasks[worker.get_current_task()].state != "executing":
        return True
    waiting = [*worker.state.ready, *worker.state.constrained]
    return any(key_split(task.key) != schedulers.AHEAD for task in waiting)
