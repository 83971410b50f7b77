"""The lines that the commands print when they are done."""

import shutil
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import click

Row = dict[str, Any]
Lines = Iterable[str]

_ROWS, _THEMES, _RISING, _REPEATS = 30, 15, 6, 5
_TEXT_LINES = 4
_PASSAGE_FILES = "Each document's topics are in {} and {}."


def show(lines: Lines) -> None:
    for line in lines:
        # Users' text must not control the terminal.
        click.echo("".join(each for each in line if unicodedata.category(each) != "Cc"))


def topics(result: Any, output: str) -> Lines:
    description = result.description
    themes, clusters = (_rows(description.table(level)) for level in ("theme", "cluster"))
    line = f"{_count(len(clusters), 'cluster')} of {_count(description.n_documents, 'document')}"
    if description.n_noise:
        line += f", with {_in_words(description.n_noise)} in none (-1)"
    others = {"theme": len(themes), "subtopic": description.levels.n_leaves}
    more = [_count(n, level) for level, n in others.items() if n != len(clusters)]
    yield from ("", f"{line}." + (f" Also {' and '.join(more)}." if more else ""), "")
    yield from _tree(themes, clusters) if len(themes) < len(clusters) else _list(clusters)
    if result.matches is not None:
        counts = result.matches["match"].value_counts(sort=False).items()
        listed = ", ".join(f"{count:,} {what}" for what, count in counts)
        yield from ("", f"Beside the earlier clusters: {listed}. See matches.csv.")
    yield from _left_out(result)
    yield from _end(description, output)
    if result._model.origin.cuts_passages:
        files = (Path(output, f"{name}.parquet") for name in ("passages", "shares"))
        yield _PASSAGE_FILES.format(*files)


def changes(before: Any, result: Any, output: str) -> Lines:
    rows = [row for row in result.changes.to_dict("records") if row["added"] or row["old_name"]]
    new = [row["added"] for row in rows if row["is_new"]]
    joined = _count(sum(row["added"] for row in rows if not row["is_new"]), "document")
    formed = f"{_in_words(sum(new))} formed {_count(len(new), 'new cluster')}"
    formed = formed if new else "no new cluster formed"
    none = _in_words(result.description.n_noise - before.description.n_noise)
    yield from ("", f"{joined} joined old clusters, {formed}, and {none} joined none (-1).", "")
    rows.sort(key=lambda row: (not row["is_new"], not row["old_name"], -row["added"]))
    lines = [f"{'cluster':>7} {'added':>9} {'size':>11}  name"] if rows else []
    for row in rows[:_ROWS]:
        note = "  (new)" if row["is_new"] else row["old_name"] and f"  (was: {row['old_name']})"
        added, size = _in_words(row["added"]), _size(row)
        lines.append(f"{row['cluster']:>7} {added:>9} {size:>11}  {row['name']}{note}")
    yield from [*lines, *_rest(len(rows) - _ROWS, "cluster")]
    yield from _left_out(result)
    yield from _end(result.description, output)


def edits(before: Any, after: Any, output: str) -> Lines:
    lines = _edits(before, after, ("cluster", "theme")) or _edits(before, after, ("subtopic",))
    yield from lines[:_ROWS] or ["No name or size changed."]
    yield from _rest(len(lines) - _ROWS, "change")
    yield from _written(output)


def labelled(result: Any, sizes: Mapping[int, int], output: str) -> Lines:
    from dskclust.pipeline.labelling.labels import files_beside

    total = _count(sum(sizes.values()), "document")
    yield f"Wrote {output}: {total}, {sizes[-1]:,} in no cluster."
    if result._model.origin.cuts_passages:
        yield _PASSAGE_FILES.format(*files_beside(output))


def exported(n_rows: int, output: str) -> Lines:
    yield f"Wrote {output}: {_count(n_rows, 'row')}."


def found_topics(found: Any) -> Lines:
    lines = [
        f"{row['score']:>5.2f}  {row['level']:<8} {row['id']:>5} {_size(row):>10}  {row['name']}"
        # One name at two levels is one topic.
        for row in found.drop_duplicates(["name", "size"]).to_dict("records")
    ]
    header = f"score  {'level':<8} {'id':>5} {'size':>10}  name"
    yield from [header, *lines] if lines else ["No topic is marked by a word of the query."]


def documents(result: Any, found: Any, if_none: str) -> Lines:
    subtopics = result.description.names("subtopic")
    for row in found.to_dict("records"):
        topic = f"cluster {row['cluster']}: {row['name']}" if row["cluster"] >= 0 else "no cluster"
        if row["cluster"] >= 0 and subtopics[row["subtopic"]] != row["name"]:
            topic += f"; subtopic {row['subtopic']}: {subtopics[row['subtopic']]}"
        text = " ".join(row["text"][: 2 * _TEXT_LINES * _width()].split())
        lines = textwrap.wrap(text, _width() - 4, max_lines=_TEXT_LINES, placeholder=" ...")
        span = f", characters {row['start']:,} to {row['end']:,}" if "start" in row else ""
        yield from [f"{row['id']}{span}  ({topic})", *(f"    {line}" for line in lines), ""]
    if not len(found):
        yield if_none


