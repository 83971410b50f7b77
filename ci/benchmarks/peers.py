"""The tools that dskclust is compared with, each on both cores where it can use them.

Run as a script, this is scikit-learn's fastest pipeline from a Parquet file to labels:
``python peers.py INPUT N_CLUSTERS OUTPUT``.
"""

import sys

import numpy as np
import scipy.sparse as sp

THREADS = 2


def tfidf(counts):
    from sklearn.feature_extraction.text import TfidfTransformer

    return sp.csr_matrix(TfidfTransformer(sublinear_tf=True).fit_transform(counts), dtype="float32")


def svd_kmeans(counts, n_clusters, seed):
    from sklearn.cluster import MiniBatchKMeans
    from sklearn.decomposition import TruncatedSVD
    from sklearn.preprocessing import normalize

    reduced = normalize(TruncatedSVD(100, random_state=seed).fit_transform(tfidf(counts)))
    return MiniBatchKMeans(n_clusters, batch_size=4096, random_state=seed).fit_predict(reduced)


def sib(counts, n_clusters, seed):
    """The sequential information bottleneck. It takes no empty rows, so those form one class."""
    from sib import SIB

    filled = np.diff(counts.indptr) > 0
    model = SIB(n_clusters, n_init=4, n_jobs=THREADS, random_state=seed)
    labels = np.full(len(filled), -1)
    labels[filled] = model.fit_predict(sp.csr_matrix(counts[filled]))
    return labels


def leiden(counts, n_clusters, seed):
    """Modularity communities of the graph of 30 cosine neighbours. It finds the count itself."""
    import igraph
    import leidenalg
    from sparse_dot_topn import sp_matmul_topn

    X = tfidf(counts)
    nearest = sp_matmul_topn(X, X.T.tocsr(), 31, n_threads=THREADS)
    edges = sp.triu(nearest + nearest.T, 1).tocoo()
    graph = igraph.Graph(X.shape[0], np.column_stack([edges.row, edges.col]))
    kind = leidenalg.ModularityVertexPartition
    found = leidenalg.find_partition(graph, kind, weights=edges.data.tolist(), seed=seed)
    return np.array(found.membership)


def cosine_distances(X):
    """SciPy's condensed distances, from sparse products: `pdist` would need a dense matrix."""
    n = X.shape[0]
    distances, at = np.empty(n * (n - 1) // 2), 0
    for start in range(0, n, 1000):
        for i, row in enumerate((X[start : start + 1000] @ X[start:].T).toarray(), 1):
            distances[at : at + len(row) - i] = np.maximum(1 - row[i:], 0)
            at += len(row) - i
    return distances


def average_link(counts):
    """SciPy's tree over all documents. It takes 8 bytes for each ordered pair of them."""
    from scipy.cluster import hierarchy

    return hierarchy.linkage(cosine_distances(tfidf(counts)), "average")


def from_file(path, n_clusters, output):
    import pandas as pd
    from sklearn.feature_extraction.text import CountVectorizer

    table = pd.read_parquet(path, columns=["id", "text"])
    vectorizer = CountVectorizer(stop_words="english", min_df=2, max_df=0.5, dtype=np.float32)
    table["cluster"] = svd_kmeans(vectorizer.fit_transform(table["text"]), int(n_clusters), 0)
    table[["id", "cluster"]].to_parquet(output)


if __name__ == "__main__":
    from_file(*sys.argv[1:])
