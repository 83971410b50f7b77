"""A `Delayed` call that costs microseconds to make, and that a task can evaluate by itself."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar
from uuid import uuid4

from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import Task, TaskRef
from dask.utils import funcname

F = TypeVar("F", bound=Callable[..., Any])
_READERS: set[Callable[..., Any]] = set()


class Lazy(Delayed):
    """A call whose arguments are plain values or other `Delayed`, none nested in a list.

    `dask.delayed` searches its arguments and merges their graphs at every call. This builds a
    graph only when asked. Its attributes start with an underscore, because `Delayed` turns any
    other name into a lazy attribute of the value.
    """

    __slots__ = ("_args", "_function", "_inline", "_kwargs")

    def __init__(
        self,
        function: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        key: str | None = None,
        inline: bool = True,
    ) -> None:
        super().__init__(key or new_key(funcname(function)), None)
        self._function, self._args, self._kwargs = function, args, kwargs
        self._inline = inline and all(map(is_inline, (*args, *kwargs.values())))

    @property
    def dask(self) -> HighLevelGraph:
        if self._dask is None:
            layer = {self.key: task_of(self)}
            self._dask = HighLevelGraph.from_collections(self.key, layer, [*inputs_of(self)])
        return self._dask

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._function, self._args, self._kwargs, self.key, self._inline)


class Shared(Lazy):
    """A value that many blocks need. A process makes it once for all of a stage's tasks."""

    __slots__ = ()


def lazy(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Lazy:
    """Like ``dask.delayed(function)(*args, **kwargs)``, for the work on one block.

    `Stage.map` and its kin evaluate it inside the task that takes it, and so anew each time.
    """
    return Lazy(function, args, kwargs)


def reader(function: F) -> F:
    """Mark a function that only fetches a value, so that it runs in the task that takes the value.

    A block then never waits in a worker's memory, nor moves between workers.
    """
    _READERS.add(function)
    return function


def new_key(name: str) -> str:
    return f"{name}-{uuid4().hex}"


def is_inline(value: Any) -> bool:
    """Whether `evaluate` can give `value` with no help from a scheduler."""
    return value._inline if isinstance(value, Lazy) else not isinstance(value, Delayed)


def evaluate(value: Any, shared: Callable[[Shared], Any]) -> Any:
    """Make an inline value here and now. `shared` gives the values that are made only once."""
    if isinstance(value, Shared):
        return shared(value)
    return call(value, shared) if isinstance(value, Lazy) else value


def call(value: Lazy, shared: Callable[[Shared], Any]) -> Any:
    kwargs = {name: evaluate(item, shared) for name, item in value._kwargs.items()}
    return value._function(*(evaluate(item, shared) for item in value._args), **kwargs)


def inputs_of(value: Lazy) -> Iterator[Delayed]:
    """The other tasks that the task of `value` needs."""
    for item in (*value._args, *value._kwargs.values()):
        if _is_read(item):
            yield from inputs_of(item)
        elif isinstance(item, Delayed):
            yield item


def task_of(value: Lazy) -> Task:
    def referred(item: Any) -> Any:
        if _is_read(item):
            return task_of(item)
        return TaskRef(item.key) if isinstance(item, Delayed) else item

    kwargs = {name: referred(item) for name, item in value._kwargs.items()}
    return Task(value.key, value._function, *map(referred, value._args), **kwargs)


def _is_read(item: Any) -> bool:
    return type(item) is Lazy and any(item._function is function for function in _READERS)
