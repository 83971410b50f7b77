"""The clusters where their number is given: find a surplus of communities, and join those."""

from typing import NamedTuple

import numpy as np

from dskclust._methods.topics.count import resolution_for
from dskclust._methods.topics.groups import Clusters, Run, Subtopics
from dskclust._methods.topics.linking import joined_down
from dskclust._methods.topics.points import Points
from dskclust._methods.topics.settings import Step
from dskclust._methods.topics.settling import N_PASSES, settled
from dskclust._methods.topics.space import Descent
from dskclust._numeric.communities import communities, intersection, join_within, modularity
from dskclust._numeric.matrix import NOISE, Ints, mapped
from dskclust._runtime import Stage

_SURPLUSES = (1.4, 2.0, 1.4, 4.0)
"""For each try: how many times as many communities to find as there are to be clusters."""
_CROSSED = (2, 4)
"""Further tries start from the groups on which this many of the best ones agree."""


class Try(NamedTuple):
    merit: float
    labels: Ints


def clusters_of_count(subtopics: Subtopics, count: int) -> Clusters:
    """Several tries pay only where each can start from another search for subtopics."""
    if len(subtopics.runs) > 1:
        return _best_of_tries(subtopics, count)
    labels = _joined(subtopics, _communities(subtopics, count, _SURPLUSES[0], 0), count)
    # Another seed would find other subtopics, so the other runs follow the borders of those.
    runs = [
        join_within(repeat, _communities(subtopics, count, 1, 1 + i))
        for i, repeat in enumerate(subtopics.repeats)
    ]
    return Clusters(labels, runs)


def _best_of_tries(subtopics: Subtopics, count: int) -> Clusters:
    """The best of a few tries, and of further ones that start from what the best agree on."""
    stage, common = Stage("tries", "find clusters"), {"subtopics": subtopics, "count": count}
    tries = stage.map(first_try, range(len(_SURPLUSES)), **common)
    ranked = _ranked(tries)
    starts = [intersection(*ranked[:n_best]) for n_best in _CROSSED]
    crossed = stage.map(crossed_try, starts, **common)
    # The first tries are independent of each other, so they stand for other runs.
    return Clusters(_ranked(tries + crossed)[0], ranked[1:])


def first_try(number: int, subtopics: Subtopics, count: int) -> Try:
    labels = _communities(subtopics, count, _SURPLUSES[number], number)
    return _scored(subtopics, _joined(subtopics, labels, count))


def crossed_try(labels: Ints, subtopics: Subtopics, count: int) -> Try:
    return _scored(subtopics, _joined(subtopics, labels, count, 2 * N_PASSES))


def _communities(subtopics: Subtopics, count: int, surplus: float, number: int) -> Ints:
    """Each point's community, of about `surplus` times `count`, and of `count` at least."""
    nodes, run = subtopics.nodes, subtopics.runs[number % len(subtopics.runs)]
    statistics = subtopics.collection.statistics
    rng, fine = subtopics.collection.settings.rng(Step.GIVEN_COUNT, number), max(6, count / 4)
    # Just to make up the least surplus, many small, clean topics would be split further.
    while len(run.groups) < min(count * max(surplus / min(_SURPLUSES), 1), len(nodes)):
        fine *= 4
        labels = communities(nodes.graph, fine, rng)
        run = Run(labels, nodes.joined(labels))
    min_size = max(statistics.min_size(count), statistics.n_documents / count / 20)
    resolution = resolution_for(run.groups, surplus * count, min_size, rng)
    labels = run.communities(rng, nodes.graph, resolution)
    return mapped(subtopics.node_of_point, labels if labels.max() + 1 >= count else run.labels)


def _joined(subtopics: Subtopics, labels: Ints, count: int, n_passes: int = N_PASSES) -> Ints:
    """Join `count` groups or more into exactly that many, by Ward's rule."""
    collection, chosen = subtopics.collection, subtopics.sample
    labels = collection.without_small_groups(labels, collection.statistics.min_size(count), count)
    labels = settled(subtopics, labels, 1, count, sample_only=True)
    sums = subtopics.sampled.sums(labels[chosen])
    labels = mapped(labels, joined_down(sums, collection.space, count))
    return settled(subtopics, labels, n_passes, count)


def _scored(subtopics: Subtopics, labels: Ints) -> Try:
    """The merit is high only if both the profiles and the graph agree with the labels."""
    collection = subtopics.collection
    groups = Descent.flat(collection.space, collection.sums(labels))
    _, total = collection.map_reduce("find clusters", total_score, np.add, labels, groups=groups)
    fit = total / np.count_nonzero(labels != NOISE)
    between = subtopics.graph_between(labels + 1)
    separation = modularity(between, np.arange(between.shape[0]))
    return Try(max(fit, 1e-6) * max(separation, 1e-6), labels)


def total_score(points: Points, labels: Ints, groups: Descent) -> tuple[None, float]:
    return None, float(groups.profiles.held_out(points.vectors, labels)[labels != NOISE].sum())


def _ranked(tries: list[Try]) -> list[Ints]:
    return [each.labels for each in sorted(tries, key=lambda each: -each.merit)]
