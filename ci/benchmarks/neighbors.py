"""Exact 30-NN against sparse_dot_topn, and what pruning trades: neighbors.py DATA_FOLDER."""

import sys
import time

import corpora
import dask
import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.feature_extraction.text import TfidfTransformer
from sparse_dot_topn import sp_matmul_topn
from tables import write_table

import dskclust as dc

K, ROWS, THREADS = 30, 20_000, 2


def tfidf(folder, name):
    corpus = corpora.load(folder, name)
    corpus = corpus.subset(name, np.random.default_rng(0).permutation(len(corpus.labels))[:ROWS])
    return TfidfTransformer(sublinear_tf=True).fit_transform(corpus.counts).astype(np.float32)


def timed(search, *args, **options):
    """The best wall-clock time of three runs, and the result."""
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        result = search(*args, **options)
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def peer_search(X):
    # One more neighbour, since each row finds itself.
    return sp_matmul_topn(X, X.T.tocsr(), top_n=K + 1, threshold=0, sort=True, n_threads=THREADS)


def recall(found, exact):
    return (found[:, :, None] == exact[:, None, :]).any(axis=1)[exact >= 0].mean()


def compare(folder, name):
    X = sp.csr_matrix(tfidf(folder, name))
    peer_seconds, peer = timed(peer_search, X)
    seconds, (exact, cosines) = timed(dc.nearest_neighbors, X, K)
    with_self = cosines.sum(axis=1) + (np.diff(X.indptr) > 0)
    np.testing.assert_allclose(with_self, np.asarray(peer.sum(axis=1)).ravel(), rtol=1e-4)
    pruned_seconds, (pruned, _) = timed(dc.nearest_neighbors, X, K, max_terms=20)
    return {
        "Corpus": name,
        "Documents": X.shape[0],
        "sparse_dot_topn, s": peer_seconds,
        "Exact, s": seconds,
        "Speed-up": f"{peer_seconds / seconds:.1f}x",
        "`max_terms=20`, s": pruned_seconds,
        "Its recall": recall(pruned, exact),
    }


if __name__ == "__main__":
    with dask.config.set(scheduler="threads", num_workers=THREADS):
        rows = [compare(sys.argv[1], name) for name in ("arxiv", "20newsgroups", "stackoverflow")]
    write_table("developers/dsnn-paper.md", "neighbors", pd.DataFrame(rows))
