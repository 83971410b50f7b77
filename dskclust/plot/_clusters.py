"""Figures of a result's clusters."""

from typing import Any

import numpy as np

from dskclust._parameters import check_count
from dskclust.plot._axes import axes_or_new, literal, rows_of_axes


def sizes(result: Any, ax: Any = None, *, top: int = 25) -> Any:
    """Draw a bar for each of the largest clusters.

    Parameters
    ----------
    result : Result
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure.
    top : int, default=25
        The most clusters to show.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import dskclust as dc
    >>> result = dc.cluster(["red fox", "red fox den", "blue whale", "blue whale song"])
    >>> dc.plot.sizes(result).get_xlabel()
    'Documents'
    """
    table = _largest(result, top)
    ax = rows_of_axes(ax, [f"{row.name} ({row.cluster})" for row in table.itertuples()])
    bars = ax.barh(range(len(table)), table["size"], color=_colors(table["cluster"]))
    ax.bar_label(bars, fmt="{:,.0f}", padding=3, fontsize="small")
    ax.set_xlabel("Documents")
    return ax


def keywords(result: Any, ax: Any = None, *, top: int = 25, n_keywords: int = 6) -> Any:
    """List the keywords of the largest clusters, most distinctive first.

    Parameters
    ----------
    result : Result
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure.
    top : int, default=25
        The most clusters to show.
    n_keywords : int, default=6
        The most keywords to show for each. Ten are kept.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import dskclust as dc
    >>> result = dc.cluster(["red fox", "red fox den", "blue whale", "blue whale song"])
    >>> dc.plot.keywords(result).get_ylabel()
    'Cluster'
    """
    check_count("n_keywords", n_keywords)
    table = _largest(result, top)
    ax, style = rows_of_axes(ax, [str(cluster) for cluster in table["cluster"]]), literal()
    shares = table["size"] / table["size"].max()
    ax.barh(range(len(table)), shares, color=_colors(table["cluster"]), alpha=0.25)
    for row, words in enumerate(table["keywords"]):
        ax.text(0.01, row, ", ".join(words[:n_keywords]), va="center", clip_on=True, **style)
    ax.set(xlim=(0, 1), xticks=[], xlabel="Bars show the clusters' sizes", ylabel="Cluster")
    ax.spines["bottom"].set_visible(False)
    return ax


def cluster_map(result: Any, ax: Any = None, *, n_labels: int = 40) -> Any:
    """Draw the report's map: sampled documents, with similar clusters side by side.

    Parameters
    ----------
    result : Result
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure.
    n_labels : int, default=40
        The most clusters to name. The largest go first, and any that would crowd them are left.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import dskclust as dc
    >>> result = dc.cluster(["red fox", "red fox den", "blue whale", "blue whale song"])
    >>> len(dc.plot.cluster_map(result).collections)
    1
    """
    check_count("n_labels", n_labels, least=0)
    points = _description(result).map
    ax = axes_or_new(ax, (10, 6.5))
    ax.scatter(points["x"], points["y"], s=10, c=_colors(points["cluster"]), linewidths=0)
    ax.set_aspect("equal")
    ax.set_axis_off()
    middles = points.groupby("cluster")[["x", "y"]].median()
    table = _description(result).clusters.join(middles, on="cluster", how="inner")
    _label(ax, table.sort_values("size", ascending=False, kind="stable"), n_labels)
    return ax


def _label(ax: Any, table: Any, n_labels: int) -> None:
    from matplotlib.patheffects import withStroke

    style = literal() | {"ha": "center", "va": "center", "fontsize": "small", "color": "black"}
    style["path_effects"] = [withStroke(linewidth=3, foreground="white")]
    boxes: list[Any] = []
    ax.autoscale_view()
    ax.apply_aspect()
    for row in table.head(5 * n_labels).itertuples():
        words = row.name.split(", ")[: 2 if len(table) <= 12 else 1]
        text = ax.text(row.x, row.y, ", ".join(words), **style)
        box = text.get_window_extent().padded(3)
        if len(boxes) == n_labels or box.count_overlaps(boxes):
            text.remove()
        else:
            boxes.append(box)


def _description(result: Any) -> Any:
    if not hasattr(result, "description"):
        kind = type(result).__name__
        raise TypeError(f"result must come from dskclust.cluster or dskclust.load, not be {kind}.")
    return result.description


def _largest(result: Any, top: int) -> Any:
    check_count("top", top)
    return _description(result).clusters.sort_values("size", ascending=False, kind="stable")[:top]


def _colors(clusters: Any) -> Any:
    """The same colour for a cluster in every figure. Golden-ratio steps keep hues apart."""
    from matplotlib.colors import hsv_to_rgb

    ids = np.asarray(clusters)
    return hsv_to_rgb(
        np.column_stack([(0.6 + 0.618 * ids) % 1, np.full(len(ids), 0.65), 0.9 - ids % 3 / 10])
    )
