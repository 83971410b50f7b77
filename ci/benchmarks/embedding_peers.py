"""What people run on embeddings, with default settings. Each gives a list of labellings."""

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


PEERS = {"k-means": kmeans, "BERTopic": bertopic, "EVoC": evoc}
