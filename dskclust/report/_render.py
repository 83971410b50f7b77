"""Filling the templates. Users' text reaches a page only escaped, or as JSON for `textContent`."""

import json
from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, FunctionLoader, StrictUndefined

if TYPE_CHECKING:
    from dskclust._describe import Description

_SCRIPTS = ("model.js", "detail.js", "map.js", "tree.js", "table.js", "main.js")
_SUMMARY_ROWS = 20


def render_report(description: "Description", *, title: str, facts: dict[str, str]) -> str:
    """Make the report: one page with a map, a tree, a table and each cluster's examples.

    Parameters
    ----------
    description : Description
        A result's ``description``.
    title : str
        The page's heading.
    facts : dict of str to str
        Lines for the overview, such as the method and the input.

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
    style = _asset("report.css")
    script = '"use strict";\n' + "\n".join(map(_asset, _SCRIPTS))
    policy = f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}"
    # With no "<" in it, nothing in the data can close its element or open a comment.
    data = json.dumps(_data(description), ensure_ascii=False, separators=(",", ":"))
    page = _render(
        "report.html",
        description,
        title=title,
        facts=facts,
        style=style,
        script=script,
        policy=policy,
        data=data.replace("<", "\\u003c"),
    )
    # File names that are not valid UTF-8 hold lone surrogates, which could not be saved.
    return page.encode("utf-8", "replace").decode()


def render_summary(description: "Description") -> str:
    """Make a small table of the largest clusters, with no script, for a notebook.

    Examples
    --------
    >>> import dskclust as dc
    >>> result = dc.cluster(["red fox", "red fox den", "blue whale", "blue whale song"])
    >>> "4 documents" in render_summary(result.description)
    True
    """
    return _render("summary.html", description)


def _render(template: str, description: "Description", **values: Any) -> str:
    clusters = description.clusters
    largest = clusters.sort_values("size", ascending=False, kind="stable").head(_SUMMARY_ROWS)
    return (
        _environment()
        .get_template(template)
        .render(
            n_documents=description.n_documents,
            n_noise=description.n_noise,
            n_clusters=len(clusters),
            median_size=round(clusters["size"].median()) if len(clusters) else 0,
            largest=largest.to_dict("records"),
            **values,
        )
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FunctionLoader(_asset), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["number"] = "{:,}".format
    return environment


def _asset(name: str) -> str:
    return (files("dskclust.report") / "assets" / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def _data(description: "Description") -> dict[str, Any]:
    """The tables as columns. An example that many nodes share is written once."""
    tree, points = description.tree, description.map
    shown = ["parent", "size", "cluster", "name", "keywords", "cohesion", "nearest"]
    nodes = {name: tree[name].tolist() for name in shown}
    numbers: dict[tuple[str, str], int] = {}
    nodes["examples"] = [
        [numbers.setdefault(pair, len(numbers)) for pair in zip_longest(ids, texts, fillvalue="")]
        for ids, texts in zip(tree["example_ids"], tree["examples"], strict=True)
    ]
    points = points.round({"x": 4, "y": 4})
    return {
        "documents": description.n_documents,
        "nodes": nodes,
        "examples": list(numbers),
        "points": {name: points[name].tolist() for name in points.columns},
    }
