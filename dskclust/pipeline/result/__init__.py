"""The result of a fit. Its methods lie in four files, of which this has those that learn."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
from dask.base import tokenize

from dskclust._parameters import check_count
from dskclust._runtime.workspace import staging_in
from dskclust._store import StrPath
from dskclust.pipeline import updating
from dskclust.pipeline.correcting.correct import correct
from dskclust.pipeline.correcting.review import check_sheet_target, review, write_sheet
from dskclust.pipeline.correcting.sheet import read_corrections
from dskclust.pipeline.result.documents import DocumentMethods
from dskclust.pipeline.result.edits import Edits
from dskclust.pipeline.writing import folder
from dskclust.pipeline.writing.guard import Seen
from dskclust.report import render_summary


class Result(Edits, DocumentMethods):
    """Topics at three levels, the documents' labels, and a model for new documents.

    You get a result from `cluster` or `load`. Methods that change the topics return a new result,
    and leave this one as it is. Many methods share these parameters:

    - `level` is "theme", "cluster" or "subtopic", and says which topics the ids refer to.
    - `source` is the documents to read, in any form that `cluster` takes. Where it is optional, it
      defaults to the input of the latest fit or update, but a loaded result must be given it.
    - ``**columns`` are the options of `read_documents`, such as `text_column`. They default to
      those of the fit.
    - `overwrite` and `work_dir` are as for `cluster`.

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
        """Add new documents to the topics, and return a result that holds their labels.

        Topics keep their ids and the names that you gave, and new topics get higher ids. A document
        that was seen before, with the same id and text, is labelled but not counted again. Give
        `output` to save the result there, so that an interrupted update can resume.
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
        """Pick `n` documents for a person to check, from the topics that the model is unsure of.

        Returns a table of their ids, texts and topics. Fill in its `correction` column, and pass it
        to `correct`. Give `output` to also write it as an .xlsx, .csv or .parquet file. A file that
        holds corrections is never replaced.
        """
        check_count("n", n)
        self._model.check_can_be_corrected()
        if output is not None:
            check_sheet_target(output, overwrite)
        with staging_in(work_dir):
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
        """Move documents to the clusters that you chose, and let similar documents follow them.

        `corrections` is a DataFrame or a file with the columns `id` and `correction`. A correction
        is the name of a cluster, or blank. Returns a new result, and saves it to any `output`.
        """
        before, model, seen = self._snapshot, self._model, self._seen
        model.check_can_be_corrected()
        target = None if output is None else folder.check_folder(output, overwrite, model, seen)
        documents = before.documents_in(source, columns, dated=True)
        model.check_has_columns(documents)
        wanted = read_corrections(corrections, documents, model)
        parts = "correct", documents.fingerprint, model.labels_mark, model.topics.levels.clusters
        make, token = partial(correct, before, documents, wanted), partial(tokenize, parts, wanted)
        return Result(*folder.make_and_save(make, token, target, overwrite, work_dir, seen))

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickle must not hold the documents, as the fit may have been told to keep no text.
        return Result, (replace(self._snapshot, documents=None), Seen())

    def __repr__(self) -> str:
        count = self.description.n_documents
        return f"<Result: {self.n_clusters:,} clusters of {count:,} documents>"

    def _repr_html_(self) -> str:
        return render_summary(self.description)
