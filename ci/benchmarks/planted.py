"""Whether a topic that is 0.5% of a real corpus is found as a subtopic."""

import argparse
from itertools import product

import corpora
import numpy as np
import pandas as pd
from scoring import FOUND, SEEDS, best_f1
from tables import write_table

import dskclust as dc

SHARE, N_TOPICS = 0.005, 3
DONORS = {
    "huffpost": "stackoverflow",
    "pricerunner": "banking77",
    "20newsgroups": "arxiv",
    "stackoverflow": "banking77",
    "banking77": "hwu64",
    "hwu64": "banking77",
    "cuad_clauses": "20newsgroups",
    "arxiv": "20newsgroups",
}
"""For each corpus, another with texts of about the same length."""


def planted_f1(host, donor, seed):
    """Put three of the donor's classes among the host's others. Give each best subtopic's F1."""
    host, donor = host.sample(20_000, seed), donor.sample(None, seed)
    names, sizes = np.unique(donor.labels, return_counts=True)
    large = names[sizes >= SHARE * len(host.labels)]
    classes = np.random.default_rng(seed).choice(large, N_TOPICS, replace=False)
    texts = host.of_classes(np.setdiff1d(host.labels, classes)).texts
    size = round(SHARE * len(texts) / (1 - N_TOPICS * SHARE))
    topics = [donor.of_classes([name]).texts[:size] for name in classes]
    truth = np.repeat(range(N_TOPICS + 1), [len(each) for each in (texts, *topics)])
    result = dc.cluster([text for each in (texts, *topics) for text in each], random_state=seed)
    return best_f1(truth, result.table["subtopic"]).tolist()[1:]


def cell(scores):
    return f"{sum(scores >= FOUND)} of {len(scores)} ({scores.median():.2f})"


def main(folder, seeds, tuning):
    cases = []
    for name in (name for name in DONORS if not (tuning and name in corpora.WIDE_ASIDE)):
        host = corpora.load(folder, name)
        donors = {"Its own classes": host, "Another's": corpora.load(folder, DONORS[name])}
        for (kind, donor), seed in product(donors.items(), seeds):
            cases += [(name, kind, score) for score in planted_f1(host, donor, seed)]
    cases = pd.DataFrame(cases, columns=["Corpus", "kind", "F1"])
    cases = pd.concat([cases, cases.assign(Corpus="**all**")])
    table = cases.pivot_table("F1", "Corpus", "kind", cell, sort=False)
    table["From"] = pd.Series(DONORS)
    write_table(None if tuning else "developers/measurements.md", "planted", table)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--seeds", nargs="+", type=int, default=SEEDS)
    parser.add_argument("--tuning", action="store_true", help="only print the tuning sets' scores")
    main(**vars(parser.parse_args()))
