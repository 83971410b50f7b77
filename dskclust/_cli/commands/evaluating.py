"""The command that scores labels."""

from typing import Any

import click

from dskclust._cli import options as shared
from dskclust._cli.commands.base import Command


@click.command(cls=Command)
@click.argument("labels")
@click.argument("truth")
@click.option("--label-column", metavar="NAME", default="label", help="Of TRUTH. Default: label.")
@click.option("--id-column", metavar="NAME", help="Of TRUTH. Default: id, else match in order.")
@click.option("--encoding", metavar="NAME", help="Of TRUTH, if it is not detected.")
@shared.level("The level to score")
@click.option("--exclude-noise", is_flag=True, help="Score only the documents with a cluster.")
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
def evaluate(labels: str, truth: str, **options: Any) -> None:
    """Score the topics in LABELS against the classes in TRUTH.

    LABELS is a file of labels, or the output of a fit. TRUTH is a table, or a .txt or .rclass
    file with one class to a line, and may cover only a sample. If its classes are the topics'
    names, this gives the accuracy, each one's precision and recall, and the commonest confusions.
    """
    from dskclust._cli.scoring import show_evaluation

    show_evaluation(labels, truth, **options)
