"""The master step: clusters of a sample that fits in memory, from its graph's eigenvectors."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from dask.delayed import delayed

from dskclust._methods.method import TreeMethod
from dskclust._methods.topics.graph import Neighborhood, neighborhood
from dskclust._methods.topics.partitions import Partitions
from dskclust._methods.topics.refine import Groups, held_out_fit, refine
from dskclust._methods.topics.repairs import with_rare_topics
from dskclust._methods.topics.sampling import sampled
from dskclust._methods.topics.scale import Curve, Trial, naming_cost
from dskclust._methods.topics.space import Space
from dskclust._methods.topics.sums import Sums
from dskclust._numeric.communities import inner_shares
from dskclust._numeric.matrix import Floats, Ints
from dskclust._numeric.spectral import MAX_DIMENSIONS, embed, group_embedding
from dskclust._runtime import Slot, Stage
from dskclust._runtime.blocks import register_sizes

_WIDTHS = (1.5, 1.0, 1.25, 2.0)
"""Eigenvectors per cluster, for each candidate in turn. No one width suits every collection."""
_FEW = 8
_CANDIDATE_BUDGET = 4_000_000
_SAMPLE_ROWS, _SAMPLE_ENTRIES = 12_000, 2_000_000
_SAMPLE_PER_CLUSTER, _LARGEST_SAMPLE = 15, 40_000
_TRIAL_ENTRIES = 500_000


class Candidate(NamedTuple):
    labels: Ints
    merit: float
    trial: Trial


@dataclass(frozen=True)
class Master:
    """A sample in random order, with its place in the spectrum of its graph."""

    block: Neighborhood
    embedding: Floats
    space: Space
    seed: int

    def __len__(self) -> int:
        return len(self.block)

    def head(self, n_points: int) -> "Master":
        return Master(self.block.head(n_points), self.embedding[:n_points], self.space, self.seed)

    def group(self, n_clusters: int, attempt: int, n_passes: int) -> Ints:
        rng = np.random.default_rng([self.seed, n_clusters, attempt])
        width = _dimensions(n_clusters, _WIDTHS[attempt % len(_WIDTHS)])
        n_starts = max(1, min(4, 48 // n_clusters))
        labels = group_embedding(self.embedding[:, :width], n_clusters, rng, n_starts)
        return refine(self.block, self.space, labels, n_passes)


register_sizes(Master)


def master_groups(parts: Partitions, method: TreeMethod, least_size: int = 1) -> Groups:
    """D-SNN: sample core points up a tree, and cluster the sample."""
    n_clusters, whole = method.n_clusters, len(parts.blocks) == 1
    if whole:
        block, size = parts.blocks[0], parts.n_points
    else:
        size = _sample_size(parts, n_clusters)
        sample = sampled(parts.blocks, parts.sizes, size)
        block = neighborhood(sample, parts.space, method.k, thorough=True)
    embedding = delayed(embed_sample)(block, parts.space, n_clusters, parts.seed)
    (slot,), (size,) = Stage("cluster the sample").store([embedding], len)
    n_entries = max(1, parts.n_entries * size // parts.n_points)
    may_add = n_clusters is None and method.granularity >= 1
    if n_clusters is None:
        found = _found_count(slot, size, n_entries, parts)
        n_clusters = method.scaled(found, size // least_size)

    master = slot.lazy()
    candidates = [
        delayed(propose_clusters)(master, n_clusters, attempt)
        for attempt in range(n_attempts(n_entries, n_clusters))
    ]
    chosen = delayed(choose_clusters)(master, may_add, *candidates)
    ((labels, sums),) = Stage("group the sample").compute(chosen)
    return Groups(sums, master.block, labels if whole else None)


def _sample_size(parts: Partitions, n_clusters: int | None) -> int:
    usual = min(_SAMPLE_ROWS, _SAMPLE_ENTRIES * parts.n_points // parts.n_entries)
    wanted = min(_SAMPLE_PER_CLUSTER * (n_clusters or 1), _LARGEST_SAMPLE)
    return max(usual, wanted, 2 * (n_clusters or 1))


def _found_count(master: Slot, size: int, n_entries: int, parts: Partitions) -> int:
    """Trace the curve of fit on part of the sample, and on all of it if that shows no end."""
    part = min(size, max(2_000, size * _TRIAL_ENTRIES // n_entries))
    curve = _curve(master, Curve(part, parts.space))
    if part < size and curve.still_rising():
        curve = _curve(master, Curve(size, parts.space))
    return curve.best(parts.n_points)


def _curve(master: Slot, curve: Curve) -> Curve:
    while counts := curve.next_counts():
        head = master.lazy().head(curve.n_points)
        tries = [delayed(try_count)(head, count) for count in counts]
        found = Stage("find the number of clusters").compute(*tries)
        curve.trials |= zip(counts, found, strict=True)
    return curve


def embed_sample(block: Neighborhood, space: Space, n_clusters: int | None, seed: int) -> Master:
    width = _dimensions(n_clusters or 50, max(_WIDTHS))
    return Master(block, embed(block.graph, width, np.random.default_rng(seed)), space, seed)


def n_attempts(n_entries: int, n_clusters: int) -> int:
    """Few clusters can be placed badly, and more tries pay. With many, errors average out."""
    pairs = min(_CANDIDATE_BUDGET // (2 * n_entries), 48 // n_clusters)
    return 2 * int(np.clip(pairs, 1, 4)) if n_clusters <= 300 else 1


def try_count(master: Master, n_clusters: int) -> Trial:
    """One point of the curve from which the number of clusters is chosen."""
    attempts = range(2 if 1 < n_clusters <= _FEW else 1)
    tries = [_judged(master, master.group(n_clusters, attempt, 2)) for attempt in attempts]
    return max(tries, key=lambda candidate: candidate.merit).trial


def propose_clusters(master: Master, n_clusters: int, attempt: int) -> Candidate:
    return _judged(master, master.group(n_clusters, attempt, 4))


def _judged(master: Master, labels: Ints) -> Candidate:
    """Merit needs both the profiles and the graph to agree with the labels."""
    fit = held_out_fit(master.block, master.space, labels)
    inner, chance = inner_shares(master.block.graph, labels)
    trial = Trial(fit, naming_cost(np.bincount(labels)), (inner - chance) / max(1 - chance, 1e-9))
    return Candidate(labels, max(fit, 1e-6) * max(inner - chance, 1e-6), trial)


def choose_clusters(master: Master, may_add: bool, *candidates: Candidate) -> tuple[Ints, Sums]:
    labels = max(candidates, key=lambda candidate: candidate.merit).labels
    if may_add:
        labels = with_rare_topics(master.block, master.space, labels)
    return labels, Sums.of(master.block.points, labels, int(labels.max()) + 1)


def _dimensions(n_clusters: int, width: float) -> int:
    return min(int(width * n_clusters) + 2, MAX_DIMENSIONS)
