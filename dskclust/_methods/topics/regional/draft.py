"""The topics of a large collection, or of one that lies at several sites, region by region."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from dask.delayed import Delayed

from dskclust._methods.topics import choosing
from dskclust._methods.topics.choosing import Atoms
from dskclust._methods.topics.graph import symmetric
from dskclust._methods.topics.linking import branches_of, link_nested
from dskclust._methods.topics.model import Calibration, Evidence
from dskclust._methods.topics.partitions import Partitions, keep
from dskclust._methods.topics.plan import Draft, Keys, Plan, Step
from dskclust._methods.topics.regional.merging import (
    Region,
    find_local_subtopics,
    merge_dendrograms,
    send_subtopics,
)
from dskclust._methods.topics.regional.refine import Leaves, refine
from dskclust._methods.topics.regional.routing import route_to_regions
from dskclust._numeric.communities import communities, contract, contract_columns
from dskclust._numeric.levels import Repeats
from dskclust._numeric.matrix import Ints, as_block
from dskclust._runtime import Stage, lazy

_SURPLUS = 1.4
"""For a given count: how many more communities to find, and then join."""


def draft_regional(parts: Partitions) -> Draft:
    """Subtopics within regions, merged and refined across them; clusters and themes above."""
    plan = parts.plan
    regions, homes = _regions(parts)
    counts, merged = Stage("merge", "merge subtopics").map_reduce(
        send_subtopics, merge_dendrograms, regions, range(len(regions)), plan=plan
    )
    local = Leaves(
        sums=merged.sums,
        branches=homes[merged.homes],
        anchors=merged.anchors,
        labels=[None] * len(regions),
        firsts=np.cumsum([0, *counts])[:-1].tolist(),
        renamed=merged.members,
    )
    leaves, _ = refine(regions, local, plan)
    leaves, found = refine(regions, leaves.tidied(plan), plan)

    small = leaves.tidied(plan)
    atoms = Atoms(symmetric(contract(as_block(found.rivals), small.renamed)), small.sums)
    clusters, cluster_runs = _clusters(atoms, plan)
    above = Atoms(contract(atoms.graph, clusters), atoms.sums.regroup(clusters))
    themes, theme_runs = choosing.choose_themes(above, plan)
    linkage = link_nested(atoms.sums, plan.space, [clusters, themes[clusters]])
    branches = branches_of(linkage, clusters)
    leaves, found = refine(regions, replace(small, branches=branches), plan, clusters)

    runs = zip(found.seen, cluster_runs, theme_runs, strict=False)
    seen = [_at_all_levels(fine, run, themes[clusters]) for fine, run, themes in runs]
    evidence = Evidence(*map(np.concatenate, zip(*found.evidence, strict=True)))
    return Draft(
        sums=leaves.sums,
        clusters=clusters,
        themes=themes[clusters],
        linkage=linkage,
        anchors=leaves.anchors,
        calibration=Calibration.of(evidence, plan.space),
        repeats=Repeats(leaves.sums.sizes, seen),
        core_keys=[lazy(core_keys, region) for region in regions],
        bytes_sent=merged.bytes_sent,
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


def _clusters(atoms: Atoms, plan: Plan) -> tuple[Ints, list[Ints]]:
    """Each leaf's cluster, and its cluster in other runs."""
    count = plan.n_clusters
    if count is None:
        likenesses = [
            choosing.sibling_likeness(atoms, plan, i) for i in range(len(choosing.PROBES))
        ]
        resolution = choosing.choose_resolution(atoms, plan, *likenesses)
        clusters, runs = choosing.agreed(atoms.graph, resolution, plan)
        if (count := plan.scaled(int(clusters.max()) + 1, len(clusters))) is None:
            return clusters, runs
    rng, sizeable = plan.rng(Step.REGIONAL_COUNT), plan.n_documents / count / 20
    resolution = choosing.resolution_for(atoms, _SURPLUS * count, sizeable, rng)
    groups, _ = choosing.agreed(atoms.graph, resolution, plan)
    groups = groups if groups.max() + 1 >= count else np.arange(len(groups), dtype=np.int32)
    joined = choosing.joined_down(atoms.sums.regroup(groups), plan.space, count)
    resolution = choosing.resolution_for(atoms, count, sizeable, rng)
    return joined[groups], [communities(atoms.graph, resolution, rng) for _ in range(2)]


def _at_all_levels(seen: sp.csr_array, clusters: Ints, themes: Ints) -> sp.csr_array:
    """Add to leaves by leaves the same leaves by clusters, and by themes."""
    above = [contract_columns(seen, groups) for groups in (clusters, themes)]
    return as_block(sp.hstack([seen, *above]))


def core_keys(region: Region) -> Keys:
    return region.distinct.keys[region.is_core]
