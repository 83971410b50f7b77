"""What people run on embeddings, with default settings. Each gives a list of labellings."""

import time

import numpy as np


def kmeans(texts, vectors, n_clusters, seed):
    from sklearn.cluster import KMeans

    return [KMeans(n_clusters, random_state=seed).fit_predict(vectors)]


def bertopic(texts, vectors, n_clusters, seed):
    """Its defaults take no seed, and a seed would confine UMAP to one thread."""
    from bertopic import BERTopic

    return [np.array(BERTopic().fit_transform(texts, vectors)[0])]


def evoc(texts, vectors, n_clusters, seed):
    """Every layer, so that the best can be picked with the labels."""
    from evoc import EVoC

    return list(EVoC(random_state=seed).fit(vectors).cluster_layers_)


def timed(name, texts, vectors, n_clusters, seed):
    """A peer's labellings, CPU seconds and wall seconds. Importing and compiling are left out."""
    peer = {"k-means": kmeans, "BERTopic": bertopic, "EVoC": evoc}[name]
    # UMAP compiles other code for 4,096 rows or more.
    if (kind := (name, len(texts) >= 4096)) not in _warm:
        peer(texts[:4096], vectors[:4096], n_clusters, seed)
        _warm.add(kind)
    cpu, wall = time.process_time(), time.perf_counter()
    labellings = peer(texts, vectors, n_clusters, seed)
    return labellings, time.process_time() - cpu, time.perf_counter() - wall


_warm = set()
