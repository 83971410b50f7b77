"""The commands that take new documents."""

from typing import Any

import click

from dskclust._cli import options as shared
from dskclust._cli import printing
from dskclust._cli.commands.base import Command, load_result, read_inputs, running


@click.command(cls=Command)
@click.argument("model")
@shared.output("labels.parquet", "The Parquet or CSV file to write.")
@shared.documents
@click.option("--assign-all", is_flag=True, help="Give off-topic documents a cluster too.")
@shared.moved_embedder
@shared.resources
def predict(model: str, inputs: tuple[str, ...], output: str, **options: Any) -> None:
    """Label the documents in INPUTS with the topics of MODEL.

    MODEL is the output of a fit, or its model folder. Columns default to those of the fit.
    """
    result = load_result(model, options.pop("embed"))
    source = read_inputs(result, inputs, options)
    with running(source, options, result._model.embedder) as loud:
        sizes = result.assign_to(output, source, **options)
    if loud:
        printing.show_labelled(sizes.to_dict(), output)
        if result._model.origin.cuts_passages:
            from dskclust.pipeline.labelling.labels import files_beside

            printing.show_passage_files(files_beside(output))


@click.command(cls=Command)
@click.argument("model")
@shared.output(None, "The folder to write.")
@shared.documents
@shared.for_learning
@shared.moved_embedder
@shared.resources
def update(model: str, inputs: tuple[str, ...], **options: Any) -> None:
    """Add the documents in INPUTS to MODEL.

    Its topics keep their ids and the names that you gave, and new ones get higher ids. The
    output's labels are those of INPUTS, and changes.csv tells what each cluster gained.
    """
    result = load_result(model, options.pop("embed"))
    source = result.read(list(inputs), **shared.taken(options, shared.ALL_COLUMNS))
    with running(source, options, result._model.embedder) as loud:
        updated = result.update(source, **options)
    if loud:
        n_noise = updated.description.n_noise - result.description.n_noise
        printing.show_changes(updated, n_noise, options["output"])
