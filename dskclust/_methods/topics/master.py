"""The master step: clusters of a sample that fits in memory, from its graph's eigenvectors."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dskclust._methods.topics.graph import Neighborhood
from dskclust._methods.topics.refine import held_out_fit, refine
from dskclust._methods.topics.repairs import with_rare_topics
from dskclust._methods.topics.scale import Trial, naming_cost
from dskclust._methods.topics.sums import Sums
from dskclust._numeric.communities import inner_shares
from dskclust._numeric.matrix import Floats, Ints
from dskclust._numeric.spectral import MAX_DIMENSIONS, embed, group_embedding

_WIDTHS = (1.5, 1.0, 1.25, 2.0)
"""Eigenvectors per cluster, for each candidate in turn. No one width suits every collection."""
_FEW = 8
_CANDIDATE_BUDGET = 4_000_000


class Candidate(NamedTuple):
    labels: Ints
    merit: float
    trial: Trial


@dataclass(frozen=True)
class Master:
    """A sample in random order, with its place in the spectrum of its graph."""

    block: Neighborhood
    embedding: Floats
    terms: bool
    seed: int

    def __len__(self) -> int:
        return len(self.block)

    def head(self, n_points: int) -> "Master":
        return Master(self.block.head(n_points), self.embedding[:n_points], self.terms, self.seed)

    def group(self, n_clusters: int, attempt: int, n_passes: int) -> Ints:
        rng = np.random.default_rng([self.seed, n_clusters, attempt])
        width = _dimensions(n_clusters, _WIDTHS[attempt % len(_WIDTHS)])
        n_starts = max(1, min(4, 48 // n_clusters))
        labels = group_embedding(self.embedding[:, :width], n_clusters, rng, n_starts)
        return refine(self.block, self.terms, labels, n_passes)


def embed_sample(block: Neighborhood, terms: bool, n_clusters: int | None, seed: int) -> Master:
    width = _dimensions(n_clusters or 50, max(_WIDTHS))
    return Master(block, embed(block.graph, width, np.random.default_rng(seed)), terms, seed)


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
    fit = held_out_fit(master.block, master.terms, labels)
    inner, chance = inner_shares(master.block.graph, labels)
    trial = Trial(fit, naming_cost(np.bincount(labels)), (inner - chance) / max(1 - chance, 1e-9))
    return Candidate(labels, max(fit, 1e-6) * max(inner - chance, 1e-6), trial)


def choose_clusters(master: Master, may_add: bool, *candidates: Candidate) -> tuple[Ints, Sums]:
    labels = max(candidates, key=lambda candidate: candidate.merit).labels
    if may_add:
        labels = with_rare_topics(master.block, master.terms, labels)
    return labels, Sums.of(master.block.points, labels, int(labels.max()) + 1)


def _dimensions(n_clusters: int, width: float) -> int:
    return min(int(width * n_clusters) + 2, MAX_DIMENSIONS)
