"""Build the graphs of a fit for up to 10,000 blocks, and run none of them.

    python ci/benchmarks/graph_size.py

The pipeline's own functions build each graph, with as many partitions as blocks. A scheduler that
only weighs what it is given stands in for a cluster. Times are the client's CPU time.
"""

import pickle
import time

import dask
import pandas as pd
import scipy.sparse as sp
from dask.delayed import delayed
from tables import write_table

from dskclust._methods.topics import tasks
from dskclust._methods.topics.leaves import local_leaves, merge_dendrograms
from dskclust._runtime import Stage, Workspace
from dskclust._runtime.blocks import from_dask_array, to_dask_array
from dskclust._runtime.reduce import tree_reduce
from dskclust._runtime.shuffle import shuffle
from dskclust.estimators._partitions import partition_by_content
from dskclust.text._vocabulary import Limits, merge_vocabularies

ROWS, TERMS, TERMS_IN_A_BLOCK = 16_000, 200_000, 60_000


class Scales:
    def __init__(self):
        self.graphs = []

    def __call__(self, graph, keys):
        self.graphs.append((len(graph), len(pickle.dumps(graph, 5))))
        return [None] * len(keys)


def staged(count):
    stage = Stage("an earlier stage")
    return [stage.slot(i).lazy() for i in range(count)]


def matrix(count):
    meta = sp.csr_array((0, 0))
    return from_dask_array(to_dask_array(staged(count), [ROWS] * count, meta, TERMS, "tfidf"))


def vocabulary(count, stage, shared):
    limits = Limits(2, ROWS * count, TERMS)
    stage.compute(merge_vocabularies(staged(count), [TERMS_IN_A_BLOCK] * count, limits, shared))


def survey(count, stage, shared):
    stage.compute(tasks.surveyed(matrix(count).parts))


def partition(count, stage, shared):
    routed = shuffle("partition by content", matrix(count), partition_by_content, count, shared, 0)
    parts = [delayed(tasks.merge_copies)(part, shared) for part in routed]
    _, saves = stage.saving(parts, len)
    stage.compute(saves, tasks.surveyed(parts), tasks.crowds_of(parts, shared))


def neighbour_graphs(count, stage, shared):
    points = [delayed(tasks.weigh_points)(shared, part) for part in staged(count)]
    stage.store([tasks.neighborhood(each, True, 30, thorough=False) for each in points])


def sample(count, stage, shared):
    stage.compute(tasks.sampled(staged(count), [ROWS] * count, 12_000))


def dendrograms(count, stage, shared):
    local = [delayed(local_leaves)(part, True, 256) for part in staged(count)]
    stage.compute(tree_reduce(local, merge_dendrograms, terms=True, n_leaves=256))


def refinement_pass(count, stage, shared):
    moved, sums = tasks.refinement_pass(staged(count), shared, staged(count))
    stage.store([sums, *moved])


def assignment(count, stage, shared):
    stage.store(matrix(count).map(tasks.assign_block, shared, False))


STEPS = (
    *(vocabulary, survey, partition, neighbour_graphs),
    *(sample, dendrograms, refinement_pass, assignment),
)


def measure(count):
    scales, start = Scales(), time.process_time()
    with dask.config.set(scheduler=scales), Workspace.temporary().activated():
        for step in STEPS:
            step(count, Stage(step.__name__), *staged(1))
    seconds = time.process_time() - start
    n_tasks, sizes = zip(*scales.graphs, strict=True)
    return {
        "Blocks": count,
        "Graphs": len(sizes),
        "Tasks": sum(n_tasks),
        "Tasks per block": f"{sum(n_tasks) / count:.1f}",
        "Largest graph, MB": f"{max(sizes) / 1e6:.2f}",
        "Build time, s": f"{seconds:.1f}",
    }


if __name__ == "__main__":
    write_table("hpc.md", "graph-size", pd.DataFrame(map(measure, (100, 1_000, 10_000))))
