"""Progress bars, one for each stage, in a terminal or a notebook."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from typing import Any

from dask.callbacks import Callback

from dskclust._runtime.schedulers import active_client
from dskclust._runtime.stage import watcher

Report = Callable[[int, int], None]


@contextmanager
def progress() -> Iterator[None]:
    """Show the progress of everything that dskclust computes within the block.

    Examples
    --------
    >>> import dskclust as dc
    >>> with dc.progress():
    ...     result = dc.cluster(["red fox", "red foxes run", "blue whale", "blue whales swim"])
    """
    bars = _Bars()
    token = watcher.set(bars.watch)
    try:
        with bars.display:
            yield
            bars.finish()
            # In a notebook, rich does not draw again when it stops.
            bars.display.refresh()
    finally:
        watcher.reset(token)


class _Bars:
    """Stages that follow each other under one title share a bar. A log file gets plain lines."""

    def __init__(self) -> None:
        from rich import progress as rich
        from rich.console import Console

        self._console = Console(stderr=True, highlight=False)
        in_notebook = self._console.is_jupyter
        self._live = bool(find_spec("ipywidgets")) if in_notebook else self._console.is_terminal
        self.display = rich.Progress(
            rich.TextColumn("{task.description:<28}"),
            rich.BarColumn(),
            rich.TextColumn("{task.fields[took]}"),
            console=self._console,
            disable=not self._live,
            refresh_per_second=5,
        )
        self._title, self._clock, self._bar = "", _Clock(), rich.TaskID(0)

    @contextmanager
    def watch(self, title: str) -> Iterator[None]:
        if title != self._title:
            self.finish()
            self._title, self._clock = title, _Clock()
            self._bar = self.display.add_task(title, total=None, took=self._clock)
        client = active_client()
        with _polling(client, self._report) if client and self._live else _Counter(self._report):
            yield

    def finish(self) -> None:
        if self._title:
            self._clock.stop()
            self._report(1, 1)
            if not self._live:
                self._console.print(f"{self._title:<28} {self._clock}")

    def _report(self, done: int, total: int) -> None:
        self.display.update(self._bar, completed=done, total=total or None)


class _Clock:
    """It is read at each redraw, so it ticks during a long task too."""

    def __init__(self) -> None:
        self._start, self._end = time.perf_counter(), 0.0

    def stop(self) -> None:
        self._end = time.perf_counter()

    def __str__(self) -> str:
        return f"{(self._end or time.perf_counter()) - self._start:5.1f} s"


class _Counter(Callback):
    def __init__(self, report: Report) -> None:
        super().__init__()
        self._report = report

    def _posttask(self, key: Any, result: Any, graph: Any, state: Any, worker: Any) -> None:
        left = sum(len(state[name]) for name in ("ready", "waiting", "running"))
        self._report(len(state["finished"]), len(state["finished"]) + left)


@contextmanager
def _polling(client: Any, report: Report) -> Iterator[None]:
    """Ask the scheduler from another thread, so that the end of a stage waits for nothing."""
    over = threading.Event()

    def poll() -> None:
        # The stage itself reports a lost scheduler.
        with suppress(Exception):
            while not over.wait(0.5):
                counts = client.run_on_scheduler(_count_tasks, client.id)
                if not over.is_set():
                    report(*counts)

    threading.Thread(target=poll, daemon=True).start()
    try:
        yield
    finally:
        over.set()


def _count_tasks(client: str, dask_scheduler: Any) -> tuple[int, int]:
    """Count the tasks, done and in all, that this client waits for: a cluster may have others."""
    tasks: set[Any] = set()
    level = set(dask_scheduler.clients[client].wants_what)
    while level:
        tasks |= level
        level = {need for task in level for need in task.dependencies} - tasks
    return sum(task.state in ("memory", "released") for task in tasks), len(tasks)
