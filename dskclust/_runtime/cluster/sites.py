"""Blocks that must stay with the worker that has them, and so never reach the work dir."""

from collections.abc import Sequence
from dataclasses import replace

from dask.delayed import Delayed
from dask.task_spec import TaskRef

from dskclust._runtime.blocks import RowBlocks
from dskclust._runtime.calls import new_key
from dskclust._runtime.graph import Graph, flattened, merged
from dskclust._runtime.schedulers import active_client, submit


def at_sites(blocks: RowBlocks) -> RowBlocks:
    """Pin blocks that were scattered or persisted to the workers that hold them.

    Blocks with Dask's ``workers`` annotation are pinned already. Every task that takes pinned
    values from one site only runs at that site.
    """
    client, graph = active_client(), merged(blocks.parts)
    futures = [task for task in graph.tasks.values() if isinstance(task, TaskRef)]
    if client is None or not futures:
        return blocks
    from distributed import wait

    wait(futures)
    for key, workers in client.who_has(futures).items():
        graph.annotations.setdefault(key, {}).setdefault("workers", sorted(workers))
    layer = graph.as_layer(name := new_key("site"))
    return replace(blocks, parts=[Delayed(part.key, layer, layer=name) for part in blocks.parts])


def kept_in_memory(parts: Sequence[Delayed]) -> list[Delayed]:
    """Start `parts` on the cluster, and keep each where it is made. Like `dask.persist`."""
    graph = flattened(parts)
    kept = []
    for future in submit(graph, [part.key for part in parts]):
        own = Graph({future.key: future}, {future.key: graph.annotations.get(future.key, {})})
        kept.append(Delayed(future.key, own.as_layer(future.key)))
    return kept
