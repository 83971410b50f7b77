"""The topics of a large collection, or of one that lies at several sites, region by region."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from dask.delayed import Delayed

from dskclust._methods.topics import choosing
from dskclust._methods.topics.choosing import Atoms
from dskclust._methods.topics.graph import symmetric
from dskclust._methods.topics.linking import link_nested, n_branches
from dskclust._methods.topics.model import Calibration, Evidence
from dskclust._methods.topics.partitions import Partitions, keep
from dskclust._methods.topics.plan import Draft, Keys, Plan, Step
from dskclust._methods.topics.regional.broad import settle_clusters
from dskclust._methods.topics.regional.local import Region, find_local_subtopics, least_subtopic
from dskclust._methods.topics.regional.merging import merge_dendrograms, send_subtopics
from dskclust._methods.topics.regional.refine import Leaves, first_pass, last_pass
from dskclust._methods.topics.regional.routing import route_to_regions
from dskclust._methods.topics.settling import sizeable
from dskclust._methods.topics.space.kinds import TermSpace
from dskclust._methods.topics.space.telling import Spread, add_spreads
from dskclust._numeric import tree
from dskclust._numeric.communities import communities, contract, contract_columns, largest_members
from dskclust._numeric.levels import Repeats
from dskclust._numeric.matrix import Floats, Ints, as_block
from dskclust._numeric.rows import heaviest, row_totals
from dskclust._runtime import Stage, lazy

_LINKED_RIVALS = 32
"""A leaf's further rivals, each of a document or two, only slow the search for clusters."""
_SURPLUS = 1.4
"""For a given count: how many more communities to find, and then join."""


def draft_regional(parts: Partitions) -> Draft:
    """Subtopics within regions, merged and refined across them; clusters and themes above."""
    regions, homes = _regions(parts)
    local, plan, bytes_sent = _merged(regions, homes, _reweighted(regions, parts.plan))
    leaves, rivals = first_pass(regions, local, plan)

    small = leaves.tidied(plan)
    rivals = heaviest(contract(as_block(rivals), small.renamed), _LINKED_RIVALS)
    atoms = Atoms(symmetric(rivals), small.sums)
    clusters, cluster_runs = _clusters(atoms, plan)
    bounds = settle_clusters(regions, small, clusters, plan)
    if bounds or n_branches(clusters) == clusters.max() + 1:
        small = replace(small, branches=clusters)
    # The tree takes one core, and the last pass has no need of it.
    with ThreadPoolExecutor(1) as pool:
        upper = pool.submit(_tree_over, atoms, clusters, plan)
        found = last_pass(regions, small, plan, clusters, bounds)
    themes, theme_runs, linkage = upper.result()

    runs = zip(found.seen, cluster_runs, theme_runs, strict=False)
    seen = [_at_all_levels(fine, run, themes[clusters]) for fine, run, themes in runs]
    evidence = Evidence(*map(np.concatenate, zip(*found.evidence, strict=True)))
    # The last pass drains some leaves. Their documents find others when they are assigned.
    kept = sizeable(found.sums.sizes, least_subtopic(plan), 1)
    kept[largest_members(clusters, found.sums.sizes)] = True
    linkage, stand_ins = tree.pruned(linkage, kept)
    return Draft(
        weighting=plan.weighting,
        sums=found.sums.take(np.flatnonzero(kept)),
        clusters=clusters[kept],
        themes=themes[clusters[kept]],
        linkage=linkage,
        anchors=small.anchors[kept],
        calibration=Calibration.of(evidence, plan.space),
        repeats=Repeats(row_totals(found.seen[0]), seen).regroup(stand_ins, int(kept.sum())),
        core_keys=[lazy(core_keys, region) for region in regions],
        bytes_sent=bytes_sent,
    )


