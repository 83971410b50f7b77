"""Fitting with the defaults, and the measures that several scripts take of a fit."""

from contextlib import contextmanager
from itertools import permutations
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from sklearn.metrics.cluster import contingency_matrix

import dskclust as dc
from dskclust._methods.topics.space.kinds import TermSpace
from dskclust.text import Settings

SEEDS = (0, 1, 2)
LEVELS = ("theme", "cluster", "subtopic")
FOUND = 0.5
"""A class is found if some topic has this F1 with it."""


def fits(source, seeds, **options):
    return [dc.cluster(source, random_state=seed, **options) for seed in seeds]


def best_f1(labels, others):
    """For each group in `labels`, its F1 with the best group in `others`, noise being none."""
    shared = contingency_matrix(labels, others, sparse=True).tocoo()
    (names, sizes), (rivals, rival_sizes) = (
        np.unique(each, return_counts=True) for each in (labels, others)
    )
    f1 = 2 * shared.data / (sizes[shared.row] + rival_sizes[shared.col])
    return pd.Series(f1 * (rivals[shared.col] != -1)).groupby(names[shared.row]).max()


def foresight(results, level):
    """How well two columns rank topics by their best F1 under another seed: Spearman's rho.

    There is a row for each ordered pair of results, unless all of its topics recur alike.
    """
    rows = []
    for result, other in permutations(results, 2):
        topics = getattr(result, f"{level}s").set_index(level).drop(-1, errors="ignore")
        recurrence = best_f1(result.table[level], other.table[level])[topics.index]
        if len(topics) >= 5 and min(recurrence.nunique(), topics["stability"].nunique()) > 1:
            columns = "stability", "cohesion", "size"
            rows.append({name: spearmanr(topics[name], recurrence).statistic for name in columns})
    return pd.DataFrame(rows)


def spread(values, form=".3f"):
    """The mean, and half the distance from the least to the greatest."""
    values = np.asarray(values, float)
    return f"{values.mean():{form}}\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}{np.ptp(values) / 2:{form}}"


def topic_counts(corpus):
    """The matrix that `dskclust.cluster` makes of a corpus, for fitting it many times."""
    if corpus.texts is None:
        return corpus.matrix
    settings = Settings.for_topics(use_idf=False, norm=None).parameters()
    return dc.TfidfVectorizer(**settings).fit_transform(corpus.texts).compute()


def by_regions():
    """Within this context, a collection of any size is divided into regions."""
    return patch("dskclust._methods.topics.partitions._ONE_GRAPH_ROWS", 0)


@contextmanager
def shared_neighbors():
    """Search each small corpus once for each seed, however often it is fitted."""
    search, tables = TermSpace.neighbors, {}

    def remembered(space, points, k, view):
        key = hash(points.indices.tobytes()), hash(points.data.tobytes()), k, view
        if key not in tables:
            tables[key] = search(space, points, k, view)
        return tables[key]

    with patch.object(TermSpace, "neighbors", remembered):
        yield
