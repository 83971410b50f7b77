"""The D-SNN paper's two kinds of figure."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike

from dskclust._methods.papers.snn import CentralSNN
from dskclust._methods.papers.tuning import Auto, choose_thresholds, k_similarity_curves
from dskclust._numeric.matrix import Block, Ints, stack
from dskclust._parameters import check_count
from dskclust._runtime import Stage
from dskclust._runtime.matrices import as_row_blocks
from dskclust.neighbors import prepared
from dskclust.plot._axes import axes_or_new

_MOST_NAMED_CLASSES = 30


def k_similarity(
    X: Any,
    *,
    n_neighbors: Auto = "auto",
    metric: str = "cosine",
    mutual: bool = False,
    ax: Any = None,
) -> Any:
    """Draw the sorted k-sim curves, and the thresholds that `SNN` would choose from them.

    The curve of rank r shows how many neighbours each point shares with its r-th closest
    point. With ``min_samples=r``, the points at or above `min_shared` are the core points.

    Parameters
    ----------
    X : SciPy, NumPy, sparse or Dask array of shape (n_rows, n_features)
    n_neighbors, metric, mutual
        As for `SNN`.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> ax = k_similarity(load_digits().data, n_neighbors=40)
    >>> ax.get_legend().get_title().get_text()
    'min_samples'
    """
    method = CentralSNN(n_neighbors=n_neighbors, metric=metric, mutual=mutual)
    ax = axes_or_new(ax)
    curves = k_similarity_curves(method.graph(as_row_blocks(X)), "auto")
    min_shared, min_samples = choose_thresholds(curves, "auto")
    k = curves.reaching.shape[1] - 1
    for rank, reaching in zip(curves.ranks, curves.reaching, strict=True):
        heights = np.flatnonzero(reaching)[::-1]
        style = {"color": "C0", "alpha": 0.25 + 0.75 * rank / k, "linewidth": 1}
        if rank == min_samples:
            style = {"color": "C3", "linewidth": 2, "zorder": 3}
            ax.plot(reaching[min_shared], min_shared, "o", color="C3", zorder=3)
        ax.step(np.r_[0, reaching[heights]], np.r_[heights[0], heights], label=str(rank), **style)
    ax.axhline(min_shared, color="C3", linestyle=":", linewidth=1)
    ax.legend(title="min_samples", ncols=2, fontsize="small")
    ax.set_title(f"n_neighbors={k}, min_shared={min_shared}, min_samples={min_samples}")
    ax.set(xlabel="Points, sorted", ylabel="Shared neighbours")
    return ax


def similarity_matrix(X: Any, labels: ArrayLike, *, max_rows: int = 1000, ax: Any = None) -> Any:
    """Draw the cosines between rows, sorted by label. Clusters are dark squares on the diagonal.

    Parameters
    ----------
    X : SciPy, NumPy, sparse or Dask array of shape (n_rows, n_features)
    labels : array-like of shape (n_rows,)
        Classes or clusters.
    max_rows : int, default=1000
        Draw at most this many rows, evenly spaced in the sorted order.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> ax = similarity_matrix(*load_digits(return_X_y=True), max_rows=200)
    >>> ax.images[0].get_array().shape
    (200, 200)
    """
    check_count("max_rows", max_rows)
    blocks, labels = as_row_blocks(X), np.asarray(labels)
    if labels.shape != (blocks.n_rows,):
        raise ValueError(f"labels has shape {labels.shape}: give one for each of X's rows.")
    ax = axes_or_new(ax)
    places = np.linspace(0, len(labels) - 1, min(max_rows, len(labels))).round().astype(int)
    shown = np.argsort(labels, kind="stable")[places]
    wanted = np.sort(shown)
    stage = Stage("sample_rows", "sample rows")
    parts = stage.map(take_rows, blocks.parts, blocks.offsets, numbers=wanted)
    rows = prepared(stack(parts)[np.searchsorted(wanted, shown)], "cosine")
    cosines = np.nan_to_num((rows @ rows.T).toarray() if sp.issparse(rows) else rows @ rows.T)
    # Text has few high cosines: a scale that reached them would leave the picture blank.
    low, high = np.quantile(cosines, [0.02, 0.98])
    image = ax.imshow(cosines, cmap="gray_r", vmin=low, vmax=high if high > low else low + 1)
    ax.figure.colorbar(image, ax=ax, label="Cosine", extend="max")
    names, starts, sizes = np.unique(labels[shown], return_index=True, return_counts=True)
    if len(names) <= _MOST_NAMED_CLASSES:
        ax.set_yticks(starts + (sizes - 1) / 2, list(map(str, names)), parse_math=False)
        ax.set_xticks([])
    return ax


def take_rows(block: Block, offset: int, numbers: Ints) -> Block:
    return block[numbers[(numbers >= offset) & (numbers < offset + block.shape[0])] - offset]
