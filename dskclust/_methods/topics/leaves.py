"""The last stages: from refined groups to the leaves of a model, with every row in one."""

from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np
from dask.delayed import Delayed, delayed

from dskclust._methods.method import Fit
from dskclust._methods.model import assign_and_count, numbered_levels, renumbered
from dskclust._methods.topics.copies import LEAST_COPIES
from dskclust._methods.topics.graph import Neighborhood
from dskclust._methods.topics.model import ProfileModel
from dskclust._methods.topics.partitions import Partitions
from dskclust._methods.topics.refine import Groups, refine_groups
from dskclust._methods.topics.repairs import refilled
from dskclust._methods.topics.sums import Sums
from dskclust._numeric.matrix import Floats, Ints
from dskclust._runtime import Stage
from dskclust._runtime.blocks import RowBlocks

_REFILLS = 8
_CROWD_HANDICAP = 0.3
"""The share of its own score that a crowd's leaf loses, so that only its near-copies choose it."""


class Leaves(NamedTuple):
    """A model with no tree yet, the staged assignments, and the rows in each leaf."""

    model: ProfileModel
    assigned: list[Delayed]
    sizes: Ints

    def under(self, linkage: Floats, clusters: Ints) -> Fit:
        """The finished fit, with a tree over the leaves and a cluster for each."""
        levels, ids = numbered_levels(linkage, clusters, self.sizes)
        return Fit(self.model.arranged(levels, ids), renumbered(self.assigned, ids))


def settle(blocks: RowBlocks, parts: Partitions, groups: Groups, n_needed: int) -> Leaves:
    """Refine the groups, add the crowds after them, and assign every row.

    Leaves that no row chose are restarted if needed, else dropped. Either changes the other
    leaves' scores a little, so the rows are then assigned again.
    """
    sums, calibration = refine_groups(parts, groups)
    sums, offsets = _with_crowds(sums, parts)
    for attempt in count():
        model = ProfileModel.flat(parts.weighting, sums, offsets, calibration)
        model = replace(model, bytes_sent=groups.bytes_sent)
        assigned, sizes = assign_and_count(blocks, model)
        if sizes.all():
            break
        if np.count_nonzero(sizes) < n_needed and attempt < _REFILLS:
            stage, empty = Stage("fill empty clusters"), np.flatnonzero(sizes == 0)
            task = delayed(refill_clusters)(stage.share(model), empty, groups.witnesses)
            ((sums, offsets),) = stage.compute(task)
        else:
            sums, offsets = sums.take(np.flatnonzero(sizes)), offsets[sizes > 0]
    return Leaves(model, assigned, sizes)


def _with_crowds(sums: Sums, parts: Partitions) -> tuple[Sums, Floats]:
    own = np.arange(len(parts.crowds))
    weights = np.full(len(own), float(LEAST_COPIES))
    points = parts.weighting.points(parts.crowds.rows, weights)
    crowds = replace(Sums.of(points, own, len(own)), sizes=weights)
    joined, offsets = Sums.join(sums, crowds), np.zeros(len(sums) + len(crowds))
    if len(crowds) and parts.space.has_near_copies:
        scores = parts.space.profiles(joined).score(crowds.vectors)
        offsets[len(sums) :] = -_CROWD_HANDICAP * scores.best
    return joined, offsets


def refill_clusters(
    model: ProfileModel, empty: Ints, witnesses: Neighborhood
) -> tuple[Sums, Floats]:
    return refilled(model, empty, witnesses.points)
