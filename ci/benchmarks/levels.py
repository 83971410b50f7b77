"""Fit `Likeness.scale` on the tuning corpora, and judge it by leaving out whole corpora.

The clusters' resolution is that scale over the likeness of siblings. The rival is one fixed
resolution, chosen in the same way. Both keep the bounds of `count.cluster_resolution`.
"""

import sys
from unittest.mock import patch

import corpora
import dask
import numpy as np
import pandas as pd
from scoring import shared_neighbors, topic_counts
from sklearn.metrics import adjusted_mutual_info_score as ami
from tables import write_table

import dskclust as dc
from dskclust._methods.topics.space.levels import Likeness

RESOLUTIONS = np.geomspace(0.35, 4, 8)
SCALES = np.arange(0.1, 0.41, 0.01)
SAME_SOURCE = {"M5": "20newsgroups"}


def draws(corpus):
    """Up to 12,000 documents, a smaller sample, and a third of the classes."""
    yield corpus.sample(12_000)
    if len(corpus.labels) > 2_500:
        yield corpus.sample(min(2_500, len(corpus.labels) // 3), seed=1)
    if corpus.n_classes >= 10:
        classes = np.random.default_rng(0).permutation(np.unique(corpus.labels))
        yield corpus.of_classes(classes[: max(5, len(classes) // 3)]).sample(5_000)


def curve(corpus):
    """The likeness of siblings, and the AMI when the rule gives each of the `RESOLUTIONS`."""
    X, seen, scores = topic_counts(corpus), [], []
    with shared_neighbors():
        for resolution in RESOLUTIONS:

            def chosen(rule, likenesses, resolution=resolution):
                seen.append(likenesses.mean())
                return resolution

            with patch.object(Likeness, "resolution", chosen):
                scores.append(ami(corpus.labels, dc.DSNN().fit_predict(X)))
    return max(seen[0], 1e-3), scores


def scores_at(resolutions, scores):
    return np.interp(np.log(resolutions), np.log(RESOLUTIONS), scores)


def left_out(table):
    """Each corpus's score at the setting that is best on all the other corpora."""
    return pd.Series(
        {name: row[table.drop(name).mean().idxmax()] for name, row in table.iterrows()}
    )


def main(folder):
    dask.config.set(scheduler="sync")
    sources, by_rule, fixed = [], [], []
    for name in corpora.TUNING:
        for likeness, scores in map(curve, draws(corpora.load(folder, name))):
            sources.append(SAME_SOURCE.get(name, name))
            by_rule.append(scores_at(SCALES / likeness, scores))
            fixed.append(scores)
    best = pd.Series(np.max(fixed, axis=1), sources).groupby(level=0).mean()
    by_rule = pd.DataFrame(by_rule, sources, SCALES).groupby(level=0).mean()
    fixed = pd.DataFrame(fixed, sources, RESOLUTIONS).groupby(level=0).mean()
    print(by_rule.mean().round(4).to_string(), f"\nIn use: {Likeness.scale}")
    ways = {
        f"One resolution (the best is {fixed.mean().idxmax():.1f})": left_out(fixed),
        f"The rule (the best scale is {by_rule.mean().idxmax():.2f})": left_out(by_rule),
        "The best resolution for each draw, picked with its labels": best,
    }
    gains = {title: scores - left_out(fixed) for title, scores in ways.items()}
    rows = [
        [
            title,
            ways[title].mean(),
            f"{gain.mean():+.3f} ± {gain.sem():.3f}",
            f"{sum(gain > 0)} of {len(gain)}",
        ]
        for title, gain in gains.items()
    ]
    rows[0][2:] = "", ""
    columns = ["Resolution", "AMI", "Gain, with its standard error", "Corpora that gain"]
    write_table(None, "levels", pd.DataFrame(rows, columns=columns))


if __name__ == "__main__":
    main(*sys.argv[1:])
