"""The commands. Each imports what it needs, so that `--help` answers at once."""

import click

import dskclust as dc
from dskclust._cli.commands import correcting, editing, fitting, reading, sampling

_IN_ORDER = [
    fitting.fit,
    fitting.demo,
    fitting.predict,
    fitting.update,
    editing.cut,
    editing.edit,
    correcting.review,
    correcting.correct,
    reading.export,
    reading.search,
    reading.documents,
    sampling.duplicates,
    sampling.sample,
    correcting.evaluate,
]


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_InOrder,
    commands=_IN_ORDER,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(dc.__version__, prog_name="dskclust")
def commands() -> None:
    """Cluster text collections of any size. Start with: dskclust demo"""
