"""The result of a fit."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import dask
import numpy as np
import pandas as pd
from dask.base import tokenize

from dskclust._describe import Description, describe, write_csv
from dskclust._numeric.levels import Levels
from dskclust._numeric.matrix import Ints
from dskclust._runtime.resume import resumable
from dskclust._store import FILES, check_target, replacing, write_object
from dskclust._store.atomic import StrPath
from dskclust.pipeline.labels import LABELS_FILE, LEAVES_FILE, Labels, check_labels_target
from dskclust.pipeline.model import TopicModel
from dskclust.report import render_report, render_summary

MODEL_FOLDER, CHANGES_FILE = "model", "changes.csv"
OUTPUT_FILES = (
    *(LABELS_FILE, LEAVES_FILE, MODEL_FOLDER, CHANGES_FILE),
    *("clusters.csv", "tree.csv", "report.html"),
    *(f"{MODEL_FOLDER}/{name}" for name in FILES),
)


class Result:
    """Clusters with their descriptions, the documents' labels, and a model for new documents.

    `cluster` and `load` make these.

    Attributes
    ----------
    changes : pandas.DataFrame or None
        From `update`: for each cluster, the documents `added` and whether it `is_new`.

    Examples
    --------
    >>> import dskclust as dc
    >>> result = dc.cluster(["red fox", "red fox den", "red fox cub", "blue whale"], n_clusters=2)
    >>> result.clusters["size"].tolist()
    [3, 1]
    >>> result.predict(["a whale", "the fox"]).tolist()
    [1, 0]
    """

    def __init__(
        self, model: TopicModel, labels: Labels | None, changes: pd.DataFrame | None = None
    ) -> None:
        self._model, self._labels, self.changes = model, labels, changes

    @cached_property
    def description(self) -> Description:
        model = self._model
        levels = Levels.above(model.linkage, model.leaf_clusters, model.summary.sizes)
        return describe(model.summary, levels)

    @property
    def clusters(self) -> pd.DataFrame:
        """A row for each cluster: size, name, keywords, cohesion, nearest clusters, examples."""
        return self.description.clusters

    @property
    def tree(self) -> pd.DataFrame:
        """A row for each node of the tree, with its parent, described as the clusters are."""
        return self.description.tree

    @cached_property
    def table(self) -> pd.DataFrame:
        """The `id`, `cluster` and `confidence` of every document, read into memory."""
        return self._own_labels().to_pandas()

    @property
    def labels(self) -> pd.Series:
        """The cluster of every document, in input order, indexed by id."""
        return self.table.set_index("id")["cluster"]

    @property
    def n_clusters(self) -> int:
        return self.description.n_clusters

    @property
    def estimator(self) -> Any:
        return self._model.estimator

    @property
    def vectorizer(self) -> Any:
        return self._model.vectorizer

    def read(self, paths: Any, **columns: Any) -> Any:
        """Open files for `predict`, `assign` or `update`. The fit's columns are the default."""
        return self._model.open(self._model.read(paths, **columns))

    def predict(self, source: Any, *, assign_all: bool = False, **columns: Any) -> Ints:
        """The cluster of each new document, as an array. Takes what `assign` does."""
        if isinstance(source, list | tuple | pd.Series | pd.DataFrame) and not len(source):
            return np.empty(0, np.int32)
        batches = self.assign(source, assign_all=assign_all, **columns).batches()
        return np.concatenate([table["cluster"].to_numpy() for table in batches])

    def assign(self, source: Any, *, assign_all: bool = False, **columns: Any) -> Labels:
        """Label new documents out of core, with their ids and a confidence.

        `source` and the column options are as for `cluster`. A document that resembles no
        cluster gets -1; with `assign_all`, only a blank one does.
        """
        return self._model.assign(self._model.open(source, **columns), assign_all)

    def assign_to(
        self,
        output: StrPath,
        source: Any,
        *,
        assign_all: bool = False,
        overwrite: bool = False,
        work_dir: str | None = None,
        **columns: Any,
    ) -> pd.Series:
        """Like `assign` and then `Labels.save`, but it resumes if run again after a fault.

        Returns the number of documents given to each cluster, from -1 up.
        """
        target = check_labels_target(output, overwrite)
        self.estimator.model_.check_can_predict()
        opened = self._model.open(source, **columns)
        with resumable(target, work_dir, self._token("assign", opened.fingerprint, assign_all)):
            labels = self._model.assign(opened, assign_all)
            labels.save(target, overwrite=overwrite)
            return labels.sizes()

    def update(
        self,
        source: Any,
        *,
        output: StrPath | None = None,
        overwrite: bool = False,
        work_dir: str | None = None,
        **columns: Any,
    ) -> "Result":
        """A new result that has learned from more documents, and holds their labels.

        Clusters keep their ids, and new topics become clusters with higher ones. The options
        are as for `cluster`.
        """
        self._model.check_can_update()
        target = None if output is None else check_target(output, overwrite, OUTPUT_FILES)
        opened = self._model.open(source, **columns)
        return produce(
            lambda: self._changed_to(*self._model.updated(opened)),
            lambda: self._token("update", opened.fingerprint),
            *(target, overwrite, work_dir),
        )

    def cut(self, n_clusters: int | None = None, *, height: float | None = None) -> "Result":
        """The same fit at another level of its tree, by count or by height."""
        model = self._model.cut(n_clusters, height)
        return Result(model, self._labels and self._labels.regrouped(model.leaf_clusters))

    def report(self) -> str:
        """The HTML of `report.html`."""
        facts = {"Input": self._model.name, "Method": self.estimator.to_method().title}
        title = f"Clusters of {self._model.name}"
        return render_report(self.description, title=title, facts=facts)

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write the output folder: labels, tables, report and model. `load` reads it back."""
        with replacing(path, overwrite, OUTPUT_FILES) as draft:
            if self._labels is not None:
                self._labels.write_into(draft)
            write_object(self._model, draft / MODEL_FOLDER)
            tables = {"clusters.csv": self.clusters, "tree.csv": self.tree}
            if self.changes is not None:
                tables[CHANGES_FILE] = self.changes
            for name, table in tables.items():
                with (draft / name).open("wb") as file:
                    write_csv(table, file)
            (draft / "report.html").write_text(self.report(), encoding="utf-8", errors="replace")
        folder = Path(path).expanduser().resolve()
        if self._labels is not None and self._labels.are_in(folder):
            self._labels = Labels.saved(folder, self._model.leaf_clusters)

    def _own_labels(self) -> Labels:
        if self._labels is None:
            raise ValueError("A model alone has no labels. Load the folder that holds model/.")
        return self._labels

    def _changed_to(self, model: TopicModel, labels: Labels) -> "Result":
        result = Result(model, labels)
        before = np.bincount(
            self._model.leaf_clusters, self._model.summary.sizes, result.n_clusters
        )
        result.changes = result.clusters[["cluster", "size", "name"]].assign(
            added=result.clusters["size"] - before.astype(np.int64),
            is_new=result.clusters["cluster"] >= self.n_clusters,
        )
        return result

    def _token(self, *settings: Any) -> str:
        summary = self._model.summary
        return tokenize(settings, summary.sizes, summary.term_totals, self._model.leaf_clusters)

    def __repr__(self) -> str:
        count = self.description.n_documents
        return f"<Result: {self.n_clusters:,} clusters of {count:,} documents>"

    def _repr_html_(self) -> str:
        return render_summary(self.description)


def produce(
    make: Callable[[], Result],
    token: Callable[[], str],
    target: Path | None,
    overwrite: bool,
    work_dir: str | None,
) -> Result:
    """Make a result. With a `target`, save it there, and resume a run that had the same token."""
    if target is None:
        with dask.config.set({"dskclust.work-dir": str(work_dir)} if work_dir else {}):
            return make()
    with resumable(target, work_dir, token()):
        result = make()
        result.save(target, overwrite=overwrite)
    # The staged labels are gone with the workspace.
    result._labels = Labels.saved(target, result._model.leaf_clusters)
    return result
