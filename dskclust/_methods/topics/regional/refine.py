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
from dskclust._methods.topics.space.descent import Ranking
from dskclust._numeric.communities import largest_members, renumber
from dskclust._numeric.matrix import NOISE, Ints, csr, mapped
from dskclust._numeric.rows import group_sums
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
    """What the last pass learns, over some regions.

    `seen` is leaves by leaves for each other run on the regions' graphs: see `_recurrence`.
    """

    sums: Sums
    seen: list[sp.csr_array]
    evidence: list[Evidence]


register_sizes(Findings)


class _Pass(NamedTuple):
    plan: Plan
    descent: Descent
    anchors: Keys
    renamed: Ints

    @classmethod
    def of(cls, leaves: Leaves, plan: Plan, clusters: Ints | None = None) -> "_Pass":
        descent = Descent(plan.space, leaves.sums, leaves.branches, families=clusters, beam=_BEAM)
        return cls(plan, descent, leaves.anchors, leaves.renamed)


def first_pass(regions: list[Delayed], leaves: Leaves, plan: Plan) -> tuple[Leaves, sp.csr_array]:
    """The new leaves, and leaves by leaves: how close the other came for the documents of one."""
    stage = Stage("refine", "refine subtopics")
    slots, step = stage.slots(len(regions)), _Pass.of(leaves, plan)
    sums, rivals = stage.reduce(move_points, add_moves, regions, leaves.firsts, slots, step=step)
    labels: list[Delayed | None] = [slot.lazy() for slot in slots]
    own = np.arange(len(sums), dtype=np.int32)
    return Leaves(sums, leaves.branches, leaves.anchors, labels, [0] * len(slots), own), rivals


def last_pass(
    regions: list[Delayed], leaves: Leaves, plan: Plan, clusters: Ints, bounds: Bounds | None
) -> Findings:
    """This one also measures the scores. With `bounds`, the branches must be the clusters."""
    homes, drained = bounds or ([None] * len(regions), None)
    stage, step = Stage("refine", "refine subtopics"), _Pass.of(leaves, plan, clusters)
    columns = regions, leaves.labels, homes
    return stage.reduce(move_and_measure, add_findings, *columns, step=step, drained=drained)


def move_points(region: Region, first: int, slot: Slot, step: _Pass) -> tuple[Sums, sp.csr_array]:
    points, n_leaves = step.plan.points(region.distinct), len(step.anchors)
    old = mapped(np.where(region.labels == NOISE, NOISE, region.labels + first), step.renamed)
    scores = step.descent.score(points.vectors, step.plan.held_out(points, old), 1 + _RIVALS)
    labels = _moved(points.keys, old, scores, step.anchors)
    leads = scores.values[:, 0] - scores.values[:, 1].clip(min=0)
    slot.save(Moves(labels, leads > np.quantile(leads, 1 - _SURE_SHARE)))
    return points.sums(labels, n_leaves), _rivals(labels, scores.groups, scores.alone, n_leaves)


def _moved(keys: Keys, old: Ints, scores: Ranking, anchors: Keys) -> Ints:
    """Anchors stay, so that no leaf runs empty. So do points that no leaf explains."""
    stays = (keys == anchors[old]) | (old == NOISE) & (scores.best <= 0)
    return np.where(stays, old, scores.labels)


def move_and_measure(
    region: Region, last: Moves, homes: Ints | None, step: _Pass, drained: NDArray[np.bool_] | None
) -> Findings:
    plan, n_leaves = step.plan, len(step.anchors)
    points, old = plan.points(region.distinct), mapped(last.labels, step.renamed)
    own = plan.held_out(points, old)
    if homes is None or drained is None:
        labels, rows = old.copy(), np.flatnonzero(~last.is_sure | (old == NOISE))
        scores = step.descent.score(points.vectors[rows], own[rows])
        labels[rows] = _moved(points.keys[rows], old[rows], scores, step.anchors)
    else:
        before = mapped(old, step.descent.branches)
        homes = np.where((before != NOISE) & drained[before], before, homes)
        moved = step.descent.score_within(points.vectors, own, homes).labels
        labels = np.where(points.keys == step.anchors[old], old, moved)

    n_measured = math.ceil(CALIBRATING_POINTS * len(old) / plan.n_points)
    rows = np.flatnonzero(old != NOISE)[:n_measured]
    evidence = evidence_of(step.descent, points.vectors[rows], own[rows])
    seen = [_recurrence(labels, n_leaves, points.copies, run) for run in region.runs.T]
    return Findings(points.sums(labels, n_leaves), seen, [evidence])


def _recurrence(labels: Ints, n_leaves: int, copies: Ints, run: Ints) -> sp.csr_array:
    """Leaves by leaves: the documents of one whose community in `run` lies mostly in the other."""
    shared = overlaps(labels, n_leaves, copies, [run]).tocoo()
    most, homes = largest_members(shared.col, shared.data), np.zeros(shared.shape[1], np.int32)
    homes[shared.col[most]] = shared.row[most]
    return sp.csr_array((shared.data, (shared.row, homes[shared.col])), shape=(n_leaves, n_leaves))


def _rivals(labels: Ints, groups: Ints, values: np.ndarray, n_leaves: int) -> sp.csr_array:
    """Each document links its leaf with its best, by the share of the top score that each has."""
    is_rival = (groups != NOISE) & (values > 0)
    counts = is_rival.sum(axis=1)
    shares = values[is_rival] / np.repeat(values.max(axis=1), counts)
    links = csr(shares, groups[is_rival], np.append(0, counts.cumsum()), n_leaves)
    return group_sums(links, labels, n_leaves)


def add_moves(*parts: tuple[Sums, sp.csr_array]) -> tuple[Sums, sp.csr_array]:
    sums, rivals = zip(*parts, strict=True)
    return add_sums(*sums), sum(rivals[1:], rivals[0])


def add_findings(*parts: Findings) -> Findings:
    return Findings(
        add_sums(*(part.sums for part in parts)),
        [sum(runs[1:], runs[0]) for runs in zip(*(part.seen for part in parts), strict=True)],
        [evidence for part in parts for evidence in part.evidence],
    )
