"""The output folder."""

import csv
import shutil
from pathlib import Path
from typing import Any, NamedTuple

from dskclust._describe import CSV_FILES, write_csv
from dskclust._numeric.levels import LEVELS
from dskclust._store import FILES, StrPath, check_target, replacing, write_record
from dskclust.pipeline.guard import MODEL_FOLDER, Seen, check_nothing_is_lost, fingerprints
from dskclust.pipeline.history import HISTORY_FOLDER, History
from dskclust.pipeline.labels import LABELS_FILE, LEAVES_FILE, Labels, mark_of
from dskclust.pipeline.model import TopicModel
from dskclust.pipeline.sheets import sheet_columns
from dskclust.pipeline.topics import Topics
from dskclust.report._page import report_bytes

_CHANGES_FILE, _REPORT_FILE, _EARLIER = "changes.csv", "report.html", "earlier"
_BOILERPLATE_FILE = "boilerplate.csv"
_COLUMN_TITLES = {
    "text_column": "Text",
    "vector_column": "Vectors",
    "time_column": "Time",
    "group_column": "Groups",
}


class Change(NamedTuple):
    """What an update did to a cluster. `old_name` is blank unless it changed the name."""

    added: int
    is_new: bool
    old_name: str


Changes = dict[int, Change]


def _contents() -> tuple[str, ...]:
    """Globs for all that an output may hold."""
    return (
        *(LABELS_FILE, LEAVES_FILE, _CHANGES_FILE, _BOILERPLATE_FILE, _REPORT_FILE, *CSV_FILES),
        *(MODEL_FOLDER, *(f"{MODEL_FOLDER}/{name}" for name in FILES)),
        *(HISTORY_FOLDER, f"{HISTORY_FOLDER}/batch-[0-9]*.parquet"),
        *(_EARLIER, f"{_EARLIER}/labels-[0-9]*.parquet"),
    )


def check_folder(
    path: StrPath, overwrite: bool, model: TopicModel | None = None, seen: Seen | None = None
) -> Path:
    """Refuse an output in which `model`, or else a new fit, would replace anything of a user's."""
    target = check_target(path, overwrite, _contents())
    check_nothing_is_lost(target, model, seen or Seen())
    return target


def write_folder(
    path: StrPath,
    overwrite: bool,
    model: TopicModel,
    labels: Labels | None,
    history: History,
    changes: Changes | None,
    seen: Seen,
) -> Path:
    target = check_folder(path, overwrite, model, seen)
    if labels is None and (target / LABELS_FILE).exists():
        raise FileExistsError(
            f"{path} holds labels, and a model alone has none to put in their place. "
            "Start from the folder that holds model/, or choose another output."
        )
    with replacing(path, overwrite, _contents()) as draft:
        _write_views(model, changes, draft)
        header = fingerprints(draft, model)
        write_record("Result", model.to_record(), draft / MODEL_FOLDER, **header)
        if labels is not None:
            labels.write(draft, model.origin.marks[-1])
        # A model that was copied alone lacks the batches that the folder still has.
        (History.saved(target, model.origin.marks) | history).write(draft, model.origin.marks)
        _keep_earlier_labels(target, draft, model.origin.marks)
        # Someone may have edited the folder while this was written.
        check_nothing_is_lost(target, model, seen)
    return target


def _write_views(model: TopicModel, changes: Changes | None, folder: Path) -> None:
    tables = model.topics.description.files()
    tables |= {f"{level}s.csv": sheet_columns(model, level) for level in LEVELS}
    if changes:
        tables[_CHANGES_FILE] = changes_table(changes, model.topics)
    if model.featurizer.left_out.documents:
        tables[_BOILERPLATE_FILE] = model.featurizer.left_out.table()
    for name, table in tables.items():
        with (folder / name).open("wb") as file:
            write_csv(table, file)
    (folder / _REPORT_FILE).write_bytes(_report(model))


def report_of(model: TopicModel) -> str:
    return _report(model).decode()


def _report(model: TopicModel) -> bytes:
    origin, facts = model.origin, {"Method": model.method.title}
    if model.embedder is not None:
        facts["Embedding model"] = Path(model.embedder.name).name
    # The name of an input can be a document's id, and that of a column its first line.
    for key, title in _COLUMN_TITLES.items():
        if origin.keep_text and (names := origin.columns.get(key)):
            facts[title] = names if isinstance(names, str) else ", ".join(names)
    title = f"Topics of {origin.name}" if origin.keep_text else "Topics"
    left_out = model.featurizer.left_out
    return report_bytes(model.topics.description, title=title, facts=facts, left_out=left_out)


def _keep_earlier_labels(old: Path, draft: Path, marks: list[str]) -> None:
    """An update has only the new documents' labels. Those that it would replace are set aside."""
    # Labels with no mark are of format 1 or were edited, and may well be of this model.
    found = mark_of(old / LABELS_FILE)
    if len(marks) == 1 or found not in (*marks, None):
        return
    if (old / _EARLIER).is_dir():
        shutil.copytree(old / _EARLIER, draft / _EARLIER)
    if found != marks[-1] and (old / LABELS_FILE).exists():
        (draft / _EARLIER).mkdir(exist_ok=True)
        names = (draft / _EARLIER / f"labels-{number}.parquet" for number in range(1, 10**6))
        shutil.copy2(old / LABELS_FILE, next(name for name in names if not name.exists()))


def changes_between(old: Topics, new: Topics) -> Changes:
    before, after = (topics.description.table("cluster") for topics in (old, new))
    sizes = dict(zip(before["cluster"].tolist(), before["size"].tolist(), strict=True))
    names = dict(zip(sizes, before["name"], strict=True))
    rows = zip(after["cluster"].tolist(), after["size"].tolist(), after["name"], strict=True)
    return {
        i: Change(
            size - sizes.get(i, 0), i not in sizes, "" if names.get(i, name) == name else names[i]
        )
        for i, size, name in rows
    }


def changes_table(changes: Changes, topics: Topics) -> dict[str, Any]:
    """The columns of `changes.csv`."""
    table = topics.description.table("cluster")
    rows = [changes.get(number, Change(0, False, "")) for number in table["cluster"].tolist()]
    own = {name: table[name] for name in ("cluster", "size", "name")}
    return own | {name: [getattr(row, name) for row in rows] for name in Change._fields}


def read_changes(folder: Path) -> Changes | None:
    """The file is for people, who may have saved it in any form. Then there is none to read."""
    try:
        with (folder / _CHANGES_FILE).open(encoding="utf-8-sig", newline="") as file:
            return {
                int(row["cluster"]): Change(
                    int(row["added"]), row["is_new"].lower() == "true", row.get("old_name", "")
                )
                for row in csv.DictReader(file)
            }
    except (FileNotFoundError, KeyError, ValueError):
        return None
