"""What the commands print when they are done."""

import json
import math
import shutil
import unicodedata
from pathlib import Path
from typing import Any

import click

_ROWS = 20


def show_clusters(result: Any, output: str) -> None:
    description = result.description
    noise = f", with {description.n_noise:,} in none (-1)" if description.n_noise else ""
    documents = _count(description.n_documents, "document")
    click.echo(f"\n{_count(result.n_clusters, 'cluster')} of {documents}{noise}.\n")
    _table(result.clusters, ["cluster", "size"], output)


def show_changes(result: Any, n_noise: int, output: str) -> None:
    table = result.changes.assign(keywords=result.clusters["keywords"])
    new, old = table[table["is_new"]], table[~table["is_new"]]
    click.echo(
        f"\n{_count(old['added'].sum(), 'document')} joined old clusters, "
        f"{new['added'].sum():,} formed {_count(len(new), 'new cluster')}, "
        f"and {n_noise:,} joined none (-1).\n"
    )
    table = table[table["added"] > 0].sort_values(["is_new", "added"], ascending=False)
    table["status"] = table["is_new"].map({True: "new", False: "old"})
    _table(table, ["cluster", "status", "added", "size"], output)


def show_labelled(sizes: Any, output: str) -> None:
    click.echo(f"Wrote {output}: {_count(sizes.sum(), 'document')}, {sizes[-1]:,} in no cluster.")


def show_scores(scores: dict[str, float], as_json: bool) -> None:
    lines = (f"{name:<14}{score:.4f}" for name, score in scores.items())
    # JSON has no NaN.
    defined = {name: None if math.isnan(score) else score for name, score in scores.items()}
    click.echo(json.dumps(defined) if as_json else "\n".join(lines))


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _table(table: Any, columns: list[str], output: str) -> None:
    from rich.cells import cell_len

    header = {name: name for name in columns} | {"keywords": ["keywords"]}
    for row in [header, *table.head(_ROWS).to_dict("records")] if len(table) else []:
        figures = "".join(f"{row[name]:>7}  " for name in columns)
        # Keywords hold users' text, which must not control the terminal.
        words = ["".join(filter(_is_safe, word)) for word in row["keywords"][:8]]
        room = shutil.get_terminal_size((100, 0)).columns - len(figures)
        while len(words) > 1 and cell_len(", ".join(words)) > room:
            words.pop()
        click.echo(figures + ", ".join(words))
    if len(table) > _ROWS:
        click.echo(f"... and {len(table) - _ROWS:,} more")
    click.echo(f"\nWrote {output}. Open {Path(output) / 'report.html'} to browse the clusters.")


def _is_safe(character: str) -> bool:
    return unicodedata.category(character) != "Cc"
