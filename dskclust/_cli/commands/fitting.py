"""The commands that find topics, and give them to new documents."""

from typing import Any

import click

import dskclust as dc
from dskclust._cli import options as shared
from dskclust._cli import printing
from dskclust._cli.commands.base import Command, opened, running
from dskclust._cli.printing import Lines


@click.command(cls=Command)
@shared.output("out", "The folder to write.")
@shared.documents
@shared.for_learning
@shared.style
@shared.method
@shared.resources
@shared.tuning
def fit(inputs: tuple[str, ...], no_text: bool, **options: Any) -> Lines:
    """Find the topics of a collection.

    INPUTS are files, folders, patterns or URLs: Parquet, CSV, JSON, Excel, text, mail, PDF or
    Word, or one matrix (.mat, .mtx, .svm, .npz). No option is required. Those listed after
    --quiet are for research.
    """
    from dskclust.io import is_matrix_file

    source: Any = inputs[0]
    if options["like"] is not None:
        options["like"] = dc.load(options["like"])
        source = options["like"].read(list(inputs), **shared.taken(options, shared.COLUMNS))
    elif len(inputs) > 1 or not is_matrix_file(source):
        source = dc.read_documents(list(inputs), **shared.taken(options, shared.COLUMNS))
    return _fit(source, options | {"keep_text": not no_text})


@click.command(cls=Command)
@shared.output("dskclust-demo", "The folder to write.")
@shared.count("--n-clusters", "How many clusters. Default: 20, to fill one screen.", 20)
@shared.resources
def demo(**options: Any) -> Lines:
    """Try it on the docstrings of NumPy, SciPy and other installed packages."""
    from dskclust._cli.demo import docstrings

    return _fit(docstrings(), options)


def _fit(source: Any, options: dict[str, Any]) -> Lines:
    embedder = None
    # Local workers are planned for the model's memory. A cluster's must first be asked for a GPU.
    if options.get("embed") is not None and options.get("scheduler") is None:
        from dskclust._embedding import Embedder

        embedder = options["embed"] = Embedder.open(options["embed"])
    with running(source, options, embedder):
        result = dc.cluster(source, **options)
    return printing.topics(result, options["output"])


@click.command(cls=Command)
@click.argument("folder")
@shared.output("labels.parquet", "The Parquet or CSV file to write.")
@shared.documents
@shared.flag("--assign-all", "Give a cluster even to documents that resemble none.")
@shared.moved_embedder
@shared.resources
def predict(folder: str, inputs: tuple[str, ...], output: str, **options: Any) -> Lines:
    """Label new documents with the topics of a fit.

    FOLDER is the output of a fit, or the folder "model" in it. INPUTS are read by the same
    columns as in the fit, unless you name others.
    """
    result, source = opened(folder, inputs, options)
    with running(source, options, result._model.embedder):
        sizes = result.assign_to(output, source, **options)
    return printing.labelled(result, sizes.to_dict(), output)


@click.command(cls=Command)
@click.argument("folder")
@shared.new_folder
@shared.documents
@shared.for_learning
@shared.moved_embedder
@shared.resources
def update(folder: str, inputs: tuple[str, ...], **options: Any) -> Lines:
    """Add new documents to a fit, and find any new topics.

    The topics of FOLDER keep their ids and the names that you gave, and new ones get higher ids.
    The output's labels are those of INPUTS, and changes.csv tells what each cluster gained.
    """
    result, source = opened(folder, inputs, options, dated=True)
    with running(source, options, result._model.embedder):
        updated = result.update(source, **options)
    return printing.changes(result, updated, options["output"])
