"""`cluster`: the whole job in one call."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from dask.base import tokenize

import dskclust
from dskclust._describe.style import check_style
from dskclust._embedding import Embedder
from dskclust._methods import Method
from dskclust._numeric.ahead import compiling_ahead
from dskclust._parameters import option
from dskclust._runtime import active_client
from dskclust._runtime.schedulers import n_compilers
from dskclust._store import StrPath
from dskclust.pipeline import learning
from dskclust.pipeline.inputs.categories import Categories, read_categories
from dskclust.pipeline.inputs.featurizing import TextOptions
from dskclust.pipeline.inputs.sources import Source
from dskclust.pipeline.loading import load
from dskclust.pipeline.methods import make_method
from dskclust.pipeline.model import TopicModel
from dskclust.pipeline.result import Result
from dskclust.pipeline.snapshot import Snapshot
from dskclust.pipeline.writing.folder import check_folder, make_and_save
from dskclust.pipeline.writing.guard import Seen

logger = logging.getLogger("dskclust")


def cluster(
    source: Any,
    *,
    text_column: str | list[str] | None = None,
    id_column: str | None = None,
    vector_column: str | None = None,
    time_column: str | None = None,
    group_column: str | list[str] | None = None,
    time_format: str | None = None,
    period: str | None = None,
    title: str | None = None,
    encoding: str | None = None,
    role: str | None = None,
    categories: Any = None,
    label_column: str | None = None,
    only_categories: bool = False,
    like: Any = None,
    passages: bool = False,
    n_clusters: int | None = None,
    method: Any = "dsnn",
    random_state: int | None = None,
    extra_stop_words: Iterable[str] | None = None,
    keep_boilerplate: bool = False,
    vectorizer: Any = None,
    embed: Any = None,
    embed_cache: StrPath | None = None,
    keep_text: bool = True,
    output: StrPath | None = None,
    overwrite: bool = False,
    work_dir: str | None = None,
    **options: Any,
) -> Result:
    """Find and name the topics of a collection, and label every document.

    The work runs on the active Dask client if there is one, and otherwise on threads.

    Parameters
    ----------
    source : path, list of str, Series, DataFrame, Documents or matrix
        A file, folder, pattern or URL, or a list of `Path` objects for several. It may also be the
        texts themselves, in a list or a pandas, Polars, Arrow or Dask object, or a matrix.
    text_column, id_column, vector_column, encoding, role
        As for `read_documents`. With `vector_column`, those vectors are clustered, and the text
        gives only the keywords.
    time_column, group_column, time_format
        As for `read_documents`. They give `Result.trends` and `Result.groups`, and change no label.
    period : {"minute", "hour", "day", "week", "month", "quarter", "year"}, optional
        The unit of the trends. By default, one that suits the span of the dates.
    title : str, optional
        The title of the report.
    categories : list of str, dict, DataFrame or path, optional
        Your own categories, as a list of names, a dict from names to descriptions, or a table with
        the column `name` and optionally `description` and `theme`. Each becomes a cluster, and
        documents that fit none form further clusters.
    label_column : str, optional
        A column that gives the category of some rows. Those rows keep it, and the model learns
        from them how to label the rest.
    only_categories : bool, default False
        Put every document in one of your categories, and find no further clusters.
    like : Result or path, optional
        An earlier result, whose topics keep their ids, names and corrections in this fit. Its
        columns, embedding model and text options apply unless you give others.
    passages : bool, default False
        For long documents: find the topics of their passages. This gives `Result.passages` and
        `Result.shares`. A document's label is then its main topic, and sizes count shares.
    n_clusters : int, optional
        The exact number of clusters. By default, it is found from the data.
    method : {"dsnn", "rachet", "snn", "kmeans", "bisection"} or estimator, default "dsnn"
        The default suits text. The others are mainly for research and comparison.
    random_state : int, optional
        The seed. By default the method's own, which is 0.
    extra_stop_words : list of str, optional
        Words to ignore, in addition to the usual stop words.
    keep_boilerplate : bool, default False
        Count the repeated texts and quoted replies too, which are otherwise left out as
        boilerplate and listed in `boilerplate.csv`.
    vectorizer : TfidfVectorizer, optional
        For a tokenizer, stop words or n-grams of your own. It is copied, not changed. The
        adaptive methods take its plain counts, as they weight terms themselves.
    embed : str, path or object, optional
        Compare meanings as well as words, with this embedding model: its name on the Hugging Face
        hub, its folder, or any object whose ``encode(texts)`` gives a vector for each text.
    embed_cache : path, optional
        Keep the vectors in this folder, where another fit of the same documents finds them.
    keep_text : bool, default True
        If false, no document text goes into the tables, the report or the model: there are no
        examples, and keywords are single words.
    output : path, optional
        Save the result there. If this run is interrupted, the same call resumes it.
    overwrite : bool, default False
        Replace `output` if it exists.
    work_dir : str, optional
        A folder or URL for temporary files, which all workers must reach. The default is the Dask
        setting ``dskclust.work-dir``, or else the parent of `output`, or else a temporary folder.
    **options
        Parameters of the method, such as ``granularity=2`` for twice as many clusters. For a
        matrix, ``holds="counts"`` or ``holds="vectors"`` says what it holds.

    Returns
    -------
    Result
        The topics, each document's labels, and a model for new documents.

    Examples
    --------
    >>> import dskclust as dc
    >>> texts = ["red fox", "red fox den", "red fox cub", "blue whale", "blue whale calf", ""]
    >>> dc.cluster(texts).labels.tolist()
    [0, 0, 0, 1, 1, -1]
    """
    settings = make_method(method, {"n_clusters": n_clusters, **options}, random_state)
    text = _text_options(vectorizer, extra_stop_words)
    target = None if output is None else check_folder(output, overwrite)
    columns = {"text_column": text_column, "id_column": id_column, "vector_column": vector_column}
    columns |= {"time_column": time_column, "group_column": group_column, "role": role}
    columns |= {"label_column": label_column, "time_format": time_format, "encoding": encoding}
    text = replace(text, keep_boilerplate=keep_boilerplate, keep_text=keep_text, passages=passages)
    if like is None:
        earlier, opened = None, Source.open(source, columns)
        wanted = _categories(opened, settings, categories, only_categories)
    else:
        earlier = _earlier_model(like, settings, categories is not None or only_categories)
        opened, wanted = earlier.open(source, columns, dated=True), None
        text = _as_before(text, earlier)
    has_times = opened.columns.get("time_column") is not None
    check_style(period, title, has_times=has_times)
    if earlier is not None:
        period = period or (earlier.topics.summary.period if has_times else None)
        title = earlier.topics.summary.title if title is None else title
    if opened.documents is None:
        _refuse_for_matrix(text)
    if text.passages and opened.columns.get("vector_column") is not None:
        raise ValueError(
            f"A document's one vector cannot be cut into passages. Leave out {option('passages')}, "
            f"or give {option('embed')} in place of {option('vector_column')}."
        )
    text = _with_embedder(text, opened, embed, embed_cache)
    # Sites are staged in one way under a distributed client, and in another without.
    on_sites = settings.on_sites and active_client() is not None

    def token() -> str:
        known = repr(wanted), earlier and (earlier.labels_mark, earlier.topics.levels.clusters)
        return tokenize(opened.fingerprint, settings.to_record(), text, on_sites, known)

    def fit() -> Snapshot:
        snapshot = learning.fit(opened, settings, text, method, wanted, earlier)
        return snapshot.with_topics(snapshot.model.topics.restyled(period, title))

    with compiling_ahead(n_compilers()):
        return Result(*make_and_save(fit, token, target, overwrite, work_dir, Seen()))


def _earlier_model(like: Any, method: Method, has_categories: bool) -> TopicModel:
    result = like if isinstance(like, Result) else load(like)
    if not isinstance(result, Result):
        raise ValueError(f"{option('like')} must be the result of a fit, not an estimator.")
    if has_categories:
        raise ValueError(
            f"{option('like')} keeps the earlier categories, so leave out {option('categories')} "
            f"and {option('only_categories')}. To change the list, fit without {option('like')}."
        )
    method.check_can_be_taught()
    model = result._model
    model.check_has_text()
    model.leaves.check_can_predict()
    return model


def _as_before(text: TextOptions, earlier: TopicModel) -> TextOptions:
    """Choices about text carry over. Above all, a result without text must stay without."""
    vectorizer = earlier.text.vectorizer
    if text.passages and earlier.pins and not earlier.origin.cuts_passages:
        logger.warning(
            "The earlier result's corrections and labels are for whole documents. With %s, those "
            "of the documents that are cut are left out. To keep them, give %s.",
            *(option("passages"), option("label_column")),
        )
    return replace(
        text,
        extra_stop_words=text.extra_stop_words
        or sorted(vectorizer.settings.extra_stop_words or ()),
        keep_boilerplate=text.keep_boilerplate or vectorizer.conventions.keeps_boilerplate,
        keep_text=text.keep_text and earlier.origin.keep_text,
        embedder=earlier.embedder,
        passages=text.passages or earlier.origin.cuts_passages,
    )


def _categories(source: Source, method: Method, listed: Any, only: bool) -> Categories | None:
    """The list is empty where only a label column names the categories."""
    has_labels = source.columns.get("label_column") is not None
    if listed is None and not has_labels:
        if only:
            needed = f"{option('categories')} or {option('label_column')}"
            raise ValueError(f"{option('only_categories')} needs {needed}.")
        return None
    if source.documents is None:
        raise ValueError(f"{option('categories')} is for documents. For a matrix, see use_y.")
    if source.documents.vector_column is not None and not has_labels:
        raise ValueError(
            f"Names cannot be compared with the vectors of a column. Give {option('label_column')} "
            f"too, or {option('embed')} in place of {option('vector_column')}."
        )
    method.check_can_be_taught()
    return Categories(() if listed is None else read_categories(listed), only)


def _refuse_for_matrix(text: TextOptions) -> None:
    given = {
        "extra_stop_words": text.extra_stop_words,
        "keep_boilerplate": text.keep_boilerplate,
        "passages": text.passages,
        "vectorizer": text.settings,
    }
    for name, value in given.items():
        if value:
            raise ValueError(f"{option(name)} is for documents, not a matrix. Leave it out.")


def _with_embedder(
    text: TextOptions, source: Source, embed: Any, cache: StrPath | None
) -> TextOptions:
    embed = text.embedder if embed is None else embed
    if embed is None:
        if cache is not None:
            raise ValueError(f"{option('embed_cache')} needs {option('embed')}.")
        return text
    if source.documents is None:
        raise ValueError(f"{option('embed')} is for documents, not a matrix. Leave it out.")
    if source.documents.vector_column is not None:
        raise ValueError(f"Give {option('embed')} or {option('vector_column')}, not both.")
    return replace(text, embedder=Embedder.open(embed), cache=None if cache is None else str(cache))


def _text_options(vectorizer: Any, extra_stop_words: Iterable[str] | None) -> TextOptions:
    if isinstance(extra_stop_words, str):
        raise ValueError(f"extra_stop_words must be a list, such as [{extra_stop_words!r}].")
    words = () if extra_stop_words is None else tuple(sorted(extra_stop_words))
    if vectorizer is None:
        return TextOptions(None, words)
    if not isinstance(vectorizer, dskclust.TfidfVectorizer):
        kind = f"{type(vectorizer).__module__}.{type(vectorizer).__name__}"
        raise ValueError(f"vectorizer must be a dskclust.TfidfVectorizer, not a {kind}.")
    return TextOptions(vectorizer.settings(), words)
