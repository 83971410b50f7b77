"""One function over many blocks, in as few tasks as keep the workers busy.

A task takes a run of adjacent blocks. In a reduction each run is a whole branch of one fixed
binary tree, so the number of tasks never shows in a result.
"""

import pickle
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import cloudpickle
from dask.delayed import Delayed

from dskclust._runtime.calls import Lazy, Shared, call, evaluate, is_inline, new_key

Row = tuple[Any, ...]
"""The arguments for one block."""
Outcome = tuple[list[Any], Any]
"""The notes of some adjacent blocks, and their combined part."""

_LONGEST_RUN = 16
"""A longer one would lose much with a worker, and leave nothing for workers that join late."""
_SHORT_RUNS_PER_WORKER = 8
"""The shortest run is this part of a worker's share. Each costs the scheduler a millisecond."""
_MOST_SHORT_RUNS = 1024
"""With more, hundreds of workers would wait for the scheduler."""
_SPARE = 1.5
"""A run is kept below a worker's share of what is left, as blocks take uneven times."""
_TOP_LEVELS = 3
"""Here a reduction's parts are largest and most workers idle, so each pair has its own task."""


@dataclass(frozen=True)
class Job:
    """What all blocks have in common. With a `combine`, `function` gives ``(note, part)``."""

    function: Callable[..., Any]
    common: dict[str, Any]
    combine: Callable[..., Any] | None = None
    is_brief: bool = False


def tasks_for(
    job: Job,
    rows: Sequence[Row],
    name: str,
    n_workers: int | None,
    share: Callable[[Job], Shared],
) -> tuple[list[Delayed], list[Delayed]]:
    """Tasks that give the `Outcome` of all `rows`, and the runs in the order they should start.

    On a cluster of `n_workers`, `share` puts the job where they can fetch it. Without one, a
    task costs next to nothing, so each block has its own.
    """
    computed = {name: value for name, value in job.common.items() if not is_inline(value)}
    job = replace(job, common={n: value for n, value in job.common.items() if n not in computed})
    handle = Fetch(share(job)) if n_workers else _Loaded(job)
    runs: dict[tuple[int, int], Delayed] = {}
    if all(is_inline(item) for row in rows for item in row):
        for a, b in pairwise(_edges(len(rows), n_workers, job.is_brief)):
            runs[a, b] = Lazy(run_blocks, (handle, Run(rows[a:b])), computed, new_key(name), False)
    else:
        for i, row in enumerate(rows):
            runs[i, i + 1] = Lazy(run_block, (handle, *row), computed, new_key(name), False)
    in_order = list(runs.values())
    return [_branch(0, len(rows), runs, handle)] if job.combine else in_order, in_order


def _edges(n_rows: int, n_workers: int | None, is_brief: bool) -> list[int]:
    """Long runs first and short ones last, so that the workers end together.

    Lengths are powers of two that never grow, which makes each run a branch of the tree.
    """
    if n_workers is None:
        return list(range(n_rows + 1))
    if is_brief:
        return [*range(0, n_rows, _power_of_two(max(1, 2 * n_rows // n_workers - 1))), n_rows]
    n_short = min(_SHORT_RUNS_PER_WORKER * n_workers, max(_MOST_SHORT_RUNS, n_workers))
    edges, least = [0], n_rows / n_short
    while (left := n_rows - edges[-1]) > 0:
        most = min(_LONGEST_RUN, max(1, least, left / (_SPARE * n_workers)))
        edges.append(edges[-1] + min(left, _power_of_two(int(most))))
    return edges


def _power_of_two(most: int) -> int:
    return 1 << (most.bit_length() - 1)


def _halves(start: int, stop: int) -> list[tuple[int, int]]:
    middle = start + _power_of_two(stop - start - 1)
    return [(start, middle), (middle, stop)]


def _branch(
    start: int, stop: int, runs: dict[tuple[int, int], Delayed], handle: Any, depth: int = 0
) -> Delayed:
    """Below the top, each task takes two levels, which saves two thirds of the tasks."""
    if (start, stop) in runs:
        return runs[start, stop]
    left, right = (
        [half] if half in runs or depth < _TOP_LEVELS else _halves(*half)
        for half in _halves(start, stop)
    )
    inputs = [_branch(*part, runs, handle, depth + 1) for part in left + right]
    return Lazy(combine_parts, (handle, len(left), *inputs), {}, inline=False)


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
            halves = _halves(0, len(rows))
            return self.joined([self.outcome(rows[a:b], computed) for a, b in halves])
        common = {name: evaluate(value, self.shared) for name, value in job.common.items()}
        items = [evaluate(item, self.shared) for item in rows[0]]
        result = job.function(*items, **common, **computed)
        note, part = result if job.combine else (result, None)
        return [note], part

    def joined(self, outcomes: Sequence[Outcome]) -> Outcome:
        if len(outcomes) == 1:
            return outcomes[0]
        notes, parts = zip(*outcomes, strict=True)
        total = self.job.combine(*parts) if self.job.combine else None
        return [note for each in notes for note in each], total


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


class Run:
    """Adjacent rows. They pass through the scheduler as bytes, which it need not take apart."""

    def __init__(self, rows: Sequence[Row] | bytes) -> None:
        self._rows = rows

    def __reduce__(self) -> tuple[Any, ...]:
        rows = self._rows
        return Run, (rows if isinstance(rows, bytes) else cloudpickle.dumps(rows, 5),)

    def rows(self) -> Sequence[Row]:
        return pickle.loads(self._rows) if isinstance(self._rows, bytes) else self._rows


def run_blocks(handle: Fetch | _Loaded, run: Run, /, **computed: Any) -> Outcome:
    return handle.load().outcome(run.rows(), computed)


def run_block(handle: Fetch | _Loaded, /, *row: Any, **computed: Any) -> Outcome:
    return handle.load().outcome([row], computed)


def combine_parts(handle: Fetch | _Loaded, n_left: int, *outcomes: Outcome) -> Outcome:
    join = handle.load().joined
    return join([join(outcomes[:n_left]), join(outcomes[n_left:])])
