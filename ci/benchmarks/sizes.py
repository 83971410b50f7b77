"""Choose `count._POINTS_PER_CLUSTER` on collections of middling size."""

import sys
from unittest.mock import patch

import corpora
import numpy as np
import pandas as pd
from scoring import shared_neighbors, topic_counts
from sklearn.metrics import adjusted_mutual_info_score as ami
from tables import write_table

import dskclust as dc
from dskclust._methods.topics import count

CHOICES = (1_000, 1_500, 2_000, 4_000, 100_000)
SIZES = (20_000, 45_000, 100_000)
WHOLE = ("20newsgroups", "stackoverflow", "searchsnippets", "banking77", "thucnews_zh")


def draws(folder):
    """Each row's title and its corpora."""
    papers, posts = (corpora.load(folder, name) for name in ("arxiv", "forums"))
    is_tuning = corpora.tuning_half(posts.labels)
    even, odd = (posts.subset("forums", np.flatnonzero(rows)) for rows in (is_tuning, ~is_tuning))
    largest = pd.Series(papers.labels).value_counts().index
    yield "Five tuning corpora of 12,000 to 20,000", [corpora.load(folder, name) for name in WHOLE]
    yield "arxiv", [papers.sample(size) for size in SIZES]
    yield "The forums for tuning", [even.sample(size) for size in SIZES]
    few = [papers.of_classes(classes).sample(30_000) for classes in (largest[:5], largest[5:13])]
    yield "30,000 abstracts of 5 or 8 classes", few
    yield "The forums set aside", [odd.sample(size) for size in SIZES]


def scores(corpus):
    """For each choice, the AMI of the clusters and of the themes."""
    X = topic_counts(corpus)
    with shared_neighbors():
        for choice in CHOICES:
            with patch.object(count, "_POINTS_PER_CLUSTER", choice):
                model = dc.DSNN().fit(X)
            yield [ami(corpus.labels, labels) for labels in (model.labels_, model.theme_labels_)]


def main(folder):
    rows = {}
    for title, sets in draws(folder):
        means = np.mean([list(scores(corpus)) for corpus in sets], axis=0)
        rows[title] = [f"{clusters:.3f} ({themes:.3f})" for clusters, themes in means]
    table = pd.DataFrame.from_dict(rows, orient="index", columns=[f"{n:,}" for n in CHOICES])
    write_table(None, "sizes", table.rename_axis("Draws"))


if __name__ == "__main__":
    main(*sys.argv[1:])
