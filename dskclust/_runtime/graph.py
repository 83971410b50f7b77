"""Many `Delayed` objects as one plain graph, in linear time, with the plumbing folded away.

Dask gives every `Delayed` call a layer of its own, and culls each layer against all keys: time
that is quadratic in the blocks.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, TypeVar
from uuid import uuid4

from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from dask.optimization import cull
from dask.task_spec import Alias, DataNode, GraphNode, Task
from dask.utils import key_split

F = TypeVar("F", bound=Callable[..., Any])
Graph = dict[Any, Any]

_READERS: set[Callable[..., Any]] = set()
_WRITERS: set[Callable[..., Any]] = set()


def reader(function: F) -> F:
    """Mark a task that only fetches a value. It runs inside the task that takes the value."""
    _READERS.add(function)
    return function


def writer(function: F) -> F:
    """Mark a task that only saves its first argument. It joins, and is named after, its source."""
    _WRITERS.add(function)
    return function


def merged(parts: Sequence[Delayed]) -> Graph:
    """All tasks of `parts`. A layer that they share is read once."""
    layers = {}
    for part in parts:
        graph = part.dask
        for layer in graph.layers.values() if isinstance(graph, HighLevelGraph) else [graph]:
            layers[id(layer)] = layer
    return {key: task for layer in layers.values() for key, task in layer.items()}


def flattened(parts: Sequence[Delayed]) -> tuple[Graph, list[Any]]:
    """The graph to run, and the key in it of each part.

    A block that is read, worked on and saved in one task never waits in a worker's memory or
    moves between workers, and the dashboard shows the work, not the reading and saving.
    """
    keys = [part.key for part in parts]
    graph, needs = cull(merged(parts), keys)
    uses = Counter(need for key in graph for need in set(needs[key]))
    inner = {key: [need for need in needs[key] if _folds(graph[key], graph[need])] for key in graph}
    wanted = set(keys)
    folded = {n for each in inner.values() for n in each if uses[n] == 1 and n not in wanted}

    def whole(key: Any, name: Any) -> Any:
        # Only the outermost task's key matters; a short one for the others shrinks the graph.
        pieces = {need: whole(need, "_") for need in inner[key] if need in folded}
        return graph[key].substitute(pieces, key=name) if pieces or name != key else graph[key]

    names = {key: key for key in graph if key not in folded}
    for key in keys:
        if _calls(graph[key], _WRITERS) and not uses[key] and folded.intersection(inner[key]):
            names[key] = f"{key_split(graph[key].args[0].key)}-{uuid4().hex}"
    return {name: whole(key, name) for key, name in names.items()}, [names[key] for key in keys]


def _folds(task: Any, need: Any) -> bool:
    """Tasks of the user's own collections stay as they are: Dask's shuffles rely on their keys."""
    if not (_is_ours(task) or isinstance(task, Alias)) or not isinstance(need, GraphNode):
        return False
    if _calls(task, _WRITERS) and _is_ours(need):
        return True
    return isinstance(need, Alias | DataNode) or _calls(need, _READERS)


def _is_ours(task: Any) -> bool:
    return type(task) is Task and str(getattr(task.func, "__module__", "")).startswith("dskclust.")


def _calls(task: Any, functions: set[Callable[..., Any]]) -> bool:
    return type(task) is Task and any(task.func is function for function in functions)
