"""`cluster`: the whole job in one call."""

from typing import Any

from dask.base import tokenize
from sklearn.base import clone

from dskclust._runtime import active_client
from dskclust._store import check_target
from dskclust._store.atomic import StrPath
from dskclust.estimators.vectorizer import TfidfVectorizer
from dskclust.pipeline.inputs import Source
from dskclust.pipeline.methods import make_method
from dskclust.pipeline.model import TopicModel
from dskclust.pipeline.result import OUTPUT_FILES, Result, produce


def cluster(
    source: Any,
    *,
    text_column: str | list[str] | None = None,
    id_column: str | None = None,
    vector_column: str | None = None,
    encoding: str | None = None,
    n_clusters: int | None = None,
    method: Any = "dsnn",
    random_state: int | None = None,
    vectorizer: Any = None,
    keep_text: bool = True,
    output: StrPath | None = None,
    overwrite: bool = False,
    work_dir: str | None = None,
    **options: Any,
) -> Result:
    """Cluster documents on the active Dask scheduler, and describe the clusters.

    Parameters
    ----------
    source : path, list of str, Series, DataFrame, Documents or matrix
        A file, folder, glob or fsspec URL (several: a list of `Path`); texts in a list or in a
        pandas or Dask object; or a matrix of term counts, in memory or in a file.
    text_column, id_column, vector_column, encoding
        As for `read_documents`. With `vector_column`, those vectors are clustered, and the text
        gives only the keywords.
    n_clusters : int, optional
        By default the number is found.
    method : {"dsnn", "rachet", "snn", "kmeans", "bisection"} or estimator, default "dsnn"
    random_state : int, optional
        The seed. By default the method's own, which is 0.
    vectorizer : TfidfVectorizer, optional
        For a tokenizer, stop words or n-grams of your own. It is copied, not changed. The
        adaptive methods take its plain counts, as they weight terms themselves.
    keep_text : bool, default True
        If false, no document text goes into the tables, the report or the model: there are no
        examples, and keywords are single words.
    output : path, optional
        Save the result there. If this run is interrupted, the same call resumes it.
    overwrite : bool, default False
    work_dir : str, optional
        Where blocks are staged: any fsspec location that all workers share. By default the
        Dask setting ``dskclust.work-dir``, else beside `output`, else a temporary folder.
    **options
        Parameters of the method, such as ``granularity=2`` for twice as many clusters.

    Examples
    --------
    >>> import dskclust as dc
    >>> texts = ["red fox", "red fox den", "red fox cub", "blue whale", "blue whale calf", ""]
    >>> dc.cluster(texts).labels.tolist()
    [0, 0, 0, 1, 1, -1]
    """
    settings = make_method(method, {"n_clusters": n_clusters, **options}, random_state)
    if not isinstance(vectorizer, TfidfVectorizer | None):
        kind = f"{type(vectorizer).__module__}.{type(vectorizer).__name__}"
        raise ValueError(f"vectorizer must be a dskclust.TfidfVectorizer, not a {kind}.")
    vectorizer = vectorizer and clone(vectorizer)
    target = None if output is None else check_target(output, overwrite, OUTPUT_FILES)
    columns = {"text_column": text_column, "id_column": id_column, "vector_column": vector_column}
    opened = Source.open(source, encoding=encoding, **columns)
    if vectorizer and opened.documents is None:
        raise ValueError("vectorizer is for documents, not for a matrix. Leave it out.")
    parameters = [(type(part), vars(part)) for part in (settings, vectorizer) if part is not None]
    # Sites are staged in one way under a distributed client, and in another without.
    on_sites = settings.on_sites and active_client() is not None
    return produce(
        lambda: Result(*TopicModel.fit(opened, vectorizer, settings, keep_text, method)),
        lambda: tokenize(opened.fingerprint, parameters, keep_text, on_sites),
        *(target, overwrite, work_dir),
    )
