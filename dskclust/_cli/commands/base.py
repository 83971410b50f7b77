"""What every command does: parse its options, open a result and its inputs, and set up Dask."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import click

import dskclust as dc
from dskclust._cli import options as shared


class Command(click.Command):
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


def load_result(path: str, embed: str | None = None) -> Any:
    result = dc.load(path, embed=embed)
    if not isinstance(result, dc.Result):
        raise ValueError(f"{path} holds a bare {type(result).__name__}, not the output of a fit.")
    return result


def read_inputs(result: Any, inputs: tuple[str, ...], options: dict[str, Any]) -> Any:
    """Take the options about columns, and open the documents."""
    return result.read(list(inputs), dated=False, **shared.taken(options, shared.COLUMNS))


@contextmanager
def running(source: Any, options: dict[str, Any], embedder: Any = None) -> Iterator[bool]:
    """Take the options about resources, and set them up. Yield whether to print."""
    from dskclust._cli.resources import scheduler_for

    loud = not options.pop("quiet")
    size, model = getattr(source, "size", 0), embedder.memory if embedder else 0
    with (
        scheduler_for(size, model=model, **shared.taken(options, shared.RESOURCES)),
        dc.progress() if loud else nullcontext(),
    ):
        yield loud
