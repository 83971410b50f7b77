"""The state of a `Result`, and the tables that show it."""

from functools import cached_property, lru_cache, partial
from typing import Any

import pandas as pd
import pyarrow as pa

from dskclust._describe import Description
from dskclust._store import StrPath
from dskclust.pipeline.changes import changes_table
from dskclust.pipeline.editing import naming
from dskclust.pipeline.methods import as_estimator
from dskclust.pipeline.model import TopicModel
from dskclust.pipeline.refitting.matches import matches_table
from dskclust.pipeline.snapshot import Snapshot
from dskclust.pipeline.writing import folder
from dskclust.pipeline.writing.guard import Seen


class Tables:
    def __init__(self, snapshot: Snapshot, seen: Seen) -> None:
        self._shown = naming.ShownTables()
        self._with_names = lru_cache(maxsize=1)(partial(_with_typed_names, snapshot))
        self._seen = seen

    @property
    def description(self) -> Description:
        """The tables of every level, as in ``description.trends_at("theme")`` and `groups_at`."""
        return self._model.topics.description

    @property
    def themes(self) -> pd.DataFrame:
        """A row for each theme, with columns like those of `clusters`."""
        return self._topics_at("theme")

    @property
    def clusters(self) -> pd.DataFrame:
        """A row for each cluster, with its size, name, keywords and examples.

        If you assign to a cell of the `name` column, that cluster is renamed.
        """
        return self._topics_at("cluster")

    @property
    def subtopics(self) -> pd.DataFrame:
        """A row for each subtopic, with columns like those of `clusters`."""
        return self._topics_at("subtopic")

    @property
    def tree(self) -> pd.DataFrame:
        """A row for each node of the full tree of topics, with its `parent` and `height`."""
        return self.description.tree

    @property
    def trends(self) -> pd.DataFrame:
        """Each cluster's `size` and `share` in each `period`. Empty without a time column."""
        return self.description.trends

    @property
    def rising(self) -> pd.DataFrame:
        """The topics of any level that are new or grew by more than chance, clearest first."""
        return self.description.rising

    @property
    def groups(self) -> pd.DataFrame:
        """Each cluster's `size` and `share` in each `group`. Empty without a group column."""
        return self.description.groups

    @property
    def group_trends(self) -> pd.DataFrame:
        """Each cluster's `size` and `share` in each `group` and `period`. It needs both columns."""
        return self.description.group_trends

    @property
    def changes(self) -> pd.DataFrame | None:
        """After `update`, how many documents each cluster gained, and which clusters are new."""
        if (changes := self._snapshot.changes) is None:
            return None
        table = changes_table(changes, self._model.topics)
        return pd.DataFrame(table, index=table["cluster"])

    @property
    def matches(self) -> pd.DataFrame | None:
        """After a fit with `like`, what became of each earlier cluster."""
        matches = self._snapshot.matches
        return None if matches is None else matches_table(matches)

    @property
    def boilerplate(self) -> pd.DataFrame:
        """Each repeated `text` that was ignored, and the number of `documents` that had it."""
        return pd.DataFrame(self._model.featurizer.left_out.table())

    @property
    def table(self) -> pd.DataFrame:
        """The id, topics and confidence of every document, read into memory."""
        return self._snapshot.table

    @property
    def labels(self) -> pd.Series:
        """A Series of each document's cluster, indexed like a pandas input or else by id."""
        if (index := self._snapshot.index) is not None:
            return self.table["cluster"].set_axis(index)
        return self.table.set_index("id")["cluster"]

    @property
    def passages(self) -> pd.DataFrame:
        """After a fit with `passages`, where each cluster starts and ends in each document."""
        return self._snapshot.require_labels().passages

    @property
    def shares(self) -> pd.DataFrame:
        """After a fit with `passages`, each cluster's `share` of each document's text."""
        return self._snapshot.require_labels().shares

    @property
    def history(self) -> pd.DataFrame:
        """The rows of `table` for the fit and all updates, with the number of each `batch`."""
        model, history = self._model, self._snapshot.history
        if not history.batches:
            raise ValueError("A model alone has no history. Load the folder that holds model/.")
        tables = history.tables(model.topics, model.origin.marks)
        return pa.concat_tables(tables).to_pandas(integer_object_nulls=True)

    @property
    def n_clusters(self) -> int:
        """The number of clusters."""
        return self.description.n_clusters

    @cached_property
    def estimator(self) -> Any:
        """The fitted model as a scikit-learn estimator, such as `DSNN`."""
        return as_estimator(self._model.method, self._model.model, self._snapshot.given_method)

    @cached_property
    def vectorizer(self) -> Any:
        """The fitted `TfidfVectorizer`, which turns texts into rows for `estimator`."""
        return self._model.featurizer.estimator()

    def report(self) -> str:
        """The HTML of `report.html`."""
        return folder.report_of(self._model)

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write the output folder: labels, tables, report and model. `load` reads it back."""
        self._seen = folder.write_folder(path, overwrite, self._snapshot, self._seen)

    @property
    def _snapshot(self) -> Snapshot:
        """The snapshot that this was made with, under any names that were typed into its tables."""
        return self._with_names(self._shown.typed_names())

    @property
    def _model(self) -> TopicModel:
        return self._snapshot.model

    def _topics_at(self, level: str) -> pd.DataFrame:
        return self._shown.get(level, lambda: self._model.topics)


def _with_typed_names(snapshot: Snapshot, typed: naming.TypedNames) -> Snapshot:
    return snapshot.with_topics(naming.with_typed_names(snapshot.model.topics, typed))
