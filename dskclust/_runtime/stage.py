"""One step of a run: a graph that is computed once, with its results checkpointed."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any

import dask
from dask.base import get_scheduler, unpack_collections
from dask.delayed import Delayed, delayed
from dask.utils import key_split, parse_bytes

from dskclust._runtime.blocks import constant
from dskclust._runtime.graph import flattened
from dskclust._runtime.workspace import Slot, Workspace, save_block

logger = logging.getLogger("dskclust")
watcher: ContextVar[Callable[[str], Any]] = ContextVar("watcher", default=nullcontext)
"""Gives the context in which the stage with a given title is computed."""


def block_bytes() -> int:
    """How much text one block should hold. It sets memory use, and never a result."""
    return parse_bytes(dask.config.get("dskclust.block-size", "16MB"))


def active_client() -> Any:
    """The distributed client that `dask.compute` would use, or None for a local scheduler."""
    return getattr(get_scheduler(), "__self__", None)


class Stage:
    """A named step in the current workspace, with a title for progress bars.

    Tasks save anything large to a `slot` and return only what is small. A slot keeps a
    temporary workspace alive only while the client holds the very object that `slot` gave,
    so load from those (or their children), not from copies that tasks return.
    """

    def __init__(self, title: str) -> None:
        self.title = title
        self._workspace = Workspace.current()
        self._name = self._workspace.next_name(title)

    def slot(self, key: int | str) -> Slot:
        return Slot(self._workspace, f"{self._name}-{key}")

    def share(self, value: Any, key: str = "shared") -> Delayed:
        """Hand a large value, such as a model, to many tasks without putting it in the graph."""
        if active_client() is None:
            return constant(value, key)
        return self.slot(key).save(value).lazy()

    def compute(self, *tasks: Any) -> tuple[Any, ...]:
        """Like `dask.compute`, once: a resumed run gets the results back from the workspace."""
        done, checkpoints = self.slot("done"), self._workspace.checkpoints
        if checkpoints and done.exists():
            logger.debug("%s: finished by an earlier run", self.title)
            return done.load()
        start = time.perf_counter()
        found, repack = unpack_collections(*tasks)
        parts = [part if isinstance(part, Delayed) else delayed(part) for part in found]
        with watcher.get()(self.title), _explaining_faults(self.title):
            results = repack(get_scheduler(cls=Delayed)(*flattened(parts)) if parts else [])
        if checkpoints:
            done.save(results)
        logger.debug("%s: %.2f s", self.title, time.perf_counter() - start)
        return results

    def store(
        self, parts: Sequence[Delayed], note: Callable[[Any], Any] = type
    ) -> tuple[list[Slot], list[Any]]:
        """Compute and save each part. Return the slots, and ``note(part)`` for each."""
        slots, saves = self.saving(parts, note)
        return slots, self.compute(saves)[0]

    def saving(
        self, parts: Sequence[Delayed], note: Callable[[Any], Any]
    ) -> tuple[list[Slot], list[Delayed]]:
        """The slots and the tasks of `store`, for a caller with more to compute in one graph."""
        slots = [self.slot(i) for i in range(len(parts))]
        task = delayed(save_block)
        return slots, [task(*pair, note) for pair in zip(parts, slots, strict=True)]


@contextmanager
def _explaining_faults(title: str) -> Iterator[None]:
    client = active_client()
    if client is None:
        yield
        return
    from distributed import CancelledError, KilledWorker
    from distributed.client import ClosedClientError
    from distributed.comm import CommClosedError

    try:
        yield
    except KilledWorker as error:
        raise ChildProcessError(
            f"{error.allowed_failures + 1} workers died in {key_split(error.task)}, in the stage "
            f"'{title}', most likely for lack of memory. Give each more, and run this again."
        ) from error
    except (CancelledError, ClosedClientError, CommClosedError) as error:
        raise ConnectionError(
            f"The scheduler went away or cancelled the stage '{title}'. Run this again."
        ) from error
