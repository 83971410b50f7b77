"""The methods of a `Result` that label, find and write documents, and learn nothing."""

from collections.abc import Iterable
from typing import Any

import dask
import numpy as np
import pandas as pd
from dask.base import tokenize

from dskclust._numeric.matrix import NOISE, Ints
from dskclust._parameters import check_count
from dskclust._runtime.resume import resumable
from dskclust._store import StrPath
from dskclust.pipeline.labelling.labels import Labels, check_labels_target
from dskclust.pipeline.result.tables import Tables
from dskclust.pipeline.sampling.driver import sample
from dskclust.pipeline.sampling.request import Request, as_ids
from dskclust.pipeline.searching import search
from dskclust.pipeline.writing.export import check_export_target, chosen_topic, export


class DocumentMethods(Tables):
    def read(self, paths: Any, *, dated: bool = True, **columns: Any) -> Any:
        """Open files with the fit's columns, to pass as the `source` of other methods.

        With ``dated=False``, the time and group columns are not read. Only `update` needs them.
        """
        return self._model.read(paths, columns, dated=dated)

    def predict(
        self, source: Any, *, level: str = "cluster", assign_all: bool = False, **columns: Any
    ) -> Ints:
        """Label new documents, and return an array of their topics' ids.

        A single `str` is taken as a path, so put one text in a list. See `assign` for `assign_all`.
        """
        self._model.topics.check([], level)
        if _is_empty(source):
            return np.empty(0, np.int32)
        labels = self.assign(source, assign_all=assign_all, **columns)
        return np.concatenate(list(labels.ids_at(level)))

    def assign(self, source: Any, *, assign_all: bool = False, **columns: Any) -> Labels:
        """Label new documents, and return `Labels` with their topics at all levels.

        The input may be larger than memory. A document that resembles no cluster gets -1. With
        ``assign_all=True``, only a blank document does.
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
        """Label new documents as `assign` does, and write the labels to a Parquet or CSV file.

        If it is interrupted, the same call resumes it. Returns a Series with the number of
        documents in each cluster, starting with -1.
        """
        model = self._model
        opened = model.open(source, columns)
        target = check_labels_target(output, overwrite, model.origin.cuts_passages)
        token = tokenize("assign", opened.fingerprint, model.labels_mark, assign_all)
        with resumable(target, work_dir, token):
            labels = model.assign(opened, assign_all)
            labels.save(target, overwrite=overwrite)
            return labels.sizes()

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
        """Write the input's rows with their topics, and return the number of rows written.

        Parameters
        ----------
        path : path
            An .xlsx, .csv or .parquet file.
        source : optional
            Documents that a fit or an update counted keep the labels that they were counted under.
            Any others are labelled by the model.
        cluster, theme, subtopic : int or list of int, optional
            Give one of these to write only the rows of those topics.
        drop_repeats : bool, default False
            Write a document only once, even if several of the input files contain it.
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
        """Write a sample of the input's rows with their topics, without blank texts or copies.

        Parameters
        ----------
        path : path
            A .parquet or .jsonl file. It is a folder if it has no ending, or with `shard_by`.
        n : int, optional
            The number of rows to write. By default, all that are left.
        balance : bool, default False
            Draw evenly from the topics, and not in proportion to their sizes.
        drop : int or list of int, optional
            The topics of `level` to leave out. -1 means the documents that are in no topic.
        holdout : float, optional
            The share of rows to mark as "holdout", in a new column `split`.
        shard_by : {"theme", "cluster", "subtopic"}, optional
            Write a folder for each topic of this level.
        random_state : int, default 0
            Another seed draws another sample.

        Returns
        -------
        pandas.DataFrame
            For each topic of `level`, how many documents were written, and why the rest were not.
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
        """Return a table of a topic's documents, with the most typical first.

        Give `n` to get only that many. The topic -1 means the documents that are in no cluster.
        """
        self._model.topics.check([] if topic == NOISE else [topic], level)
        check_count("n", n, also=(None,))
        found = search.typical(self._snapshot.labelled(source, columns), (level, topic), n)
        return found.to_pandas(integer_object_nulls=True)

    def search_topics(self, query: str, n: int = 10) -> pd.DataFrame:
        """Return the `n` topics of each level that best match `query`, with the best first."""
        check_count("n", n)
        return search.rank_topics(self._model, query, n)

    def search(
        self, query: str, n: int = 10, *, source: Any = None, **columns: Any
    ) -> pd.DataFrame:
        """Return the `n` documents that best match `query`, with their topics and the best first.

        `source` may also hold documents that the model has not seen.
        """
        check_count("n", n)
        parsed = search.Query.of(self._model, query)
        found = search.search(self._snapshot.labelled(source, columns), parsed, n)
        return found.to_pandas(integer_object_nulls=True)


def _is_empty(source: Any) -> bool:
    if isinstance(source, list | tuple):
        return not source
    return not dask.is_dask_collection(source) and getattr(source, "shape", (1,))[:1] == (0,)
