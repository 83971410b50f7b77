"""Figures of topics over time and by group."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dskclust._describe.trends import in_words
from dskclust._parameters import check_choice, check_count
from dskclust.plot._axes import axes_or_new, literal, rows_of_axes
from dskclust.plot._topics import captions, chosen, description_of, short

_MEASURES = ("share", "size")


def trends(
    result: Any,
    ax: Any = None,
    *,
    level: str = "cluster",
    ids: Sequence[int] | None = None,
    top: int = 6,
    measure: str = "share",
) -> Any:
    """Draw a line over time for each of some topics.

    Periods at either end are left out if they have under a tenth of the usual documents.
    The line of a topic that an update found starts where its counts do.

    Parameters
    ----------
    result : Result
        Fitted with a ``time_column``.
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure.
    level : {"theme", "cluster", "subtopic"}, default="cluster"
    ids : sequence of int, optional
        The topics to show. By default, the largest.
    top : int, default=6
        The most topics to show, if there are no `ids`.
    measure : {"share", "size"}, default="share"
        The topic's share of each period's documents, or their number.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import dskclust as dc
    >>> import pandas as pd
    >>> texts = ["red fox", "red fox den", "blue whale", "blue whale song"]
    >>> frame = pd.DataFrame({"text": texts, "day": pd.date_range("2024-05-01", periods=4)})
    >>> len(dc.plot.trends(dc.cluster(frame, n_clusters=2, time_column="day")).lines)
    2
    """
    table, timeline = chosen(result, level, top, ids), description_of(result).timeline
    if timeline is None:
        raise ValueError("This result has no dates. Fit it with time_column.")
    shown = _busy_span(timeline.counts.sum(axis=0))
    values = _measured(result, level, table.index, timeline.counts, measure)
    description = description_of(result)
    for row, number in zip(values, table.index, strict=True):
        known = description.known_from[description.levels.groups(level) == number].min()
        row[:known][row[:known] == 0] = np.nan
    values = values[:, shown]
    ax = axes_or_new(ax, (10, 4.5))
    from matplotlib.dates import ConciseDateFormatter
    from matplotlib.ticker import PercentFormatter

    marker = "o" if values.shape[1] <= 24 else None
    lines = [ax.plot(timeline.starts[shown], row, marker=marker, markersize=3)[0] for row in values]
    legend = ax.legend(lines, captions(table), loc="upper left", bbox_to_anchor=(1, 1))
    legend.set_frame_on(False)
    for text in legend.get_texts():
        text.set(fontsize="small", **literal())
    ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
    if measure == "share":
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set_ylim(bottom=0)
    ax.set_ylabel(
        f"{'Share of documents' if measure == 'share' else 'Documents'} by {timeline.unit}"
    )
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def groups(
    result: Any,
    ax: Any = None,
    *,
    level: str = "cluster",
    ids: Sequence[int] | None = None,
    top: int = 20,
    n_groups: int = 12,
    measure: str = "share",
) -> Any:
    """Draw a heat map of topics by the largest groups.

    Parameters
    ----------
    result : Result
        Fitted with a ``group_column``.
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure.
    level : {"theme", "cluster", "subtopic"}, default="cluster"
    ids : sequence of int, optional
        The topics to show. By default, the largest.
    top : int, default=20
        The most topics to show, if there are no `ids`.
    n_groups : int, default=12
        The most groups to show: those with the most documents in these topics.
    measure : {"share", "size"}, default="share"
        The topic's share of each group's documents, or their number.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import dskclust as dc
    >>> import pandas as pd
    >>> texts = ["red fox", "red fox den", "blue whale", "blue whale song"]
    >>> frame = pd.DataFrame({"text": texts, "team": ["land", "land", "sea", "sea"]})
    >>> dc.plot.groups(dc.cluster(frame, n_clusters=2, group_column="team")).get_title()
    "Share of each group's documents"
    """
    check_count("n_groups", n_groups)
    table, known = chosen(result, level, top, ids), description_of(result).summary.groups
    if known is None:
        raise ValueError("This result has no groups. Fit it with group_column.")
    totals = _measured(result, level, table.index, known.counts, "size").sum(axis=0)
    columns = np.argsort(-totals, stable=True)[:n_groups]
    values = _measured(result, level, table.index, known.counts, measure)[:, columns]
    ax = rows_of_axes(ax, captions(table), (4.5 + 0.55 * len(columns), 2 + 0.28 * len(table)))
    if values.size:
        ax.imshow(values, cmap="Blues", vmin=0, aspect="auto")
    for (row, column), value in np.ndenumerate(values):
        text = f"{value:.{0 if value >= 0.1 else 1}%}" if measure == "share" else f"{value:,.0f}"
        color = "white" if value > 0.6 * np.nanmax(values) else "black"
        if value > 0:
            ax.text(column, row, text, ha="center", va="center", color=color, fontsize="small")
    names = [short(in_words(known.names[column])) for column in columns]
    ax.set_xticks(range(len(names)), names, rotation=35, ha="right", **literal())
    ax.set_title("Share of each group's documents" if measure == "share" else "Documents")
    ax.spines["bottom"].set_visible(False)
    return ax


def _busy_span(totals: Any) -> slice:
    """Stray dates would stretch the axis, and their shares would set its scale."""
    busy = np.flatnonzero(totals >= np.median(totals[totals > 0]) / 10)
    return slice(busy[0], busy[-1] + 1)


def _measured(result: Any, level: str, ids: Any, counts: Any, measure: str) -> Any:
    """Topics x columns, from `counts` of leaves x columns whose last row is for no cluster."""
    check_choice("measure", measure, _MEASURES)
    leaf_ids = description_of(result).levels.groups(level)
    sizes = (np.asarray(ids)[:, None] == leaf_ids).astype(np.float64) @ counts[:-1]
    if measure == "size":
        return sizes
    totals = counts.sum(axis=0)
    return np.divide(sizes, totals, out=np.full(sizes.shape, np.nan), where=totals > 0)
