"""The result of a fit. Its methods lie in four files, of which this has those that learn."""

from dataclasses import replace
from functools import partial
from typing import Any

import dask
import pandas as pd
from dask.base import tokenize

from dskclust._parameters import check_count
from dskclust._store import StrPath
from dskclust.pipeline import updating
from dskclust.pipeline.correcting.correct import correct
from dskclust.pipeline.correcting.latest import labelled_rows
from dskclust.pipeline.correcting.review import check_sheet_target, review, write_sheet
from dskclust.pipeline.correcting.sheet import corrected_rows, read_corrections
from dskclust.pipeline.result.documents import DocumentMethods
from dskclust.pipeline.result.edits import Edits
from dskclust.pipeline.writing import folder
from dskclust.pipeline.writing.guard import Seen
from dskclust.report import render_summary


class Result(Edits, DocumentMethods):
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
        model, seen = self._model, self._seen
        if not model.method.can_update:
            raise ValueError("Only adaptive dsnn and rachet models, by cosine, can be updated.")
        target = None if output is None else folder.check_folder(output, overwrite, model, seen)
        opened = model.open(source, columns, dated=True)
        parts = "update", opened.fingerprint, model.labels_mark, model.topics.levels.clusters
        make, token = partial(updating.update, self._snapshot, opened), partial(tokenize, parts)
        return Result(*folder.make_and_save(make, token, target, overwrite, work_dir, seen))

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

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickle must not hold the documents, as the fit may have been told to keep no text.
        return Result, (replace(self._snapshot, documents=None), Seen())

    def __repr__(self) -> str:
        count = self.description.n_documents
        return f"<Result: {self.n_clusters:,} clusters of {count:,} documents>"

    def _repr_html_(self) -> str:
        return render_summary(self.description)
