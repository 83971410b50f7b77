"""Options that several commands share."""

import logging
from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Any], Any]
COLUMNS = ("text_column", "id_column", "vector_column", "encoding", "role")
FOR_LEARNING = ("time_column", "time_format", "group_column", "label_column")
ALL_COLUMNS = (*COLUMNS, *FOR_LEARNING)
RESOURCES = ("workers", "memory_limit", "scheduler")


class _Whole(click.ParamType):
    """Unlike `click.IntRange`, this keeps its bounds out of the help."""

    name = "n"

    def __init__(self, least: int) -> None:
        self._least = least

    def convert(self, value: Any, param: Any, ctx: Any) -> int:
        if not (str(value).isdecimal() and self._least <= int(value) < 2**32):
            self.fail(f"give a whole number from {self._least} up, not {value!r}.", param, ctx)
        return int(value)


class _Ids(click.ParamType):
    name = "id,id"

    def convert(self, value: Any, param: Any, ctx: Any) -> list[int]:
        parts = [part.strip() for part in value.split(",")]
        if not all(part.removeprefix("-").isdecimal() for part in parts):
            self.fail(f"give ids with commas between, such as 2,31, not {value!r}.", param, ctx)
        return list(map(int, parts))


class _Naming(click.ParamType):
    name = "id=name"

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[int, str]:
        number, equals, name = value.partition("=")
        if not (equals and number.strip().removeprefix("-").isdecimal()):
            self.fail(f'give an id and a name, such as 3="Lost card", not {value!r}.', param, ctx)
        return int(number), name


class _Move(click.ParamType):
    name = "id=id"

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[int, int]:
        number, _, target = (part.strip() for part in value.partition("="))
        if not (number.isdecimal() and target.isdecimal()):
            self.fail(f"give an id and where it goes, such as 24=3, not {value!r}.", param, ctx)
        return int(number), int(target)


COUNT, IDS, MOVE, NAMING = _Whole(1), _Ids(), _Move(), _Naming()
LEVEL = click.Choice(["theme", "cluster", "subtopic"])


