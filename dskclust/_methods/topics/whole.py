"""The topics of a collection that is small enough for one neighbour graph."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from dask.delayed import Delayed

from dskclust._methods.topics import choosing, separation
from dskclust._methods.topics.choosing import N_REPEATS, Atoms
from dskclust._methods.topics.copies import Distinct
from dskclust._methods.topics.graph import (
    Neighborhood,
    build_close_graph,
    build_snn_graph,
    find_neighbors,
)
from dskclust._methods.topics.linking import link_nested, twin_groups
from dskclust._methods.topics.model import Calibration, evidence_of
from dskclust._methods.topics.plan import CALIBRATING_POINTS, Draft, Keys, Plan, Points, Step
from dskclust._methods.topics.settling import overlaps, settled, sizeable, without_crumbs
from dskclust._methods.topics.space import Descent, Sums
from dskclust._numeric.communities import (
    communities,
    consensus,
    contract,
    largest_members,
    modularity,
    polished,
    renumber,
)
from dskclust._numeric.levels import Repeats
from dskclust._numeric.matrix import NOISE, Floats, Ints, mapped
from dskclust._runtime import Stage, lazy
from dskclust._runtime.blocks import constant

_SUBTOPIC_RESOLUTION = 6.0
_LEAST_SUBTOPIC = 5
_SURPLUSES = (1.4, 2.0, 1.4, 4.0)
"""For each try at a given count: how many more communities to find, and then join."""
_CROSSED = (2, 4)
"""Further tries start from the groups on which this many of the best ones agree."""
_CHANCE_RECURRENCE, _CHANCE_MODULARITY = 0.6, 0.22
"""Even random points fall into communities, but under both of these."""
_LEAST_RECURRENCE = 0.5
_SAME_TOPIC = 0.7
"""The likeness from which two communities of one graph are chance parts of one topic."""


class Repeat(NamedTuple):
    """One run's fine communities: each point's, and the graph between them."""

    labels: Ints
    atoms: Atoms


class Clusters(NamedTuple):
    """Each point's cluster, and its cluster in each of the runs that led to that."""

    labels: Ints
    runs: list[Ints]


class Try(NamedTuple):
    """Exactly as many clusters as were asked for, and how good they are."""

    merit: float
    labels: Ints


def draft_whole(parts: list[Delayed], plan: Plan) -> Draft:
    """Clusters from several runs on the graph, subtopics within them, and themes above them."""
    stage = Stage("whole", "find topics")
    shared = stage.share(plan)
    points = lazy(gather_points, shared, *parts)
    views = plan.space.thorough_views
    tables = [lazy(find_neighbors, points, shared, plan.n_neighbors, view) for view in views]
    block = lazy(build_snn_graph, points, shared, *tables)
    close = lazy(build_close_graph, points, shared, *tables)
    n_repeats = len(_SURPLUSES) if plan.n_clusters else N_REPEATS
    repeats = [lazy(find_communities, block, close, shared, i) for i in range(n_repeats)]
    if plan.n_clusters:
        clusters = _counted(block, shared, repeats, plan.n_clusters)
    else:
        clusters = _found(block, shared, repeats)
        if plan.granularity != 1:
            clusters = _counted(block, shared, repeats, lazy(scale_count, clusters, shared))
    ((draft, core_keys),) = stage.compute(
        lazy(find_subtopics, block, close, shared, clusters, *repeats)
    )
    return replace(draft, core_keys=[constant(core_keys)])


def _found(block: Delayed, plan: Delayed, repeats: Sequence[Delayed]) -> Delayed:
    probes = [lazy(probe_levels, block, repeat, plan, i) for i, repeat in enumerate(repeats)]
    resolution = lazy(choose_resolution, repeats[0], plan, *probes)
    runs = [lazy(cluster_at, block, plan, each, resolution, i) for i, each in enumerate(repeats)]
    return lazy(agree_on_clusters, block, plan, resolution, *runs)


def _counted(
    block: Delayed, plan: Delayed, repeats: Sequence[Delayed], count: Delayed | int
) -> Delayed:
    tries = [lazy(try_count, block, plan, repeats[i], count, i) for i in range(len(_SURPLUSES))]
    crossed = [lazy(cross_tries, block, plan, count, n_best, *tries) for n_best in _CROSSED]
    return lazy(choose_clusters, *tries, *crossed)


