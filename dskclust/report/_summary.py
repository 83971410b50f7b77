"""A small table of the largest topics, with no script."""

from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from dskclust._describe import size_in_words
from dskclust._numeric.levels import LEVELS

if TYPE_CHECKING:
    from dskclust._describe import Description

_MOST_ROWS = 20


def distinct_levels(description: "Description") -> dict[str, int]:
    """The number of topics at each level that tells more than the clusters do."""
    counts = {level: len(np.unique(description.levels.groups(level))) for level in LEVELS}
    return {
        level: count
        for level, count in counts.items()
        if level == "cluster" or count not in (1, counts["cluster"])
    }


def render_summary(description: "Description") -> str:
    """Make a table of the largest clusters, with their themes and subtopics, for a notebook.

    Examples
    --------
    >>> import dskclust as dc
    >>> result = dc.cluster(["red fox", "red fox den", "blue whale", "blue whale song"])
    >>> "4 documents" in render_summary(result.description)
    True
    """
    levels = distinct_levels(description)
    counts = " › ".join(counted(count, level) for level, count in levels.items())
    n_noise = description.n_noise
    noise = f", with {size_in_words(n_noise)} in no cluster" if n_noise else ""
    n_left = description.n_clusters - _MOST_ROWS
    lines = [
        # The classes keep JupyterLab and Jupyter Book from reading a "$" as mathematics.
        '<div class="tex2jax_ignore mathjax_ignore">',
        f"<p><strong>{counts}</strong> from {counted(description.n_documents, 'document')}"
        f"{noise}</p>",
        _table(_largest(description, levels)) if description.n_clusters else "",
        f"<p>and {counted(n_left, 'more cluster')}</p>" if n_left > 0 else "",
        "</div>",
    ]
    return "\n".join(lines)


def _largest(description: "Description", levels: dict[str, int]) -> dict[str, list[Any]]:
    """Columns of numbers or of users' text."""
    clusters = description.table("cluster")
    rows = np.argsort(-clusters["size"], stable=True)[:_MOST_ROWS]
    ids = clusters["cluster"][rows]
    columns = {
        "Cluster": ids.tolist(),
        "Name": [clusters["name"][row] for row in rows],
        "Size": clusters["size"][rows].tolist(),
    }
    if "subtopic" in levels:
        columns["Subtopics"] = np.bincount(description.levels.clusters)[ids].tolist()
    if "theme" in levels:
        names = description.names("theme")
        columns["Theme"] = [names[theme] for theme in clusters["theme"][rows]]
    return columns | {"Keywords": [", ".join(clusters["keywords"][row]) for row in rows]}


def _table(columns: dict[str, list[Any]]) -> str:
    # Notebooks strip styles from untrusted output, but keep the `align` attribute.
    sides = ["left" if isinstance(values[0], str) else "right" for values in columns.values()]

    def row(tag: str, values: Any) -> str:
        texts = (
            escape(value) if isinstance(value, str) else size_in_words(value) for value in values
        )
        cells = (
            f'<{tag}><div align="{side}"><bdi>{text}</bdi></div></{tag}>'
            for side, text in zip(sides, texts, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>\n"

    body = "".join(row("td", values) for values in zip(*columns.values(), strict=True))
    return f"<table>\n<thead>{row('th', columns)}</thead>\n<tbody>\n{body}</tbody>\n</table>"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
