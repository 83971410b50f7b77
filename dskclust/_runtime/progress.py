"""Progress bars, one for each stage, in a terminal or a notebook."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from importlib.util import find_spec
from typing import Any

from dask.callbacks import Callback

from dskclust._numeric import ahead, jit
from dskclust._runtime.schedulers import active_client, repeating
from dskclust._runtime.stage import watcher

Report = Callable[[int, int], None]

_LONG_STAGE = 5.0
"""After this many seconds, a bar tells how long is left at the pace so far."""
_LOG_EVERY = 60.0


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
        with bars.display if bars.is_live else nullcontext():
            with _compile_bar(bars.display):
                yield
            bars.finish()
            # In a notebook, rich does not draw again when it stops.
            bars.display.refresh()
    finally:
        watcher.reset(token)


@contextmanager
def _compile_bar(display: Any) -> Iterator[None]:
    """A bar that appears once a kernel must be compiled, and counts those of a usual fit."""
    usual, ready = ahead.usual_names(), set()
    bar = display.add_task("compile for this machine", took="first run only", visible=False)

    def show(request: jit.Request) -> None:
        ready.update(usual & {request.kernel})
        display.update(bar, completed=len(ready), total=len(usual))
        if request.must_compile:
            display.update(bar, visible=True)

    with jit.watching(show):
        yield
    display.update(bar, completed=1, total=1)


class _Bars:
    """Stages that follow each other under one title share a bar. A log file gets plain lines."""

    def __init__(self) -> None:
        from rich import progress as rich
        from rich.console import Console

        self._console = Console(stderr=True, highlight=False)
        in_notebook = self._console.is_jupyter
        self.is_live = bool(find_spec("ipywidgets")) if in_notebook else self._console.is_terminal
        self.display = rich.Progress(
            rich.TextColumn("{task.description:<28}"),
            rich.BarColumn(),
            rich.TextColumn("{task.fields[took]}"),
            console=self._console,
            disable=not self.is_live,
            refresh_per_second=5,
        )
        self._title, self._clock, self._bar = "", _Clock(), rich.TaskID(0)
        self._logged = 0.0

    @contextmanager
    def watch(self, title: str) -> Iterator[None]:
        if title != self._title:
            self.finish()
            self._title, self._clock = title, _Clock()
            self._bar = self.display.add_task(title, total=None, took=self._clock)
        report = partial(self._report, self._bar, self._clock, time.perf_counter())
        if client := active_client():
            seconds = 0.5 if self.is_live else _LONG_STAGE
            with repeating(lambda: report(*client.run_on_scheduler(_count, client.id)), seconds):
                yield
        else:
            with _Counter(report):
                yield

    def finish(self) -> None:
        if self._title:
            self._clock.stop()
            self.display.update(self._bar, completed=1, total=1)
            if not self.is_live:
                self._console.print(f"{self._title:<28} {self._clock}")

    def _report(self, bar: Any, clock: "_Clock", start: float, done: int, total: int) -> None:
        if clock.has_stopped:
            return
        self.display.update(bar, completed=done, total=total or None)
        now = time.perf_counter()
        if done and now - start >= _LONG_STAGE:
            clock.expect(now + (now - start) * (total - done) / done)
            if not self.is_live and done < total and now >= max(start, self._logged) + _LOG_EVERY:
                self._console.print(f"{self._title:<28} {clock}")
                self._logged = now


class _Clock:
    """Time taken and left. Rich formats it at each redraw, so it advances during a long task."""

    def __init__(self) -> None:
        self._start, self._end, self._expected = time.perf_counter(), 0.0, 0.0

    @property
    def has_stopped(self) -> bool:
        return bool(self._end)

    def expect(self, end: float) -> None:
        self._expected = end

    def stop(self) -> None:
        self._end, self._expected = time.perf_counter(), 0.0

    def __str__(self) -> str:
        now = self._end or time.perf_counter()
        took, left = f"{now - self._start:5.1f} s", self._expected - now
        if left < 1:
            return took
        if left < 90:
            return f"{took}, about {left:.0f} s left"
        rest = f"{left / 60:.0f} min" if left < 5400 else f"{left / 3600:.1f} h"
        return f"{took}, about {rest} left"


class _Counter(Callback):
    def __init__(self, report: Report) -> None:
        super().__init__()
        self._report = report

    def _posttask(self, key: Any, result: Any, graph: Any, state: Any, worker: Any) -> None:
        left = sum(len(state[name]) for name in ("ready", "waiting", "running"))
        self._report(len(state["finished"]), len(state["finished"]) + left)


def _count(client: str, dask_scheduler: Any) -> tuple[int, int]:
    """Count the tasks, done and in all, that this client waits for: a cluster may have others."""
    tasks: set[Any] = set()
    level = set(dask_scheduler.clients[client].wants_what)
    while level:
        tasks |= level
        level = {need for task in level for need in task.dependencies} - tasks
    return sum(task.state in ("memory", "released") for task in tasks), len(tasks)
