"""The commands. Each imports what it needs, so that `--help` answers at once."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import click

import dskclust as dc
from dskclust._cli import options as shared
from dskclust._cli import printing

_ALL_COLUMNS = (*shared.COLUMNS, *shared.TIMES_AND_GROUPS)


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Refuse to repeat an option that takes one value, of which click would keep the last."""
        given = self.make_parser(ctx).parse_args(list(args))[2]
        for option in given:
            takes_one = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
            if takes_one and given.count(option) > 1:
                raise click.UsageError(
                    f"{option.opts[-1]} takes one value. Give it only once.", ctx
                )
        return super().parse_args(ctx, args)


class _InOrder(click.Group):
    command_class = _Command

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
@shared.times_and_groups
@shared.method
@shared.resources
@shared.tuning
def fit(inputs: tuple[str, ...], no_text: bool, **options: Any) -> None:
    """Find the topics of INPUTS: files, folders, globs or URLs.

    INPUTS may be Parquet, CSV, JSON, xlsx or text, or one matrix of counts (.mat, .mtx, .svm,
    .npz). The options after --quiet are for research; the defaults need no tuning.
    """
    from dskclust.io import is_matrix_file

    source: Any = inputs[0]
    if len(inputs) > 1 or not is_matrix_file(source):
        source = dc.read_documents(list(inputs), **shared.taken(options, _ALL_COLUMNS))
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
@shared.moved_embedder
@shared.resources
def predict(model: str, inputs: tuple[str, ...], output: str, **options: Any) -> None:
    """Label the documents in INPUTS with the topics of MODEL.

    MODEL is the output of a fit, or its model folder. Columns default to those of the fit.
    """
    result = _load(model, options.pop("embed"))
    source = _read(result, inputs, options)
    with _running(source, options, result._model.embedder) as loud:
        sizes = result.assign_to(output, source, **options)
    if loud:
        printing.show_labelled(sizes.to_dict(), output)


@commands.command()
@click.argument("model")
@shared.output(None, "The folder to write.")
@shared.documents
@shared.times_and_groups
@shared.moved_embedder
@shared.resources
def update(model: str, inputs: tuple[str, ...], **options: Any) -> None:
    """Add the documents in INPUTS to MODEL.

    Its topics keep their ids and the names that you gave, and new ones get higher ids. The
    output's labels are those of INPUTS, and changes.csv tells what each cluster gained.
    """
    result = _load(model, options.pop("embed"))
    source = result.read(list(inputs), **shared.taken(options, _ALL_COLUMNS))
    with _running(source, options, result._model.embedder) as loud:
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
    """Make the clusters of FOLDER finer or coarser, with no refit."""
    if sum(value is not None for value in level.values()) != 1:
        raise click.UsageError("Give either --n-clusters or --height.")
    result = _load(folder).cut(**level)
    result.save(output, overwrite=overwrite)
    if not quiet:
        printing.show_topics(result, output)


@commands.command()
@click.argument("folder")
@shared.output(None, "The folder to write. It may be FOLDER, with --overwrite.")
@click.option("--rename", type=shared.NAMING, multiple=True, help='As in 3="Lost card".')
@click.option("--merge", type=shared.IDS, multiple=True, help="Join these under the lowest id.")
@click.option("--split", type=int, metavar="ID", multiple=True, help="Part this by its subtopics.")
@click.option("--into", type=shared.COUNT, default=2, help="The parts of a split. Default: 2.")
@click.option("--move", type=shared.MOVE, multiple=True, help="As in 24=3: cluster 24 to theme 3.")
@shared.words("--hide-keywords", "Keep these out of keywords and automatic names.")
@click.option("--names", metavar="FILE", multiple=True, help="A clusters.csv that you edited.")
@shared.level("Whose ids these are")
@shared.quiet
def edit(folder: str, output: str, overwrite: bool, quiet: bool, **edits: Any) -> None:
    """Rename, merge, split or move the topics of FOLDER, with no refit.

    Edits may be repeated. They apply in the order --names, --hide-keywords, --merge, --split,
    --move, --rename. If any of them fails, nothing is written.
    """
    if not any(value for name, value in edits.items() if name not in ("into", "level")):
        raise click.UsageError(
            "Give --rename, --merge, --split, --move, --hide-keywords or --names."
        )
    before = _load(folder)
    result = _edited(before, **edits)
    result.save(output, overwrite=overwrite)
    if not quiet:
        printing.show_edits(before, result, output)


