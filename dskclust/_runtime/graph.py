"""Many `Delayed` objects as one plain graph, in linear time.

Dask gives every `Delayed` call a layer of its own, and culls each layer against all keys: time
that is quadratic in the blocks.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dask.core import toposort
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph, MaterializedLayer
from dask.optimization import cull
from dask.task_spec import TaskRef

from dskclust._runtime.calls import Lazy, inputs_of, task_of

_PLACEMENT = ("workers", "allow_other_workers")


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


def flattened(parts: Sequence[Delayed]) -> Graph:
    """Only the tasks that `parts` need, each annotated with where it must run."""
    tasks, annotations = merged(parts)
    tasks, needs = cull(tasks, [part.key for part in parts])
    # A future's task is a reference to its own key.
    needs = {key: [need for need in each if need != key] for key, each in needs.items()}
    _inherit_placement(annotations, tasks, needs)
    to_run = [key for key in annotations if key in tasks and not isinstance(tasks[key], TaskRef)]
    return Graph(tasks, {key: annotations[key] for key in to_run})


def _inherit_placement(
    annotations: dict[Any, dict[str, Any]], tasks: dict[Any, Any], needs: dict[Any, Any]
) -> None:
    """A task whose pinned inputs are all at one site runs there, so that they are not moved."""
    if not any("workers" in each for each in annotations.values()):
        return
    for key in toposort(tasks, needs):
        task = tasks[key]
        inputs = {task.key} if isinstance(task, TaskRef) else getattr(task, "dependencies", ())
        known = [annotations.get(need, {}) for need in {*inputs, *needs[key]}]
        pins = [
            {kind: each[kind] for kind in _PLACEMENT if kind in each}
            for each in known
            if "workers" in each
        ]
        if pins and all(other == pins[0] for other in pins):
            annotations[key] = pins[0] | annotations.get(key, {})
