"""The commands that cut a corpus down."""

from collections.abc import Iterator
from typing import Any

import click

import dskclust as dc
from dskclust._cli import options as shared
from dskclust._cli import printing
from dskclust._cli.commands.base import Command, opened, running
from dskclust._cli.printing import Lines

_ROWS = 30


@click.command(cls=Command)
@shared.output("duplicates.parquet", "The Parquet or CSV file to write.")
@shared.documents
@shared.resources
def duplicates(inputs: tuple[str, ...], output: str, **options: Any) -> Lines:
    """Find exact and near copies among documents.

    This needs no fit. For each document of INPUTS it writes the id, and in duplicate_of the id
    that stands for its group of copies. To drop the copies, keep the rows where the two are equal.
    """
    from dskclust.pipeline.duplicates.table import write_duplicates

    if options["vector_column"] is not None:
        raise click.UsageError("Copies are found by their text. Leave out --vector-column.")
    documents = dc.read_documents(list(inputs), **shared.taken(options, shared.COLUMNS))
    with running(documents, options):
        n_documents, n_copies = write_duplicates(documents, output, **options)
    return [
        f"Wrote {output}. Documents: {n_documents:,}. Copies of another: {n_copies:,} "
        f"({n_copies / n_documents:.1%}). Left without them: {n_documents - n_copies:,}."
    ]


@click.command(cls=Command)
@click.argument("folder")
@shared.output("sample.parquet", "A .parquet or .jsonl file, or a folder if it has no extension.")
@shared.count("-n", "How many documents. Default: all that are not copies or dropped.")
@shared.flag("--balance", "Draw equally from each topic, not in proportion to its size.")
@click.option("--drop", type=shared.IDS, help="Leave out these topics. -1 is documents in none.")
@shared.level("The level of --drop and of the printed counts")
@shared.number("--holdout", "Mark this share of the sample as held out, such as 0.1.")
@shared.text("--shard-by", "LEVEL", "Write a folder for each topic of a level.", type=shared.LEVEL)
@shared.seed
@shared.documents
@shared.moved_embedder
@shared.resources
def sample(folder: str, inputs: tuple[str, ...], output: str, **options: Any) -> Lines:
    """Write a sample of documents, by topic and without copies.

    INPUTS are files that FOLDER was fitted or updated with, or new documents. All their columns
    are kept. The same seed gives the same documents, in any order of the rows.
    """
    result, source = opened(folder, inputs, options)
    with running(source, options, result._model.embedder):
        counts = result.sample(output, source, **options)
    return ["", *_table(counts), "", *printing.exported(int(counts["written"].sum()), output)]


def _table(counts: Any) -> Iterator[str]:
    """What each step removed from the largest topics, and from all. Idle steps are left out."""
    totals = counts.drop(columns="name").sum()
    steps = [step for step, total in totals.items() if total or step == "copies"]

    def line(topic: Any, numbers: Any, name: str) -> str:
        return f"{topic:>8}{''.join(f'{numbers[step]:>11,}' for step in steps)}  {name}".rstrip()

    headings = "".join(f"{step.replace('_', ' '):>11}" for step in steps)
    yield f"{counts.index.name:>8}{headings}  name"
    rows = counts[counts["documents"] > 0].sort_values("documents", ascending=False, kind="stable")
    for topic, row in rows[:_ROWS].iterrows():
        yield line(topic, row, row["name"])
    if len(rest := rows[_ROWS:]):
        yield line("...", rest[steps].sum(), f"{len(rest):,} more")
    yield line("all", totals, "")