@commands.command()
@click.argument("folder")
@shared.output("topics.xlsx", "The .xlsx, .csv or .parquet file to write.")
@shared.documents
@shared.some_topics
@shared.quiet
def export(folder: str, inputs: tuple[str, ...], output: str, quiet: bool, **options: Any) -> None:
    """Write the rows of INPUTS with their topics.

    INPUTS are those that FOLDER was fitted on. All their columns are kept. Repeat --cluster,
    --theme or --subtopic for several topics.
    """
    result = _load(folder)
    n_rows = result.export(output, _read(result, inputs, options), **options)
    if not quiet:
        printing.show_exported(n_rows, output)


@commands.command()
@click.argument("folder")
@click.argument("query")
@click.argument("inputs", nargs=-1)
@click.option("-n", type=shared.COUNT, help="How many. Default: 10 documents, or 5 topics a level.")
@shared.columns
@shared.moved_embedder
@shared.resources
def search(folder: str, query: str, inputs: tuple[str, ...], n: int | None, **options: Any) -> None:
    """Rank the topics of FOLDER, or INPUTS, for QUERY."""
    result = _load(folder, options.pop("embed"))
    if not inputs:
        printing.show_found_topics(result.search_topics(query, n or 5))
        return
    import dask

    source, work_dir = _read(result, inputs, options), options["work_dir"]
    with (
        dask.config.set({"dskclust.work-dir": work_dir} if work_dir else {}),
        _running(source, options),
    ):
        found = result.search(query, n or 10, source=source)
    printing.show_documents(result, found, "No document matches.")


@commands.command()
@click.argument("folder")
@shared.documents
@shared.one_topic
@click.option("-n", type=shared.COUNT, default=10, help="How many. Default: 10.")
def documents(folder: str, inputs: tuple[str, ...], n: int, **options: Any) -> None:
    """Print the most typical documents of one topic.

    INPUTS are those that FOLDER was fitted on. To have all of a topic in a file, use export.
    """
    levels = [name for name in ("theme", "cluster", "subtopic") if options[name] is not None]
    if len(levels) != 1:
        raise click.UsageError("Give one of --cluster, --theme and --subtopic.")
    result, (level,) = _load(folder), levels
    found = result.documents(options[level], n, level=level, source=_read(result, inputs, options))
    printing.show_documents(result, found, "It holds none of these documents.")


@commands.command()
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


def _fit(source: Any, options: dict[str, Any]) -> None:
    if options.get("embed") is not None:
        from dskclust._embedding import Embedder

        options["embed"] = Embedder.open(options["embed"])
    with _running(source, options, options.get("embed")) as loud:
        result = dc.cluster(source, **options)
    if loud:
        printing.show_topics(result, options["output"])


def _edited(
    result: Any,
    *,
    names: tuple[str, ...],
    hide_keywords: list[str] | None,
    merge: tuple[list[int], ...],
    split: tuple[int, ...],
    into: int,
    move: tuple[tuple[int, int], ...],
    rename: tuple[tuple[int, str], ...],
    level: str,
) -> Any:
    if len(dict(rename)) < len(set(rename)):
        raise click.UsageError("--rename gives one id two names.")
    if len(dict(move)) < len(set(move)):
        raise click.UsageError("--move gives one id two places.")
    if names:
        result = result.rename(list(map(Path, names)))
    if hide_keywords:
        result = result.hide_keywords(hide_keywords)
    for ids in merge:
        result = result.merge(ids, level=level)
    for number in split:
        result = result.split(number, into, level=level)
    if move:
        result = result.move(dict(move), level=level)
    if rename:
        result = result.rename({number: name or None for number, name in rename}, level=level)
    return result


def _read(result: Any, inputs: tuple[str, ...], options: dict[str, Any]) -> Any:
    """Take the options about columns, and open the documents."""
    return result.read(list(inputs), dated=False, **shared.taken(options, shared.COLUMNS))


def _load(path: str, embed: str | None = None) -> Any:
    result = dc.load(path, embed=embed)
    if not isinstance(result, dc.Result):
        raise ValueError(f"{path} holds a bare {type(result).__name__}, not the output of a fit.")
    return result


@contextmanager
def _running(source: Any, options: dict[str, Any], embedder: Any = None) -> Iterator[bool]:
    """Take the options about resources, and set them up. Yield whether to print."""
    from dskclust._cli.resources import scheduler_for

    loud = not options.pop("quiet")
    size, model = getattr(source, "size", 0), embedder.memory if embedder else 0
    with (
        scheduler_for(size, model=model, **shared.taken(options, shared.RESOURCES)),
        dc.progress() if loud else nullcontext(),
    ):
        yield loud