def gather_points(plan: Plan, *parts: Distinct) -> Points:
    return plan.points(Distinct.join(*parts).with_crowds_joined(plan.everywhere))


def find_communities(block: Neighborhood, close: sp.csr_array, plan: Plan, repeat: int) -> Repeat:
    return _repeat(block, communities(close, _fine(plan), plan.rng(Step.COMMUNITIES, repeat)))


def _repeat(block: Neighborhood, labels: Ints) -> Repeat:
    return Repeat(labels, Atoms(contract(block.graph, labels), block.points.sums(labels)))


def _fine(plan: Plan) -> float:
    return max(_SUBTOPIC_RESOLUTION, (plan.n_clusters or 0) / 4)


def probe_levels(block: Neighborhood, repeat: Repeat, plan: Plan, number: int) -> Any:
    if plan.space.dimension:
        return separation.curve(repeat.atoms, block.points.vectors, repeat.labels, plan, number)
    return choosing.sibling_likeness(repeat.atoms, plan, number)


def choose_resolution(repeat: Repeat, plan: Plan, *probes: Any) -> float:
    if plan.space.dimension:
        return separation.best_resolution(*probes)
    return choosing.choose_resolution(repeat.atoms, plan, *probes)


def cluster_at(
    block: Neighborhood, plan: Plan, repeat: Repeat, resolution: float, number: int
) -> Ints:
    rng = plan.rng(Step.CLUSTERS, number)
    labels = communities(repeat.atoms.graph, resolution, rng)[repeat.labels]
    return polished(block.graph, labels, resolution, rng)


def agree_on_clusters(block: Neighborhood, plan: Plan, resolution: float, *runs: Ints) -> Clusters:
    labels = consensus(block.graph, runs, resolution, plan.rng(Step.CONSENSUS))
    if _is_chance(block, labels, runs):
        return Clusters(np.zeros_like(labels), list(runs))
    # The points of a crumb, or of a community that few runs find, join the others.
    sizes, recurrence = _recurrence(block, labels, runs)
    kept = sizeable(sizes * (recurrence > _LEAST_RECURRENCE), plan.least, 1)
    labels = settled(block, plan, renumber(np.where(kept[labels], labels, NOISE)), 3)
    return Clusters(mapped(labels, _same_topics(block.points.sums(labels), plan)), list(runs))


def _is_chance(block: Neighborhood, labels: Ints, runs: Sequence[Ints]) -> bool:
    sizes, recurrence = _recurrence(block, labels, runs)
    is_rare = np.average(recurrence, weights=sizes) < _CHANCE_RECURRENCE
    return bool(is_rare) and modularity(block.graph, labels) < _CHANCE_MODULARITY


def _recurrence(block: Neighborhood, labels: Ints, runs: Sequence[Ints]) -> tuple[Floats, Floats]:
    """Each community's size, and its mean F1 with its best match in a run."""
    sizes, copies = block.points.sizes(labels), block.points.copies
    seen = Repeats(sizes, [overlaps(labels, len(sizes), copies, [run]) for run in runs])
    return sizes, seen.recurrence()


def _same_topics(groups: Sums, plan: Plan) -> Ints:
    signatures = plan.space.signatures(groups, plan.frequency)
    return twin_groups(signatures, max(_SAME_TOPIC, plan.space.twin_likeness))


def scale_count(clusters: Clusters, plan: Plan) -> int | None:
    return plan.scaled(int(clusters.labels.max()) + 1, len(clusters.labels))


def try_count(block: Neighborhood, plan: Plan, repeat: Repeat, count: int, number: int) -> Try:
    """Start from more communities than `count`."""
    plan, rng = replace(plan, n_clusters=count), plan.rng(Step.COUNT_TRY, number)
    wanted, fine = _SURPLUSES[number] * count, _fine(plan)
    while len(repeat.atoms.sums) < min(wanted, len(block)):
        fine *= 4
        repeat = _repeat(block, communities(block.graph, fine, rng))
    least = max(plan.least, plan.n_documents / count / 20)
    resolution = choosing.resolution_for(repeat.atoms, wanted, least, rng)
    labels = cluster_at(block, plan, repeat, resolution, number)
    labels = labels if labels.max() + 1 >= count else repeat.labels
    return _joined_to(block, plan, labels, count, n_passes=3)


def cross_tries(block: Neighborhood, plan: Plan, count: int, n_best: int, *tries: Try) -> Try:
    labels, *others = _ranked(tries)[:n_best]
    for other in others:
        labels, _ = _within(labels, other)
    return _joined_to(block, replace(plan, n_clusters=count), labels, count, n_passes=6)


