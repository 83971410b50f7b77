"""KMeans and GraphBisection beside scikit-learn's k-means. Writes docs/developers/baselines.md."""

import argparse
import time

import corpora
import numpy as np
import pandas as pd
import scipy.sparse as sp
import sklearn.cluster
from sklearn.feature_extraction.text import TfidfTransformer
from tables import write_table

import dskclust as dc

PAGE = "developers/baselines.md"
SEEDS = (0, 1, 2)


def tfidf(corpus):
    """The one matrix that every method gets."""
    weights = TfidfTransformer(sublinear_tf=True).fit_transform(corpus.counts)
    return sp.csr_array(weights, dtype=np.float32)


def timed(function, *args):
    """The result, the seconds on the clock, and the seconds of CPU."""
    clock, cpu = time.perf_counter(), time.process_time()
    result = function(*args)
    return result, time.perf_counter() - clock, time.process_time() - cpu


def suite(folder):
    rows = {}
    for name in corpora.SUITE:
        corpus = corpora.load(folder, name)
        X, k = tfidf(corpus), corpus.n_classes
        methods = {
            "scikit-learn k-means": [sklearn.cluster.KMeans(k, random_state=s) for s in SEEDS],
            "`KMeans`": [dc.KMeans(k, random_state=s) for s in SEEDS],
            "`GraphBisection`": [dc.GraphBisection(k)],
        }
        rows[name] = {
            method: np.mean([dc.metrics.v_measure(corpus.labels, m.fit_predict(X)) for m in models])
            for method, models in methods.items()
        }
    table = pd.DataFrame(rows).T
    table.loc["**mean**"] = table.mean()
    write_table(PAGE, "suite", table.rename_axis("Corpus"))


def arxiv(folder, peer_steps):
    corpus = corpora.load(folder, "arxiv")
    X, k = tfidf(corpus), corpus.n_classes
    dc.KMeans(2).fit(X[:100])  # Compile first.
    peer = sklearn.cluster.KMeans(k, max_iter=peer_steps, random_state=0)
    rows = []
    for name, model in (
        (f"scikit-learn, `max_iter={peer_steps}`", peer),
        ("`KMeans`", dc.KMeans(k)),
    ):
        labels, seconds, cpu = timed(model.fit_predict, X)
        rows.append(
            {
                "Method": name,
                "Steps": model.n_iter_,
                "NMI": dc.metrics.v_measure(corpus.labels, labels),
                "Seconds": round(seconds),
                "CPU seconds": round(cpu),
            }
        )
    write_table(PAGE, "arxiv", pd.DataFrame(rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the folder of corpora")
    parser.add_argument("--only", choices=["suite", "arxiv"])
    parser.add_argument("--peer-steps", type=int, default=20, help="scikit-learn's cap on arxiv")
    options = parser.parse_args()
    if options.only != "arxiv":
        suite(options.data)
    if options.only != "suite":
        arxiv(options.data, options.peer_steps)
