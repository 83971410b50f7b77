"""The commands by which a person checks and corrects labels."""

from typing import Any

import click

from dskclust._cli import options as shared
from dskclust._cli import printing
from dskclust._cli.commands.base import Command, load_result, read_inputs, running


@click.command(cls=Command)
@click.argument("folder")
@shared.output("review.xlsx", "The .xlsx, .csv or .parquet file to write.")
@click.option("-n", type=shared.COUNT, default=100, help="How many. Default: 100.")
@shared.documents
@shared.moved_embedder
@shared.resources
def review(folder: str, inputs: tuple[str, ...], n: int, **options: Any) -> None:
    """Write a sheet of the documents most worth checking.

    INPUTS are those of the last fit or update. Write clusters' names in the column correction,
    and give the sheet to correct.
    """
    result = load_result(folder, options.pop("embed"))
    source = read_inputs(result, inputs, options)
    with running(source, options, result._model.embedder) as loud:
        sheet = result.review(n, source=source, **options)
    if loud:
        printing.show_exported(len(sheet), options["output"])


@click.command(cls=Command)
@click.argument("folder")
@click.option("--from", "sheet", metavar="FILE", required=True, help="Has id and correction.")
@shared.output(None, "The folder to write. It may be FOLDER, with --overwrite.")
@shared.documents
@shared.moved_embedder
@shared.resources
def correct(folder: str, inputs: tuple[str, ...], sheet: str, **options: Any) -> None:
    """Teach FOLDER the corrections in a sheet.

    INPUTS are those of the last fit or update. Corrected documents keep their clusters for good,
    and similar ones follow.
    """
    result = load_result(folder, options.pop("embed"))
    source = result.read(list(inputs), **shared.taken(options, shared.COLUMNS))
    with running(source, options, result._model.embedder) as loud:
        corrected = result.correct(sheet, source=source, **options)
    if loud:
        printing.show_edits(result, corrected, options["output"])
