"""The reductions of the adaptive variants, which turn partitions into a first set of groups."""

from dataclasses import dataclass

import numpy as np
from dask.delayed import Delayed, delayed

from dskclust._methods.topics import master as steps
from dskclust._methods.topics import tasks
from dskclust._methods.topics.leaves import local_leaves, merge_dendrograms
from dskclust._methods.topics.scale import Curve
from dskclust._methods.topics.sums import Sums
from dskclust._numeric.matrix import Ints
from dskclust._runtime import Slot, Stage
from dskclust._runtime.reduce import tree_reduce
from dskclust.estimators._partitions import Partitions, PartitionSettings

_SAMPLE_ROWS, _SAMPLE_ENTRIES = 12_000, 2_000_000
_SAMPLE_PER_CLUSTER, _LARGEST_SAMPLE = 15, 40_000
_TRIAL_ENTRIES = 500_000


@dataclass(frozen=True)
class Groups:
    """Sums to refine from. `labels` are known only if the master saw the one partition whole."""

    sums: Sums
    witnesses: Delayed
    labels: Ints | None = None
    bytes_sent: int = 0


def master_groups(
    parts: Partitions,
    settings: PartitionSettings,
    n_clusters: int | None,
    granularity: float,
    least_size: int = 1,
) -> Groups:
    """D-SNN: sample core points up a tree, and cluster the sample."""
    whole = len(parts.blocks) == 1
    if whole:
        block, size = parts.blocks[0], parts.n_points
    else:
        size = _sample_size(parts, n_clusters)
        sample = tasks.sampled(parts.blocks, parts.sizes, size)
        block = tasks.neighborhood(sample, parts.terms, settings.n_neighbors, thorough=True)
    embedding = delayed(steps.embed_sample)(block, parts.terms, n_clusters, settings.seed)
    (slot,), (size,) = Stage("cluster the sample").store([embedding], len)
    n_entries = max(1, parts.n_entries * size // parts.n_points)
    may_add = n_clusters is None and granularity >= 1
    if n_clusters is None:
        found = _found_count(slot, size, n_entries, parts)
        n_clusters = int(np.clip(round(found * granularity), 1, max(1, size // least_size)))

    master = slot.lazy()
    candidates = [
        delayed(steps.propose_clusters)(master, n_clusters, attempt)
        for attempt in range(steps.n_attempts(n_entries, n_clusters))
    ]
    chosen = delayed(steps.choose_clusters)(master, may_add, *candidates)
    ((labels, sums),) = Stage("group the sample").compute(chosen)
    return Groups(sums, master.block, labels if whole else None)


def merged_leaves(parts: Partitions, n_leaves: int) -> Groups:
    """RACHET: prune each partition's hierarchy, and merge the dendrograms in pairs."""
    # A leaf of a few points has a centroid too noisy to match with another partition's.
    least = 2 * n_leaves // len(parts.blocks)
    local = [
        delayed(local_leaves)(block, parts.terms, min(n_leaves, max(size // 25, least, 1)))
        for block, size in zip(parts.blocks, parts.sizes, strict=True)
    ]
    merged = tree_reduce(local, merge_dendrograms, terms=parts.terms, n_leaves=n_leaves)
    (leaves,) = Stage("merge dendrograms").compute(merged)
    sent = leaves.bytes_sent if len(local) > 1 else 0
    return Groups(leaves.sums, parts.blocks[int(np.argmax(parts.sizes))], bytes_sent=sent)


def _sample_size(parts: Partitions, n_clusters: int | None) -> int:
    usual = min(_SAMPLE_ROWS, _SAMPLE_ENTRIES * parts.n_points // parts.n_entries)
    wanted = min(_SAMPLE_PER_CLUSTER * (n_clusters or 1), _LARGEST_SAMPLE)
    return max(usual, wanted, 2 * (n_clusters or 1))


def _found_count(master: Slot, size: int, n_entries: int, parts: Partitions) -> int:
    """Trace the curve of fit on part of the sample, and on all of it if that shows no end."""
    part = min(size, max(2_000, size * _TRIAL_ENTRIES // n_entries))
    curve = _curve(master, Curve(part, parts.terms))
    if part < size and curve.still_rising():
        curve = _curve(master, Curve(size, parts.terms))
    return curve.best(parts.n_points)


def _curve(master: Slot, curve: Curve) -> Curve:
    while counts := curve.next_counts():
        head = master.lazy().head(curve.n_points)
        tries = [delayed(steps.try_count)(head, count) for count in counts]
        found = Stage("find the number of clusters").compute(*tries)
        curve.trials |= zip(counts, found, strict=True)
    return curve
