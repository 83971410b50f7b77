"""One function over many blocks, in as few tasks as keep the workers busy.

A task takes a run of adjacent blocks. In a reduction each run is a whole branch of the one tree
that `tree_reduce` would build, so the number of tasks never shows in a result.
"""

import pickle
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import cloudpickle
from dask.delayed import Delayed

from dskclust._runtime.calls import Lazy, Shared, call, evaluate, is_inline, new_key
from dskclust._runtime.reduce import tree_reduce

Row = tuple[Any, ...]
"""The arguments for one block."""
Outcome = tuple[list[Any], Any]
"""The notes of some adjacent blocks, and their combined part."""

_LONGEST_RUN = 16
"""A longer one would lose much with a worker, and leave nothing for workers that join late."""


@dataclass(frozen=True)
class Job:
    """What all blocks have in common. With a `combine`, `function` gives ``(note, part)``."""

    function: Callable[..., Any]
    common: dict[str, Any]
    combine: Callable[..., Any] | None = None
    split_every: int = 2


def tasks_for(
    job: Job,
    rows: Sequence[Row],
    name: str,
    n_tasks: int,
    share: Callable[[Job], Shared] | None,
) -> list[Delayed]:
    """Tasks that give the `Outcome` of all `rows` in order: at least `n_tasks`, given the rows.

    `share` puts the job where worker processes can fetch it. None is for threads.
    """
    computed = {name: value for name, value in job.common.items() if not is_inline(value)}
    plain = {name: value for name, value in job.common.items() if name not in computed}
    job = Job(job.function, plain, job.combine, job.split_every)
    handle = _Fetch(share(job)) if share else _Loaded(job)
    if all(is_inline(item) for row in rows for item in row):
        runs: list[Any] = [_Run(rows[a:b]) for a, b in pairwise(_edges(len(rows), n_tasks, job))]
        parts = [Lazy(run_blocks, (handle, run), computed, new_key(name), False) for run in runs]
    else:
        parts = [Lazy(run_block, (handle, *row), computed, new_key(name), False) for row in rows]
    if job.combine is None:
        return list(parts)
    return [tree_reduce(parts, combine_parts, split_every=job.split_every, handle=handle)]


def _edges(n_rows: int, n_tasks: int, job: Job) -> list[int]:
    if job.combine is None:
        n_runs = min(n_rows, n_tasks * -(-n_rows // (n_tasks * _LONGEST_RUN)))
        return [n_rows * i // max(n_runs, 1) for i in range(n_runs + 1)]
    length = _largest_power(job.split_every, min(_LONGEST_RUN, n_rows // n_tasks))
    return [*range(0, n_rows, length), n_rows]


def _largest_power(base: int, most: int) -> int:
    power = 1
    while power * base <= most:
        power *= base
    return power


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
        """Depth first, so that few parts are alive at once."""
        job = self.job
        if len(rows) > 1:
            step = _largest_power(job.split_every, len(rows) - 1)
            branches = [rows[start : start + step] for start in range(0, len(rows), step)]
            return self.joined([self.outcome(branch, computed) for branch in branches])
        common = {name: evaluate(value, self.shared) for name, value in job.common.items()}
        items = [evaluate(item, self.shared) for item in rows[0]]
        result = job.function(*items, **common, **computed)
        note, part = result if job.combine else (result, None)
        return [note], part

    def joined(self, outcomes: Sequence[Outcome]) -> Outcome:
        notes, parts = zip(*outcomes, strict=True)
        total = self.job.combine(*parts) if self.job.combine else None
        return [note for each in notes for note in each], total


class _Fetch:
    """The address of a job. A worker process keeps the last one that it loaded."""

    _lock = threading.Lock()
    _last: tuple[str, _Loaded] | None = None

    def __init__(self, job: Shared) -> None:
        self._job = job

    def load(self) -> _Loaded:
        with _Fetch._lock:
            if _Fetch._last is None or _Fetch._last[0] != self._job.key:
                _Fetch._last = None
                _Fetch._last = self._job.key, _Loaded(call(self._job, lambda value: value))
            return _Fetch._last[1]


class _Run:
    """Adjacent rows. They pass through the scheduler as bytes, which it need not take apart."""

    def __init__(self, rows: Sequence[Row] | bytes) -> None:
        self._rows = rows

    def __reduce__(self) -> tuple[Any, ...]:
        rows = self._rows
        return _Run, (rows if isinstance(rows, bytes) else cloudpickle.dumps(rows, 5),)

    def rows(self) -> Sequence[Row]:
        return pickle.loads(self._rows) if isinstance(self._rows, bytes) else self._rows


def run_blocks(handle: _Fetch | _Loaded, run: _Run, /, **computed: Any) -> Outcome:
    return handle.load().outcome(run.rows(), computed)


def run_block(handle: _Fetch | _Loaded, /, *row: Any, **computed: Any) -> Outcome:
    return handle.load().outcome([row], computed)


def combine_parts(*outcomes: Outcome, handle: _Fetch | _Loaded) -> Outcome:
    return handle.load().joined(outcomes)
