"""The commands that change topics with no refit."""

from pathlib import Path
from typing import Any

import click

from dskclust._cli import options as shared
from dskclust._cli import printing
from dskclust._cli.commands.base import Command, load_result
from dskclust._cli.printing import Lines


@click.command(cls=Command)
@click.argument("folder")
@shared.new_folder
@shared.count("--n-clusters", "Make this many clusters.")
@shared.number("--height", "Or cut the tree at this height, as given in tree.csv.")
@shared.quiet
def cut(folder: str, output: str, overwrite: bool, **level: Any) -> Lines:
    """Change the number of clusters, without fitting again."""
    if sum(value is not None for value in level.values()) != 1:
        raise click.UsageError("Give either --n-clusters or --height.")
    result = load_result(folder).cut(**level)
    result.save(output, overwrite=overwrite)
    return printing.topics(result, output)


def _edit(name: str, kind: Any, what: str, **more: Any) -> Any:
    return click.option(name, type=kind, multiple=True, help=what, **more)


@click.command(cls=Command)
@click.argument("folder")
@shared.new_folder
@_edit("--rename", shared.NAMING, 'Name a topic, as in 3="Lost card".')
@_edit("--merge", shared.IDS, "Join topics under the lowest of their ids, as in 2,31.")
@_edit("--split", int, "Split a topic along its subtopics.", metavar="ID")
@shared.count("--into", "How many parts --split makes. Default: 2.", 2)
@_edit("--move", shared.MOVE, "Move a topic: 24=3 puts cluster 24 in theme 3.")
@shared.level("The level that the ids refer to")
@shared.words("--hide-keywords", "Keep these words out of keywords and automatic names.")
@_edit("--names", str, "Apply a table that you edited, such as clusters.csv.", metavar="FILE")
@shared.text("--name-with", "MODEL", "Have this language model write the topics' names.")
@shared.text("--api-base", "URL", "That model's server. Any key is read from OPENAI_API_KEY.")
@shared.flag("--no-text", "Send that model only keywords, and no example documents.")
@shared.count("--parallel-calls", "How many calls to make to it at once. Default: 4.")
@shared.style
@shared.quiet
def edit(folder: str, output: str, overwrite: bool, **edits: Any) -> Lines:
    """Rename, merge, split or move topics, without fitting again.

    Edits may be repeated. They apply in the order --names, --hide-keywords, --merge, --split,
    --move, --rename, --name-with. If any of them fails, nothing is written.
    """
    style, naming = shared.taken(edits, ("period", "title")), _naming_options(edits)
    is_styled = any(value is not None for value in style.values())
    is_edited = any(value for name, value in edits.items() if name not in ("into", "level"))
    if not (is_styled or naming or is_edited):
        raise click.UsageError(
            "Give --rename, --merge, --split, --move, --hide-keywords, --names, "
            "--name-with, --period or --title."
        )
    before = load_result(folder)
    result = _edited(before.restyle(**style) if is_styled else before, **edits)
    if naming:
        result = result.name_with(**naming, output=output, overwrite=overwrite)
    else:
        result.save(output, overwrite=overwrite)
    return printing.edits(before, result, output)


def _naming_options(edits: dict[str, Any]) -> dict[str, Any]:
    """Take the options about a language model, as the arguments of `Result.name_with`."""
    model, api_base = edits.pop("name_with"), edits.pop("api_base")
    no_text, parallel_calls = edits.pop("no_text"), edits.pop("parallel_calls")
    if model is None:
        if api_base or no_text or parallel_calls:
            raise click.UsageError("--api-base, --no-text and --parallel-calls need --name-with.")
        return {}
    if api_base is None:
        raise click.UsageError("--name-with needs --api-base URL. There is no default server.")
    options = {"model": model, "api_base": api_base, "send_text": not no_text}
    return options | ({"parallel_calls": parallel_calls} if parallel_calls else {})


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
    if merge:
        result = result.merge(*merge, level=level)
    for number in split:
        result = result.split(number, into, level=level)
    if move:
        result = result.move(dict(move), level=level)
    if rename:
        result = result.rename({number: name or None for number, name in rename}, level=level)
    return result