def _together(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def taken(options: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    """Remove the named options from `options`, and return them."""
    return {name: options.pop(name) for name in names}


def output(default: str | None, what: str) -> Decorator:
    where: dict[str, Any] = {"default": default} if default else {"required": True}
    return _together(
        click.option("-o", "--output", metavar="PATH", show_default=True, help=what, **where),
        click.option("--overwrite", is_flag=True, help="Replace an earlier output."),
    )


def words(name: str, what: str) -> Decorator:
    """Words parted by commas, in an option that may be repeated."""

    def listed(context: Any, option: Any, values: tuple[str, ...]) -> list[str] | None:
        return [
            word.strip() for value in values for word in value.split(",") if word.strip()
        ] or None

    return click.option(name, metavar="A,B", multiple=True, callback=listed, help=what)


def level(what: str) -> Decorator:
    listed = f"{what}: theme, cluster (default) or subtopic."
    return click.option("--level", type=LEVEL, default="cluster", metavar="NAME", help=listed)


def _topic_ids(**how: Any) -> Decorator:
    helps = {
        "--cluster": "Only this cluster; -1 is none.",
        "--theme": "Or only this theme.",
        "--subtopic": "Or only this subtopic.",
    }
    return _together(
        *(click.option(name, type=int, metavar="ID", help=helps[name], **how) for name in helps)
    )


def _all_or_none(context: Any, option: Any, values: tuple[Any, ...]) -> list[Any] | None:
    return list(values) or None


one_topic, some_topics = _topic_ids(), _topic_ids(multiple=True, callback=_all_or_none)

columns = _together(
    click.option(
        "--text-column",
        metavar="NAME",
        multiple=True,
        callback=_all_or_none,
        help="The column of text; repeat it to join several. Default: the obvious one.",
    ),
    click.option("--id-column", metavar="NAME", help="Default: id, else the row or file name."),
    click.option("--vector-column", metavar="NAME", help="Cluster these embeddings, not the text."),
    click.option("--encoding", metavar="NAME", help="Of text files, if it is not detected."),
    click.option("--role", metavar="NAME", help="Of conversations, read one side, such as user."),
)


documents = _together(click.argument("inputs", nargs=-1, required=True), columns)

for_learning = _together(
    click.option("--time-column", metavar="NAME", help="Dates, for trends and rising topics."),
    click.option(
        "--time-format", metavar="FORM", help="day-first, month-first, year-first or as %d/%m/%Y."
    ),
    click.option(
        "--group-column",
        metavar="NAME",
        multiple=True,
        callback=_all_or_none,
        help="Groups or tags to compare; or file, or folder. May be repeated.",
    ),
    click.option("--label-column", metavar="NAME", help="The category of rows that have one."),
)

style = _together(
    click.option("--period", metavar="UNIT", help="Of the trends: day, week, month, quarter..."),
    click.option("--title", metavar="TEXT", help="Of the report."),
)

categories = _together(
    click.option("--categories", metavar="FILE", help="Your own: name, description, theme."),
    click.option("--only-categories", is_flag=True, help="Find no cluster beside those."),
    click.option("--like", metavar="DIR", help="An earlier output, whose topics to keep."),
)


moved_embedder = click.option(
    "--embed", metavar="MODEL", help="The embedding model of the fit, if it has moved."
)


def _hush(context: Any, option: Any, quiet: bool) -> bool:
    if quiet:
        logging.getLogger("dskclust").setLevel(logging.WARNING)
    return quiet


quiet = click.option(
    "-q", "--quiet", is_flag=True, callback=_hush, help="Print only warnings and errors."
)

resources = _together(
    click.option("--workers", type=COUNT, help="Start a cluster of N processes."),
    click.option("--memory-limit", metavar="SIZE", help="For the whole run, such as 4GB."),
    click.option("--scheduler", metavar="ADDRESS", help="A Dask scheduler, or its JSON file."),
    click.option(
        "--work-dir",
        metavar="DIR",
        help="Where to stage blocks; all workers must reach it. Default: beside the output.",
    ),
    quiet,
)


def _tuning(name: str, kind: Any, what: str) -> Decorator:
    return click.option(name, type=kind, help=what, metavar="X" if kind is float else None)


def _choice(name: str, *choices: str, what: str = "", default: str | None = None) -> Decorator:
    listed = f"{choices[0]} (default), {', '.join(choices[1:])}. {what}"
    return click.option(
        name, type=click.Choice(choices), default=default, metavar="NAME", help=listed
    )


seed = click.option("--seed", "random_state", type=_Whole(0), default=0, help="Default: 0.")

method = _together(
    click.option("--passages", is_flag=True, help="For long documents: several topics to each."),
    _tuning("--n-clusters", COUNT, "Exactly this many clusters. Default: found."),
    _tuning("--granularity", float, "2 for twice as many clusters as found, 0.5 for half."),
    _choice("--method", "dsnn", "rachet", "snn", "kmeans", "bisection", default="dsnn"),
    seed,
    click.option("--embed", metavar="MODEL", help="Compare meanings too: a hub name or a folder."),
    click.option("--embed-cache", metavar="DIR", help="Keep the vectors here, for another fit."),
    words("--extra-stop-words", "Words to leave out, beside the usual ones."),
    click.option("--keep-boilerplate", is_flag=True, help="Count signatures and the like too."),
    click.option("--no-text", is_flag=True, help="Keep document text out of the output."),
)

tuning = _together(
    _choice("--holds", "auto", "counts", "vectors", what="What a matrix holds."),
    _choice("--variant", "adaptive", "classic", what="Classic is the paper's algorithm."),
    _choice("--metric", "cosine", "euclidean", what="For all methods but rachet."),
    _choice("--linkage", "ward", "average", "complete", "single", what="For rachet."),
    _tuning("--n-leaves", COUNT, "For rachet: the leaves of the tree."),
    _tuning("--n-partitions", COUNT, "Default: by the size of the input."),
    _tuning("--n-neighbors", COUNT, "The neighbours of each document, in the graph."),
    _tuning("--min-shared", COUNT, "For snn and classic dsnn: the paper's Eps."),
    _tuning("--min-samples", COUNT, "For snn and classic dsnn: the paper's MinPts."),
    _tuning("--master-min-shared", COUNT, "For classic dsnn."),
    _tuning("--master-min-samples", COUNT, "For classic dsnn."),
    _tuning("--sample-fraction", float, "For classic dsnn: the share sent to the master."),
    click.option(
        "--mutual",
        is_flag=True,
        default=None,
        help="For snn and classic dsnn: only mutual neighbours.",
    ),
)
