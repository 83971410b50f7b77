"""The clusters: communities of subtopics, in the number that suits them or that is given."""

import numpy as np

from dskclust._methods.topics.chance import joined_by_chance
from dskclust._methods.topics.count import cluster_resolution
from dskclust._methods.topics.given_count import clusters_of_count
from dskclust._methods.topics.groups import Clusters, Run, Subtopics
from dskclust._methods.topics.settings import Step
from dskclust._methods.topics.settling import settled
from dskclust._numeric.communities import communities, consensus, join_within
from dskclust._numeric.matrix import NOISE, mapped
from dskclust._runtime import Stage

N_RUNS = 8
_FINE = 8.0
"""A resolution at which real collections fall into sixty topics or more."""
_LARGE_TOPIC = 1_000
_NEARLY_ALL = 0.85


def choose_clusters(subtopics: Subtopics) -> Clusters:
    settings = subtopics.collection.settings
    if settings.n_clusters:
        return clusters_of_count(subtopics, settings.n_clusters)
    resolution = cluster_resolution(subtopics)
    if resolution < _FINE and _has_few_large_topics(subtopics):
        # Then each of those is a cluster, however alike two are.
        resolution = _FINE
    return _without_chance(subtopics, _agreed_communities(subtopics, resolution))


def _has_few_large_topics(subtopics: Subtopics) -> bool:
    """Whether even fine communities prove to be parts of a few large topics, and no more."""
    collection, run = subtopics.collection, subtopics.runs[0]
    if (most := len(collection) // _LARGE_TOPIC) < 2:
        return False
    fine = communities(run.groups.graph, _FINE, collection.settings.rng(Step.CHANCE, 1))
    labels = mapped(subtopics.node_of_point, fine[run.labels])
    labels = collection.without_small_groups(
        np.where(subtopics.sample, labels, NOISE), collection.min_size
    )
    return bool(joined_by_chance(subtopics, labels).max() < most)


def _agreed_communities(subtopics: Subtopics, resolution: float) -> Clusters:
    """The consensus of several runs of Louvain's method."""
    collection, graph = subtopics.collection, subtopics.nodes.graph
    settings = collection.settings
    stage = Stage("clusters", "find clusters", repeated=True)
    starts = stage.put(subtopics.runs)
    runs = stage.map(
        Run.communities,
        [starts[i % len(starts)] for i in range(N_RUNS)],
        [settings.rng(Step.CLUSTERS, i) for i in range(N_RUNS)],
        graph=graph,
        resolution=resolution,
    )
    agreed = consensus(graph, runs, resolution, settings.rng(Step.CLUSTER_CONSENSUS))
    labels, *others = (mapped(subtopics.node_of_point, each) for each in (agreed, *runs))
    return Clusters(collection.without_small_groups(labels, collection.min_size), others)


def _without_chance(subtopics: Subtopics, found: Clusters) -> Clusters:
    """Let the communities settle, and join those whose borders chance has drawn, in turns."""
    labels, was_parted = found.labels, np.zeros(len(found.labels), bool)
    while True:
        labels = settled(subtopics, labels, sample_only=True)
        count = labels.max() + 1
        # Larger groups have better profiles, so the test is taken anew once half are joined.
        topics = joined_by_chance(subtopics, labels, (count + 1) // 2)
        labels = mapped(labels, topics)
        was_parted |= mapped(labels, np.bincount(topics)) > 1
        if topics.max() + 1 > _NEARLY_ALL * count:
            break
    labels = settled(subtopics, labels, 0)
    # Under another seed, the parts of those topics would have been joined too.
    n_parted, n_seen = (np.bincount(labels + 1, each) for each in (was_parted, subtopics.sample))
    joined = np.where((2 * n_parted > n_seen)[labels + 1], labels, NOISE)
    return Clusters(labels, [join_within(run, joined) for run in found.runs])
