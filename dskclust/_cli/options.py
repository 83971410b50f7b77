"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Any], Any]
COUNT = click.IntRange(min=1)
COLUMNS = ("text_column", "id_column", "vector_column", "encoding")
RESOURCES = ("workers", "memory_limit", "scheduler")


def _together(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def taken(options: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    """Remove the named options from `options`, and return them."""
    return {name: options.pop(name) for name in names}


def output(default: str | None, what: str) -> Decorator:
    where: dict[str, Any] = {"default": default} if default else {"required": True}
    return _together(
        click.option("-o", "--output", metavar="PATH", show_default=True, help=what, **where),
        click.option("--overwrite", is_flag=True, help="Replace an earlier output."),
    )


documents = _together(
    click.argument("inputs", nargs=-1, required=True),
    click.option(
        "--text-column",
        metavar="NAME",
        multiple=True,
        callback=lambda context, option, names: list(names) or None,
        help="The column of text; repeat it to join several. Default: the obvious one.",
    ),
    click.option("--id-column", metavar="NAME", help="Default: id, else the row or file name."),
    click.option("--vector-column", metavar="NAME", help="Cluster these embeddings, not the text."),
    click.option("--encoding", metavar="NAME", help="Of text files, if it is not detected."),
)

resources = _together(
    click.option("--workers", type=COUNT, metavar="N", help="Start a cluster of N processes."),
    click.option("--memory-limit", metavar="SIZE", help="For the whole run, such as 4GB."),
    click.option("--scheduler", metavar="ADDRESS", help="A Dask scheduler, or its JSON file."),
    click.option(
        "--work-dir",
        metavar="DIR",
        help="Where to stage blocks; all workers must reach it. Default: beside the output.",
    ),
    click.option("-q", "--quiet", is_flag=True, help="Print only errors."),
)


def _tuning(name: str, kind: Any, what: str) -> Decorator:
    return click.option(name, type=kind, help=what, metavar="N" if kind is COUNT else None)


method = _together(
    _tuning("--n-clusters", COUNT, "Exactly this many clusters. Default: found."),
    _tuning("--granularity", float, "2 for twice as many clusters as found, 0.5 for half."),
    click.option(
        "--method",
        type=click.Choice(["dsnn", "rachet", "snn", "kmeans", "bisection"]),
        default="dsnn",
        show_default=True,
    ),
    click.option(
        "--seed", "random_state", type=click.IntRange(0, 2**32 - 1), metavar="N", default=0
    ),
    click.option("--no-text", is_flag=True, help="Keep document text out of the output."),
    _tuning("--variant", click.Choice(["adaptive", "classic"]), "Classic is the paper's."),
    _tuning("--metric", click.Choice(["cosine", "euclidean"]), "For dsnn and snn."),
    _tuning("--linkage", click.Choice(["ward", "average", "complete", "single"]), "For rachet."),
    _tuning("--n-leaves", COUNT, "For rachet: the leaves of the tree."),
    _tuning("--n-partitions", COUNT, "Default: by the size of the input."),
    _tuning("--n-neighbors", COUNT, "The neighbours of each document."),
    _tuning("--min-shared", COUNT, "For snn and classic dsnn: the paper's Eps."),
    _tuning("--min-samples", COUNT, "For snn and classic dsnn: the paper's MinPts."),
    _tuning("--master-min-shared", COUNT, "For classic dsnn."),
    _tuning("--master-min-samples", COUNT, "For classic dsnn."),
    _tuning("--sample-fraction", float, "For classic dsnn: the share sent to the master."),
    click.option("--mutual", is_flag=True, default=None, help="Count only mutual neighbours."),
)
