"""The top of a tree, labelled by keywords."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from dskclust._describe import size_in_words
from dskclust._describe.rows import best_columns
from dskclust._describe.wording.words import singular
from dskclust._numeric import tree
from dskclust._numeric.levels import LEVELS
from dskclust._numeric.matrix import Floats, as_block
from dskclust._parameters import check_choice, check_count
from dskclust.plot._axes import rows_of_axes
from dskclust.plot._topics import short


def dendrogram(
    result: Any,
    ax: Any = None,
    *,
    level: str = "cluster",
    terms: Sequence[str] | None = None,
    top: int = 30,
) -> Any:
    """Draw the top of the tree, with the keywords and size of each branch.

    Parameters
    ----------
    result : Result or fitted estimator
        A result's tree is drawn down to `level` at most, an estimator's to its leaves.
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure.
    level : {"theme", "cluster", "subtopic"}, default="cluster"
    terms : sequence of str, optional
        For an estimator, the names of its columns. Without them, branches are numbered.
    top : int, default=30
        The most branches to show.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import dskclust as dc
    >>> result = dc.cluster(["red fox", "red fox den", "blue whale", "blue whale song"])
    >>> dc.plot.dendrogram(result).get_xlabel()
    'Height'
    """
    check_count("top", top)
    check_choice("level", level, LEVELS)
    if hasattr(result, "description"):
        table, linkage = result.description.tree, result.description.levels.linkage
        is_mixed = table["node"] > len(linkage) if level == "subtopic" else table[level] < 0
        tips, joins = _top(linkage, is_mixed.to_numpy(), top)
        names, sizes = table["name"][tips].map(short), table["size"][tips]
    elif hasattr(result, "linkage_matrix_"):
        linkage = result.linkage_matrix_
        tips, joins = _top(linkage, np.arange(2 * len(linkage) + 1) > len(linkage), top)
        names, sizes = _named(result, tips, terms)
    else:
        kind = type(result).__name__
        raise TypeError(f"result must be a Result or a fitted DSNN or RACHET, not this {kind}.")
    labels = [f"{name} ({size_in_words(size)})" for name, size in zip(names, sizes, strict=True)]
    ax = rows_of_axes(ax, labels)
    places = {node: (0.0, float(row)) for row, node in enumerate(tips)}
    for node in joins:
        left, right, height, _ = linkage[node - len(linkage) - 1]
        (x0, y0), (x1, y1) = places[int(left)], places[int(right)]
        ax.plot([x0, height, height, x1], [y0, y0, y1, y1], color="C0", linewidth=1.2)
        places[node] = (height, (y0 + y1) / 2)
    ax.set_xlim(left=0)
    ax.set_xlabel("Height")
    return ax


def _top(linkage: Floats, can_open: Any, n_tips: int) -> tuple[list[int], list[int]]:
    """Open the highest nodes. Return the tips from left to right, and the opened from below."""
    joins = np.flatnonzero(can_open)[::-1][: n_tips - 1].tolist()
    tips, children = [len(can_open) - 1] if len(can_open) else [], tree.children(linkage)
    for node in joins:
        at = tips.index(node)
        tips[at : at + 1] = children[node - len(linkage) - 1].tolist()
    return tips, joins[::-1]


def _named(estimator: Any, tips: list[int], terms: Sequence[str] | None) -> tuple[Any, Any]:
    if not hasattr(estimator, "leaf_labels_"):
        raise TypeError("result is an estimator without its labels: pass the Result that holds it.")
    linkage, leaves = estimator.linkage_matrix_, np.asarray(estimator.leaf_labels_)
    leaf_sizes = np.bincount(leaves[leaves >= 0], minlength=len(linkage) + 1)
    members = tree.node_sums(linkage, sp.diags_array(leaf_sizes, dtype=np.float64).tocsr())[tips]
    sizes = tree.node_sums(linkage, leaf_sizes)[tips]
    if terms is None:
        return [f"node {tip}" for tip in tips], sizes
    centroids = estimator.leaf_centroids_
    if len(terms) != centroids.shape[1]:
        raise ValueError(f"terms must name all {centroids.shape[1]} columns, not {len(terms)}.")
    sums = as_block(members @ centroids)
    # Weighting a term by the branch's share of it keeps common words out of the labels.
    sums.data *= np.abs(sums.data) / abs(sums).sum(axis=0)[sums.indices]
    words = [[str(terms[column]) for column in row] for row in best_columns(sums, 6)]
    return [_name(row) or f"node {tip}" for row, tip in zip(words, tips, strict=True)], sizes


def _name(words: list[str]) -> str:
    """The first three words, of which none is another's plural."""
    firsts = {singular(word): word for word in reversed(words)}.values()
    return short(", ".join([word for word in words if word in firsts][:3]))
