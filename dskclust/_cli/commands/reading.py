"""The commands that show documents beside their topics."""

from typing import Any

import click

from dskclust._cli import options as shared
from dskclust._cli import printing
from dskclust._cli.commands.base import Command, load_result, read_inputs, running


@click.command(cls=Command)
@click.argument("folder")
@shared.output("topics.xlsx", "The .xlsx, .csv or .parquet file to write.")
@shared.documents
@shared.some_topics
@click.option("--drop-repeats", is_flag=True, help="If batches overlap, write a document once.")
@shared.moved_embedder
@shared.quiet
def export(folder: str, inputs: tuple[str, ...], output: str, quiet: bool, **options: Any) -> None:
    """Write the rows of INPUTS with their topics.

    INPUTS are any of the batches of FOLDER, or new documents. All their columns are kept. Repeat
    --cluster, --theme or --subtopic for several topics.
    """
    result = load_result(folder, options.pop("embed"))
    n_rows = result.export(output, read_inputs(result, inputs, options), **options)
    if not quiet:
        printing.show_exported(n_rows, output)


@click.command(cls=Command)
@click.argument("folder")
@click.argument("query")
@click.argument("inputs", nargs=-1)
@click.option("-n", type=shared.COUNT, help="How many. Default: 10 documents, or 5 topics a level.")
@shared.columns
@shared.moved_embedder
@shared.resources
def search(folder: str, query: str, inputs: tuple[str, ...], n: int | None, **options: Any) -> None:
    """Rank the topics of FOLDER, or INPUTS, for QUERY."""
    result = load_result(folder, options.pop("embed"))
    if not inputs:
        printing.show_found_topics(result.search_topics(query, n or 5))
        return
    import dask

    source, work_dir = read_inputs(result, inputs, options), options["work_dir"]
    with (
        dask.config.set({"dskclust.work-dir": work_dir} if work_dir else {}),
        running(source, options),
    ):
        found = result.search(query, n or 10, source=source)
    printing.show_documents(result, found, "No document matches.")


@click.command(cls=Command)
@click.argument("folder")
@shared.documents
@shared.one_topic
@shared.moved_embedder
@click.option("-n", type=shared.COUNT, default=10, help="How many. Default: 10.")
def documents(folder: str, inputs: tuple[str, ...], n: int, **options: Any) -> None:
    """Print the most typical documents of one topic.

    INPUTS are any of the batches of FOLDER, or new documents. For a whole topic, use export.
    """
    levels = [name for name in ("theme", "cluster", "subtopic") if options[name] is not None]
    if len(levels) != 1:
        raise click.UsageError("Give one of --cluster, --theme and --subtopic.")
    result, (level,) = load_result(folder, options.pop("embed")), levels
    found = result.documents(
        options[level], n, level=level, source=read_inputs(result, inputs, options)
    )
    printing.show_documents(result, found, "It holds none of these documents.")
