"""The topics of two corpora of a quarter of a million documents, with no count given.

The part `regions` tells what their way to the subtopics costs, on corpora that one graph holds too.
"""

import argparse
from itertools import combinations

import corpora
import numpy as np
import pandas as pd
from scoring import FOUND, LEVELS, SEEDS, best_f1, by_regions, fits, foresight, spread, topic_counts
from sklearn.metrics import adjusted_mutual_info_score as ami
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.metrics import normalized_mutual_info_score as nmi
from tables import write_table

import dskclust as dc

LEAST_CLASS, TINY = 100, 10
MIDDLING = "20newsgroups", "stackoverflow", "searchsnippets", "banking77", "hwu64", "thucnews_zh"


def level_scores(truth, labels, parts):
    """`parts` are masks of the rows to score. Recovery always counts a topic's other rows too."""
    sizes, f1 = np.unique_counts(labels[labels >= 0]).counts, best_f1(truth, labels)
    is_recovered = (f1 >= FOUND) & (np.bincount(truth) >= LEAST_CLASS)
    row = {("Topics", ",.0f"): len(sizes)}
    for title, rows in parts.items():
        classes = np.unique_counts(truth[rows])
        n_sizeable = np.count_nonzero(classes.counts >= LEAST_CLASS)
        row[f"NMI, {title}", ".3f"] = nmi(truth[rows], labels[rows])
        row[f"Recovered, {title} ({n_sizeable})", ".0f"] = is_recovered[classes.values].sum()
    return row | {
        (f"Topics of under {TINY} documents, %", ".1f"): 100 * np.mean(sizes < TINY),
        ("Labelled -1, %", ".1f"): 100 * np.mean(labels < 0),
    }


def by_level(results, truth, parts):
    columns = {}
    for level in LEVELS:
        labels = [result.table[level].to_numpy() for result in results]
        runs = pd.DataFrame([level_scores(truth, each, parts) for each in labels])
        column = {title: spread(values, form) for (title, form), values in runs.items()}
        if len(results) > 1:
            column["ARI between seeds"] = spread([ari(*pair) for pair in combinations(labels, 2)])
            for name, values in foresight(results, level).items():
                column[f"Recurrence against `{name}`, rank correlation"] = spread(values, ".2f")
        columns[f"{level.title()}s"] = column
    return pd.DataFrame(columns).rename_axis("Measure")


def both_ways(corpus, seed):
    X, model = topic_counts(corpus), dc.DSNN(random_state=seed)
    one_graph = ami(corpus.labels, model.fit_predict(X))
    with by_regions():
        regions = ami(corpus.labels, model.fit_predict(X))
    return {"One graph": one_graph, "Regions": regions, "Difference": regions - one_graph}


def regions_against_one_graph(folder, seeds):
    sets = [corpora.load(folder, name) for name in MIDDLING]
    runs = {each.name: pd.DataFrame([both_ways(each, seed) for seed in seeds]) for each in sets}
    runs["**mean**"] = sum(runs.values()) / len(runs)
    table = pd.DataFrame({name: scores.apply(spread) for name, scores in runs.items()})
    return table.T.rename_axis("Corpus")


def main(folder, names, seeds, tuning):
    page = None if tuning else "developers/measurements.md"
    for name in names:
        if name == "regions":
            write_table(page, name, regions_against_one_graph(folder, seeds))
            continue
        labels = pd.read_parquet(f"{folder}/{name}", columns=["label"])["label"]
        truth = np.unique(labels.to_numpy(dtype=str), return_inverse=True)[1]
        parts = {"all": np.ones(len(truth), bool)}
        if name == "forums":
            tuned = {"half tuned on": corpora.tuning_half(truth)}
            parts = tuned if tuning else {"half set aside": ~tuned["half tuned on"]} | tuned | parts
        results = fits(f"{folder}/{name}", seeds)
        write_table(page, name, by_level(results, truth, parts))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--names", nargs="+", default=["forums", "arxiv", "regions"])
    parser.add_argument("--seeds", nargs="+", type=int, default=SEEDS)
    parser.add_argument("--tuning", action="store_true", help="only print the tuning sets' scores")
    main(**vars(parser.parse_args()))
