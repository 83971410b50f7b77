"""The command that cuts a corpus by its topics."""

from collections.abc import Iterator
from typing import Any

import click

from dskclust._cli import options as shared
from dskclust._cli import printing
from dskclust._cli.commands.base import Command, load_result, read_inputs, running

_ROWS = 30


@click.command(cls=Command)
@click.argument("folder")
@shared.output("sample.parquet", "A .parquet or .jsonl file; with no ending, a folder.")
@click.option("-n", type=shared.COUNT, help="How many. Default: all that are left.")
@click.option("--balance", is_flag=True, help="Draw evenly over the topics, not in proportion.")
@click.option("--drop", type=shared.IDS, help="Clusters to leave out; -1 is none.")
@shared.level("Of --drop and of the counts")
@click.option("--holdout", type=float, metavar="X", help="The share to mark as held out.")
@click.option(
    "--shard-by", type=shared.LEVEL, metavar="LEVEL", help="A folder for each topic of this level."
)
@shared.seed
@shared.documents
@shared.moved_embedder
@shared.resources
def sample(folder: str, inputs: tuple[str, ...], output: str, **options: Any) -> None:
    """Write a sample of INPUTS without copies, by topic.

    INPUTS are any of the batches of FOLDER, or new documents. All their columns are kept. The
    same seed gives the same documents, in any order of the rows.
    """
    result = load_result(folder, options.pop("embed"))
    source = read_inputs(result, inputs, options)
    with running(source, options, result._model.embedder) as loud:
        counts = result.sample(output, source, **options)
    if loud:
        printing.show_lines(["", *_table(counts), ""])
        printing.show_exported(int(counts["written"].sum()), output)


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
