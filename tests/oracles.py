"""Slow, plain versions of the neighbour and SNN algorithms, written for reading."""

from itertools import permutations

import numpy as np
import scipy.sparse as sp


def all_scores(X, metric):
    """Cosines or negated distances of all pairs; -infinity where they cannot be neighbours."""
    rows = (X.toarray() if sp.issparse(X) else X).astype(float)
    if metric == "euclidean":
        scores = -np.array([np.linalg.norm(rows - row, axis=1) for row in rows])
    else:
        norms = np.linalg.norm(rows, axis=1)
        with np.errstate(invalid="ignore"):
            scores = rows @ rows.T / np.outer(norms, norms)
        scores[np.isnan(scores) | (sp.issparse(X) & (scores <= 0))] = -np.inf
    np.fill_diagonal(scores, -np.inf)
    return scores


def neighbors_by_sorting(X, k, metric="cosine"):
    table = []
    for scores in all_scores(X, metric):
        nearest = [j for j in np.argsort(-scores, kind="stable")[:k] if scores[j] > -np.inf]
        table.append(nearest + [-1] * (k - len(nearest)))
    return np.array(table, np.int32)


def shared_counts_by_sets(neighbors):
    sets = [set(row) - {-1} for row in neighbors.tolist()]
    return [
        [len(sets[i] & sets[j]) if j >= 0 else 0 for j in row]
        for i, row in enumerate(neighbors.tolist())
    ]


def shared_by_sets(neighbors, mutual=False):
    """The full matrix of shared-neighbour counts, with 0 on its diagonal."""
    sets = [set(row) - {-1} for row in neighbors.tolist()]
    shared = np.zeros((len(sets), len(sets)), int)
    for i, j in permutations(range(len(sets)), 2):
        if not mutual or (i in sets[j] and j in sets[i]):
            shared[i, j] = len(sets[i] & sets[j])
    return shared


def snn_by_sets(neighbors, min_shared, min_samples, mutual=False):
    """C-SNN's labels and core points."""
    shared = shared_by_sets(neighbors, mutual)
    close = [set(np.flatnonzero(row >= min_shared).tolist()) for row in shared]
    core = {i for i, others in enumerate(close) if len(others) >= min_samples}
    labels = [-1] * len(close)
    for first in sorted(core):
        label, pending = max(labels) + 1, [first]
        while pending:
            point = pending.pop()
            if labels[point] == -1:
                labels[point] = label
                pending += close[point] & core
    for point, others in enumerate(close):
        if point not in core and others & core:
            labels[point] = labels[max(sorted(others & core), key=shared[point].__getitem__)]
    return labels, sorted(core)
