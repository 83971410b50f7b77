"""Loading saved results and estimators."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import dskclust
from dskclust._store import StrPath, read_record, recover
from dskclust.pipeline.changes import read_changes
from dskclust.pipeline.labelling.history import History
from dskclust.pipeline.labelling.labels import Labels
from dskclust.pipeline.labelling.saved import LABELS_FILE
from dskclust.pipeline.model import TopicModel
from dskclust.pipeline.old_tables import with_captions_of, without_rare_words
from dskclust.pipeline.refitting.matches import read_matches
from dskclust.pipeline.result import Result
from dskclust.pipeline.snapshot import Snapshot
from dskclust.pipeline.writing.guard import MODEL_FOLDER, Seen


def load(path: StrPath, *, embed: Any = None, **functions: Callable[..., Any]) -> Any:
    """Load a saved estimator, an output folder, or an output's `model/` alone.

    Parameters
    ----------
    path : path
        A folder written by the command line, or by any `save` method.
    embed : str, path or object, optional
        The embedding model of the fit, if that was an object, or its folder has moved. Any other
        model is refused.
    **functions
        The `tokenizer`, `preprocessor` or `analyzer` that the model was fitted with, if any.
        Functions are never saved.

    Examples
    --------
    >>> import tempfile
    >>> import dskclust as dc
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     dc.cluster(["red fox", "blue whale"], n_clusters=2).save(f"{folder}/out")
    ...     dc.load(f"{folder}/out")
    <Result: 2 clusters of 2 documents>
    """
    folder = Path(path).expanduser()
    if not folder.exists():
        recover(folder)
    if not folder.exists():
        raise FileNotFoundError(f"{path}: no such folder. Name the output of a fit.")
    is_output = (folder / MODEL_FOLDER).is_dir()
    model = read_record(folder / MODEL_FOLDER if is_output else folder, functions, _built)
    if not isinstance(model, TopicModel):
        return model
    if embed is not None:
        model = model.with_embedder(embed)
    home = folder.resolve() if is_output else folder.resolve().parent
    history, changes = History.saved(home, model.origin), read_changes(folder)
    if _is_of_earlier_format(model):
        model = replace(model, topics=with_captions_of(home, model.topics))
        changes = changes and without_rare_words(changes, model.topics)
    labels = None
    if (folder / LABELS_FILE).exists():
        labels = Labels.saved(
            folder.resolve(), model.labels_mark, model.topics, model.origin.cuts_passages
        )
    snapshot = Snapshot(model, labels, history, changes, matches=read_matches(folder))
    return Result(snapshot, Seen({home: model}))


def _is_of_earlier_format(model: TopicModel) -> bool:
    """Formats 1 and 3 saved no keywords."""
    kept = model.topics.kept.values()
    return all(caption.keywords is None for own in kept for caption in own.values())


def _built(kind: str, record: Any) -> Any:
    return (TopicModel if kind == "Result" else getattr(dskclust, kind)).from_record(record)
