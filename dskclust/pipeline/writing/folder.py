"""The output folder."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from dskclust._describe import CSV_FILES, write_csv
from dskclust._numeric.levels import LEVELS
from dskclust._runtime.resume import resumable
from dskclust._runtime.workspace import staging_in
from dskclust._store import FILES, StrPath, check_target, replacing, write_record
from dskclust.pipeline.changes import CHANGES_FILE, changes_table
from dskclust.pipeline.editing.report_edits import page_settings
from dskclust.pipeline.editing.sheets import sheet_columns
from dskclust.pipeline.labelling.history import EARLIER_FOLDER, HISTORY_FOLDER, History
from dskclust.pipeline.labelling.labels import Labels
from dskclust.pipeline.labelling.saved import (
    LABELS_FILE,
    LEAVES_FILE,
    MIXES_FILE,
    PASSAGES_FILE,
    SHARES_FILE,
    mark_of,
)
from dskclust.pipeline.model import TopicModel
from dskclust.pipeline.refitting.matches import MATCHES_FILE, Match
from dskclust.pipeline.snapshot import Snapshot
from dskclust.pipeline.writing.guard import MODEL_FOLDER, Seen, check_nothing_is_lost, fingerprints
from dskclust.report import render_report

_REPORT_FILE = "report.html"
_BOILERPLATE_FILE = "boilerplate.csv"
_COLUMN_TITLES = {
    "text_column": "Text",
    "role": "Role",
    "vector_column": "Vectors",
    "time_column": "Time",
    "group_column": "Groups",
}


def _contents() -> tuple[str, ...]:
    """Globs for all that an output may hold."""
    return (
        *(LABELS_FILE, LEAVES_FILE, CHANGES_FILE, _BOILERPLATE_FILE, _REPORT_FILE, *CSV_FILES),
        *(MATCHES_FILE, MODEL_FOLDER, *(f"{MODEL_FOLDER}/{name}" for name in FILES)),
        *(PASSAGES_FILE, SHARES_FILE, MIXES_FILE),
        *(HISTORY_FOLDER, f"{HISTORY_FOLDER}/batch-[0-9]*.parquet"),
        *(EARLIER_FOLDER, f"{EARLIER_FOLDER}/labels-[0-9]*.parquet"),
    )


def check_folder(
    path: StrPath, overwrite: bool, model: TopicModel | None = None, seen: Seen | None = None
) -> Path:
    """Refuse an output in which `model`, or else a new fit, would replace anything of a user's."""
    target = check_target(path, overwrite, _contents())
    check_nothing_is_lost(target, model, seen or Seen())
    return target


def make_and_save(
    make: Callable[[], Snapshot],
    token: Callable[[], str],
    target: Path | None,
    overwrite: bool,
    work_dir: str | None,
    seen: Seen,
) -> tuple[Snapshot, Seen]:
    """Run a fit or update. With a `target`, save it there, and resume a run with the same token."""
    if target is None:
        with staging_in(work_dir):
            return make(), seen
    with resumable(target, work_dir, token()):
        snapshot = make()
        seen = write_folder(target, overwrite, snapshot, seen)
    # The staged labels are gone with the workspace, so read the saved ones from now on.
    model = snapshot.model
    labels = Labels.saved(target, model.labels_mark, model.topics, model.origin.cuts_passages)
    history = History.saved(target, model.origin)
    return replace(snapshot, labels=labels, history=history), seen


def write_folder(path: StrPath, overwrite: bool, snapshot: Snapshot, seen: Seen) -> Seen:
    """Write the folder whole or not at all. Return `seen` with what it now holds."""
    model, labels, history = snapshot.model, snapshot.labels, snapshot.history
    target = check_folder(path, overwrite, model, seen)
    if labels is None and (target / LABELS_FILE).exists():
        raise FileExistsError(
            f"{path} holds labels, and a model alone has none to put in their place. "
            "Start from the folder that holds model/, or choose another output."
        )
    with replacing(path, overwrite, _contents()) as draft:
        _write_tables_and_model(snapshot, draft)
        if labels is not None:
            labels.write(draft, model.labels_mark)
        # A model that was copied alone lacks the batches that the folder still has.
        marks = model.origin.marks
        history = history.completed_by(History.saved(target, model.origin), marks)
        history.write(draft, model.topics, marks)
        _keep_other_labels(target, draft, marks, history)
        (draft / _REPORT_FILE).write_bytes(report_of(model).encode())
        # Someone may have edited the folder while this was written.
        check_nothing_is_lost(target, model, seen)
    return seen.with_folder(target, model)


def _write_tables_and_model(snapshot: Snapshot, folder: Path) -> None:
    model, changes = snapshot.model, snapshot.changes
    tables = model.topics.description.files()
    tables |= {f"{level}s.csv": sheet_columns(model, level) for level in LEVELS}
    if changes:
        tables[CHANGES_FILE] = changes_table(changes, model.topics)
    if snapshot.matches:
        columns = map(list, zip(*snapshot.matches, strict=True))
        tables[MATCHES_FILE] = dict(zip(Match._fields, columns, strict=True))
    if model.featurizer.left_out.documents:
        tables[_BOILERPLATE_FILE] = model.featurizer.left_out.table()
    for name, table in tables.items():
        with (folder / name).open("wb") as file:
            write_csv(table, file)
    write_record("Result", model.to_record(), folder / MODEL_FOLDER, **fingerprints(folder, model))


def report_of(model: TopicModel) -> str:
    origin, facts = model.origin, {"Method": model.method.title}
    if model.embedder is not None:
        facts["Embedding model"] = Path(model.embedder.name).name
    # These names can be document text: a file's is an id, and a column's may be the first row.
    for key, title in _COLUMN_TITLES.items():
        if origin.keep_text and (names := origin.columns.get(key)):
            facts[title] = names if isinstance(names, str) else ", ".join(names)
    title = f"Topics of {origin.name}" if origin.keep_text else "Topics"
    title = model.topics.summary.title or title
    left_out = model.featurizer.left_out
    return render_report(
        model.topics.description,
        title=title,
        facts=facts,
        left_out=left_out,
        editing=page_settings(model),
    )


def _keep_other_labels(old: Path, draft: Path, marks: list[str], history: History) -> None:
    """Keep the files of labels that have no mark, as the history cannot stand for those.

    They were edited, or are of format 1 and have lost their subtopics.
    """
    mark = mark_of(old / LABELS_FILE)
    if len(marks) == 1 or (mark and mark.partition("+")[0] not in marks):
        return
    kept = draft / EARLIER_FOLDER
    files = sorted(old.glob(f"{EARLIER_FOLDER}/*.parquet"))
    is_in_history = (old / LEAVES_FILE).exists() and marks[0] in history.batches
    if (old / LABELS_FILE).exists() and not is_in_history:
        files.append(old / LABELS_FILE)
    for file in files:
        if mark_of(file) is None:
            kept.mkdir(exist_ok=True)
            free = (kept / f"labels-{number}.parquet" for number in range(1, 10**6))
            place = next(name for name in free if not name.exists())
            shutil.copy2(file, place if file.name == LABELS_FILE else kept / file.name)
