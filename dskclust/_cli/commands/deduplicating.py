"""The command that finds copies."""

from typing import Any

import click

import dskclust as dc
from dskclust._cli import options as shared
from dskclust._cli.commands.base import Command, running


@click.command(cls=Command)
@shared.output("duplicates.parquet", "The Parquet or CSV file to write.")
@shared.documents
@shared.resources
def duplicates(inputs: tuple[str, ...], output: str, **options: Any) -> None:
    """Find exact and near copies among the documents in INPUTS.

    Writes each document's id, and as duplicate_of the id of the one that stands for its group.
    To keep one of each group, keep the rows where the two are equal. It needs no fit.
    """
    from dskclust.pipeline.duplicates.table import write_duplicates

    if options["vector_column"] is not None:
        raise click.UsageError("Copies are found by their text. Leave out --vector-column.")
    documents = dc.read_documents(list(inputs), **shared.taken(options, shared.COLUMNS))
    with running(documents, options) as loud:
        n_documents, n_copies = write_duplicates(documents, output, **options)
    if loud:
        click.echo(
            f"Wrote {output}. Documents: {n_documents:,}. Copies of another: {n_copies:,} "
            f"({n_copies / n_documents:.1%}). Left without them: {n_documents - n_copies:,}."
        )
