"""The tasks that take a small collection from its points to its tree."""

from collections.abc import Sequence
from typing import NamedTuple

from dask.delayed import Delayed

from dskclust._methods.topics import choosing
from dskclust._methods.topics.choosing import N_REPEATS, Atoms
from dskclust._methods.topics.copies import Distinct
from dskclust._methods.topics.graph import (
    Neighborhood,
    build_close_graph,
    build_snn_graph,
    find_neighbors,
)
from dskclust._methods.topics.linking import link_nested
from dskclust._methods.topics.plan import Draft, Keys, Plan, Points
from dskclust._methods.topics.settling import overlaps
from dskclust._methods.topics.space import Sums
from dskclust._methods.topics.whole.counted import SURPLUSES, counted_clusters, scale_count
from dskclust._methods.topics.whole.found import found_clusters
from dskclust._methods.topics.whole.runs import Clusters, find_communities, repeat_of
from dskclust._methods.topics.whole.subtopics import (
    Leaves,
    agree_on_subtopics,
    calibrate_scores,
    find_subtopics,
)
from dskclust._numeric.communities import contract
from dskclust._numeric.levels import Repeats
from dskclust._numeric.matrix import Floats, Ints, mapped
from dskclust._runtime import Stage, lazy
from dskclust._runtime.blocks import constant


class _Tree(NamedTuple):
    """The rest of a `Draft`, and the keys of the core points."""

    sums: Sums
    clusters: Ints
    themes: Ints
    linkage: Floats
    anchors: Keys
    repeats: Repeats
    core_keys: Keys


def draft_whole(parts: list[Delayed], plan: Plan) -> Draft:
    """Clusters from several runs on the graph, subtopics within them, and themes above them."""
    stage = Stage("whole", "find topics")
    shared = stage.share(plan)
    points = lazy(gather_points, shared, *parts)
    views = plan.space.thorough_views
    tables = [lazy(find_neighbors, points, shared, plan.n_neighbors, view) for view in views]
    block = lazy(build_snn_graph, points, shared, *tables)
    close = lazy(build_close_graph, points, shared, *tables)
    n_runs = len(SURPLUSES) if plan.n_clusters else N_REPEATS
    runs = [lazy(find_communities, close, shared, i) for i in range(n_runs)]
    clusters = _clusters(block, shared, [lazy(repeat_of, block, run) for run in runs], plan)
    fine = lazy(agree_on_subtopics, points, close, shared, *runs)
    leaves = lazy(find_subtopics, points, shared, clusters, fine)
    tree, calibration = stage.compute(
        lazy(link_leaves, block, shared, clusters, leaves, *runs),
        lazy(calibrate_scores, points, shared, leaves),
    )
    fields = tree._asdict() | {"core_keys": [constant(tree.core_keys)]}
    return Draft(weighting=plan.weighting, calibration=calibration, **fields)


def _clusters(block: Delayed, shared: Delayed, repeats: Sequence[Delayed], plan: Plan) -> Delayed:
    if plan.n_clusters:
        return counted_clusters(block, shared, repeats, plan.n_clusters)
    found = found_clusters(block, shared, repeats)
    if plan.granularity == 1:
        return found
    return counted_clusters(block, shared, repeats, lazy(scale_count, found, shared))


def gather_points(plan: Plan, *parts: Distinct) -> Points:
    return plan.points(Distinct.join(*parts).with_crowds_joined(plan.everywhere))


def link_leaves(
    block: Neighborhood, plan: Plan, clusters: Clusters, leaves: Leaves, *runs: Ints
) -> _Tree:
    (labels, parents, sums), points = leaves, block.points
    above = Atoms(contract(block.graph, clusters.labels), sums.regroup(parents))
    themes, theme_runs = choosing.choose_themes(above, plan)
    theme_runs = [mapped(clusters.labels, run) for run in theme_runs]
    every = zip(runs, clusters.runs, theme_runs, strict=False)
    seen = [overlaps(labels, len(sums), points.copies, each) for each in every]
    return _Tree(
        sums=sums,
        clusters=parents,
        themes=themes[parents],
        linkage=link_nested(sums, plan.space, [parents, themes[parents]]),
        anchors=block.anchors(labels),
        repeats=Repeats(sums.sizes, seen),
        core_keys=points.keys[block.is_core],
    )
