"""What `evaluate` computes and prints."""

import json
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

import dskclust as dc
from dskclust._cli.printing import Lines
from dskclust._cli.truth import coded_rows
from dskclust._names import name_key
from dskclust._numeric.matrix import NOISE
from dskclust._store.format import WrongFunctionsError
from dskclust.metrics import AccuracyReport
from dskclust.pipeline.labelling.saved import LABELS_FILE
from dskclust.pipeline.writing.guard import MODEL_FOLDER

_CONFUSIONS, _STRANGERS = 10, 5


def evaluation(
    labels: str, truth: str, *, level: str, exclude_noise: bool, as_json: bool, **columns: Any
) -> Lines:
    """The accuracy if any class is a topic's name, and the clustering scores in any case."""
    if (Path(labels) / LABELS_FILE).is_file():
        labels = str(Path(labels) / LABELS_FILE)
    rows, result = coded_rows(labels, truth, level, **columns), _result_beside(Path(labels))
    if result is not None and result._model.pins:
        rows = _untaught(rows, result)
    names = rows["name"].dropna().unique()
    if result is not None:
        topics = getattr(result, f"{level}s").set_index(level)["name"].drop(NOISE, errors="ignore")
        rows, names = rows.assign(name=rows["topic"].map(topics)), topics.to_numpy()
    scores = dc.metrics.evaluate(rows["class"], rows["topic"], exclude_noise=exclude_noise)
    if exclude_noise:
        rows = rows[rows["topic"] != NOISE]
    is_named = rows["class"].map(name_key).isin(set(map(name_key, names)))
    report = None
    if is_named.any():
        _warn_of_strangers(rows["class"][~is_named], level)
        report = dc.metrics.accuracy_report(rows["class"], rows["name"])
    return [_as_json(scores, report)] if as_json else _as_lines(scores, report)


def _result_beside(labels: Path) -> Any:
    """The output that a file of labels is part of, if there is one and a command can open it."""
    if labels.name != LABELS_FILE or not (labels.parent / MODEL_FOLDER).is_dir():
        return None
    try:
        return dc.load(labels.parent)
    except WrongFunctionsError:
        return None


def _untaught(rows: pd.DataFrame, result: Any) -> pd.DataFrame:
    """In a model with pins, only the documents that a person labelled have a confidence of 1."""
    is_taught = result.table["confidence"].to_numpy()[rows.index] == 1
    if is_taught.all():
        raise ValueError("All of the coded documents taught the model. Code a sample of others.")
    if is_taught.any():
        warnings.warn(
            f"{is_taught.sum():,} of the coded documents taught the model, and are left out.",
            stacklevel=2,
        )
    return rows[~is_taught]


def _warn_of_strangers(classes: pd.Series, level: str) -> None:
    if len(classes):
        names = classes.value_counts().index.tolist()
        more = f" and {len(names) - _STRANGERS:,} more" if len(names) > _STRANGERS else ""
        warnings.warn(
            f"No {level} has the name of {', '.join(map(repr, names[:_STRANGERS]))}{more}. "
            f"That makes {len(classes):,} of the documents wrong.",
            stacklevel=2,
        )


def _as_json(scores: dict[str, float], report: AccuracyReport | None) -> str:
    # JSON has no NaN.
    fields: dict[str, Any] = {name: None if pd.isna(x) else x for name, x in scores.items()}
    for name, value in vars(report).items() if report else ():
        is_table = isinstance(value, pd.DataFrame)
        fields[name] = json.loads(value.to_json(orient="records")) if is_table else value
    return json.dumps(fields)


def _as_lines(scores: dict[str, float], report: AccuracyReport | None) -> Iterator[str]:
    if report:
        yield from _accuracy_lines(report)
    yield from (f"{name:<14}{score:.4f}" for name, score in scores.items())


def _accuracy_lines(report: AccuracyReport) -> Iterator[str]:
    low, high = report.interval
    yield (
        f"Accuracy {report.accuracy:.1%} (95% interval {low:.1%} to {high:.1%}). "
        f"Documents scored: {report.n_documents:,}."
    )
    yield from ("", f"{'true':>7} {'given':>7} {'precision':>10} {'recall':>7}  name")
    for row in report.categories.itertuples():
        precision, recall = ("-" if pd.isna(x) else f"{x:.0%}" for x in (row.precision, row.recall))
        yield f"{row.true:>7,} {row.given:>7,} {precision:>10} {recall:>7}  {row.name}"
    if len(report.confusions):
        yield from ("", "Commonest confusions (true -> given):")
    for row in report.confusions.head(_CONFUSIONS).itertuples():
        given = "none (-1)" if pd.isna(row.given) else row.given
        yield f"{row.documents:>7,}  {row.true} -> {given}"
    yield ""
