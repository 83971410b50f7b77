"""The first evidence for known groups: points that match a name or have a label, and those nearby.

Evidence is a sparse matrix of points by groups.
"""

import numpy as np
import scipy.sparse as sp

from dskclust._methods.known import Known
from dskclust._methods.topics.collection import Collection
from dskclust._methods.topics.points import Points
from dskclust._methods.topics.space import Space
from dskclust._numeric.matrix import NOISE, Floats, Ints, as_block, csr, stack
from dskclust._numeric.rows import (
    column_totals,
    group_sums,
    heaviest,
    per_entry,
    row_totals,
    smooth_idf,
    unit_rows,
)

N_CANDIDATES = 8
"""Only a point's best few groups are kept, so that hundreds of groups cost little more than ten."""
_DESCRIPTION_WEIGHT = 0.7
_N_STEPS, _SPREAD_SHARE = 3, 0.8
_CLUSTER_WEIGHT = 0.5


def name_matches(collection: Collection, known: Known) -> sp.csr_array:
    """How well each point matches each group's name and description. A usual best match is 1."""
    given = [(known.names, 1.0), (known.descriptions, _DESCRIPTION_WEIGHT)]
    parts = [collection.weighting.points(rows) * each for rows, each in given if rows is not None]
    if not parts:
        return sp.csr_array((len(collection), known.n_groups), dtype=np.float32)
    pieces, _ = collection.map_reduce(
        "match names",
        match_names,
        max,
        names=as_block(sum(parts[1:], parts[0])),
        space=collection.space,
        idf=smooth_idf(collection.statistics.frequency, collection.statistics.n_points),
    )
    matches = stack(pieces)
    return matches / np.float32(np.median(heaviest(matches, 1).data)) if matches.nnz else matches


def match_names(
    points: Points, names: sp.csr_array, space: Space, idf: Floats
) -> tuple[sp.csr_array, int]:
    """The cosine of the terms under tf-idf, and any lead of the vector over its other cosines."""
    terms, own = space.terms_of(points.vectors), space.terms_of(names)
    idf = idf[len(idf) - terms.shape[1] :]
    matches = unit_rows(terms, idf) @ unit_rows(own, idf).T
    if space.dimension:
        cosines = space.vectors_of(points.vectors) @ space.vectors_of(names).T
        # Centred vectors have a cosine of 0 on average, which stands in for a second group.
        usual = cosines.sum(axis=1, keepdims=True) / max(names.shape[0], 2)
        matches = matches + sp.csr_array((cosines - usual).clip(min=0))
    return heaviest(as_block(matches), N_CANDIDATES), 0


def seeds_of(matches: sp.csr_array, fixed: Ints) -> sp.csr_array:
    """Each point's best match, and its label. A group's names and labels count alike in all."""
    best = heaviest(matches, 1).power(2)
    return _equal_columns(_equal_columns(best) + _equal_columns(one_hot(fixed, matches.shape[1])))


def spread(
    seeds: sp.csr_array, graph: sp.csr_array | None, subtopics: Ints, clusters: Ints
) -> sp.csr_array:
    """Let the seeds reach their neighbours, and the rest of their subtopics and clusters."""
    near = seeds
    for _ in range(_N_STEPS):
        reached = _SPREAD_SHARE * nearby(near, graph, subtopics) + (1 - _SPREAD_SHARE) * seeds
        near = heaviest(as_block(reached), N_CANDIDATES)
    near = _equal_columns(near)
    wider = group_means(near, subtopics) + _CLUSTER_WEIGHT * group_means(near, clusters)
    return as_block(near + wider)


def nearby(evidence: sp.csr_array, graph: sp.csr_array | None, subtopics: Ints) -> sp.csr_array:
    """The mean of each point's neighbours. Where no one graph links all, that of its subtopic."""
    if graph is None:
        return group_means(evidence, subtopics)
    return as_block(shares(graph) @ evidence)


def group_means(evidence: sp.csr_array, labels: Ints) -> sp.csr_array:
    """For each point, the mean evidence in its group."""
    sizes = np.bincount(labels + 1).clip(min=1)
    sums = group_sums(evidence, labels + 1, len(sizes))
    means = sp.diags_array((np.arange(len(sizes)) > 0) / sizes) @ sums
    return heaviest(as_block(means), N_CANDIDATES)[labels + 1]


def shares(rows: sp.csr_array) -> sp.csr_array:
    """Each row divided by its total."""
    totals = np.repeat(row_totals(rows), np.diff(rows.indptr))
    return csr(rows.data / totals.clip(min=1e-30), rows.indices, rows.indptr, rows.shape[1])


def one_hot(labels: Ints, n_groups: int) -> sp.csr_array:
    is_placed = labels != NOISE
    indptr = np.append(0, is_placed.cumsum())
    return csr(np.ones(indptr[-1], np.float32), labels[is_placed], indptr, n_groups)


def _equal_columns(evidence: sp.csr_array) -> sp.csr_array:
    """Give each group a total of 1, so that a common name draws no more than a rare one."""
    evidence = as_block(evidence)
    totals = per_entry(evidence, column_totals(evidence, evidence.data).clip(min=1e-30))
    return csr(evidence.data / totals, evidence.indices, evidence.indptr, evidence.shape[1])
