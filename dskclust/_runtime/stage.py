"""One step of a run: graphs that are computed once, with their results checkpointed."""

import gc
import logging
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from contextvars import ContextVar
from functools import partial
from itertools import count
from typing import Any

import dask
from dask.base import unpack_collections
from dask.delayed import Delayed, delayed
from dask.utils import funcname, key_split, parse_bytes

from dskclust._runtime import schedulers
from dskclust._runtime.calls import Shared, new_key
from dskclust._runtime.runs import Job, Outcome, tasks_for
from dskclust._runtime.schedulers import active_client
from dskclust._runtime.slot import Slot, load_staged
from dskclust._runtime.workspace import Workspace, lent

logger = logging.getLogger("dskclust")
watcher: ContextVar[Callable[[str], Any]] = ContextVar("watcher", default=nullcontext)
"""Gives the context in which the stage with a given title is computed."""

Function = Callable[..., Any]
_WORTH_COLLECTING = 0.2
"""Garbage is collected only after a stage of this many seconds. A quicker one leaves little."""
_EARLY_SECONDS = 10
"""No checkpoint is saved for a reduction that ends this early in a run: it is large, and quick to
repeat."""


def block_bytes() -> int:
    """How much text one block should hold. It affects memory use, and never a result."""
    return parse_bytes(dask.config.get("dskclust.block-size", "16MB"))


class Stage:
    """A step in the current workspace. `name` keys its files, and `title` is for progress bars.

    Tasks save anything large to a `slot` and return only what is small. A slot keeps a
    temporary workspace alive only while the client holds the very object that `slot` gave,
    so load from those (or their children), not from copies that tasks return.

    Each method that computes does so once: a resumed run gets its result from the workspace.
    A `repeated` stage is computed again instead, for work that costs less than saving its result.
    """

    def __init__(self, name: str, title: str | None = None, *, repeated: bool = False) -> None:
        self.title, self._is_repeated = title or name, repeated
        self._workspace = Workspace.current()
        self._name = self._workspace.next_name(name)
        self._numbers = count()

    def slot(self, key: int | str) -> Slot:
        return Slot(self._workspace, f"{self._name}-{key}")

    def slots(self, n_slots: int, key: str = "") -> list[Slot]:
        """A slot for each block. Give a `key` for each further set in one stage."""
        return [self.slot(f"{key}{i}") for i in range(n_slots)]

    def share(self, value: Any, key: str = "shared") -> Shared:
        """Hand a large value, such as a model, to many tasks without putting it in the graph."""
        if active_client() is None:
            return Shared(_given, (_Opaque(value),), {}, new_key(key))
        with lent():
            return Shared(load_staged, (self.slot(key).save(value),), {}, new_key(key))

    def map(self, function: Function, /, *columns: Sequence[Any], **common: Any) -> list[Any]:
        """``[function(*row, **common) for row in zip(*columns)]``, in few tasks.

        Lazy items and `common` values arrive computed. `common` reaches each worker process
        once, through the work dir, so it may be large; no call may change it. The results all
        come to the client: keep them small, or `reduce` them.
        """
        return self._run(Job(function, common), columns, funcname(function))[0]

    def reduce(
        self, function: Function, combine: Function, /, *columns: Sequence[Any], **common: Any
    ) -> Any:
        """As `map`, but join the results in pairs, in a tree that depends only on their number."""
        job = Job(partial(_without_note, function), common, combine)
        return self._run(job, columns, funcname(function))[1]

    def map_reduce(
        self, function: Function, combine: Function, /, *columns: Sequence[Any], **common: Any
    ) -> Outcome:
        """Both at once: `function` gives ``(note, part)``. Return all notes, and the total."""
        return self._run(Job(function, common, combine), columns, funcname(function))

    def store(
        self, parts: Sequence[Delayed], note: Function = type
    ) -> tuple[list[Slot], list[Any]]:
        """Compute and save each part. Return the slots, and ``note(part)`` for each."""
        slots, name = self.slots(len(parts)), key_split(parts[0].key) if parts else "save"
        return slots, self._run(Job(save_block, {"note": note}), (parts, slots), name)[0]

    def compute(self, *tasks: Any) -> tuple[Any, ...]:
        """Like `dask.compute`."""

        def results() -> tuple[Any, ...]:
            found, repack = unpack_collections(*tasks)
            parts = [part if isinstance(part, Delayed) else delayed(part) for part in found]
            return repack(schedulers.run(parts))

        return self._once(results)

    def discard(self) -> None:
        """Free this stage's files, once later stages have read them. Its checkpoints stay."""
        self._workspace.remove_files(f"{self._name}-")

    def _run(self, job: Job, columns: Sequence[Sequence[Any]], name: str) -> Outcome:
        def outcome() -> Outcome:
            rows = list(zip(*columns, strict=True))
            n_workers = schedulers.n_threads() if active_client() else None
            share = partial(self.share, key=new_key("job"))
            outcomes = schedulers.run(tasks_for(job, rows, name, n_workers, share))
            notes = [note for each, _ in outcomes for note in each]
            return notes, outcomes[0][1] if job.combine else None

        return self._once(outcome, is_reduction=job.combine is not None)

    def _once(self, work: Callable[[], Any], is_reduction: bool = False) -> Any:
        done = self.slot(f"{next(self._numbers)}-done")
        checkpoints = self._workspace.checkpoints and not self._is_repeated
        if checkpoints and self._workspace.is_resumed and done.exists():
            logger.debug("%s: finished by an earlier run", self.title)
            return done.load()
        start = time.perf_counter()
        with lent():
            with watcher.get()(self.title), schedulers.explaining_faults(self.title):
                results = work()
            is_early = time.monotonic() - self._workspace.opened < _EARLY_SECONDS
            if checkpoints and not (is_reduction and is_early):
                done.save(results)
        logger.debug("%s: %.2f s", self.title, seconds := time.perf_counter() - start)
        if seconds > _WORTH_COLLECTING:
            # Dask leaves the graph in a reference cycle, which keeps its shared values alive.
            gc.collect(1)
        return results


class _Opaque:
    """A value that Dask neither searches nor takes for a task."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _given(held: _Opaque) -> Any:
    return held.value


def save_block(value: Any, slot: Slot, note: Function) -> Any:
    slot.save(value)
    return note(value)


def _without_note(function: Function, /, *row: Any, **common: Any) -> tuple[None, Any]:
    return None, function(*row, **common)
