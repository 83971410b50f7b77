"""One function over many blocks, as tasks that each take a run of adjacent blocks.

In a reduction each run is a whole branch of one fixed binary tree. Its partial results then stay
in one worker, and the number of tasks never changes the result.
"""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from dask.delayed import Delayed

from dskclust._runtime.calls import Lazy, Shared, call, evaluate, is_inline, new_key
from dskclust._runtime.reduce import tree_reduce

Row = tuple[Any, ...]
"""The arguments for one block."""
Outcome = tuple[list[Any], Any]
"""What some adjacent blocks give: a note for each, and their parts combined into one."""

_LONGEST_RUN = 16
"""Longer runs would lose more work when a worker dies, and leave none for those that join late."""
_RUNS_PER_WORKER = 4
"""Blocks take uneven times. With several runs each, the workers finish at about the same time."""


@dataclass(frozen=True)
class Job:
    """What all blocks have in common. With a `combine`, `function` gives ``(note, part)``."""

    function: Callable[..., Any]
    common: dict[str, Any]
    combine: Callable[..., Any] | None = None


def tasks_for(
    job: Job,
    rows: Sequence[Row],
    name: str,
    n_workers: int | None,
    share: Callable[[Job], Shared],
) -> list[Delayed]:
    """Tasks that give the `Outcome` of all `rows`: one for each run, or one for a reduction.

    On a cluster of `n_workers`, `share` puts the job where they can fetch it. Without one, a
    task costs next to nothing, so each block has its own.
    """
    computed = {name: value for name, value in job.common.items() if not is_inline(value)}
    job = replace(job, common={n: value for n, value in job.common.items() if n not in computed})
    handle = Fetch(share(job)) if n_workers else _Loaded(job)
    if all(is_inline(item) for row in rows for item in row):
        share_of_rows = len(rows) // (_RUNS_PER_WORKER * n_workers) if n_workers else 1
        length = _power_of_two(max(1, min(share_of_rows, _LONGEST_RUN)))
        calls: list[tuple[Any, Any]] = [
            (run_blocks, (handle, rows[i : i + length])) for i in range(0, len(rows), length)
        ]
    else:
        calls = [(run_block, (handle, *row)) for row in rows]
    runs: list[Delayed] = [Lazy(*each, computed, new_key(name), inline=False) for each in calls]
    return [tree_reduce(runs, combine_parts, handle=handle)] if job.combine else runs


def _power_of_two(most: int) -> int:
    return 1 << (most.bit_length() - 1)


@dataclass
class _Loaded:
    """A job in one process, with the shared values that its blocks have asked for."""

    job: Job
    values: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._lock = threading.RLock()

    def __reduce__(self) -> tuple[Any, ...]:
        return _Loaded, (self.job,)

    def load(self) -> "_Loaded":
        return self

    def shared(self, value: Shared) -> Any:
        with self._lock:
            if value.key not in self.values:
                self.values[value.key] = call(value, self.shared)
            return self.values[value.key]

    def outcome(self, rows: Sequence[Row], computed: dict[str, Any]) -> Outcome:
        """Combine in the order of `tree_reduce`, but depth first, to keep few parts in memory."""
        job = self.job
        if len(rows) > 1:
            middle = _power_of_two(len(rows) - 1)
            return self.joined(
                self.outcome(rows[:middle], computed), self.outcome(rows[middle:], computed)
            )
        common = {name: evaluate(value, self.shared) for name, value in job.common.items()}
        items = [evaluate(item, self.shared) for item in rows[0]]
        result = job.function(*items, **common, **computed)
        note, part = result if job.combine else (result, None)
        return [note], part

    def joined(self, left: Outcome, right: Outcome) -> Outcome:
        total = self.job.combine(left[1], right[1]) if self.job.combine else None
        return left[0] + right[0], total


class Fetch:
    """The address of a job. A worker process keeps the last one that it loaded."""

    _lock = threading.Lock()
    _last: tuple[str, _Loaded] | None = None

    def __init__(self, job: Shared) -> None:
        self._job = job

    def load(self) -> _Loaded:
        with Fetch._lock:
            if Fetch._last is None or Fetch._last[0] != self._job.key:
                Fetch._last = None
                Fetch._last = self._job.key, _Loaded(call(self._job, lambda value: value))
            return Fetch._last[1]


def run_blocks(handle: Fetch | _Loaded, rows: Sequence[Row], /, **computed: Any) -> Outcome:
    return handle.load().outcome(rows, computed)


def run_block(handle: Fetch | _Loaded, /, *row: Any, **computed: Any) -> Outcome:
    return handle.load().outcome([row], computed)


def combine_parts(left: Outcome, right: Outcome, handle: Fetch | _Loaded) -> Outcome:
    return handle.load().joined(left, right)
