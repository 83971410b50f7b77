"""The report. Users' text reaches the page only escaped, or as JSON that becomes text nodes."""

import json
from base64 import b64encode
from hashlib import sha256
from html import escape
from typing import TYPE_CHECKING, Any

from dskclust._describe import size_in_words
from dskclust.report import _assets
from dskclust.report._data import page_data
from dskclust.report._summary import counted, distinct_levels, render_summary

if TYPE_CHECKING:
    from dskclust._describe import Description
    from dskclust.text import LeftOut

_MOST_REPEATS = 20
_NO_CLUSTER = (
    "<section>No cluster was found: the documents are empty, or have too little in common."
    "</section>"
)


def render_report(
    description: "Description",
    *,
    title: str,
    facts: dict[str, str],
    left_out: "LeftOut | None" = None,
    editing: dict[str, Any] | None = None,
) -> str:
    """Make the report: one page in which to explore the topics and read their documents.

    Parameters
    ----------
    description : Description
        A result's ``description``.
    title : str
        The page's heading.
    facts : dict of str to str
        Lines under the heading, such as the method and the input.
    left_out : LeftOut, optional
        The boilerplate that the fit left out, to be listed.
    editing : dict, optional
        Lets the reader make changes. ``check`` identifies the topics in the file that the page
        saves, and ``can_mark`` tells whether documents can be corrected.

    Returns
    -------
    str
        HTML, to be saved as UTF-8. It loads nothing, and forbids the browser to.

    Examples
    --------
    >>> import dskclust as dc
    >>> result = dc.cluster(["red fox", "red fox den", "blue whale", "blue whale song"])
    >>> render_report(result.description, title="Animals", facts={})[:15]
    '<!doctype html>'
    """
    style, script = _assets.style(), _assets.script()
    content = _explorer(description, script, editing) if description.n_clusters else _NO_CLUSTER
    page = _assets.filled(
        "report",
        title=escape(title),
        style=style,
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}",
        body=_header(description, title, facts) + _boilerplate(left_out) + content,
    )
    # File names that are not valid UTF-8 hold lone surrogates, which could not be saved.
    return page.encode("utf-8", "replace").decode()


def _json(data: dict[str, Any]) -> str:
    written = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    # With no "<" in it, nothing in the data can close its element or open a comment.
    return written.replace("<", "\\u003c")


def _header(description: "Description", title: str, facts: dict[str, str]) -> str:
    figures = {"Documents": f"{description.n_documents:,}"}
    for level, count in distinct_levels(description).items():
        figures[f"{level.capitalize()}s"] = f"{count:,}"
    noise = size_in_words(description.n_noise)
    if description.n_noise and description.n_clusters:
        noise = f'<a id="noise" href="#no-cluster" aria-label="{noise} in no cluster">{noise}</a>'
    return _assets.filled(
        "header",
        title=escape(title),
        facts=_definitions({name: f"<bdi>{escape(value)}</bdi>" for name, value in facts.items()}),
        figures=_definitions(figures | {"In no cluster": noise}),
    )


def _definitions(html: dict[str, str]) -> str:
    return "".join(f"<div><dt>{escape(name)}</dt><dd>{html[name]}</dd></div>" for name in html)


def _boilerplate(left_out: "LeftOut | None") -> str:
    """A line under the heading, which opens to a list of the commonest texts."""
    if left_out is None or not left_out.documents:
        return ""
    texts = left_out.table()["text"]
    about = "about " if left_out.is_estimate else ""
    rows = (
        f"<tr><td>{about}{left_out.documents[text]:,}</td><td dir='auto'>{escape(text)}</td></tr>"
        for text in map(str, texts[:_MOST_REPEATS])
    )
    n_more = len(texts) - _MOST_REPEATS
    return _assets.filled(
        "boilerplate",
        texts=counted(len(texts), "repeated text"),
        rows="".join(rows),
        more=f"{n_more:,} more are in boilerplate.csv." if n_more > 0 else "",
    )


def _explorer(description: "Description", script: str, editing: dict[str, Any] | None) -> str:
    return _assets.filled(
        "explorer",
        summary=render_summary(description),
        levels=" › ".join(f"{level}s" for level in distinct_levels(description)),
        data=_json(page_data(description) | {"editing": editing}),
        script=script,
    )


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
