"""Many `Delayed` objects as one plain graph, in linear time, with loading and saving fused in.

Dask gives every `Delayed` call a layer of its own, and culls each layer against all keys: time
that is quadratic in the blocks.
"""

import weakref
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from dask.core import toposort
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph, MaterializedLayer
from dask.optimization import cull
from dask.task_spec import Alias, DataNode, GraphNode, Task, TaskRef
from dask.utils import key_split

from dskclust._runtime.calls import Lazy, inputs_of, new_key, task_of

F = TypeVar("F", bound=Callable[..., Any])

_READERS: set[Callable[..., Any]] = set()
_WRITERS: set[Callable[..., Any]] = set()
_PLACEMENT = ("workers", "allow_other_workers")
_pinned: dict[Any, dict[str, Any]] = {}


class Graph(NamedTuple):
    """Tasks by key, and the Dask annotations of those that have any."""

    tasks: dict[Any, Any]
    annotations: dict[Any, dict[str, Any]]

    def as_layer(self, name: str) -> HighLevelGraph:
        """Only a layer can carry annotations. To the scheduler, None is no annotation."""
        by_kind: dict[str, dict[Any, Any]] = {}
        for key, annotations in self.annotations.items():
            for kind, value in annotations.items():
                by_kind.setdefault(kind, {})[key] = value
        lookups = {kind: values.get for kind, values in by_kind.items()}
        return HighLevelGraph({name: MaterializedLayer(self.tasks, lookups)}, {name: set()})


def reader(function: F) -> F:
    """Mark a task that only fetches a value. It runs inside the task that takes the value."""
    _READERS.add(function)
    return function


def writer(function: F) -> F:
    """Mark a task that only saves its first argument. It is fused with the task that makes that."""
    _WRITERS.add(function)
    return function


def pin(future: TaskRef, annotations: dict[str, Any]) -> None:
    """Remember where a future must stay. `delayed` drops the layers of values in a list."""
    _pinned[future.key] = annotations
    weakref.finalize(future, _pinned.pop, future.key, None)


def merged(parts: Sequence[Delayed]) -> Graph:
    """All tasks of `parts`. A layer that they share is read once."""
    graph, layers, pending = Graph({}, {}), {}, list(reversed(parts))
    while pending:
        part = pending.pop()
        if not isinstance(part, Lazy):
            own = part.dask.layers.values() if hasattr(part.dask, "layers") else [part.dask]
            layers.update({id(layer): layer for layer in own})
        elif part.key not in graph.tasks:
            graph.tasks[part.key] = task_of(part)
            pending += inputs_of(part)
    for layer in layers.values():
        graph.tasks.update(layer.items())
        for kind, value in (getattr(layer, "annotations", None) or {}).items():
            for key in layer:
                if (found := value(key) if callable(value) else value) is not None:
                    graph.annotations.setdefault(key, {})[kind] = found
    return graph


def flattened(parts: Sequence[Delayed]) -> tuple[Graph, list[Any]]:
    """The graph to run, and the key in it of each part.

    A block that is read, worked on and saved in one task never waits in a worker's memory or
    moves between workers, and the dashboard shows the work, not the reading and saving.
    """
    keys = [part.key for part in parts]
    tasks, annotations = merged(parts)
    tasks, needs = cull(tasks, keys)
    # A future's task is a reference to its own key.
    needs = {key: [need for need in each if need != key] for key, each in needs.items()}
    _inherit_placement(annotations, tasks, needs)
    uses = Counter(need for key in tasks for need in set(needs[key]))
    inner = {key: [need for need in needs[key] if _folds(tasks[key], tasks[need])] for key in tasks}
    wanted = set(keys)
    folded = {n for each in inner.values() for n in each if uses[n] == 1 and n not in wanted}

    def whole(key: Any, name: Any) -> Any:
        # Only the outermost task's key matters; a short one for the others shrinks the graph.
        pieces = {need: whole(need, "_") for need in inner[key] if need in folded}
        for need in pieces.keys() & annotations.keys():
            annotations[key] = annotations[need] | annotations.get(key, {})
        return tasks[key].substitute(pieces, key=name) if pieces or name != key else tasks[key]

    names = {key: key for key in tasks if key not in folded}
    for key in keys:
        if _calls(tasks[key], _WRITERS) and not uses[key] and folded.intersection(inner[key]):
            names[key] = new_key(key_split(tasks[key].args[0].key))
    graph = Graph({name: whole(key, name) for key, name in names.items()}, {})
    for key in names.keys() & annotations.keys():
        if not isinstance(tasks[key], TaskRef):
            graph.annotations[names[key]] = annotations[key]
    return graph, [names[key] for key in keys]


def _inherit_placement(
    annotations: dict[Any, dict[str, Any]], tasks: dict[Any, Any], needs: dict[Any, Any]
) -> None:
    """A task whose pinned inputs are all at one site runs there, so that they are not moved."""
    if not _pinned and not any("workers" in each for each in annotations.values()):
        return
    for key in toposort(tasks, needs):
        task = tasks[key]
        inputs = {task.key} if isinstance(task, TaskRef) else getattr(task, "dependencies", ())
        known = [_pinned.get(need) or annotations.get(need, {}) for need in {*inputs, *needs[key]}]
        pins = [
            {kind: each[kind] for kind in _PLACEMENT if kind in each}
            for each in known
            if "workers" in each
        ]
        if pins and all(other == pins[0] for other in pins):
            annotations[key] = pins[0] | annotations.get(key, {})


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
