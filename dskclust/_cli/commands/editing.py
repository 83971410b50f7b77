"""The commands that change topics with no refit."""

from pathlib import Path
from typing import Any

import click

from dskclust._cli import options as shared
from dskclust._cli import printing
from dskclust._cli.commands.base import Command, load_result


@click.command(cls=Command)
@click.argument("folder")
@shared.output(None, "The folder to write.")
@click.option("--n-clusters", type=shared.COUNT, help="This many clusters.")
@click.option("--height", type=float, metavar="X", help="Or: cut at this height of tree.csv.")
@shared.quiet
def cut(folder: str, output: str, overwrite: bool, quiet: bool, **level: Any) -> None:
    """Make the clusters of FOLDER finer or coarser, with no refit."""
    if sum(value is not None for value in level.values()) != 1:
        raise click.UsageError("Give either --n-clusters or --height.")
    result = load_result(folder).cut(**level)
    result.save(output, overwrite=overwrite)
    if not quiet:
        printing.show_topics(result, output)


@click.command(cls=Command)
@click.argument("folder")
@shared.output(None, "The folder to write. It may be FOLDER, with --overwrite.")
@click.option("--rename", type=shared.NAMING, multiple=True, help='As in 3="Lost card".')
@click.option("--merge", type=shared.IDS, multiple=True, help="Join these under the lowest id.")
@click.option("--split", type=int, metavar="ID", multiple=True, help="Part this by its subtopics.")
@click.option("--into", type=shared.COUNT, default=2, help="The parts of a split. Default: 2.")
@click.option("--move", type=shared.MOVE, multiple=True, help="As in 24=3: cluster 24 to theme 3.")
@shared.words("--hide-keywords", "Keep these out of keywords and automatic names.")
@click.option("--names", metavar="FILE", multiple=True, help="A clusters.csv that you edited.")
@click.option("--name-with", metavar="MODEL", help="Have this language model write titles.")
@click.option("--api-base", metavar="URL", help="Its server. Any key is in OPENAI_API_KEY.")
@click.option("--no-text", is_flag=True, help="Send it keywords only, and no examples.")
@click.option("--parallel-calls", type=shared.COUNT, help="Calls at a time. Default: 4.")
@shared.style
@shared.level("Whose ids these are")
@shared.quiet
def edit(folder: str, output: str, overwrite: bool, quiet: bool, **edits: Any) -> None:
    """Rename, merge, split or move the topics of FOLDER, with no refit.

    Edits may be repeated. They apply in the order --names, --hide-keywords, --merge, --split,
    --move, --rename, --name-with. If any of them fails, nothing is written.
    """
    style = shared.taken(edits, ("period", "title"))
    naming = _naming_options(edits)
    is_styled = any(value is not None for value in style.values())
    if (
        not is_styled
        and not naming
        and not any(value for name, value in edits.items() if name not in ("into", "level"))
    ):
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
    if not quiet:
        printing.show_edits(before, result, output)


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
