"""The result of a fit."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import dask
import numpy as np
from dask.base import tokenize

from dskclust._describe import Description
from dskclust._numeric.matrix import NOISE, Ints
from dskclust._parameters import check_count
from dskclust._runtime.resume import resumable
from dskclust._store import StrPath
from dskclust.io import Documents
from dskclust.pipeline import folder, naming, search
from dskclust.pipeline.export import chosen_topic, export
from dskclust.pipeline.guard import Seen
from dskclust.pipeline.history import History
from dskclust.pipeline.labels import Labels, as_series, check_labels_target
from dskclust.pipeline.methods import as_estimator
from dskclust.pipeline.model import TopicModel
from dskclust.pipeline.sheets import Sheet, with_edits
from dskclust.pipeline.sources import Source, is_paths
from dskclust.pipeline.topics import Topics
from dskclust.report import render_summary

if TYPE_CHECKING:
    import pandas as pd


class Result:
    """Topics at three levels, the documents' labels, and a model for new documents.

    `cluster` and `load` make these. A `level` is "theme", "cluster" or "subtopic". Methods that
    change topics return a new result. Those that read documents take the fitted ones as `source`,
    which only a loaded result needs.

    Examples
    --------
    >>> import dskclust as dc
    >>> result = dc.cluster(["red fox", "red fox den", "red fox cub", "blue whale"], n_clusters=2)
    >>> result.clusters["size"].tolist()
    [3, 1]
    >>> result.predict(["a whale", "the fox"]).tolist()
    [1, 0]
    >>> result.rename({0: "Foxes"}).search("cub")[["id", "text", "name"]]
       id         text   name
    0   2  red fox cub  Foxes
    """

    def __init__(
        self,
        model: TopicModel,
        labels: Labels | None,
        history: History,
        source: Source | None = None,
        *,
        changes: folder.Changes | None = None,
        like: Any = None,
        seen: Seen | None = None,
    ) -> None:
        self._known, self._labels, self._changes, self._like = model, labels, changes, like
        self._documents = source.documents if source else None
        self._index = self._documents.index if self._documents else None
        self._shown: dict[str, pd.DataFrame] = {}
        self._table: pd.DataFrame | None = None
        self._history, self._seen = history, seen or Seen()

    @property
    def description(self) -> Description:
        return self._model.topics.description

    @property
    def themes(self) -> "pd.DataFrame":
        """A row for each theme, described as the clusters are."""
        return self._topics_at("theme")

    @property
    def clusters(self) -> "pd.DataFrame":
        """A row for each cluster: size, name, keywords, examples. A name that you set is kept."""
        return self._topics_at("cluster")

    @property
    def subtopics(self) -> "pd.DataFrame":
        """A row for each subtopic, described as the clusters are."""
        return self._topics_at("subtopic")

    @property
    def tree(self) -> "pd.DataFrame":
        """A row for each node of the tree, with its parent, described as the clusters are."""
        return self.description.tree

    @property
    def trends(self) -> "pd.DataFrame":
        """Each cluster's `size` and `share` in each `period`. Empty without a time column."""
        return self.description.trends

    @property
    def rising(self) -> "pd.DataFrame":
        """The topics of any level that are new or rose beyond chance, the clearest first."""
        return self.description.rising

    @property
    def groups(self) -> "pd.DataFrame":
        """Each cluster's `size` and `share` in each `group`. Empty without a group column."""
        return self.description.groups

    @property
    def changes(self) -> "pd.DataFrame | None":
        """From `update`: the documents `added` to each cluster, `is_new`, and any `old_name`."""
        import pandas as pd

        if self._changes is None:
            return None
        table = folder.changes_table(self._changes, self._model.topics)
        return pd.DataFrame(table, index=table["cluster"])

    @property
    def boilerplate(self) -> "pd.DataFrame":
        """Each repeated `passage` that was left out, and of how many `documents`."""
        import pandas as pd

        return pd.DataFrame(self._model.featurizer.left_out.table())

    @property
    def table(self) -> "pd.DataFrame":
        """The id, topics and confidence of every document, read into memory."""
        labels = self._own_labels()
        if self._table is None:
            self._table = labels.to_pandas()
        return self._table

    @property
    def labels(self) -> "pd.Series":
        """The cluster of every document, in input order. The index is a pandas input's, or ids."""
        if self._index is not None:
            return self.table["cluster"].set_axis(self._index)
        return self.table.set_index("id")["cluster"]

    @property
    def n_clusters(self) -> int:
        return self.description.n_clusters

    @cached_property
    def estimator(self) -> Any:
        return as_estimator(self._model.method, self._model.model, self._like)

    @cached_property
    def vectorizer(self) -> Any:
        return self._model.featurizer.estimator()

    def read(self, paths: Any, *, dated: bool = True, **columns: Any) -> Any:
        """Open files for any method that takes a `source`. The fit's columns are the default.

        Only `update` has a use for times and groups, which are left out unless `dated`.
        """
        return self._model.read(paths, columns, dated=dated)

    def predict(
        self, source: Any, *, level: str = "cluster", assign_all: bool = False, **columns: Any
    ) -> Ints:
        """The id of each new document's topic, as an array. Takes what `assign` does."""
        self._model.topics.check([], level)
        if _is_empty(source):
            return np.empty(0, np.int32)
        labels = self.assign(source, assign_all=assign_all, **columns)
        return np.concatenate(list(labels.ids_at(level)))

    def assign(self, source: Any, *, assign_all: bool = False, **columns: Any) -> Labels:
        """Label new documents out of core: ids, topics at all levels, names and a confidence.

        `source` and the column options are as for `cluster`. A document that resembles no
        cluster gets -1; with `assign_all`, only a blank one does.
        """
        return self._model.assign(self._model.open(source, columns), assign_all)

    def assign_to(
        self,
        output: StrPath,
        source: Any,
        *,
        assign_all: bool = False,
        overwrite: bool = False,
        work_dir: str | None = None,
        **columns: Any,
    ) -> "pd.Series":
        """Like `assign` and then `Labels.save`, but it resumes if run again after a fault.

        Returns the number of documents given to each cluster, from -1 up.
        """
        opened = self._model.open(source, columns)
        return as_series(assign_to(self, output, opened, assign_all, overwrite, work_dir))

    def update(
        self,
        source: Any,
        *,
        output: StrPath | None = None,
        overwrite: bool = False,
        work_dir: str | None = None,
        **columns: Any,
    ) -> "Result":
        """A new result that has learnt from more documents, and holds their labels.

        Topics keep their ids and the names that you gave, and new ones get higher ids. A document
        that was seen before, with the same id and text, is labelled but not counted again. The
        options are as for `cluster`.
        """
        model = self._model
        if not model.method.can_update:
            raise ValueError("Only adaptive dsnn and rachet models, by cosine, can be updated.")
        target = None
        if output is not None:
            target = folder.check_folder(output, overwrite, model, self._seen)
        opened = model.open(source, columns, dated=True)

        def updated() -> Result:
            later, labels, history = model.updated(opened, self._history)
            changes = folder.changes_between(model.topics, later.topics)
            return Result(
                later, labels, history, opened, changes=changes, like=self._like, seen=self._seen
            )

        token = "update", opened.fingerprint, model.origin.marks, model.topics.levels.clusters
        return produce(updated, lambda: tokenize(token), target, overwrite, work_dir)

    def cut(self, n_clusters: int | None = None, *, height: float | None = None) -> "Result":
        """The same fit with finer or coarser clusters, by count or by height in the tree."""
        return self._with(self._model.topics.cut(n_clusters, height))

    def rename(
        self,
        names: Mapping[int, str | None] | naming.Namer | StrPath | Sequence[Path],
        *,
        level: str | None = None,
    ) -> "Result":
        """Name clusters, or the topics of another `level`.

        Parameters
        ----------
        names : dict, function or path
            Names by id; or ``function(keywords, examples)``, which is given two lists of `str`
            for each topic and returns its name, or None to leave it; or an edited `clusters.csv`,
            `themes.csv` or `subtopics.csv`, or a list of `Path` objects for several. A file's moves
            and notes are taken too. In a dict None, and in a file a blank, brings back the
            automatic name.
        """
        if not is_paths(names):
            topics = naming.renamed(self._model.topics, names, level or "cluster")
            return self._with(topics, self._changes)
        paths: Any = names if isinstance(names, list | tuple) else [names]
        sheets = [Sheet.read(path, level) for path in paths]
        topics = with_edits(self._model, sheets)
        is_regrouped = topics.levels is not self._model.topics.levels
        changes = None if is_regrouped else self._changes
        return self._with(topics, changes, self._seen.with_sheets(sheets))

    def move(self, moves: Mapping[int, int], *, level: str = "cluster") -> "Result":
        """Move clusters to other themes, or subtopics to other clusters: ``{id: its new place}``.

        A theme or cluster that is left empty is gone.
        """
        return self._with(self._model.topics.moved(dict(moves), level))

    def merge(self, ids: Iterable[int], *, level: str = "cluster") -> "Result":
        """Join clusters or themes into one, which takes the lowest of their ids."""
        return self._with(self._model.topics.merged(ids, level))

    def split(self, topic: int, into: int = 2, *, level: str = "cluster") -> "Result":
        """Part a cluster by its subtopics, or a theme by its clusters.

        The largest part keeps the id, and the others get ids that no topic has had.
        """
        return self._with(self._model.topics.split(topic, into, level))

    def hide_keywords(self, words: Iterable[str]) -> "Result":
        """Keep words out of all keywords and automatic names. No label changes."""
        words = [words] if isinstance(words, str) else words
        return self._with(self._model.topics.hiding(words), self._changes)

    def export(
        self,
        path: StrPath,
        source: Any = None,
        *,
        cluster: int | Iterable[int] | None = None,
        theme: int | Iterable[int] | None = None,
        subtopic: int | Iterable[int] | None = None,
        overwrite: bool = False,
        **columns: Any,
    ) -> int:
        """Write the input's own rows with their topics, as .xlsx, .csv or .parquet.

        Give one of `cluster`, `theme` and `subtopic` for the rows of those topics alone.
        Returns the number of rows.
        """
        topic = chosen_topic(self._model.topics, theme=theme, cluster=cluster, subtopic=subtopic)
        labels, documents = self._own_labels(), self._source(source, columns)
        return export(self._model, labels, documents, topic, path, overwrite)

    def documents(
        self,
        topic: int,
        n: int | None = None,
        *,
        level: str = "cluster",
        source: Any = None,
        **columns: Any,
    ) -> "pd.DataFrame":
        """A topic's documents, or the first `n`, the most typical first. -1 is those in none."""
        self._model.topics.check([] if topic == NOISE else [topic], level)
        check_count("n", n, also=(None,))
        labels, documents = self._own_labels(), self._source(source, columns)
        found = search.typical(self._model, labels, documents, (level, topic), n)
        return found.to_pandas(integer_object_nulls=True)

    def search_topics(self, query: str, n: int = 10) -> "pd.DataFrame":
        """The `n` topics of each level that best match some words, best first."""
        check_count("n", n)
        return search.rank_topics(self._model, query, n)

    def search(
        self, query: str, n: int = 10, *, source: Any = None, **columns: Any
    ) -> "pd.DataFrame":
        """The `n` documents that best match some words, best first, with their topics.

        `source` may also hold documents that the model has not seen.
        """
        check_count("n", n)
        model = self._model
        parsed, documents = search.Query.of(model, query), self._source(source, columns)
        found = search.search(model, self._labels and self._own_labels(), documents, parsed, n)
        return found.to_pandas(integer_object_nulls=True)

    def report(self) -> str:
        """The HTML of `report.html`."""
        return folder.report_of(self._model)

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write the output folder: labels, tables, report and model. `load` reads it back."""
        model, labels = self._model, self._labels and self._own_labels()
        parts = model, labels, self._history, self._changes
        target = folder.write_folder(path, overwrite, *parts, self._seen)
        self._seen = self._seen.with_folder(target, model)

    @property
    def _model(self) -> TopicModel:
        """The model, with any names that were set in the tables since it was last asked for."""
        topics = naming.adopted(self._known.topics, self._shown)
        if topics is not self._known.topics:
            self._known, self._table = replace(self._known, topics=topics), None
        return self._known

    def _topics_at(self, level: str) -> "pd.DataFrame":
        """A table that is out already is not checked here, so that a bad name can be mended."""
        if level not in self._shown:
            table = getattr(self.description, f"{level}s")
            self._shown[level] = table.assign(**self._model.topics.note_columns(level))
        return self._shown[level]

    def _with(
        self, topics: Topics, changes: folder.Changes | None = None, seen: Seen | None = None
    ) -> "Result":
        model, seen = replace(self._model, topics=topics), seen or self._seen
        result = Result(
            model, self._labels, self._history, changes=changes, like=self._like, seen=seen
        )
        result._documents, result._index = self._documents, self._index
        return result

    def _own_labels(self) -> Labels:
        if self._labels is None:
            raise ValueError("A model alone has no labels. Load the folder that holds model/.")
        return self._labels.under(self._model.topics)

    def _source(self, source: Any, columns: dict[str, Any]) -> Documents:
        documents = self._documents
        if source is not None:
            documents = self._model.open(source, columns).documents
        if documents is None:
            self._model.check_has_text()
            raise ValueError("A loaded result does not hold its documents. Give them as source=.")
        return documents

    def __getstate__(self) -> dict[str, Any]:
        # The documents are not the result's to copy: it may have been told to keep no text.
        return vars(self) | {"_documents": None, "_seen": Seen()}

    def __repr__(self) -> str:
        count = self.description.n_documents
        return f"<Result: {self.n_clusters:,} clusters of {count:,} documents>"

    def _repr_html_(self) -> str:
        return render_summary(self.description)


def _is_empty(source: Any) -> bool:
    if isinstance(source, list | tuple):
        return not source
    return not dask.is_dask_collection(source) and getattr(source, "shape", (1,))[:1] == (0,)


def assign_to(
    result: Result,
    output: StrPath,
    source: Source,
    assign_all: bool = False,
    overwrite: bool = False,
    work_dir: str | None = None,
) -> dict[int, int]:
    """`Result.assign_to` for an open source, with no need of pandas."""
    target, model = check_labels_target(output, overwrite), result._model
    model.leaves.check_can_predict(assign_all)
    token = tokenize("assign", source.fingerprint, model.origin.marks, assign_all)
    with resumable(target, work_dir, token):
        labels = model.assign(source, assign_all)
        labels.save(target, overwrite=overwrite)
        return labels.count()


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
    model = result._model
    result._labels = Labels.saved(target, model.origin.marks[-1], model.topics)
    result._history = History.saved(target, model.origin.marks)
    return result
