"""Whether a fit `like` an earlier one keeps its clusters, finds new ones, and is as good.

The first fit has half of the documents, and none of a tenth of the classes.
"""

import argparse

import corpora
import numpy as np
import pandas as pd
from scoring import spread
from sklearn.metrics import adjusted_mutual_info_score as ami
from tables import write_table

import dskclust as dc

TUNING = ("20newsgroups", "stackoverflow", "banking77", "cuad_clauses", "searchsnippets", "m10")
ASIDE = ("hwu64", "tweet89", "pricerunner", "thucnews_zh", "exams_tr")
N_REFITS, SEEDS = 4, (0, 1)


def scores(corpus, seed, n_refits):
    """After one refit, and after the last of several in a row, each with another seed."""
    rng, names = np.random.default_rng(seed), np.unique(corpus.labels)
    is_new = np.isin(corpus.labels, rng.permutation(names)[: max(round(len(names) / 10), 1)])
    is_old = ~is_new & (rng.random(len(is_new)) < 0.5)
    result = first = dc.cluster(list(np.array(corpus.texts, object)[is_old]), random_state=seed)
    fresh, row = ami(corpus.labels, dc.cluster(corpus.texts, random_state=seed).labels), {}
    for number in range(1, n_refits + 1):
        result = dc.cluster(corpus.texts, like=result, random_state=seed + number)
        if number in (1, n_refits):
            labels = result.labels.to_numpy()
            row |= {
                f"Kept after {number}": np.mean(labels[is_old] == first.labels),
                f"New after {number}": np.mean(labels[is_new] >= first.n_clusters),
                f"AMI gain after {number}": ami(corpus.labels, labels) - fresh,
            }
    return row


def main(folder, seeds, refits):
    rows = {}
    for title, names in (("tuned on", TUNING), ("set aside", ASIDE)):
        runs = {}
        for name in names:
            corpus = corpora.load(folder, name)
            runs[name] = pd.DataFrame([scores(corpus, seed, refits) for seed in seeds])
            print(name, runs[name].mean().round(3).tolist(), flush=True)
        runs[f"**Mean, {title}**"] = sum(runs.values()) / len(runs)
        rows |= {name: each.apply(spread) for name, each in runs.items()}
    page = "developers/measurements.md" if refits == N_REFITS else None
    write_table(page, "refits", pd.DataFrame(rows).T.rename_axis("Corpus"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--seeds", nargs="+", type=int, default=SEEDS)
    parser.add_argument("--refits", type=int, default=N_REFITS)
    main(**vars(parser.parse_args()))
