"""Scores of a clustering against known classes.

Noise (cluster -1) counts as one more cluster unless ``exclude_noise=True``. A score without the
noise means little alone, since a method can leave out whatever is hard: quote `coverage` with it.

Where the clusters are named after the classes, `accuracy_report` tells how often the name is right.
"""

from dskclust.metrics._accuracy import AccuracyReport, accuracy_report
from dskclust.metrics._clustering import (
    ami,
    ari,
    completeness,
    coverage,
    entropy,
    evaluate,
    f_score,
    hierarchical_f_score,
    homogeneity,
    purity,
    v_measure,
)

__all__ = [
    "AccuracyReport",
    "accuracy_report",
    "ami",
    "ari",
    "completeness",
    "coverage",
    "entropy",
    "evaluate",
    "f_score",
    "hierarchical_f_score",
    "homogeneity",
    "purity",
    "v_measure",
]
