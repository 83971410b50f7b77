"""What every command does: parse its options, open a result and its inputs, and set up Dask."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import click

import dskclust as dc
from dskclust._cli import options as shared
from dskclust._cli import printing


class Command(click.Command):
    """Its function returns the lines of a summary, which --quiet leaves out."""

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

    def invoke(self, ctx: click.Context) -> None:
        ctx.meta["quiet"] = ctx.params.pop("quiet", False)
        if ctx.meta["quiet"]:
            logging.getLogger("dskclust").setLevel(logging.WARNING)
        summary = super().invoke(ctx)
        if not ctx.meta["quiet"]:
            printing.show(summary)


def load_result(path: str, embed: str | None = None) -> Any:
    result = dc.load(path, embed=embed)
    if not isinstance(result, dc.Result):
        raise ValueError(f"{path} holds a bare {type(result).__name__}, not the output of a fit.")
    return result


def opened(
    folder: str, inputs: tuple[str, ...], options: dict[str, Any], *, dated: bool = False
) -> tuple[Any, Any]:
    """Take the options about the model and the columns. Return the result and the documents."""
    result = load_result(folder, options.pop("embed"))
    return result, result.read(list(inputs), dated=dated, **shared.taken(options, shared.COLUMNS))


@contextmanager
def running(source: Any, options: dict[str, Any], embedder: Any = None) -> Iterator[None]:
    """Take the options about resources, set them up, and show progress."""
    from dskclust._cli.resources import scheduler_for

    size, model = getattr(source, "size", 0), embedder.memory if embedder else (0, 0)
    with (
        scheduler_for(size, model=model, **shared.taken(options, shared.RESOURCES)),
        nullcontext() if click.get_current_context().meta["quiet"] else dc.progress(),
    ):
        yield
