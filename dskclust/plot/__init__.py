"""Figures for notebooks and papers. They need matplotlib: ``pip install "dskclust[plot]"``."""

from dskclust.plot._breakdowns import groups, trends
from dskclust.plot._clusters import cluster_map, keywords, sizes
from dskclust.plot._dendrogram import dendrogram
from dskclust.plot._paper import k_similarity, similarity_matrix

__all__ = [
    "cluster_map",
    "dendrogram",
    "groups",
    "k_similarity",
    "keywords",
    "similarity_matrix",
    "sizes",
    "trends",
]
