"""How many clusters to make. Louvain's resolution stands for the count: higher gives more."""

import math
from bisect import bisect_left
from dataclasses import replace

import numpy as np

from dskclust._methods.topics.groups import Groups, Subtopics
from dskclust._methods.topics.settings import Step
from dskclust._methods.topics.space import Sums
from dskclust._numeric.blas import single_threaded_blas
from dskclust._numeric.communities import communities, renumber
from dskclust._numeric.matrix import NOISE, Floats, Ints, csr

_FEWEST_CLUSTERS = 5
_POINTS_PER_CLUSTER, _MOST_SOUGHT = 2_000, 250
"""A large collection has room for more topics, however alike they are (ci/benchmarks/sizes.py)."""
_MEASURED_NODES = 2_000
_RUNG = 1.1


def cluster_resolution(subtopics: Subtopics) -> float:
    """The resolution that the space's measure favours, raised if there is room for more."""
    collection, rule = subtopics.collection, subtopics.weighting.space.levels
    rng = collection.settings.rng(Step.COUNT)
    resolution = rule.resolution(_measure_trials(subtopics, rng), len(collection))
    room = min(len(collection) / _POINTS_PER_CLUSTER, _MOST_SOUGHT)
    return raised(subtopics.runs[0].groups, resolution, _FEWEST_CLUSTERS, room, rng)


@single_threaded_blas()
def _measure_trials(subtopics: Subtopics, rng: np.random.Generator) -> Floats:
    """The space's measure of the communities at each of its trial resolutions."""
    space, run, nodes = subtopics.weighting.space, subtopics.runs[0], _mean_points(subtopics)
    measures = []
    for resolution in space.levels.trials:
        labels = communities(run.groups.graph, resolution, rng)
        is_large = np.bincount(labels, run.groups.sums.sizes) >= subtopics.collection.min_size
        labels = renumber(np.where(is_large[labels], labels, NOISE))
        groups, own = run.groups.sums.regroup(labels), labels[run.labels[: len(nodes)]]
        measures.append(space.levels.measure(space, groups, nodes, own))
    return np.array(measures)


def _mean_points(subtopics: Subtopics) -> Sums:
    """Those of the first nodes, which are as good as random ones."""
    sums = subtopics.nodes.sums.take(np.arange(min(len(subtopics.nodes), _MEASURED_NODES)))
    counts = np.bincount(subtopics.node_of_point + 1)[1 : len(sums) + 1]
    totals = sums.vectors
    means = totals.data / np.repeat(counts.astype(np.float32), np.diff(totals.indptr))
    return replace(sums, vectors=csr(means, totals.indices, totals.indptr, totals.shape[1]))


def raised(
    groups: Groups, resolution: float, fewest: int, room: float, rng: np.random.Generator
) -> float:
    """Raise the resolution until there are `fewest` large communities, or `room` if that is more.

    It stops at 1 for the `fewest`, and in proportion for more, beyond which real topics get cut.
    If even that gives under `fewest`, the topics are truly few, and the resolution stays.
    """
    wanted = max(fewest, room)
    min_size = groups.sums.sizes.sum() / (10 * max(wanted, _FEWEST_CLUSTERS))
    highest = wanted / fewest

    def count_at(rung: float) -> int:
        return groups.n_large(communities(groups.graph, rung, rng), min_size)

    if resolution >= highest or (most := count_at(highest)) < fewest:
        return resolution
    rungs = np.geomspace(resolution, highest, 1 + math.ceil(math.log(highest / resolution, _RUNG)))
    return float(rungs[bisect_left(rungs[:-1], min(wanted, most), key=count_at)])


def resolution_for(
    groups: Groups, count: float, min_size: float, rng: np.random.Generator
) -> float:
    """About the lowest resolution that gives `count` communities of `min_size` or more."""
    low, high = 0.1, 8.0 * max(count, 4)
    for _ in range(7):
        middle = (low * high) ** 0.5
        labels: Ints = communities(groups.graph, middle, rng)
        # Far too high a resolution leaves the groups as they are, and those may be too small.
        enough = groups.n_large(labels, min_size) >= count or labels.max() + 1 == len(labels)
        low, high = (low, middle) if enough else (middle, high)
    return high
