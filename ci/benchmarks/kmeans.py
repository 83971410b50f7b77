"""KMeans and GraphBisection beside scikit-learn's k-means. Writes docs/developers/baselines.md."""

import sys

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


if __name__ == "__main__":
    suite(*sys.argv[1:])
