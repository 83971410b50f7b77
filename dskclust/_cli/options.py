"""Options that several commands share, and short ways to declare one."""

import re
from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Any], Any]
COLUMNS = (
    *("text_column", "id_column", "vector_column", "encoding", "role"),
    *("time_column", "time_format", "group_column", "label_column"),
)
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


class _Pattern(click.ParamType):
    """Text that must match a regular expression, whose groups are given to `build`."""

    def __init__(self, name: str, wanted: str, pattern: str, build: Callable[..., Any]) -> None:
        self.name, self._wanted, self._pattern, self._build = name, wanted, pattern, build

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        if not (match := re.fullmatch(self._pattern, value, re.DOTALL)):
            self.fail(f"give {self._wanted}, not {value!r}.", param, ctx)
        return self._build(*match.groups())


_ID = r"\s*-?\d+\s*"
IDS = _Pattern(
    "id,id",
    "ids with commas between, such as 2,31",
    f"({_ID}(?:,{_ID})*)",
    lambda ids: list(map(int, ids.split(","))),
)
NAMING = _Pattern(
    "id=name",
    'an id and a name, such as 3="Lost card"',
    f"({_ID})=(.*)",
    lambda number, name: (int(number), name),
)
MOVE = _Pattern(
    "id=id",
    "an id and where it goes, such as 24=3",
    r"\s*(\d+)\s*=\s*(\d+)\s*",
    lambda number, target: (int(number), int(target)),
)
LEVEL = click.Choice(["theme", "cluster", "subtopic"])


def taken(options: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    """Remove those of the named options that a command has from `options`, and return them."""
    return {name: options.pop(name) for name in names if name in options}


def text(name: str, metavar: str, what: str, **more: Any) -> Decorator:
    return click.option(name, metavar=metavar, help=what, **more)


def flag(name: str, what: str, **more: Any) -> Decorator:
    return click.option(name, is_flag=True, help=what, **more)


def count(name: str, what: str, default: int | None = None) -> Decorator:
    return click.option(name, type=_Whole(1), default=default, help=what)


def number(name: str, what: str) -> Decorator:
    return text(name, "X", what, type=float)


def words(name: str, what: str) -> Decorator:
    """Words with commas between, in an option that may be repeated."""

    def listed(context: Any, option: Any, values: tuple[str, ...]) -> list[str] | None:
        return [word.strip() for word in ",".join(values).split(",") if word.strip()] or None

    return text(name, "A,B", what, multiple=True, callback=listed)


def _choice(name: str, what: str, *choices: str, **more: Any) -> Decorator:
    listed = f"{what}: {choices[0]} (default), {', '.join(choices[1:])}."
    return text(name, "NAME", listed, type=click.Choice(choices), **more)


def level(what: str) -> Decorator:
    return _choice("--level", what, "cluster", "theme", "subtopic", default="cluster")


def _together(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def output(default: str | None, what: str) -> Decorator:
    where: dict[str, Any] = {"default": default} if default else {"required": True}
    return _together(
        click.option("-o", "--output", metavar="PATH", show_default=True, help=what, **where),
        flag("--overwrite", "Replace an earlier output."),
    )


def _topic_ids(**how: Any) -> Decorator:
    return _together(
        text("--cluster", "ID", "Only this cluster. -1 is documents in none.", type=int, **how),
        text("--theme", "ID", "Or only this theme.", type=int, **how),
        text("--subtopic", "ID", "Or only this subtopic.", type=int, **how),
    )


_REPEATED = {"multiple": True, "callback": lambda context, option, values: list(values) or None}
one_topic, some_topics = _topic_ids(), _topic_ids(**_REPEATED)
new_folder = output(None, "The folder to write. With --overwrite, it may be FOLDER.")
moved_embedder = text("--embed", "MODEL", "Where the fit's embedding model is, if it has moved.")
quiet = click.option("-q", "--quiet", is_flag=True, help="Print only warnings and errors.")
seed = click.option(
    "--seed", "random_state", type=_Whole(0), default=0, help="The random seed. Default: 0."
)

columns = _together(
    text("--text-column", "NAME", "The column of text. Repeat it to join several.", **_REPEATED),
    text("--id-column", "NAME", "The column of ids. Default: id, else the row or file name."),
    text("--vector-column", "NAME", "Use the embeddings in this column, not the text."),
    text("--encoding", "NAME", "The files' character encoding, if it is not detected."),
    text("--role", "NAME", "Read only one side of conversations, such as user."),
)
documents = _together(click.argument("inputs", nargs=-1, required=True), columns)

for_learning = _together(
    text("--time-column", "NAME", "The column of dates, for trends and rising topics."),
    text("--time-format", "FORM", "day-first, month-first, year-first, or such as %d/%m/%Y."),
    text(
        "--group-column",
        "NAME",
        'Compare the groups in this column, or by "file" or "folder". May be repeated.',
        **_REPEATED,
    ),
    text("--label-column", "NAME", "A column with the known category of some rows."),
)

style = _together(
    text("--period", "UNIT", "Count trends by day, week, month, quarter or year."),
    text("--title", "TEXT", "The report's title."),
)

method = _together(
    count("--n-clusters", "Make exactly this many clusters. By default the number is found."),
    number("--granularity", "2 for twice as many clusters as found, 0.5 for half."),
    text("--categories", "FILE", "Your own categories: a table of name, description and theme."),
    flag("--only-categories", "Put every document in a category, and find no other cluster."),
    text("--like", "FOLDER", "Keep the topics' ids and names from this earlier output."),
    flag("--passages", "Cut long documents into passages, so each can have several topics."),
    text("--embed", "MODEL", "Compare meanings too, by this Hugging Face model or folder."),
    text("--embed-cache", "DIR", "Keep the embeddings here, to reuse in another fit."),
    words("--extra-stop-words", "Ignore these words, as well as the usual stop words."),
    flag("--keep-boilerplate", "Count signatures and other repeated text too."),
    flag("--no-text", "Keep the documents' text out of the output."),
    seed,
)

resources = _together(
    count("--workers", "Work in N processes. By default, threads use all cores."),
    text("--memory-limit", "SIZE", "The most memory for the whole run, such as 4GB."),
    text("--scheduler", "ADDRESS", "Run on this Dask scheduler: an address, or its JSON file."),
    text("--work-dir", "DIR", "A folder for temporary files, which all workers can reach."),
    quiet,
)

tuning = _together(
    _choice("--method", "One of", "dsnn", "rachet", "snn", "kmeans", "bisection", default="dsnn"),
    _choice("--variant", "For dsnn and rachet, ours or the paper's", "adaptive", "classic"),
    _choice("--holds", "What a matrix holds", "auto", "counts", "vectors"),
    _choice("--metric", "For all methods but rachet", "cosine", "euclidean"),
    _choice("--linkage", "For rachet", "average", "ward", "complete", "single"),
    count("--n-leaves", "For rachet: the number of leaves in the tree."),
    count("--n-partitions", "How many parts to cluster apart. By default it follows the size."),
    count("--n-neighbors", "How many neighbours each document has in the graph."),
    count("--min-shared", "For snn and classic dsnn: the paper's Eps."),
    count("--min-samples", "For snn and classic dsnn: the paper's MinPts."),
    count("--master-min-shared", "For classic dsnn: Eps at the master."),
    count("--master-min-samples", "For classic dsnn: MinPts at the master."),
    number("--sample-fraction", "For classic dsnn: the share of core points sent to the master."),
    flag("--mutual", "For snn and classic dsnn: count only mutual neighbours.", default=None),
)
