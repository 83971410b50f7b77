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


def _is_empty(source: Any) -> bool:
    if isinstance(source, list | tuple):
        return not source
    return not dask.is_dask_collection(source) and getattr(source, "shape", (1,))[:1] == (0,)
