"""Passes of hard EM over all regions, in which documents cross the regions' borders."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from dask.delayed import Delayed
from numpy.typing import NDArray

from dskclust._methods.topics.linking import twin_groups
from dskclust._methods.topics.model import Evidence, evidence_of
from dskclust._methods.topics.plan import CALIBRATING_POINTS, Keys, Plan
from dskclust._methods.topics.regional.local import Region, fewest_subtopics, least_subtopic
from dskclust._methods.topics.settling import overlaps, sizeable
from dskclust._methods.topics.space import Descent, Sums, add_sums
from dskclust._numeric.communities import largest_members, renumber
from dskclust._numeric.matrix import NOISE, Ints, mapped
from dskclust._runtime import Slot, Stage
from dskclust._runtime.blocks import register_sizes

_RIVALS, _BEAM = 3, 3
_SURE_SHARE = 0.4
"""The points that lead their runner-up most in the first pass sit out the last."""


class Moves(NamedTuple):
    """Each point's leaf after a pass, and whether another pass would surely leave it there."""

    labels: Ints
    is_sure: NDArray[np.bool_]


class Bounds(NamedTuple):
    """For each region, the lazy cluster that each point is bound to. `drained` ones lose none."""

    homes: list[Delayed | None]
    drained: NDArray[np.bool_]


@dataclass(frozen=True)
class Leaves:
    """The subtopics between two passes.

    Region i's points have the lazy `Moves` ``labels[i]``, or their local subtopics if that is
    None. Adding ``firsts[i]`` to either gives an index into `renamed`, which holds the leaves.
    """

    sums: Sums
    branches: Ints
    anchors: Keys
    labels: list[Delayed | None]
    firsts: list[int]
    renamed: Ints

    def tidied(self, plan: Plan) -> "Leaves":
        """Merge the twins that a pass has brought out, and drop the leaves that it has drained."""
        fewest = max(fewest_subtopics(plan), 1)
        signatures = plan.space.signatures(self.sums, plan.frequency)
        groups = twin_groups(signatures, plan.space.twin_likeness, fewest)
        sizes = np.bincount(groups, self.sums.sizes).astype(np.float64)
        kept = sizeable(sizes, least_subtopic(plan), fewest)
        largest = largest_members(groups, self.sums.sizes)[kept]
        groups = renumber(np.where(kept[groups], groups, NOISE))
        return replace(
            self,
            sums=self.sums.regroup(groups, len(largest)),
            branches=self.branches[largest],
            anchors=self.anchors[largest],
            renamed=mapped(self.renamed, groups),
        )


@dataclass(frozen=True)
class Findings:
    """What a pass learns, over some regions.

    `rivals` is leaves by leaves: how close the other came for the documents of one. `seen`
    is the same shape for each other run on the regions' graphs: see `_recurrence`.
    """

    sums: Sums
    rivals: sp.csr_array
    seen: list[sp.csr_array]
    evidence: list[Evidence]


register_sizes(Findings)


class _Pass(NamedTuple):
    plan: Plan
    descent: Descent
    anchors: Keys
    renamed: Ints
    is_last: bool
    drained: NDArray[np.bool_] | None


def refine(
    regions: list[Delayed],
    leaves: Leaves,
    plan: Plan,
    clusters: Ints | None = None,
    bounds: Bounds | None = None,
) -> tuple[Leaves, Findings]:
    """One pass. The last one is given the leaves' `clusters`, and also measures the scores.

    With `bounds`, the branches must be the clusters.
    """
    stage = Stage("refine", "refine subtopics")
    descent = Descent(plan.space, leaves.sums, leaves.branches, families=clusters, beam=_BEAM)
    homes, drained = bounds or ([None] * len(regions), None)
    step = _Pass(plan, descent, leaves.anchors, leaves.renamed, clusters is not None, drained)
    slots = stage.slots(len(regions))
    columns = regions, leaves.labels, leaves.firsts, homes, slots
    found = stage.reduce(move_points, add_findings, *columns, step=step)
    labels: list[Delayed | None] = [slot.lazy() for slot in slots]
    own = np.arange(len(found.sums), dtype=np.int32)
    return Leaves(found.sums, leaves.branches, leaves.anchors, labels, [0] * len(slots), own), found


def leaves_of(region: Region, last: Moves | None, first: int, renamed: Ints) -> Ints:
    labels = region.labels if last is None else last.labels
    return mapped(np.where(labels == NOISE, NOISE, labels + first), renamed)


def move_points(
    region: Region, last: Moves | None, first: int, homes: Ints | None, slot: Slot, step: _Pass
) -> Findings:
    plan, n_leaves = step.plan, len(step.anchors)
    points, old = plan.points(region.distinct), leaves_of(region, last, first, step.renamed)
    own, labels = plan.held_out(points, old), old.copy()
    # Anchors stay, so that no leaf runs empty.
    is_free = points.keys != step.anchors[old]
    if homes is not None and step.drained is not None:
        before = mapped(old, step.descent.branches)
        homes = np.where((before != NOISE) & step.drained[before], before, homes)
        moved = step.descent.score_within(points.vectors, own, homes).labels
        labels[is_free] = moved[is_free]
    else:
        rows = (
            np.arange(len(old)) if last is None else np.flatnonzero(~last.is_sure | (old == NOISE))
        )
        vectors = points.vectors if last is None else points.vectors[rows]
        scores = step.descent.score(vectors, own[rows], 1 if step.is_last else 1 + _RIVALS)
        is_explained = (old[rows] != NOISE) | (scores.best > 0)
        labels[rows] = np.where(is_free[rows] & is_explained, scores.labels, old[rows])

    sums = points.sums(labels, n_leaves)
    if not step.is_last:
        leads = scores.values[:, 0] - scores.values[:, 1].clip(min=0)
        slot.save(Moves(labels, leads > np.quantile(leads, 1 - _SURE_SHARE)))
        return Findings(sums, _rivals(labels, scores.groups, scores.alone, n_leaves), [], [])
    n_measured = math.ceil(CALIBRATING_POINTS * len(old) / plan.n_points)
    rows = np.flatnonzero(old != NOISE)[:n_measured]
    evidence = evidence_of(step.descent, points.vectors[rows], own[rows])
    seen = [_recurrence(labels, n_leaves, points.copies, run) for run in region.runs.T]
    return Findings(sums, sp.csr_array((n_leaves, n_leaves)), seen, [evidence])


def _recurrence(labels: Ints, n_leaves: int, copies: Ints, run: Ints) -> sp.csr_array:
    """Leaves by leaves: the documents of one whose community in `run` lies mostly in the other."""
    shared = overlaps(labels, n_leaves, copies, [run])
    return overlaps(labels, n_leaves, copies, [mapped(run, shared.argmax(axis=0))], n_leaves)


def _rivals(labels: Ints, groups: Ints, values: np.ndarray, n_leaves: int) -> sp.csr_array:
    """Each document links its leaf with its best, by the share of the top score that each has."""
    rows, places = np.nonzero((groups != NOISE) & (labels != NOISE)[:, None] & (values > 0))
    shares = values[rows, places] / values.max(axis=1)[rows]
    entries = shares.astype(np.float32), (labels[rows], groups[rows, places])
    return sp.csr_array(entries, shape=(n_leaves, n_leaves))


def add_findings(*parts: Findings) -> Findings:
    return Findings(
        add_sums(*(part.sums for part in parts)),
        sum((part.rivals for part in parts[1:]), parts[0].rivals),
        [sum(runs[1:], runs[0]) for runs in zip(*(part.seen for part in parts), strict=True)],
        [evidence for part in parts for evidence in part.evidence],
    )
