"""The commands that show documents beside their topics."""

from typing import Any

import click

from dskclust._cli import options as shared
from dskclust._cli import printing
from dskclust._cli.commands.base import Command, load_result, opened, running
from dskclust._cli.printing import Lines


@click.command(cls=Command)
@click.argument("folder")
@shared.output("topics.xlsx", "The .xlsx, .csv or .parquet file to write.")
@shared.documents
@shared.some_topics
@shared.flag("--drop-repeats", "If INPUTS overlap, write each document only once.")
@shared.moved_embedder
@shared.quiet
def export(folder: str, inputs: tuple[str, ...], output: str, **options: Any) -> Lines:
    """Write your rows, with all their columns, beside their topics.

    INPUTS are files that FOLDER was fitted or updated with, or new documents. Repeat --cluster,
    --theme or --subtopic for several topics.
    """
    result, source = opened(folder, inputs, options)
    return printing.exported(result.export(output, source, **options), output)


@click.command(cls=Command)
@click.argument("folder")
@click.argument("query")
@click.argument("inputs", nargs=-1)
@shared.count("-n", "How many to show. Default: 10 documents, or 5 topics of each level.")
@shared.columns
@shared.moved_embedder
@shared.resources
def search(folder: str, query: str, inputs: tuple[str, ...], n: int, **options: Any) -> Lines:
    """Find the topics or documents that match a query.

    Without INPUTS, this ranks the topics of FOLDER. With INPUTS, it ranks their documents.
    """
    from dskclust._runtime.workspace import staging_in

    if not inputs:
        result = load_result(folder, options["embed"])
        lines = printing.found_topics(result.search_topics(query, n or 5))
    else:
        result, source = opened(folder, inputs, options)
        with staging_in(options["work_dir"]), running(source, options):
            found = result.search(query, n or 10, source=source)
        lines = printing.documents(result, found, "No document matches.")
    # These lines are the answer, so they are shown even with --quiet.
    printing.show(lines)
    return []


@click.command(cls=Command)
@click.argument("folder")
@shared.one_topic
@shared.count("-n", "How many documents. Default: 10.", 10)
@shared.documents
@shared.moved_embedder
def documents(folder: str, inputs: tuple[str, ...], n: int, **options: Any) -> Lines:
    """Print the most typical documents of one topic.

    INPUTS are files that FOLDER was fitted or updated with, or new documents. For all of a topic's
    documents, use `dskclust export`.
    """
    levels = [name for name in ("theme", "cluster", "subtopic") if options[name] is not None]
    if len(levels) != 1:
        raise click.UsageError("Give one of --cluster, --theme and --subtopic.")
    result, source = opened(folder, inputs, options)
    found = result.documents(options[levels[0]], n, level=levels[0], source=source)
    return printing.documents(result, found, "It holds none of these documents.")
