"""The result of a fit."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

import dask
import numpy as np
import pandas as pd
import pyarrow as pa
from dask.base import tokenize

from dskclust._describe import Description
from dskclust._numeric.matrix import NOISE, Ints
from dskclust._parameters import check_count
from dskclust._runtime.resume import resumable
from dskclust._store import StrPath
from dskclust.pipeline import updating
from dskclust.pipeline.changes import changes_table
from dskclust.pipeline.correcting.correct import correct
from dskclust.pipeline.correcting.latest import labelled_rows
from dskclust.pipeline.correcting.review import check_sheet_target, review, write_sheet
from dskclust.pipeline.correcting.sheet import corrected_rows, read_corrections
from dskclust.pipeline.editing import naming
from dskclust.pipeline.editing.chat import Chat
from dskclust.pipeline.editing.sheets import Sheet, read_sheet, with_edits
from dskclust.pipeline.editing.titling import titled
from dskclust.pipeline.editing.topics import Topics
from dskclust.pipeline.inputs.sources import is_paths
from dskclust.pipeline.labelling.labels import Labels, check_labels_target
from dskclust.pipeline.methods import as_estimator
from dskclust.pipeline.model import TopicModel
from dskclust.pipeline.refitting.matches import matches_table
from dskclust.pipeline.sampling.driver import sample
from dskclust.pipeline.sampling.request import Request, as_ids
from dskclust.pipeline.searching import search
from dskclust.pipeline.snapshot import Snapshot
from dskclust.pipeline.writing import folder
from dskclust.pipeline.writing.export import check_export_target, chosen_topic, export
from dskclust.pipeline.writing.guard import Seen
from dskclust.report import render_summary


class Result:
    """Topics at three levels, the documents' labels, and a model for new documents.

    `cluster` and `load` make these. A `level` is "theme", "cluster" or "subtopic". Methods that
    change topics return a new result. Those that read documents take any as `source`. It defaults
    to the latest input, unless the result was loaded.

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

    def __init__(self, snapshot: Snapshot, seen: Seen) -> None:
        self._shown = naming.ShownTables()
        self._with_names = lru_cache(maxsize=1)(partial(_with_typed_names, snapshot))
        self._seen = seen

    @property
    def description(self) -> Description:
        return self._model.topics.description

    @property
    def themes(self) -> pd.DataFrame:
        """A row for each theme, described as the clusters are."""
        return self._topics_at("theme")

    @property
    def clusters(self) -> pd.DataFrame:
        """A row for each cluster: size, name, keywords, examples. A name that you set is kept."""
        return self._topics_at("cluster")

    @property
    def subtopics(self) -> pd.DataFrame:
        """A row for each subtopic, described as the clusters are."""
        return self._topics_at("subtopic")

    @property
    def tree(self) -> pd.DataFrame:
        """A row for each node of the tree, with its parent, described as the clusters are."""
        return self.description.tree

    @property
    def trends(self) -> pd.DataFrame:
        """Each cluster's `size` and `share` in each `period`. Empty without a time column."""
        return self.description.trends

    @property
    def rising(self) -> pd.DataFrame:
        """The topics of any level that are new or rose beyond chance, the clearest first."""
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
        """From `update`: the documents `added` to each cluster, `is_new`, and any `old_name`."""
        if (changes := self._snapshot.changes) is None:
            return None
        table = changes_table(changes, self._model.topics)
        return pd.DataFrame(table, index=table["cluster"])

    @property
    def matches(self) -> pd.DataFrame | None:
        """After a fit with `like`: which `old` clusters were kept, split, merged or are gone."""
        matches = self._snapshot.matches
        return None if matches is None else matches_table(matches)

    @property
    def boilerplate(self) -> pd.DataFrame:
        """Each repeated `text` that was left out, and of how many `documents`."""
        return pd.DataFrame(self._model.featurizer.left_out.table())

    @property
    def table(self) -> pd.DataFrame:
        """The id, topics and confidence of every document, read into memory."""
        return self._snapshot.table

    @property
    def labels(self) -> pd.Series:
        """The cluster of every document, in input order. The index is a pandas input's, or ids."""
        if (index := self._snapshot.index) is not None:
            return self.table["cluster"].set_axis(index)
        return self.table.set_index("id")["cluster"]

    @property
    def passages(self) -> pd.DataFrame:
        """After a fit with `passages`: each stretch on one cluster, with its `start` and `end`."""
        return self._snapshot.require_labels().passages

    @property
    def shares(self) -> pd.DataFrame:
        """After a fit with `passages`: each document's clusters, and their `share` of its text."""
        return self._snapshot.require_labels().shares

    @property
    def history(self) -> pd.DataFrame:
        """Like `table`, for every document that the fit or an update counted, with its `batch`."""
        model, history = self._model, self._snapshot.history
        if not history.batches:
            raise ValueError("A model alone has no history. Load the folder that holds model/.")
        tables = history.tables(model.topics, model.origin.marks)
        return pa.concat_tables(tables).to_pandas(integer_object_nulls=True)

    @property
    def n_clusters(self) -> int:
        return self.description.n_clusters

    @cached_property
    def estimator(self) -> Any:
        return as_estimator(self._model.method, self._model.model, self._snapshot.given_method)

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
    ) -> pd.Series:
        """Like `assign` and then `Labels.save`, but it resumes if run again after a fault.

        Returns the number of documents given to each cluster, from -1 up.
        """
        model = self._model
        opened = model.open(source, columns)
        target = check_labels_target(output, overwrite, model.origin.cuts_passages)
        token = tokenize("assign", opened.fingerprint, model.labels_mark, assign_all)
        with resumable(target, work_dir, token):
            labels = model.assign(opened, assign_all)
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
        parts = "update", opened.fingerprint, model.labels_mark, model.topics.levels.clusters
        make, token = partial(updating.update, self._snapshot, opened), partial(tokenize, parts)
        return Result(*folder.make_and_save(make, token, target, overwrite, work_dir, self._seen))

    def review(
        self,
        n: int = 100,
        *,
        source: Any = None,
        output: StrPath | None = None,
        overwrite: bool = False,
        work_dir: str | None = None,
        **columns: Any,
    ) -> pd.DataFrame:
        """The `n` documents whose labels would teach most, with an empty `correction` column.

        `output` is an .xlsx, .csv or .parquet file. One that holds corrections is never replaced.
        """
        check_count("n", n)
        self._model.check_can_be_corrected()
        if output is not None:
            check_sheet_target(output, overwrite)
        with dask.config.set({"dskclust.work-dir": str(work_dir)} if work_dir else {}):
            sheet = review(self._snapshot, self._snapshot.documents_in(source, columns), n)
        if output is not None:
            write_sheet(sheet, self._model.topics, output, overwrite)
        return sheet.to_pandas(integer_object_nulls=True)

    def correct(
        self,
        corrections: pd.DataFrame | StrPath,
        *,
        source: Any = None,
        output: StrPath | None = None,
        overwrite: bool = False,
        work_dir: str | None = None,
        **columns: Any,
    ) -> "Result":
        """A new result in which corrected documents keep their clusters, and similar ones follow.

        `corrections` has the columns `id` and `correction`, which is a cluster's name or blank.
        The options are as for `cluster`.
        """
        before, model, seen = self._snapshot, self._model, self._seen
        model.check_can_be_corrected()
        target = None if output is None else folder.check_folder(output, overwrite, model, seen)
        labels, documents = before.require_labels(), before.documents_in(source, columns, True)
        model.check_has_columns(documents)
        wanted = read_corrections(corrections, documents, model)
        rows = corrected_rows(wanted, documents, labelled_rows(model, labels, documents))
        parts = "correct", documents.fingerprint, model.labels_mark, model.topics.levels.clusters
        make, token = partial(correct, before, documents, rows), partial(tokenize, parts, rows)
        return Result(*folder.make_and_save(make, token, target, overwrite, work_dir, seen))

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
            return self._with(naming.renamed(self._model.topics, names, level or "cluster"))
        paths: Any = names if isinstance(names, list | tuple) else [names]
        sheets = [read_sheet(path, level) for path in paths]
        # A file from the report may still hold marks, so a save must not replace it.
        taken_in = [sheet for sheet in sheets if isinstance(sheet, Sheet)]
        return self._with(with_edits(self._model, sheets), self._seen.with_sheets(taken_in))

    def name_with(
        self,
        model: str,
        *,
        api_base: str,
        send_text: bool = True,
        parallel_calls: int = 4,
        output: StrPath | None = None,
        overwrite: bool = False,
    ) -> "Result":
        """Have a language model give each topic a title and a `description`. Your names stay.

        Keywords, and examples if `send_text`, go to the OpenAI-compatible server at `api_base`,
        with any key in ``OPENAI_API_KEY``. A topic that is unchanged since `model` named it costs
        no call. `output` is a folder to save to, which is checked before the first call.
        """
        if output is not None:
            folder.check_folder(output, overwrite, self._model, self._seen)
        with closing(Chat(model, api_base, parallel_calls)) as chat:
            result = self._with(titled(self._model.topics, chat, send_text))
        if output is not None:
            result.save(output, overwrite=overwrite)
        return result

    def move(self, moves: Mapping[int, int], *, level: str = "cluster") -> "Result":
        """Move clusters to other themes, or subtopics to other clusters: ``{id: its new place}``.

        A theme or cluster that is left empty is gone.
        """
        return self._with(self._model.topics.moved(dict(moves), level))

    def merge(self, ids: Iterable[int], *more: Iterable[int], level: str = "cluster") -> "Result":
        """Join clusters or themes into one, which takes the lowest of their ids.

        Further merges apply in turn, as in ``merge([0, 1], [4, 7])``, and take hardly any time.
        """
        return self._with(self._model.topics.merged([ids, *more], level))

    def split(self, topic: int, into: int = 2, *, level: str = "cluster") -> "Result":
        """Divide a cluster by its subtopics, or a theme by its clusters.

        The largest part keeps the id, and the others get ids that no topic has had.
        """
        return self._with(self._model.topics.split(topic, into, level))

    def hide_keywords(self, words: Iterable[str]) -> "Result":
        """Keep words out of all keywords and automatic names. No label changes."""
        words = [words] if isinstance(words, str) else words
        return self._with(self._model.topics.hiding(words))

    def restyle(self, *, period: str | None = None, title: str | None = None) -> "Result":
        """Change the trends' `period` or the report's `title`. "auto" and "" give the defaults."""
        return self._with(self._model.topics.restyled(period, title))

    def export(
        self,
        path: StrPath,
        source: Any = None,
        *,
        cluster: int | Iterable[int] | None = None,
        theme: int | Iterable[int] | None = None,
        subtopic: int | Iterable[int] | None = None,
        drop_repeats: bool = False,
        overwrite: bool = False,
        **columns: Any,
    ) -> int:
        """Write the input's own rows with their topics, as .xlsx, .csv or .parquet.

        `source` may hold any of the batches, in any order, and new documents. A row gets the label
        that was counted, and a new one the model's. `drop_repeats` writes a document once if
        batches overlap. Give one of `cluster`, `theme` and `subtopic` for those topics alone.
        Returns the number of rows.
        """
        topic = chosen_topic(self._model.topics, theme=theme, cluster=cluster, subtopic=subtopic)
        check_export_target(path, overwrite)
        return export(
            self._snapshot.labelled(source, columns), topic, path, overwrite, drop_repeats
        )

    def sample(
        self,
        path: StrPath,
        source: Any = None,
        *,
        n: int | None = None,
        balance: bool = False,
        drop: int | Iterable[int] | None = None,
        level: str = "cluster",
        holdout: float | None = None,
        shard_by: str | None = None,
        random_state: int = 0,
        overwrite: bool = False,
        work_dir: str | None = None,
        **columns: Any,
    ) -> pd.DataFrame:
        """Write rows as `export` does, but no blanks, no copies, and no topics in `drop`.

        `path` is a .parquet or .jsonl file, or a folder if it has no ending or with `shard_by`, a
        level. `n` rows are drawn in proportion, or with `balance` evenly over the tree. `holdout`
        is the share that a `split` column sets aside. Returns what each step removed from each
        topic of `level`, which is also the level of `drop`.
        """
        request = Request(
            path=path,
            n=n,
            balance=balance,
            drop=as_ids(drop),
            level=level,
            holdout=holdout,
            shard_by=shard_by,
            random_state=random_state,
            overwrite=overwrite,
        )
        documents = self._snapshot.documents_in(source, columns)
        return sample(self._snapshot, documents, request, work_dir)

    def documents(
        self,
        topic: int,
        n: int | None = None,
        *,
        level: str = "cluster",
        source: Any = None,
        **columns: Any,
    ) -> pd.DataFrame:
        """A topic's documents, or the first `n`, the most typical first. -1 is those in none."""
        self._model.topics.check([] if topic == NOISE else [topic], level)
        check_count("n", n, also=(None,))
        found = search.typical(self._snapshot.labelled(source, columns), (level, topic), n)
        return found.to_pandas(integer_object_nulls=True)

    def search_topics(self, query: str, n: int = 10) -> pd.DataFrame:
        """The `n` topics of each level that best match some words, best first."""
        check_count("n", n)
        return search.rank_topics(self._model, query, n)

    def search(
        self, query: str, n: int = 10, *, source: Any = None, **columns: Any
    ) -> pd.DataFrame:
        """The `n` documents that best match some words, best first, with their topics.

        `source` may also hold documents that the model has not seen.
        """
        check_count("n", n)
        parsed = search.Query.of(self._model, query)
        found = search.search(self._snapshot.labelled(source, columns), parsed, n)
        return found.to_pandas(integer_object_nulls=True)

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

    def _with(self, topics: Topics, seen: Seen | None = None) -> "Result":
        return Result(self._snapshot.with_topics(topics), seen or self._seen)

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickle must not hold the documents, as the fit may have been told to keep no text.
        return Result, (replace(self._snapshot, documents=None), Seen())

    def __repr__(self) -> str:
        count = self.description.n_documents
        return f"<Result: {self.n_clusters:,} clusters of {count:,} documents>"

    def _repr_html_(self) -> str:
        return render_summary(self.description)


def _is_empty(source: Any) -> bool:
    if isinstance(source, list | tuple):
        return not source
    return not dask.is_dask_collection(source) and getattr(source, "shape", (1,))[:1] == (0,)


def _with_typed_names(snapshot: Snapshot, typed: naming.TypedNames) -> Snapshot:
    return snapshot.with_topics(naming.with_typed_names(snapshot.model.topics, typed))
