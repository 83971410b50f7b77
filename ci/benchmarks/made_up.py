"""Whether the count follows the data at every size, on texts and vectors with known topics.

A made-up text is 20 words, drawn independently from the word counts of one newsgroup.
"""

import argparse

import corpora
import numpy as np
import pandas as pd
import scipy.sparse as sp
from scoring import FOUND, SEEDS, best_f1, spread, topic_counts
from sklearn.metrics import adjusted_mutual_info_score as ami
from tables import write_table

import dskclust as dc

SIZES, LENGTH = (20_000, 200_000), 20


def word_counts(folder):
    """Newsgroups by terms."""
    posts = corpora.load(folder, "20newsgroups")
    counts = topic_counts(posts)
    return np.array([counts[posts.labels == name].sum(axis=0) for name in np.unique(posts.labels)])


def made_up(words, shares, size, rng):
    """Texts on as many topics as there are `shares`, and the topic of each."""
    topics = np.sort(rng.choice(len(shares), size, p=shares / np.sum(shares)))
    terms = [
        rng.choice(len(row), LENGTH * np.count_nonzero(topics == i), p=row / row.sum())
        for i, row in enumerate(words[: len(shares)].astype(float))
    ]
    entries = np.repeat(np.arange(size), LENGTH), np.concatenate(terms)
    return sp.csr_array((np.ones(size * LENGTH), entries), (size, words.shape[1])), topics


def text_scores(words, size, seed):
    rng = np.random.default_rng(seed)
    words, model = rng.permutation(words), dc.DSNN(random_state=seed)
    X, topics = made_up(words, 1 / np.arange(1, 13), size, rng)
    yield ("12 topics of Zipf sizes: AMI", ".3f"), ami(topics, model.fit_predict(X))
    yield ("12 topics of Zipf sizes: clusters", ".0f"), model.n_clusters_
    X, topics = made_up(words, np.array([90] + [1] * 10), size, rng)
    labels = model.fit_predict(X)
    yield ("Ten topics of 1%: found", ".1f"), sum(best_f1(topics, labels)[1:] >= FOUND)
    large = pd.Series(topics == 0).groupby(labels).mean().drop(-1, errors="ignore")
    yield ("Beside them, one of 90%: its clusters", ".1f"), sum(large > 0.5)
    for title, source in (("One topic", words), ("Shuffled words", words.sum(0, keepdims=True))):
        X, _ = made_up(source, np.ones(1), size, rng)
        yield (f"{title}: clusters", ".1f"), model.fit(X).n_clusters_
    for n_topics in (5, 120):
        centers = rng.standard_normal((n_topics, 48))
        X = centers[rng.integers(n_topics, size=size)] + rng.standard_normal((size, 48))
        yield (f"{n_topics} topics of vectors: clusters", ".1f"), model.fit(X).n_clusters_


def main(folder, sizes, seeds):
    words, columns = word_counts(folder), {}
    for size in sizes:
        runs = pd.DataFrame([dict(text_scores(words, size, seed)) for seed in seeds])
        columns[f"{size:,}"] = {title: spread(each, form) for (title, form), each in runs.items()}
    table = pd.DataFrame(columns).rename_axis("Documents")
    write_table("developers/measurements.md" if tuple(sizes) == SIZES else None, "made-up", table)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--sizes", nargs="+", type=int, default=SIZES)
    parser.add_argument("--seeds", nargs="+", type=int, default=SEEDS)
    main(**vars(parser.parse_args()))
