"""The subtopics of a collection that is small enough for one neighbour graph."""

import numpy as np
import scipy.sparse as sp

from dskclust._methods.topics.collection import OneRegion
from dskclust._methods.topics.copies import Distinct
from dskclust._methods.topics.groups import Groups, Run, Subtopics
from dskclust._methods.topics.partitions import Partitions
from dskclust._methods.topics.points import Points, Statistics
from dskclust._methods.topics.settings import Settings, Step
from dskclust._methods.topics.subtopics.graph import (
    core_points,
    find_neighbors,
    nearer_half,
    neighbor_graph,
)
from dskclust._numeric.communities import communities, consensus
from dskclust._numeric.matrix import Ints
from dskclust._runtime import Stage, lazy
from dskclust.neighbors import Table

_RESOLUTION = 6.0
_N_RUNS = 8


def subtopics_of_one_region(parts: Partitions) -> Subtopics:
    """The consensus of several searches for small communities in the graph of all the points."""
    settings, stage = parts.settings, Stage("subtopics", "find subtopics", repeated=True)
    statistics = stage.share(parts.statistics)
    distinct = lazy(gather_points, statistics, *parts.parts)
    points = lazy(Statistics.points, statistics, distinct)
    views = parts.statistics.space.thorough_views
    tables = [lazy(find_neighbors, points, statistics, settings.n_neighbors, v) for v in views]
    graph = lazy(neighbor_graph, points, statistics, *tables)
    # Small topics stand out among fewer neighbours than suit the clusters.
    close = lazy(neighbor_graph, points, statistics, *(lazy(nearer_half, each) for each in tables))
    nodes = lazy(Groups, graph, lazy(Points.each_as_group, points))
    n_runs = _N_RUNS // 2 if settings.n_clusters else _N_RUNS
    runs = [lazy(find_communities, close, nodes, settings, i) for i in range(n_runs)]
    agreed = lazy(agree_on_subtopics, close, settings, *runs)
    region = lazy(as_region, distinct, settings, statistics, graph, tables[0])
    collection, found, labels, *done = stage.compute(region, nodes, agreed, *runs)
    return Subtopics(
        collection=collection,
        weighting=collection.weighting,
        nodes=found,
        node_of_point=np.arange(len(collection), dtype=np.int32),
        runs=done,
        labels=labels,
        repeats=[run.labels for run in done],
    )


def gather_points(statistics: Statistics, *parts: Distinct) -> Distinct:
    return Distinct.join(*parts).with_templates_joined(statistics.everywhere)


def as_region(
    distinct: Distinct,
    settings: Settings,
    statistics: Statistics,
    graph: sp.csr_array,
    table: Table,
) -> OneRegion:
    return OneRegion.of(distinct, settings, statistics, core_points(table), graph)


def find_communities(close: sp.csr_array, nodes: Groups, settings: Settings, repeat: int) -> Run:
    labels = communities(close, _resolution(settings), settings.rng(Step.SUBTOPICS, repeat))
    return Run(labels, nodes.joined(labels))


def agree_on_subtopics(close: sp.csr_array, settings: Settings, *runs: Run) -> Ints:
    rng = settings.rng(Step.SUBTOPIC_CONSENSUS)
    return consensus(close, [run.labels for run in runs], _resolution(settings), rng)


def _resolution(settings: Settings) -> float:
    return max(_RESOLUTION, (settings.n_clusters or 0) / 4)
