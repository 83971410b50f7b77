"""Scores that compare two groupings, whatever their groups are called."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray
from sklearn import metrics as sk

from dskclust._numeric.matrix import NOISE
from dskclust._numeric.tree import node_sums


def evaluate(
    labels_true: ArrayLike, labels_pred: ArrayLike, *, exclude_noise: bool = False
) -> dict[str, float]:
    """Compute every measure of a flat clustering.

    Parameters
    ----------
    labels_true : array-like of shape (n_documents,)
        The class of each document: numbers or strings, none missing.
    labels_pred : array-like of shape (n_documents,)
        The cluster of each document, with -1 for noise.
    exclude_noise : bool, default=False
        Leave the noise out. If nothing else remains, all measures but `coverage` are NaN.

    Returns
    -------
    dict
        The value of each measure, under the name of its function.

    Examples
    --------
    >>> scores = evaluate(["a", "a", "b", "b"], [0, 0, 1, -1], exclude_noise=True)
    >>> scores["v_measure"], scores["coverage"]
    (1.0, 0.75)
    """
    measures = (ami, homogeneity, completeness, v_measure, ari, purity, entropy, f_score, coverage)
    # Strings are slow to sort, so they are numbered once.
    pair = _numbered(labels_true, labels_pred)
    return {measure.__name__: measure(*pair, exclude_noise=exclude_noise) for measure in measures}


def ami(labels_true: ArrayLike, labels_pred: ArrayLike, *, exclude_noise: bool = False) -> float:
    """Adjusted mutual information.

    Parameters
    ----------
    labels_true, labels_pred, exclude_noise
        As for `evaluate`.

    Returns
    -------
    float
        1 for a perfect match, and about 0 for random labels.

    Examples
    --------
    >>> round(ami(["a", "a", "b", "b"], [0, 0, 0, 1]), 3)
    0.0
    """
    return _score(sk.adjusted_mutual_info_score, labels_true, labels_pred, exclude_noise)


def homogeneity(
    labels_true: ArrayLike, labels_pred: ArrayLike, *, exclude_noise: bool = False
) -> float:
    """How nearly each cluster holds a single class.

    Parameters
    ----------
    labels_true, labels_pred, exclude_noise
        As for `evaluate`.

    Returns
    -------
    float
        From 0 to 1, the best.

    Examples
    --------
    >>> round(homogeneity(["a", "a", "b", "b"], [0, 0, 0, 1]), 3)
    0.311
    """
    return _score(sk.homogeneity_score, labels_true, labels_pred, exclude_noise)


def completeness(
    labels_true: ArrayLike, labels_pred: ArrayLike, *, exclude_noise: bool = False
) -> float:
    """How nearly each class lies in a single cluster.

    Parameters
    ----------
    labels_true, labels_pred, exclude_noise
        As for `evaluate`.

    Returns
    -------
    float
        From 0 to 1, the best.

    Examples
    --------
    >>> round(completeness(["a", "a", "b", "b"], [0, 0, 0, 1]), 3)
    0.384
    """
    return _score(sk.completeness_score, labels_true, labels_pred, exclude_noise)


def v_measure(
    labels_true: ArrayLike, labels_pred: ArrayLike, *, exclude_noise: bool = False
) -> float:
    """The harmonic mean of homogeneity and completeness, which equals NMI.

    Parameters
    ----------
    labels_true, labels_pred, exclude_noise
        As for `evaluate`.

    Returns
    -------
    float
        From 0 to 1, the best.

    Examples
    --------
    >>> round(v_measure(["a", "a", "b", "b"], [0, 0, 0, 1]), 3)
    0.344
    """
    return _score(sk.v_measure_score, labels_true, labels_pred, exclude_noise)


def ari(labels_true: ArrayLike, labels_pred: ArrayLike, *, exclude_noise: bool = False) -> float:
    """Adjusted Rand index.

    Parameters
    ----------
    labels_true, labels_pred, exclude_noise
        As for `evaluate`.

    Returns
    -------
    float
        1 for a perfect match, and about 0 for random labels.

    Examples
    --------
    >>> round(ari(["a", "a", "b", "b"], [0, 0, 0, 1]), 3)
    0.0
    """
    return _score(sk.adjusted_rand_score, labels_true, labels_pred, exclude_noise)


def purity(labels_true: ArrayLike, labels_pred: ArrayLike, *, exclude_noise: bool = False) -> float:
    """The share of documents that belong to their cluster's largest class.

    Parameters
    ----------
    labels_true, labels_pred, exclude_noise
        As for `evaluate`.

    Returns
    -------
    float
        Up to 1, the best.

    Examples
    --------
    >>> round(purity(["a", "a", "b", "b"], [0, 0, 0, 1]), 3)
    0.75
    """
    return _score(_purity, labels_true, labels_pred, exclude_noise)


def entropy(
    labels_true: ArrayLike, labels_pred: ArrayLike, *, exclude_noise: bool = False
) -> float:
    """The entropy of the classes within a cluster, averaged by cluster size.

    It is divided by the logarithm of the number of classes, as in CLUTO.

    Parameters
    ----------
    labels_true, labels_pred, exclude_noise
        As for `evaluate`.

    Returns
    -------
    float
        From 0, the best, to 1.

    Examples
    --------
    >>> round(entropy(["a", "a", "b", "b"], [0, 0, 0, 1]), 3)
    0.689
    """
    return _score(_entropy, labels_true, labels_pred, exclude_noise)


def f_score(
    labels_true: ArrayLike, labels_pred: ArrayLike, *, exclude_noise: bool = False
) -> float:
    """The F1 score of the best cluster for each class, averaged by class size.

    Parameters
    ----------
    labels_true, labels_pred, exclude_noise
        As for `evaluate`.

    Returns
    -------
    float
        Up to 1, the best.

    Examples
    --------
    >>> round(f_score(["a", "a", "b", "b"], [0, 0, 0, 1]), 3)
    0.733
    """
    return _score(_f_score, labels_true, labels_pred, exclude_noise)


def coverage(
    labels_true: ArrayLike, labels_pred: ArrayLike, *, exclude_noise: bool = False
) -> float:
    """The share of documents that are not noise, whatever `exclude_noise` says.

    Parameters
    ----------
    labels_true, labels_pred, exclude_noise
        As for `evaluate`.

    Returns
    -------
    float
        From 0 to 1.

    Examples
    --------
    >>> round(coverage(["a", "a", "b", "b"], [0, 0, 0, 1]), 3)
    1.0
    """
    return float(np.mean(_numbered(labels_true, labels_pred)[1] != NOISE))


def hierarchical_f_score(
    labels_true: ArrayLike, linkage_matrix: ArrayLike, leaf_labels: ArrayLike | None = None
) -> float:
    """The F1 score of the best node of a tree for each class, averaged by class size.

    Parameters
    ----------
    labels_true : array-like of shape (n_documents,)
        The class of each document.
    linkage_matrix : array-like of shape (n_leaves - 1, 4)
        The tree, in SciPy's format.
    leaf_labels : array-like of shape (n_documents,), optional
        The leaf of each document. Those in leaf -1 are in no node, and so lower the recall.
        By default, document i is leaf i.

    Returns
    -------
    float
        Up to 1, the best.

    Examples
    --------
    >>> tree = [[0, 1, 0.5, 2], [2, 3, 1.0, 3]]
    >>> hierarchical_f_score(["a", "a", "b", "b"], tree, leaf_labels=[0, 1, 2, 2])
    1.0
    """
    linkage = np.asarray(linkage_matrix, dtype=np.float64)
    if linkage.ndim != 2 or linkage.shape[1] != 4:
        raise ValueError(f"linkage_matrix must have 4 columns, not the shape {linkage.shape}.")
    n_leaves = len(linkage) + 1
    leaves = np.arange(n_leaves) if leaf_labels is None else np.asarray(leaf_labels)
    classes, _ = _numbered(labels_true, leaves, "leaf_labels")
    if leaves.dtype.kind not in "iu" or leaves.min() < NOISE or leaves.max() >= n_leaves:
        raise ValueError(f"leaf_labels must be whole numbers from -1 to {n_leaves - 1}.")
    sizes, placed = np.bincount(classes), leaves != NOISE
    in_leaf = np.zeros((n_leaves, len(sizes)), dtype=np.int64)
    np.add.at(in_leaf, (leaves[placed], classes[placed]), 1)
    return _best_matches(sp.coo_array(node_sums(linkage, in_leaf).T), sizes)


def _score(measure: Any, labels_true: ArrayLike, labels_pred: ArrayLike, exclude: bool) -> float:
    classes, clusters = _numbered(labels_true, labels_pred)
    if exclude:
        classes, clusters = classes[clusters != NOISE], clusters[clusters != NOISE]
    return float(measure(classes, clusters)) if len(classes) else float("nan")


def _numbered(
    labels_true: ArrayLike, labels_pred: ArrayLike, name: str = "labels_pred"
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Check both labellings and number their values from 0. Noise stays -1."""
    import pandas as pd

    true, pred = np.asarray(labels_true), np.asarray(labels_pred)
    if true.ndim != 1 or true.shape != pred.shape or not len(true):
        raise ValueError(
            f"labels_true and {name} must each hold one label for every document, "
            f"but their shapes are {true.shape} and {pred.shape}."
        )
    (classes, _), (clusters, values) = pd.factorize(true), pd.factorize(pred)
    for which, codes in (("labels_true", classes), (name, clusters)):
        if missing := np.count_nonzero(codes < 0):
            raise ValueError(f"{which} has {missing} missing values. Leave those documents out.")
    is_noise = np.array([value in (NOISE, str(NOISE)) for value in values.tolist()])
    return classes, np.where(is_noise[clusters], NOISE, clusters)


def _table(classes: NDArray[np.intp], clusters: NDArray[np.intp]) -> sp.coo_array:
    return sp.coo_array(sk.cluster.contingency_matrix(classes, clusters, sparse=True))


def _purity(classes: NDArray[np.intp], clusters: NDArray[np.intp]) -> float:
    return _table(classes, clusters).max(axis=0).sum() / len(classes)


def _entropy(classes: NDArray[np.intp], clusters: NDArray[np.intp]) -> float:
    table = _table(classes, clusters)
    nats = table.data @ np.log(table.sum(axis=0)[table.col] / table.data) / len(classes)
    return nats / np.log(max(table.shape[0], 2))


def _f_score(classes: NDArray[np.intp], clusters: NDArray[np.intp]) -> float:
    table = _table(classes, clusters)
    return _best_matches(table, table.sum(axis=1))


def _best_matches(table: sp.coo_array, sizes: NDArray[np.intp]) -> float:
    """The mean best F1, from the counts of each class (row) in each group (column)."""
    best = np.zeros(len(sizes))
    np.maximum.at(best, table.row, 2 * table.data / (sizes[table.row] + table.sum(0)[table.col]))
    return float(best @ sizes / sizes.sum())
