"""The subtopics within the clusters of one graph."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from dskclust._methods.topics.model import Calibration, evidence_of
from dskclust._methods.topics.plan import CALIBRATING_POINTS, Plan, Points, Step
from dskclust._methods.topics.space import Descent, Sums
from dskclust._methods.topics.whole.runs import (
    Clusters,
    fine_resolution,
    is_chance,
    same_topics,
    within,
)
from dskclust._numeric.communities import consensus, largest_members, renumber
from dskclust._numeric.matrix import NOISE, Ints, mapped

_LEAST_SUBTOPIC = 5


class Leaves(NamedTuple):
    """Each point's subtopic, and each subtopic's cluster and sum."""

    labels: Ints
    parents: Ints
    sums: Sums


def agree_on_subtopics(points: Points, close: sp.csr_array, plan: Plan, *runs: Ints) -> Ints:
    """The communities that the runs agree on, before clusters cut them."""
    fine = consensus(close, runs, fine_resolution(plan), plan.rng(Step.SUBTOPICS))
    return np.zeros_like(fine) if is_chance(points, close, fine, runs) else fine


def find_subtopics(points: Points, plan: Plan, clusters: Clusters, fine: Ints) -> Leaves:
    homes = clusters.labels
    leaves, parents = within(homes, fine)
    space, vectors = plan.space.focused(points.vectors, leaves)
    focused = points._replace(vectors=vectors)
    for _ in range(2):
        sizes = points.sizes(leaves)
        kept = sizes >= max(plan.least, _LEAST_SUBTOPIC)
        kept[largest_members(parents, sizes)] = True
        leaves = renumber(np.where(kept[leaves], leaves, NOISE))
        descent = Descent(space, focused.sums(leaves), parents[kept])
        moved = descent.score_within(vectors, plan.held_out(points, leaves), homes)
        leaves, parents = within(homes, moved.labels)
    leaves, parents = within(homes, mapped(leaves, same_topics(points.sums(leaves), plan)))
    return Leaves(leaves, parents, points.sums(leaves))


def calibrate_scores(points: Points, plan: Plan, leaves: Leaves) -> Calibration:
    rows = np.flatnonzero(leaves.labels != NOISE)[:CALIBRATING_POINTS]
    descent = Descent(plan.space, leaves.sums, leaves.parents, families=leaves.parents)
    own = plan.held_out(points, leaves.labels)
    return Calibration.of(evidence_of(descent, points.vectors[rows], own[rows]), plan.space)
