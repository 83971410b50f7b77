"""Loading saved results and estimators."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from dskclust._store import read_object
from dskclust._store.atomic import StrPath
from dskclust.pipeline.labels import LABELS_FILE, LEAVES_FILE, Labels
from dskclust.pipeline.model import TopicModel
from dskclust.pipeline.result import CHANGES_FILE, MODEL_FOLDER, Result


def load(path: StrPath, **functions: Callable[..., Any]) -> Any:
    """Load a saved estimator, an output folder, or an output's `model/` alone.

    Parameters
    ----------
    path : path
        A folder written by the command line, or by any `save` method.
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
        raise FileNotFoundError(f"{path}: no such folder. Name the output of a fit.")
    if not (folder / MODEL_FOLDER).is_dir():
        value = read_object(folder, functions)
        return Result(value, None) if isinstance(value, TopicModel) else value
    model, labels, changes = read_object(folder / MODEL_FOLDER, functions), None, None
    if (folder / LABELS_FILE).exists() and (folder / LEAVES_FILE).exists():
        labels = Labels.saved(folder.resolve(), model.leaf_clusters)
    if (folder / CHANGES_FILE).exists():
        changes = pd.read_csv(folder / CHANGES_FILE, dtype={"name": str}, keep_default_na=False)
    return Result(model, labels, changes)
