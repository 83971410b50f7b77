"""The commands that find topics."""

from typing import Any

import click

import dskclust as dc
from dskclust._cli import options as shared
from dskclust._cli import printing
from dskclust._cli.commands.base import Command, running


@click.command(cls=Command)
@shared.output("out", "The folder to write.")
@shared.documents
@shared.for_learning
@shared.style
@shared.categories
@shared.method
@shared.resources
@shared.tuning
def fit(inputs: tuple[str, ...], no_text: bool, **options: Any) -> None:
    """Find the topics of INPUTS: files, folders, globs or URLs.

    INPUTS may be Parquet, CSV, JSON, xlsx or text, or one matrix of counts (.mat, .mtx, .svm,
    .npz). The options after --quiet are for research; the defaults need no tuning.
    """
    from dskclust.io import is_matrix_file

    source: Any = inputs[0]
    if options["like"] is not None:
        options["like"] = dc.load(options["like"])
        source = options["like"].read(list(inputs), **shared.taken(options, shared.ALL_COLUMNS))
    elif len(inputs) > 1 or not is_matrix_file(source):
        source = dc.read_documents(list(inputs), **shared.taken(options, shared.ALL_COLUMNS))
    _fit(source, options | {"keep_text": not no_text})


@click.command(cls=Command)
@shared.output("dskclust-demo", "The folder to write.")
@click.option("--n-clusters", type=shared.COUNT, default=20, help="Default: 20, one screenful.")
@shared.resources
def demo(**options: Any) -> None:
    """Cluster the docstrings of the installed scientific packages."""
    from dskclust._cli.demo import docstrings

    _fit(docstrings(), options)


def _fit(source: Any, options: dict[str, Any]) -> None:
    embedder = None
    # Local workers are planned for the model's memory. A cluster's must first be asked for a GPU.
    if options.get("embed") is not None and options.get("scheduler") is None:
        from dskclust._embedding import Embedder

        embedder = options["embed"] = Embedder.open(options["embed"])
    with running(source, options, embedder) as loud:
        result = dc.cluster(source, **options)
    if loud:
        printing.show_topics(result, options["output"])
