"""What the commands print when they are done."""

import json
from pathlib import Path
from typing import Any

import click

_ROWS = 20


def show_clusters(result: Any, output: str) -> None:
    description = result.description
    click.echo(
        f"\n{result.n_clusters:,} clusters of {description.n_documents:,} documents; "
        f"{description.n_noise:,} are in none.\n"
    )
    _table(result.clusters, ["cluster", "size"], output)


def show_changes(result: Any, output: str) -> None:
    table = result.changes.assign(keywords=result.clusters["keywords"])
    new, old = table[table["is_new"]], table[~table["is_new"]]
    click.echo(
        f"\n{old['added'].sum():,} documents joined old clusters, and {new['added'].sum():,} "
        f"formed {len(new):,} new ones.\n"
    )
    table = table[table["added"] > 0].sort_values(["is_new", "added"], ascending=False)
    table["status"] = table["is_new"].map({True: "new", False: "old"})
    _table(table, ["cluster", "status", "added", "size"], output)


def show_scores(scores: dict[str, float], as_json: bool) -> None:
    lines = (f"{name:<14}{score:.4f}" for name, score in scores.items())
    click.echo(json.dumps(scores) if as_json else "\n".join(lines))


def _table(table: Any, columns: list[str], output: str) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    figures = [Column(name, justify="right", min_width=7) for name in columns]
    words = Column("keywords", no_wrap=True, overflow="ellipsis", ratio=1)
    shown = Table(*figures, words, box=None, pad_edge=False, expand=True)
    for row in table.head(_ROWS).to_dict("records"):
        shown.add_row(*(str(row[name]) for name in columns), Text(", ".join(row["keywords"][:8])))
    Console(highlight=False).print(shown)
    if len(table) > _ROWS:
        click.echo(f"... and {len(table) - _ROWS:,} more")
    click.echo(f"\nWrote {output}. Open {Path(output) / 'report.html'} to browse the clusters.")
