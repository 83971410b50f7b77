"""Lazy calls, and the two ways to run them: each as a task, or several fused into one."""

import threading
from collections.abc import Callable, Sequence
from typing import Any
from uuid import uuid4

from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import Task, TaskRef
from dask.utils import funcname


class Lazy(Delayed):
    """A call whose arguments are plain values or other `Delayed`, none nested in a list.

    `dask.delayed` searches its arguments and merges their graphs at every call. This builds a
    graph only when asked. Its attributes start with an underscore, because `Delayed` turns any
    other name into a lazy attribute of the value.
    """

    __slots__ = ("_args", "_function", "_kwargs")

    def __init__(
        self, key: Any, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> None:
        super().__init__(key, None)
        self._function, self._args, self._kwargs = function, args, kwargs

    @property
    def dask(self) -> HighLevelGraph:
        if self._dask is None:
            layer = {self.key: task_of(self)}
            self._dask = HighLevelGraph.from_collections(self.key, layer, inputs_of(self))
        return self._dask

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.key, self._function, self._args, self._kwargs)


class Shared(Lazy):
    """A call that loads a value for many blocks. In `fused` tasks, a process makes it only once."""

    __slots__ = ()


def lazy(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Lazy:
    """Like ``dask.delayed(function)(*args, **kwargs)``, but quick to make, and open to fusing."""
    return Lazy(new_key(funcname(function)), function, args, kwargs)


def constant(value: Any) -> Lazy:
    """Put `value` in a graph, without hashing or searching it."""
    return Lazy(new_key("constant"), _first, (value,), {})


def new_key(name: str) -> str:
    return f"{name}-{uuid4().hex}"


def tree_reduce(
    parts: Sequence[Delayed], combine: Callable[..., Any], *, split_every: int = 2
) -> Delayed:
    """Call ``combine(*adjacent_parts)``, level by level, until one part is left.

    The tree's shape never depends on which task ends first, so `combine` need not be
    associative. A part with no sibling moves up a level unchanged.
    """
    level = list(parts)
    while len(level) > 1:
        groups = [level[i : i + split_every] for i in range(0, len(level), split_every)]
        level = [lazy(combine, *group) if len(group) > 1 else group[0] for group in groups]
    return level[0]


def inputs_of(call: Lazy) -> list[Any]:
    return [item for item in (*call._args, *call._kwargs.values()) if isinstance(item, Delayed)]


def task_of(call: Lazy) -> Task:
    """The task that makes this call alone, from the results of other tasks."""
    return _task(call, lambda item: TaskRef(item.key))


def needs_other_tasks(value: Delayed) -> bool:
    """Whether `value` depends on a task that cannot be fused, as those of a user's array cannot."""
    return not isinstance(value, Lazy) or any(map(needs_other_tasks, inputs_of(value)))


def fused(parts: Sequence[Delayed], name: str) -> list[Lazy]:
    """For each part, one task that also makes all the lazy calls that lead to it.

    A block that is loaded, worked on and saved in one task never waits in a worker's memory, and
    never moves between workers. A call that two parts need is made twice, unless it is `Shared`.
    """
    group = new_key(name)

    def nested(item: Delayed, others: list[Delayed]) -> Any:
        if isinstance(item, Shared):
            return Task(None, _load_once, group, item.key, item._function, *item._args)
        if isinstance(item, Lazy):
            return _task(item, lambda inner: nested(inner, others))
        others.append(item)
        return TaskRef(item.key)

    tasks = []
    for number, part in enumerate(parts):
        others: list[Delayed] = []
        task = nested(part, others)
        # As arguments, the other tasks become part of the graph.
        tasks.append(Lazy((group, number), _first, (task, *others), {}))
    return tasks


def _task(call: Lazy, convert: Callable[[Delayed], Any]) -> Task:
    def argument(item: Any) -> Any:
        return convert(item) if isinstance(item, Delayed) else item

    kwargs = {name: argument(item) for name, item in call._kwargs.items()}
    return Task(call.key, call._function, *map(argument, call._args), **kwargs)


def _first(value: Any, *_: Any) -> Any:
    return value


_loaded: dict[str, dict[str, Any]] = {}
"""The shared values in this process, for the latest group of fused tasks only."""
_loading = threading.Lock()


def _load_once(group: str, key: str, load: Callable[..., Any], *args: Any) -> Any:
    with _loading:
        if group not in _loaded:
            _loaded.clear()
        values = _loaded.setdefault(group, {})
        if key not in values:
            values[key] = load(*args)
        return values[key]
