"""The subtopics of a large collection, or of one that lies at several sites."""

from collections.abc import Sequence
from operator import getitem, itemgetter

import numpy as np
import scipy.sparse as sp

from dskclust._methods.topics.collection import Collection, ManyRegions, large_enough
from dskclust._methods.topics.groups import Groups, Run, Subtopics
from dskclust._methods.topics.linking import twin_groups
from dskclust._methods.topics.partitions import Partitions, keep
from dskclust._methods.topics.reassign import reassign
from dskclust._methods.topics.space import Sums
from dskclust._methods.topics.subtopics.graph import symmetric
from dskclust._methods.topics.subtopics.local import (
    LocalSubtopics,
    fewest_subtopics,
    find_local_subtopics,
)
from dskclust._methods.topics.subtopics.merging import merge_twins
from dskclust._methods.topics.subtopics.routing import route_to_regions
from dskclust._numeric.communities import contract, join_within, renumber
from dskclust._numeric.matrix import NOISE, Ints, as_block, mapped
from dskclust._runtime import Stage, lazy

_LINKED_SUBTOPICS = 5
"""Each document links its own subtopic with this many of those that score it best."""


def subtopics_of_many_regions(parts: Partitions) -> Subtopics:
    """Find subtopics in each region, merge their twins, and let documents cross the borders."""
    collection, local, region_of_point = _local_subtopics(parts)
    labels = _numbered([each.labels for each in local])
    focused = collection.focused(labels) if parts.settings.may_reweight else collection

    merged = merge_twins(focused, labels)
    labels = mapped(labels, merged.members)
    # Scoring first picks a few regions, and then the subtopics that came from them.
    central = collection.central_points(labels)
    focused = focused.among_subtopics(merged.sums)
    moved = reassign(
        focused,
        labels,
        sums=merged.sums,
        fixed=collection.anchors(labels),
        branches=region_of_point[central],
        n_linked=_LINKED_SUBTOPICS,
    )

    kept = _without_twins(focused, moved.sums)
    links = contract(as_block(moved.links), kept)
    # A region's graph has few neighbours, and none in other regions, so an edge stays
    # within its subtopic too often. The cube of that share is about what one graph would have.
    shares, sizes = zip(*((each.inner_share, len(each.keys)) for each in local), strict=True)
    links = _with_inner_share(links, np.average(shares, weights=sizes) ** 3)
    nodes, labels = Groups(symmetric(links), moved.sums.regroup(kept)), mapped(moved.labels, kept)
    repeats = zip(*(each.repeats.T for each in local), strict=True)
    return Subtopics(
        collection=collection,
        weighting=focused.weighting,
        nodes=nodes,
        node_of_point=labels,
        runs=[Run(np.arange(len(nodes), dtype=np.int32), nodes)],
        labels=labels,
        # Merging twins would have joined the parts of one subtopic in another run too.
        repeats=[join_within(_numbered(run), labels) for run in repeats],
        bytes_sent=merged.bytes_sent,
    )


def _local_subtopics(parts: Partitions) -> tuple[ManyRegions, list[LocalSubtopics], Ints]:
    """Also each point's region. Sites may hold any topic, so they all count as one."""
    regions: Ints
    if parts.on_sites:
        sources, regions = parts.parts, np.zeros(len(parts.parts), np.int32)
    else:
        sources, regions = route_to_regions(parts)
    stage = Stage("subtopics", "find subtopics")
    statistics = stage.share(parts.statistics)
    tasks = [lazy(find_local_subtopics, source, parts.settings, statistics) for source in sources]
    found, local = keep(stage, tasks, parts.on_sites, itemgetter(1))
    collection = ManyRegions(
        settings=parts.settings,
        statistics=parts.statistics,
        weighting=parts.statistics.weighting,
        keys=np.concatenate([each.keys for each in local]),
        copies=np.concatenate([each.copies for each in local]),
        is_core=np.concatenate([each.is_core for each in local]),
        regions=[lazy(getitem, each, 0) for each in found],
        chosen=[np.ones(len(each.keys), bool) for each in local],
        on_sites=parts.on_sites,
    )
    return collection, local, np.repeat(regions, [len(each.keys) for each in local])


def _numbered(local: Sequence[Ints]) -> Ints:
    """Number the groups of all the regions, one region after another."""
    counts = [labels.max() + 1 for labels in local]
    ids = np.split(np.arange(sum(counts)), np.cumsum(counts[:-1], dtype=int))
    return np.concatenate([mapped(*pair) for pair in zip(local, ids, strict=True)])


def _without_twins(collection: Collection, sums: Sums) -> Ints:
    """Merge the twins that the pass has brought out, and drop the subtopics that it has emptied."""
    statistics, space = collection.statistics, collection.space
    fewest = max(fewest_subtopics(collection.settings, statistics), 1)
    groups = twin_groups(space.signatures(sums, statistics.frequency), space.twin_likeness, fewest)
    kept = large_enough(np.bincount(groups, sums.sizes), collection.min_size, fewest)
    return renumber(np.where(kept[groups], groups, NOISE))


def _with_inner_share(links: sp.csr_array, share: float) -> sp.csr_array:
    """Weaken the subtopics' links with themselves, until they make up this share of all links.

    A document's best score is nearly always its own subtopic's, though its neighbours are often
    in others. Without this, a resolution would give far more clusters than on one graph.
    """
    loops = links.diagonal()
    wanted = (links.sum() - loops.sum()) * share / max(1 - share, 1e-9)
    kept = np.clip(wanted / max(loops.sum(), 1e-9), 0.1, 1)
    return as_block(links - sp.diags_array(loops * (1 - kept)))
