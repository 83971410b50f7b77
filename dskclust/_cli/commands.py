"""The commands. Each imports what it needs, so that `--help` answers at once."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import click

import dskclust as dc
from dskclust._cli import options as shared
from dskclust._cli import printing


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_InOrder, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(dc.__version__, prog_name="dskclust")
def commands() -> None:
    """Cluster text collections of any size. Start with: dskclust demo"""


@commands.command()
@shared.output("out", "The folder to write.")
@shared.documents
@shared.method
@shared.resources
@shared.tuning
def fit(inputs: tuple[str, ...], no_text: bool, **options: Any) -> None:
    """Cluster the documents in INPUTS: files, folders, globs or URLs.

    INPUTS may be Parquet, CSV, JSON, xlsx or text, or one matrix of counts (.mat, .mtx, .svm,
    .npz). The options after --quiet are for research; the defaults need no tuning.
    """
    from dskclust.io import is_matrix_file

    source: Any = inputs[0]
    if len(inputs) > 1 or not is_matrix_file(source):
        source = dc.read_documents(list(inputs), **shared.taken(options, shared.COLUMNS))
    _fit(source, options | {"keep_text": not no_text})


@commands.command()
@shared.output("dskclust-demo", "The folder to write.")
@click.option("--n-clusters", type=shared.COUNT, default=20, help="Default: 20, one screenful.")
@shared.resources
def demo(**options: Any) -> None:
    """Cluster the docstrings of the installed scientific packages."""
    from dskclust._cli.demo import docstrings

    _fit(docstrings(), options)


@commands.command()
@click.argument("model")
@shared.output("labels.parquet", "The Parquet or CSV file to write.")
@shared.documents
@click.option("--assign-all", is_flag=True, help="Give off-topic documents a cluster too.")
@shared.resources
def predict(model: str, inputs: tuple[str, ...], output: str, **options: Any) -> None:
    """Label the documents in INPUTS with the clusters of MODEL.

    MODEL is the output of a fit, or its model folder. Columns default to those of the fit.
    """
    result = _load(model)
    source = result.read(list(inputs), **shared.taken(options, shared.COLUMNS))
    with _running(source, options) as loud:
        sizes = result.assign_to(output, source, **options)
    if loud:
        printing.show_labelled(sizes, output)


@commands.command()
@click.argument("model")
@shared.output(None, "The folder to write.")
@shared.documents
@shared.resources
def update(model: str, inputs: tuple[str, ...], **options: Any) -> None:
    """Add the documents in INPUTS to MODEL.

    Its clusters keep their ids, and new topics become new clusters. The output's labels are
    those of INPUTS, and changes.csv tells what each cluster gained.
    """
    result = _load(model)
    source = result.read(list(inputs), **shared.taken(options, shared.COLUMNS))
    with _running(source, options) as loud:
        updated = result.update(source, **options)
    if loud:
        n_noise = updated.description.n_noise - result.description.n_noise
        printing.show_changes(updated, n_noise, options["output"])


@commands.command()
@click.argument("folder")
@shared.output(None, "The folder to write.")
@click.option("--n-clusters", type=shared.COUNT, help="This many clusters.")
@click.option("--height", type=float, metavar="X", help="Or: cut at this height of tree.csv.")
@shared.quiet
def cut(folder: str, output: str, overwrite: bool, quiet: bool, **level: Any) -> None:
    """Take another level of the tree in FOLDER, with no refit."""
    if sum(value is not None for value in level.values()) != 1:
        raise click.UsageError("Give either --n-clusters or --height.")
    result = _load(folder).cut(**level)
    result.save(output, overwrite=overwrite)
    if not quiet:
        printing.show_clusters(result, output)


@commands.command()
@click.argument("labels")
@click.argument("truth")
@click.option("--label-column", metavar="NAME", default="label", help="Of TRUTH. Default: label.")
@click.option("--id-column", metavar="NAME", help="Of TRUTH. Default: id, else match in order.")
@click.option("--encoding", metavar="NAME", help="Of TRUTH, if it is not detected.")
@click.option("--exclude-noise", is_flag=True, help="Score only the documents with a cluster.")
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
def evaluate(labels: str, truth: str, exclude_noise: bool, as_json: bool, **columns: Any) -> None:
    """Score the clusters in LABELS against the classes in TRUTH.

    LABELS is a file of labels, or the output of a fit. TRUTH is a table, or a .txt or .rclass
    file with one class to a line.
    """
    from dskclust._cli.truth import matched_labels

    scores = dc.metrics.evaluate(
        *matched_labels(labels, truth, **columns), exclude_noise=exclude_noise
    )
    printing.show_scores(scores, as_json)


def _fit(source: Any, options: dict[str, Any]) -> None:
    with _running(source, options) as loud:
        result = dc.cluster(source, **options)
    if loud:
        printing.show_clusters(result, options["output"])


def _load(path: str) -> Any:
    result = dc.load(path)
    if not isinstance(result, dc.Result):
        raise ValueError(f"{path} holds a bare {type(result).__name__}, not the output of a fit.")
    return result


@contextmanager
def _running(source: Any, options: dict[str, Any]) -> Iterator[bool]:
    """Take the options about resources, and set them up. Yield whether to print."""
    from dskclust._cli.resources import scheduler_for

    loud = not options.pop("quiet")
    size = getattr(source, "size", 0)
    with (
        scheduler_for(size, **shared.taken(options, shared.RESOURCES)),
        dc.progress() if loud else nullcontext(),
    ):
        yield loud
