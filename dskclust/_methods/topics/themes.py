"""The themes: communities of clusters."""

import math
from typing import NamedTuple

from dskclust._methods.topics.clusters import N_RUNS
from dskclust._methods.topics.count import raised
from dskclust._methods.topics.groups import Clusters, Groups, Subtopics
from dskclust._methods.topics.leaves import Leaves
from dskclust._methods.topics.settings import Step
from dskclust._numeric.communities import communities, consensus
from dskclust._numeric.matrix import Ints, mapped

_RESOLUTION = 0.35
_FEWEST_THEMES = 4
_THEMES_PER_ROOT = 1.5
"""Times the root of the clusters, so that a theme holds about as many as there are themes."""


class Themes(NamedTuple):
    """Each cluster's theme, and each point's theme in other runs."""

    labels: Ints
    runs: list[Ints]


def choose_themes(leaves: Leaves, clusters: Clusters, subtopics: Subtopics) -> Themes:
    """The other runs start from other runs' clusters, as another seed's themes would."""
    rng = leaves.collection.settings.rng(Step.THEMES)
    graph = subtopics.graph_between(mapped(leaves.labels, leaves.clusters))
    groups = Groups(graph, leaves.sums.regroup(leaves.clusters))
    room = _THEMES_PER_ROOT * math.sqrt(len(groups))
    resolution = raised(groups, _RESOLUTION, _FEWEST_THEMES, room, rng)
    runs = [communities(graph, resolution, rng) for _ in range(N_RUNS)]
    others = [
        mapped(run, communities(subtopics.graph_between(run), resolution, rng))
        for run in clusters.runs[: len(subtopics.repeats)][:3]
    ]
    return Themes(consensus(graph, runs, resolution, rng), others)