def _joined_to(block: Neighborhood, plan: Plan, labels: Ints, count: int, n_passes: int) -> Try:
    labels = settled(block, plan, without_crumbs(block.points, labels, plan.least, count), 1)
    labels = mapped(labels, choosing.joined_down(block.points.sums(labels), plan.space, count))
    labels = settled(block, plan, labels, n_passes)
    # Merit needs both the profiles and the graph to agree with the labels.
    profiles = plan.space.profiles(block.points.sums(labels))
    fit = profiles.held_out(block.points.vectors, labels)[labels != NOISE].mean()
    return Try(max(fit, 1e-6) * max(modularity(block.graph, labels + 1), 1e-6), labels)


def choose_clusters(*tries: Try) -> Clusters:
    """The first tries are independent of each other, so they stand for other runs."""
    return Clusters(_ranked(tries)[0], _ranked(tries[: len(_SURPLUSES)])[1:])


def _ranked(tries: Sequence[Try]) -> list[Ints]:
    return [each.labels for each in sorted(tries, key=lambda each: -each.merit)]


def find_subtopics(
    block: Neighborhood, close: sp.csr_array, plan: Plan, clusters: Clusters, *repeats: Repeat
) -> tuple[Draft, Keys]:
    """The finished draft, and the keys of the core points."""
    points, runs = block.points, [repeat.labels for repeat in repeats]
    leaves, parents = _subtopics(replace(block, graph=close), plan, clusters.labels, runs)
    sums = points.sums(leaves)
    above = Atoms(contract(block.graph, clusters.labels), sums.regroup(parents))
    themes, theme_runs = choosing.choose_themes(above, plan)

    theme_runs = [mapped(clusters.labels, run) for run in theme_runs]
    every = zip(runs, clusters.runs, theme_runs, strict=False)
    seen = [overlaps(leaves, len(sums), points.copies, each) for each in every]
    rows = np.flatnonzero(leaves != NOISE)[:CALIBRATING_POINTS]
    descent = Descent(plan.space, sums, parents, families=parents)
    evidence = evidence_of(descent, points.vectors[rows], plan.held_out(points, leaves)[rows])
    calibration = Calibration.of(evidence, plan.space)
    linkage = link_nested(sums, plan.space, [parents, themes[parents]])
    draft = Draft(
        weighting=plan.weighting,
        sums=sums,
        clusters=parents,
        themes=themes[parents],
        linkage=linkage,
        anchors=block.anchors(leaves),
        calibration=calibration,
        repeats=Repeats(sums.sizes, seen),
        core_keys=[],
    )
    return draft, points.keys[block.is_core]


def _subtopics(
    block: Neighborhood, plan: Plan, clusters: Ints, runs: list[Ints]
) -> tuple[Ints, Ints]:
    """Each point's subtopic, and each subtopic's cluster."""
    fine = consensus(block.graph, runs, _fine(plan), plan.rng(Step.SUBTOPICS))
    if _is_chance(block, fine, runs):
        fine = np.zeros_like(fine)
    leaves, parents = _within(clusters, fine)
    space, vectors = plan.space.focused(block.points.vectors, leaves)
    points = block.points._replace(vectors=vectors)
    for _ in range(2):
        sizes = points.sizes(leaves)
        kept = sizes >= max(plan.least, _LEAST_SUBTOPIC)
        kept[largest_members(parents, sizes)] = True
        leaves = renumber(np.where(kept[leaves], leaves, NOISE))
        descent = Descent(space, points.sums(leaves), parents[kept])
        moved = descent.score_within(points.vectors, plan.held_out(points, leaves), clusters)
        leaves, parents = _within(clusters, moved.labels)
    return _within(clusters, mapped(leaves, _same_topics(block.points.sums(leaves), plan)))


def _within(clusters: Ints, groups: Ints) -> tuple[Ints, Ints]:
    """Number the parts that the clusters cut the groups into. Also give each part's cluster."""
    placed, leaves = clusters != NOISE, np.full_like(clusters, NOISE)
    pairs = clusters[placed] * np.int64(len(clusters) + 1) + groups[placed] + 1
    _, firsts, leaves[placed] = np.unique(pairs, return_index=True, return_inverse=True)
    return leaves, clusters[placed][firsts]