def _regions(parts: Partitions) -> tuple[list[Delayed], Ints]:
    """Lazy `Region`s, and the branch of each. Sites may hold any topic, so they share one."""
    if parts.on_sites:
        sources, homes = parts.parts, np.zeros(len(parts.parts), np.int32)
    else:
        routed, regions = route_to_regions(parts)
        filled = np.flatnonzero(routed.lengths)
        sources, homes = [routed.parts[i] for i in filled], regions[filled].astype(np.int32)
    stage = Stage("subtopics", "find subtopics")
    plan = stage.share(parts.plan)
    found = [lazy(find_local_subtopics, source, plan) for source in sources]
    return keep(stage, found, parts.on_sites), homes


def _reweighted(regions: list[Delayed], plan: Plan) -> Plan:
    """Let terms count by how well they tell the local subtopics apart."""
    if not (plan.may_reweight and isinstance(plan.space, TermSpace)):
        return plan
    spread = Stage("weigh", "merge subtopics").reduce(measure_spread, add_spreads, regions)
    columns = plan.weighting.columns * spread.pruned_weights()
    return replace(plan, weighting=replace(plan.weighting, columns=columns))


def measure_spread(region: Region) -> Spread:
    return Spread.of(region.distinct.rows, region.labels)


def _merged(regions: list[Delayed], homes: Ints, plan: Plan) -> tuple[Leaves, Plan, int]:
    """The local subtopics without twins, the plan that suits them, and the bytes that were sent."""
    counts, merged = Stage("merge", "merge subtopics").map_reduce(
        send_subtopics, merge_dendrograms, regions, range(len(regions)), plan=plan
    )
    leaves = Leaves(
        sums=merged.sums,
        branches=homes[merged.homes],
        anchors=merged.anchors,
        labels=[None] * len(regions),
        firsts=np.cumsum([0, *counts])[:-1].tolist(),
        renamed=merged.members,
    )
    # Where a given count has kept twins apart, that space would let the larger drain the smaller.
    if plan.may_reweight and len(merged.sums) > merged.fewest + 1:
        space = plan.space.for_subtopics(merged.sums)
        plan = replace(plan, weighting=replace(plan.weighting, space=space))
    return leaves, plan, merged.bytes_sent


def _clusters(atoms: Atoms, plan: Plan) -> tuple[Ints, list[Ints]]:
    """Each leaf's cluster, and its cluster in other runs."""
    count = plan.n_clusters
    if count is None:
        probes = range(len(choosing.PROBES))
        likenesses = [choosing.sibling_likeness(atoms, plan, i) for i in probes]
        resolution = choosing.choose_resolution(atoms, plan, *likenesses)
        clusters, runs = choosing.agreed(atoms.graph, resolution, plan)
        if (count := plan.scaled(int(clusters.max()) + 1, len(clusters))) is None:
            return clusters, runs
    rng, least = plan.rng(Step.REGIONAL_COUNT), plan.n_documents / count / 20
    resolution = choosing.resolution_for(atoms, _SURPLUS * count, least, rng)
    groups, _ = choosing.agreed(atoms.graph, resolution, plan)
    groups = groups if groups.max() + 1 >= count else np.arange(len(groups), dtype=np.int32)
    joined = choosing.joined_down(atoms.sums.regroup(groups), plan.space, count)
    # The count grows about as the resolution does.
    runs = [communities(atoms.graph, resolution / _SURPLUS, rng) for _ in range(2)]
    return joined[groups], runs


def _tree_over(atoms: Atoms, clusters: Ints, plan: Plan) -> tuple[Ints, list[Ints], Floats]:
    """Each cluster's theme, its theme in other runs, and the tree over the leaves."""
    above = Atoms(contract(atoms.graph, clusters), atoms.sums.regroup(clusters))
    themes, runs = choosing.choose_themes(above, plan)
    return themes, runs, link_nested(atoms.sums, plan.space, [clusters, themes[clusters]])


def _at_all_levels(seen: sp.csr_array, clusters: Ints, themes: Ints) -> sp.csr_array:
    """Add to leaves by leaves the same leaves by clusters, and by themes."""
    above = [contract_columns(seen, groups) for groups in (clusters, themes)]
    return as_block(sp.hstack([seen, *above]))


def core_keys(region: Region) -> Keys:
    return region.distinct.keys[region.is_core]
