"""Figures of a result's topics."""

from typing import Any

import numpy as np

from dskclust._describe import size_in_words
from dskclust._numeric.matrix import Floats
from dskclust._parameters import check_count
from dskclust.plot._axes import axes_or_new, literal, rows_of_axes
from dskclust.plot._topics import by_size, captions, chosen, colors, description_of, short


def sizes(result: Any, ax: Any = None, *, level: str = "cluster", top: int = 25) -> Any:
    """Draw a bar for each of the largest topics.

    Parameters
    ----------
    result : Result
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure.
    level : {"theme", "cluster", "subtopic"}, default="cluster"
    top : int, default=25
        The most topics to show.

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
    table = chosen(result, level, top)
    ax = rows_of_axes(ax, captions(table))
    bars = ax.barh(range(len(table)), table["size"], color=colors(table.index))
    ax.bar_label(bars, list(map(size_in_words, table["size"])), padding=3, fontsize="small")
    ax.set_xlabel("Documents")
    return ax


def keywords(
    result: Any, ax: Any = None, *, level: str = "cluster", top: int = 25, n_keywords: int = 6
) -> Any:
    """List the keywords of the largest topics, most distinctive first.

    Parameters
    ----------
    result : Result
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure.
    level : {"theme", "cluster", "subtopic"}, default="cluster"
    top : int, default=25
        The most topics to show.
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
    table = chosen(result, level, top)
    ax, style = rows_of_axes(ax, [str(topic) for topic in table.index]), literal()
    shares = table["size"] / table["size"].max()
    ax.barh(range(len(table)), shares, color=colors(table.index), alpha=0.25)
    for row, words in enumerate(table["keywords"]):
        ax.text(0.01, row, ", ".join(words[:n_keywords]), va="center", clip_on=True, **style)
    ax.set(
        xlim=(0, 1), xticks=[], xlabel=f"Bars show the {level}s' sizes", ylabel=level.capitalize()
    )
    ax.spines["bottom"].set_visible(False)
    return ax


def cluster_map(result: Any, ax: Any = None, *, level: str = "cluster", n_labels: int = 40) -> Any:
    """Draw the report's map: sampled documents, with similar ones together.

    Parameters
    ----------
    result : Result
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure.
    level : {"theme", "cluster", "subtopic"}, default="cluster"
    n_labels : int, default=40
        The most topics to name. The largest go first, and any that would crowd them are left.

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
    table, points = by_size(result, level), description_of(result).map
    ax = axes_or_new(ax, (10, 7.5))
    area = min(30, max(3, 30_000 / max(len(points), 1)))
    ax.scatter(points["x"], points["y"], s=area, c=colors(points[level]), linewidths=0)
    ax.set_aspect("equal")
    ax.set_axis_off()
    _label(ax, table[table.index.isin(points[level])], points.groupby(level), n_labels)
    return ax


def _heart(places: Floats) -> Floats:
    """The place with a third of the others nearest around it: a middle may lie between pieces."""
    sample = places[:: len(places) // 200 + 1]
    distances = np.sort(np.linalg.norm(sample[:, None] - sample, axis=2))
    return sample[distances[:, len(sample) // 3].argmin()]


def _label(ax: Any, table: Any, dots: Any, n_labels: int) -> None:
    from matplotlib.patheffects import withStroke

    style = literal() | {"ha": "center", "va": "bottom", "fontsize": "small", "color": "black"}
    style["path_effects"] = [withStroke(linewidth=3, foreground="white")]
    boxes: list[Any] = []
    ax.autoscale_view()
    ax.apply_aspect()
    for topic, name in table["name"].head(5 * n_labels).items():
        x, y = _heart(dots.get_group(topic)[["x", "y"]].to_numpy())
        words = name.split(", ")[: 2 if len(table) <= 12 else 1]
        text = ax.text(x, y, short(", ".join(words)), **style)
        box = text.get_window_extent().padded(3)
        if len(boxes) == n_labels or box.count_overlaps(boxes):
            text.remove()
        else:
            boxes.append(box)
