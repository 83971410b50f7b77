"""One step of a run: graphs that are computed once, with their results checkpointed."""

import gc
import logging
import operator
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from contextvars import ContextVar
from functools import partial
from itertools import chain, count
from typing import Any

import dask
from dask.base import unpack_collections
from dask.delayed import Delayed
from dask.utils import funcname, key_split, parse_bytes

from dskclust._runtime import schedulers
from dskclust._runtime.calls import (
    Shared,
    constant,
    fused,
    lazy,
    needs_other_tasks,
    new_key,
    tree_reduce,
)
from dskclust._runtime.schedulers import active_client
from dskclust._runtime.slot import Slot
from dskclust._runtime.workspace import Workspace, lent

logger = logging.getLogger("dskclust")
watcher: ContextVar[Callable[[str], Any]] = ContextVar("watcher", default=nullcontext)
"""Gives the context in which the stage with a given title is computed."""

Function = Callable[..., Any]
_LARGEST_BATCH = 16
"""Larger batches would lose more work when a worker dies, and leave none for late workers."""
_BATCHES_PER_WORKER = 4
"""Blocks take uneven times. With several batches each, the workers end at about the same time."""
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

    `compute` runs a graph of any shape, with a task for each call. `gather`, `store`, `map` and
    `reduce` are for the same work on many blocks, and fuse each block's calls into one task.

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

    def put(self, values: Sequence[Any]) -> list[Delayed]:
        """Hand blocks from the client's memory to tasks, without sending them in the graph."""
        if active_client() is None:
            return [constant(value) for value in values]
        return [self.slot(f"put{i}").save(value).lazy() for i, value in enumerate(values)]

    def share(self, value: Any, key: str = "shared") -> Delayed:
        """As `put`, for one value that many tasks need, such as a model. None may change it."""
        if active_client() is None:
            return constant(value)
        with lent():
            return Shared(new_key(key), Slot.load, (self.slot(key).save(value),), {})

    def compute(self, *tasks: Any) -> tuple[Any, ...]:
        """Like `dask.compute`, for `Delayed` objects and lists or dicts of them."""
        parts, repack = unpack_collections(*tasks)
        return self._once(lambda: repack(schedulers.run(parts)))

    def gather(self, parts: Sequence[Delayed]) -> list[Any]:
        """The value of each part. They all come to the client: keep them small."""
        return self._once(lambda: _gathered(parts, _name_of(parts)))

    def store(
        self, parts: Sequence[Delayed], note: Function = type
    ) -> tuple[list[Slot], list[Any]]:
        """Compute and save each part. Return the slots, and ``note(part)`` for each."""
        slots = self.slots(len(parts))
        saves = [lazy(_save, *pair, note) for pair in zip(parts, slots, strict=True)]
        return slots, self._once(lambda: _gathered(saves, _name_of(parts)))

    def map(self, function: Function, /, *columns: Sequence[Any], **common: Any) -> list[Any]:
        """``[function(*row, **common) for row in zip(*columns)]``.

        Lazy items and `common` values arrive computed. `common` is shared, so it may be large.
        """
        name = funcname(function)
        return self._once(lambda: _gathered(self._calls(function, columns, common), name))

    def reduce(
        self, function: Function, combine: Function, /, *columns: Sequence[Any], **common: Any
    ) -> Any:
        """As `map`, but join the results in pairs, in a tree that depends only on their number."""

        def total() -> Any:
            return _reduced(self._calls(function, columns, common), combine, funcname(function))

        return self._once(total, is_reduction=True)

    def map_reduce(
        self, function: Function, combine: Function, /, *columns: Sequence[Any], **common: Any
    ) -> tuple[list[Any], Any]:
        """Both at once: `function` gives ``(note, part)``. Return all notes, and the total."""

        def notes_and_total() -> Any:
            calls = [lazy(_list_note, call) for call in self._calls(function, columns, common)]
            return _reduced(calls, partial(_join_with_notes, combine), funcname(function))

        return self._once(notes_and_total, is_reduction=True)

    def discard(self) -> None:
        """Free this stage's files, once later stages have read them. Its checkpoints stay."""
        self._workspace.remove_files(f"{self._name}-")

    def _calls(
        self, function: Function, columns: Sequence[Sequence[Any]], common: dict[str, Any]
    ) -> list[Delayed]:
        lazy_ones = {name: value for name, value in common.items() if isinstance(value, Delayed)}
        plain = {name: value for name, value in common.items() if name not in lazy_ones}
        bound = self.share(partial(function, **plain), new_key("common"))
        return [lazy(operator.call, bound, *row, **lazy_ones) for row in zip(*columns, strict=True)]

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


def _gathered(parts: Sequence[Delayed], name: str) -> list[Any]:
    batches = [lazy(_listed, *batch) for batch in _batches(parts)]
    return list(chain.from_iterable(schedulers.run(fused(batches, name))))


def _reduced(parts: Sequence[Delayed], combine: Function, name: str) -> Any:
    branches = [tree_reduce(batch, combine) for batch in _batches(parts)]
    return schedulers.run([tree_reduce(fused(branches, name), combine)])[0]


def _batches(parts: Sequence[Delayed]) -> list[Sequence[Delayed]]:
    """Adjacent parts to run as one task. Only on a cluster does a task cost enough to matter.

    Their number is a power of two, so a batch is a whole branch of a reduction's tree, and the
    number of workers never changes the result. A user's blocks are not batched, as they may lie
    on different workers.
    """
    size = 1
    if active_client() and not any(map(needs_other_tasks, parts)):
        most = min(len(parts) // (_BATCHES_PER_WORKER * schedulers.n_threads()), _LARGEST_BATCH)
        while 2 * size <= most:
            size *= 2
    return [parts[i : i + size] for i in range(0, len(parts), size)]


def _name_of(parts: Sequence[Delayed]) -> str:
    """What Dask's dashboard calls the tasks."""
    return key_split(parts[0].key) if parts else ""


def _listed(*values: Any) -> list[Any]:
    return list(values)


def _save(value: Any, slot: Slot, note: Function) -> Any:
    slot.save(value)
    return note(value)


def _list_note(result: tuple[Any, Any]) -> tuple[list[Any], Any]:
    note, part = result
    return [note], part


def _join_with_notes(combine: Function, left: Any, right: Any) -> tuple[list[Any], Any]:
    return left[0] + right[0], combine(left[1], right[1])
