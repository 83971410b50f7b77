"""The commands by which a person checks, corrects and scores labels."""

from typing import Any

import click

from dskclust._cli import options as shared
from dskclust._cli import printing
from dskclust._cli.commands.base import Command, opened, running
from dskclust._cli.printing import Lines


@click.command(cls=Command)
@click.argument("folder")
@shared.output("review.xlsx", "The .xlsx, .csv or .parquet file to write.")
@shared.count("-n", "How many documents. Default: 100.", 100)
@shared.documents
@shared.moved_embedder
@shared.resources
def review(folder: str, inputs: tuple[str, ...], n: int, **options: Any) -> Lines:
    """Write a sheet of the documents most worth checking.

    INPUTS are the files of FOLDER's last fit or update. Where a document's cluster is wrong, type
    the right name in the column "correction". Then give the sheet to `dskclust correct`.
    """
    result, source = opened(folder, inputs, options)
    with running(source, options, result._model.embedder):
        sheet = result.review(n, source=source, **options)
    return printing.exported(len(sheet), options["output"])


@click.command(cls=Command)
@click.argument("folder")
@click.option(
    "--from", "sheet", metavar="FILE", required=True, help="A table with columns id and correction."
)
@shared.new_folder
@shared.documents
@shared.moved_embedder
@shared.resources
def correct(folder: str, inputs: tuple[str, ...], sheet: str, **options: Any) -> Lines:
    """Learn from the corrections in a sheet.

    INPUTS are the files of FOLDER's last fit or update. Corrected documents stay in the clusters
    that you gave them, and similar documents follow.
    """
    result, source = opened(folder, inputs, options, dated=True)
    with running(source, options, result._model.embedder):
        corrected = result.correct(sheet, source=source, **options)
    return printing.edits(result, corrected, options["output"])


@click.command(cls=Command)
@click.argument("labels")
@click.argument("truth")
@shared.text("--label-column", "NAME", "TRUTH's classes. Default: label.", default="label")
@shared.text("--id-column", "NAME", "TRUTH's ids. Default: id, else match the rows in order.")
@shared.text("--encoding", "NAME", "TRUTH's character encoding, if it is not detected.")
@shared.level("The level to score")
@shared.flag("--exclude-noise", "Score only the documents that have a cluster.")
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
def evaluate(labels: str, truth: str, **options: Any) -> Lines:
    """Score topics against known classes.

    LABELS is a file of labels, or the output of a fit. TRUTH is a table, or a .txt or .rclass
    file with one class to a line, and may cover only a sample. If its classes are the topics'
    names, this gives the accuracy, each one's precision and recall, and the commonest confusions.
    """
    from dskclust._cli.scoring import evaluation

    return evaluation(labels, truth, **options)