def _list(clusters: list[Row]) -> Lines:
    if clusters:
        yield f"{'cluster':>7} {'size':>10}  name"
    for row in _largest(clusters)[:_ROWS]:
        yield f"{row['cluster']:>7} {_size(row):>10}  {_marked(row)}"
    yield from _rest(len(clusters) - _ROWS, "cluster")


def _marked(cluster: Row) -> str:
    """Beside a user's categories, the other clusters are marked."""
    return cluster["name"] + ("  (found)" if cluster.get("found") else "")


def _tree(themes: list[Row], clusters: list[Row]) -> Lines:
    """The largest themes, each with its largest clusters."""
    shown, clusters = _largest(themes)[:_THEMES], _largest(clusters)
    yield f"{'size':>10}  theme, and its clusters"
    for theme in shown:
        own = [row for row in clusters if row["theme"] == theme["theme"]]
        listed = own if len(clusters) <= _ROWS else own[: _ROWS // len(shown)]
        part = f"; {len(listed)} of its {len(own):,} clusters" if len(listed) < len(own) else ""
        yield f"{_size(theme):>10}  {theme['name']}  (theme {theme['theme']}{part})"
        for row in listed:
            branch = "`-" if row is listed[-1] else "|-"
            yield f"{_size(row):>10}    {branch} {row['cluster']:<3} {_marked(row)}"
    yield from _rest(len(themes) - _THEMES, "theme")


def _edits(before: Any, after: Any, levels: tuple[str, ...]) -> list[str]:
    """A line for each topic whose name or size changed. One name at two levels is one topic."""
    lines: dict[str, str] = {}
    for level in levels:
        old = {row[level]: row for row in _rows(before.description.table(level))}
        for row in _rows(after.description.table(level)):
            was, size = old.get(row[level]), _size(row)
            if was is None:
                size += ", new"
            elif was["size"] != row["size"]:
                size = f"{_size(was)} -> {size}"
            elif was["name"] == row["name"]:
                continue
            # A topic that was emptied has no words left to be named by.
            name = was["name"] if was and not row["size"] else row["name"]
            lines.setdefault(row["name"], f"{level} {row[level]}: {name} ({size})")
    return list(lines.values())


def _left_out(result: Any) -> Lines:
    left_out = result._model.featurizer.left_out
    if not (rows := _rows(left_out.table())):
        return
    yield from ("", "Left out as boilerplate (to keep it, fit with --keep-boilerplate):")
    about = "about " if left_out.is_estimate else ""
    lines = [
        textwrap.fill(
            f"  in {about}{_count(row['documents'], 'document')}: {row['text']}",
            _width(),
            max_lines=1,
            placeholder=" ...",
        )
        for row in rows[:_REPEATS]
    ]
    yield from [*lines, *_rest(len(rows) - _REPEATS, "text", " in boilerplate.csv")]


def _end(description: Any, output: str) -> Lines:
    if rising := description.rises.astype({"period": str, "until": str}).to_dict("records"):
        yield from ("", "New or rising:")
        lines = [_rise(row) for row in islice(_unnested(rising, description.levels), _RISING)]
        yield from [*lines, *_rest(len(rising) - len(lines), "topic", " in rising.csv")]
    yield from _written(output)


def _unnested(rising: list[Row], levels: Any) -> Iterator[Row]:
    """Leave out a topic that holds, or lies in, one that came before it."""
    seen: set[int] = set()
    for row in rising:
        leaves = (levels.groups(row["level"]) == row["id"]).nonzero()[0].tolist()
        if seen.isdisjoint(leaves):
            seen.update(leaves)
            yield row


def _rise(row: Row) -> str:
    when = row["period"] if row["period"] == row["until"] else f"{row['period']} to {row['until']}"
    usual = "new" if row["is_new"] else f"{row['expected']:,.0f} expected"
    return f"  {when}: {row['name']}  ({row['level']} {row['id']}; {_size(row)}, {usual})"


def _written(output: str) -> Lines:
    yield from ("", f"Wrote {output}. Open {Path(output) / 'report.html'} to browse the topics.")


def _rows(columns: Mapping[str, Any]) -> list[Row]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _largest(rows: list[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: -row["size"])


def _rest(number: int, noun: str, where: str = "") -> list[str]:
    return [f"  ... and {_count(number, f'more {noun}')}{where}"] if number > 0 else []


def _size(row: Row) -> str:
    return _in_words(row["size"])


def _count(number: float, noun: str) -> str:
    return f"{_in_words(number)} {noun}{'' if number == 1 else 's'}"


def _width() -> int:
    return max(shutil.get_terminal_size((100, 0)).columns, 40)


def _in_words(size: float) -> str:
    # Imported here, so that --help loads no heavy library.
    from dskclust._describe import size_in_words

    return size_in_words(size)
